"""An annotation file -> its columns that may name genes, in the order of the matrix's features."""

from collections.abc import Sequence

import pandas as pd

from persgp_core.errors import InputError, listing
from persgp_core.reading.identifiers import is_gene_header, kind_of
from persgp_core.reading.records import GENE_SEPARATOR
from persgp_core.reading.table import Table, simplified
from persgp_core.runtime.arrays import is_among

_FEATURE_COLUMNS = ("feature", "id", "idref", "probe", "probeid", "probesetid")
_MOST_COLUMNS = 40


def annotation_words(row: Sequence[str]) -> int:
    return sum(simplified(cell) in _FEATURE_COLUMNS or is_gene_header(cell) for cell in set(row[:100]))


def annotated(annotation: Table, ids: "pd.Series[str]") -> pd.DataFrame:
    """The annotation's feature column is whichever holds most of the ids."""
    keys, positions = _keys(ids), range(min(len(annotation.header), _MOST_COLUMNS))
    some = keys.iloc[:: 1 + len(keys) // 2000]
    found = {at: int(is_among(some, _keys(annotation.text(at))).sum()) for at in positions}
    key_column = max(found, key=lambda at: (found[at], not is_gene_header(annotation.header[at])))
    if not found[key_column]:
        raise InputError(
            f"No feature of the matrix ({listing(ids, 3)}) is in {annotation.name} "
            f"({listing(annotation.text(0, 3), 3)}). Choose the annotation of this platform."
        )
    columns = {
        annotation.header[at] or f"column {at + 1}": _cells(annotation, at) for at in positions if at != key_column
    }
    naming = {name: cells for name, cells in columns.items() if is_gene_header(name) or kind_of(cells, name)[1]}
    if not naming and len(columns) != 1:
        raise InputError(
            f"{annotation.name} has no gene column among {listing(annotation.header)}. "
            "Name its columns feature and gene."
        )
    features = pd.Index(_keys(annotation.text(key_column)))
    return pd.DataFrame({name: _of(keys, cells.set_axis(features)) for name, cells in (naming or columns).items()})


def _cells(annotation: Table, column: int) -> "pd.Series[str]":
    cells = annotation.text(column)
    if simplified(annotation.header[column]) != "geneassignment":
        return cells
    # Affymetrix: 'transcript // symbol // title /// transcript // symbol // ...'
    return cells.str.findall(r"(?:^|/// )[^/]* // (\S+)").str.join(GENE_SEPARATOR).astype("str")


def _of(keys: "pd.Series[str]", genes: "pd.Series[str]") -> "pd.Series[str]":
    repeated = genes.index.duplicated(keep=False)
    joined = genes[repeated].sort_values().groupby(level=0).agg(GENE_SEPARATOR.join)
    return keys.map(pd.concat([genes[~repeated], joined])).fillna("").astype("str")


def _keys(ids: "pd.Series[str]") -> "pd.Series[str]":
    return ids.str.upper().str.replace(r"^(ENS[A-Z]*\d+)\.\d+(_PAR_Y)?$", r"\1", regex=True)
