"""Tables of MaxQuant, FragPipe and Spectronaut: which columns are quantities, and which rows are not proteins."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from persgp_core.errors import counted
from persgp_core.reading.table import Table

_ID_COLUMNS = ("Protein IDs", "Majority protein IDs", "Gene names", "Protein", "Protein ID", "PG.ProteinGroups")
_FLAGS = ("Reverse", "Decoy", "Potential contaminant", "Contaminant", "Only identified by site")
_FALSE_ID = r"(CON|REV)__[^;]*(;(CON|REV)__[^;]*)*|(contam|rev)_.*"
# The best quantity first. Each captures the sample's name.
_QUANTITIES = (
    r"LFQ intensity (.+)",
    r"Reporter intensity corrected (.+)",
    r"Reporter intensity (\d.*)",
    r"Intensity (.+)",
    r"(.+) MaxLFQ Intensity",
    r"(.+?)(?<! Unique)(?<! Total)(?<! Razor) Intensity",
    r"(.+)\.PG\.Quantity",
)


def as_proteins(table: Table) -> Table:
    """Other tables pass through as they are."""
    id_column = next((table.header.index(name) for name in _ID_COLUMNS if name in table.header), None)
    if id_column is None:
        return table
    flagged = table.text(id_column).str.fullmatch(_FALSE_ID).to_numpy(copy=True)
    for at, name in enumerate(table.header):
        if name in _FLAGS:
            flagged |= (table.text(at) == "+").to_numpy()
    if flagged.any():
        note = f"Left out {counted(int(np.sum(flagged)), 'row')} marked as reverse, decoy, contaminant or site-only."
        table = replace(table.rows(~flagged), notes=(*table.notes, note))
    for pattern in _QUANTITIES:
        if found := [match for name in table.header if (match := re.fullmatch(pattern, name))]:
            sheet = pd.DataFrame({"sample": [match[1] for match in found], "column": [match[0] for match in found]})
            return replace(
                table, sample_sheet=sheet[["sample"]], other_names=sheet, scale=("linear", "these are intensities")
            )
    return table
