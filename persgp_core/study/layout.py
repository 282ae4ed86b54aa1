"""Table -> features x samples. The sample sheet says which columns are samples."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from persgp_core.arrays import Floats
from persgp_core.errors import InputError, counted, listing
from persgp_core.study import limits
from persgp_core.study.identifiers import GENE_COLUMNS
from persgp_core.study.numbers import read_numbers
from persgp_core.study.sample_names import NameMatcher
from persgp_core.study.table import Table

_ID_COLUMNS = ("feature", "featureid", "probe", "probeid", "probesetid", "idref", "geneid", "proteinids", "uniprot")


@dataclass(frozen=True)
class Grid:
    ids: "pd.Series[str]"
    genes: "pd.Series[str] | None"  # from a column beside the ids
    samples: list[str]  # as the file spells them
    values: Floats  # (samples, features)
    notes: tuple[str, ...] = ()


def read_grid(table: Table, matcher: NameMatcher) -> Grid:
    matched = matcher.match(table.header)
    # A few matches among many names on both sides are a coincidence, not a subset.
    if matched and len(matched) >= min(len(matcher.names), len(table.header) - 1) / 4:
        return _samples_in_columns(table, [at for at, name in enumerate(table.header) if name in matched])
    raise InputError(
        f"The sheet's sample names ({listing(matcher.names, 3)}) do not match the columns of {table.name} "
        f"({listing(filter(None, table.header), 4)}). Use the same names in both files."
    )


def _check_samples(table: Table, names: list[str]) -> None:
    limits.check_samples(table.name, len(names))
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{table.name} has the sample {listing(repeated)} more than once. Rename or remove one.")


def _samples_in_columns(table: Table, columns: list[int]) -> Grid:
    samples = [table.header[at] for at in columns]
    _check_samples(table, samples)
    others = sorted(set(range(len(table.header))) - set(columns))
    id_column = _id_column(table, others)
    ids = table.text(id_column)
    gene_column = table.find(GENE_COLUMNS)
    gene_column = gene_column if gene_column in others and gene_column != id_column else None
    unused = [table.header[at] for at in others if at not in (id_column, gene_column) and table.header[at]]
    note = f"Not in the sample sheet, so not used: {counted(len(unused), 'column')} ({listing(unused)})."
    return Grid(
        ids,
        None if gene_column is None else table.text(gene_column),
        samples,
        read_numbers(table, columns, ids.__getitem__),
        (note,) if unused else (),
    )


def _id_column(table: Table, candidates: list[int]) -> int:
    """The first column, unless it only counts the rows or holds measurements."""
    heads = {at: table.text(at, 200) for at in candidates[:200]}
    named = {at: cells[cells != ""] for at, cells in heads.items() if (cells != "").any()}
    named = {at: cells for at, cells in named.items() if cells.str.fullmatch(r"-?\d*[.,]\d+").mean() < 0.5}
    if not named:
        raise InputError(f"{table.name} has no column of feature names. Put gene or probe ids in its first column.")
    if (by_name := table.find(_ID_COLUMNS)) in named and (by_name == min(named) or table.header[min(named)]):
        return by_name
    counters = [at for at, cells in named.items() if not table.probe_ids and _counts_rows(cells)]
    return next((at for at in named if at not in counters), counters[0] if counters else 0)


def _counts_rows(cells: "pd.Series[str]") -> bool:
    return any(np.array_equal(cells, (np.arange(len(cells)) + start).astype(str)) for start in (0, 1))
