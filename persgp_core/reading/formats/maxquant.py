"""MaxQuant's proteinGroups table."""

from dataclasses import replace

import numpy as np
import pandas as pd

from persgp_core.errors import counted
from persgp_core.reading.table import Table

_FLAGS = ("Reverse", "Potential contaminant", "Contaminant", "Only identified by site")


def without_flagged_rows(table: Table) -> Table:
    """Other tables pass through as they are."""
    by_prefix = (
        [name.removeprefix(prefix) for name in table.header if name.startswith(prefix)]
        for prefix in ("LFQ intensity ", "Intensity ")
    )
    samples = next(filter(None, by_prefix), None)
    if not samples or not {"Protein IDs", "Majority protein IDs", "Gene names"} & set(table.header):
        return table
    flagged = np.zeros(len(table), dtype=bool)
    for at, name in enumerate(table.header):
        if name in _FLAGS:
            flagged |= (table.text(at) == "+").to_numpy()
    note = f"Left out {counted(int(flagged.sum()), 'row')} that MaxQuant marks as reverse, contaminant or site-only."
    return replace(
        table.rows(~flagged),
        sample_sheet=pd.DataFrame({"sample": samples}),
        intensities=True,
        notes=(*table.notes, note) if flagged.any() else table.notes,
    )
