"""Table -> features x samples. The sample sheet says which columns, or rows, are samples."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from persgp_core.errors import InputError, counted, listing
from persgp_core.reading import limits
from persgp_core.reading.identifiers import GENE_COLUMNS, symbol_share
from persgp_core.reading.numbers import numeric_columns, read_numbers
from persgp_core.reading.sample_names import NameMatcher
from persgp_core.reading.table import Table, simplified
from persgp_core.runtime.arrays import Floats

_ID_COLUMNS = ("feature", "featureid", "probe", "probeid", "probesetid", "idref", "geneid", "proteinids")
_LONG_ID_COLUMNS = (*_ID_COLUMNS, "assay", *GENE_COLUMNS, "olinkid", "uniprot", "protein", "analyte", "variable")
_VALUE_COLUMNS = ("value", "npx", "expression", "count", "counts", "numreads", "intensity", "abundance", "tpm")
_EDGE = 30  # names and descriptions stand among a table's first or last columns


@dataclass(frozen=True)
class Grid:
    ids: "pd.Series[str]"
    genes: "pd.Series[str] | None"  # from a column beside the ids
    samples: list[str]  # as the file spells them
    values: Floats  # (samples, features)
    notes: tuple[str, ...] = ()


def find_samples(table: Table, matcher: NameMatcher) -> tuple[int, int | None]:
    """How many of the sheet's samples the table has, and the column that names them; None for the header."""

    def matches(cells: list[str]) -> int:
        count = len(matcher.match(cells))
        # A few matches among many names on both sides are a coincidence, not a subset.
        return count if count >= min(len(matcher.names), len(cells) - 1) / 4 else 0

    in_header = matches(table.header)
    if in_header > len(matcher.names) / 2:
        return in_header, None
    distinct = {at: list(table.text(at).unique()) for at in edge_columns(table)}
    by_column = [(matches(cells), at) for at, cells in distinct.items() if len(cells) <= 4 * limits.MOST_SAMPLES]
    return max([(in_header, None), *by_column], key=lambda found: found[0])


def edge_columns(table: Table) -> list[int]:
    return [at for at in range(len(table.header)) if at < _EDGE or at >= len(table.header) - 3]


def read_grid(table: Table, matcher: NameMatcher, sheet_columns: Collection[str]) -> Grid:
    if not len(table):
        raise InputError(
            f"The values are not in {table.name}: its table is empty. For sequencing studies GEO keeps them in a "
            "supplementary file: use that as the matrix, and this one as the sample sheet."
        )
    count, column = find_samples(table, matcher)
    if not count:
        raise InputError(
            f"The sheet's sample names ({listing(matcher.names, 3)}) do not match the columns of {table.name} "
            f"({listing(filter(None, table.header), 4)}) or its rows. Use the same names in both files."
        )
    if column is None:
        matched = matcher.match(table.header)
        return _samples_in_columns(table, [at for at, name in enumerate(table.header) if name in matched])
    names = table.text(column)
    rows = names.isin(matcher.match(list(names.unique()))).to_numpy()
    unused = names[~rows & (names != "")].unique()
    notes = _unused(list(unused), "sample")
    others = [at for at, name in enumerate(table.header) if at != column and name not in sheet_columns]
    if names[rows].duplicated().mean() >= 0.5:
        return _long(table.rows(rows), column, notes)
    return _samples_in_rows(table.rows(rows), column, others, notes)


def _unused(names: list[str], noun: str) -> tuple[str, ...]:
    return (f"Not in the sample sheet, so not used: {counted(len(names), noun)} ({listing(names)}).",) if names else ()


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
    # A GCT file's description is often the symbol of a probe.
    described = gene_column is None and (description := table.find(["description"])) is not None
    if (
        described
        and description is not None
        and symbol_share(table.text(description, 500)) > 0.5 > symbol_share(ids[:500])
    ):
        gene_column = description
    gene_column = gene_column if gene_column in others and gene_column != id_column else None
    unused = [table.header[at] for at in others if at not in (id_column, gene_column) and table.header[at]]
    genes = None if gene_column is None else table.text(gene_column)
    return Grid(ids, genes, samples, read_numbers(table, columns, ids.__getitem__), _unused(unused, "column"))


def _id_column(table: Table, candidates: list[int]) -> int:
    """The first column, unless it only counts the rows or holds measurements."""
    heads = {at: table.text(at, 200) for at in candidates[:200]}
    named = {at: cells[cells != ""] for at, cells in heads.items() if (cells != "").any()}
    named = {at: cells for at, cells in named.items() if cells.str.fullmatch(r"-?\d*[.,]\d+").mean() < 0.5}
    if not named:
        raise InputError(f"{table.name} has no column of feature names. Put gene or probe ids in its first column.")
    by_name = table.find(_ID_COLUMNS)
    if by_name is not None and by_name in named and table.header[min(named)]:
        return by_name
    counters = [at for at, cells in named.items() if not table.probe_ids and _counts_rows(cells)]
    return next((at for at in named if at not in counters), min(named))


def _counts_rows(cells: "pd.Series[str]") -> bool:
    return any(np.array_equal(cells, (np.arange(len(cells)) + start).astype(str)) for start in (0, 1))


def _samples_in_rows(table: Table, column: int, others: list[int], notes: tuple[str, ...]) -> Grid:
    samples = table.text(column)
    _check_samples(table, list(samples))
    features = [at for at in numeric_columns(table, others) if table.header[at]]
    text = [table.header[at] for at in sorted(set(others) - set(features)) if table.header[at]]
    notes += ("The samples are in rows, so the table was turned round.",)
    if text:
        notes += (f"Columns of text are not features: {listing(text)}.",)
    values = np.ascontiguousarray(read_numbers(table, features, samples.__getitem__).T)
    return Grid(pd.Series([table.header[at] for at in features], dtype="str"), None, list(samples), values, notes)


def _long(table: Table, column: int, notes: tuple[str, ...]) -> Grid:
    """One row per sample and feature."""
    sample_of, samples = pd.factorize(table.text(column))
    _check_samples(table, list(samples))
    others = [at for at in range(len(table.header)) if at != column]
    numeric = numeric_columns(table, others)
    header = [simplified(name) for name in table.header]
    named = [header.index(name) for name in _LONG_ID_COLUMNS if name in header]
    for id_column in [*named, *(at for at in others if at not in numeric)]:
        feature_of, ids = pd.factorize(table.text(id_column))
        if not pd.Index(feature_of * len(samples) + sample_of).has_duplicates:
            break
    else:
        raise InputError(
            f"{table.name} is in long format, but no column names each feature once per sample. "
            "Remove the repeated measurements, or add a column called feature."
        )
    limits.check_values(table.name, len(ids) * len(samples))

    value_column = table.find(_VALUE_COLUMNS)
    if value_column is None:
        varying = [
            at
            for at in numeric
            if at != id_column and table.header[at] and table.text(at).groupby(sample_of).nunique().max() > 1
        ]
        if len(varying) != 1:
            raise InputError(
                f"{table.name} is in long format. Name the column of measurements value, "
                f"among {listing(table.header, 12)}."
            )
        value_column = varying[0]
    values = np.full((len(samples), len(ids)), np.nan)
    values[sample_of, feature_of] = read_numbers(table, [value_column], lambda row: str(ids[feature_of[row]]))[0]
    gene_column = table.find(GENE_COLUMNS)
    genes = None if gene_column is None else table.text(gene_column).groupby(feature_of).first()
    notes += (
        f"Read in long format: features from {table.header[id_column]}, values from {table.header[value_column]}.",
    )
    return Grid(pd.Series(ids), genes, list(samples), values, notes)
