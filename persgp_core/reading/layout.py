"""Table -> features x samples. The sample sheet says which columns, or rows, are samples."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from persgp_core.errors import InputError, counted, listing
from persgp_core.reading import limits
from persgp_core.reading.identifiers import is_gene_header, kind_of
from persgp_core.reading.numbers import numeric_columns, read_numbers
from persgp_core.reading.sample_names import NameMatcher
from persgp_core.reading.sheet_columns import role_of
from persgp_core.reading.table import Table, simplified
from persgp_core.runtime.arrays import Floats, numbered

_ID_COLUMNS = ("feature", "featureid", "probe", "probeid", "probesetid", "idref", "geneid", "proteinids")
_LONG_ID_COLUMNS = (
    *_ID_COLUMNS,
    *("proteingroup", "pgproteingroups", "assay", "genesymbol", "symbol", "gene", "genename", "olinkid", "uniprot"),
    *("protein", "analyte", "variable"),
)
_VALUE_COLUMNS = (
    *("value", "npx", "pgmaxlfq", "pgquantity", "expression", "count", "counts", "numreads", "intensity", "abundance"),
    "tpm",
)
_ROW_NUMBERS = r"|x|unnamed0|index|n[or]|row(id|s|names?|numbers?)?"
_MOST_DESCRIPTIONS = 8
_EDGE = 30  # names and descriptions stand among a table's first or last columns


@dataclass(frozen=True)
class Grid:
    descriptions: pd.DataFrame  # per feature: its id, then other columns that may name its gene
    samples: list[str]  # as the file spells them
    values: Floats  # (samples, features)
    notes: tuple[str, ...] = ()

    @property
    def ids(self) -> "pd.Series[str]":
        return self.descriptions.iloc[:, 0]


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


def read_grid(table: Table, matcher: NameMatcher, sheet: pd.DataFrame) -> Grid:
    """`sheet` is indexed by the names that the matcher has."""
    if not len(table):
        raise InputError(
            f"The values are not in {table.name}: its table is empty. For sequencing studies GEO keeps them in a "
            "supplementary file: use that as the matrix, and this one as the sample sheet."
        )
    count, column = find_samples(table, matcher)
    if not count:
        raise InputError(
            f"The sheet's sample names ({listing(matcher.names, 3)}) do not match the columns of {table.name} "
            f"({listing(_likely_samples(table), 4)}) or its rows. Use the same names in both files."
        )
    if column is None:
        matched = matcher.match(table.header)
        columns = [at for at, name in enumerate(table.header) if name in matched]
        return _samples_in_columns(table, columns, sheet.loc[[matched[table.header[at]] for at in columns]])
    names = table.text(column)
    matched = matcher.match(list(names.unique()))
    rows = names.isin(matched).to_numpy()
    unused = names[~rows & (names != "")].unique()
    notes = _unused(list(unused), "sample")
    if names[rows].duplicated().mean() >= 0.5:
        return _long(table.rows(rows), column, notes)
    table, sheet = table.rows(rows), sheet.loc[[matched[name] for name in names[rows]]]
    others = [
        at
        for at, name in enumerate(table.header)
        if at != column
        and name not in sheet
        and not (_sounds_like_design(name, sheet) and _repeats(table.text(at), sheet))
    ]
    return _samples_in_rows(table, column, others, notes)


def _likely_samples(table: Table) -> list[str]:
    numeric = numeric_columns(table, range(1, min(len(table.header), 100)))
    return [table.header[at] for at in numeric] or list(filter(None, table.header))


def _sounds_like_design(name: str, sheet: pd.DataFrame) -> bool:
    return simplified(name) in ("label", "class", *map(simplified, sheet.columns)) or role_of(name) is not None


def _repeats(cells: Iterable[object], sheet: pd.DataFrame) -> bool:
    """Whether the cells, one per sample, say again what a column of the sheet says."""
    pattern = pd.factorize(pd.Series(list(cells)))[0]
    alike = (column for _, column in sheet.items() if np.array_equal(pd.factorize(column)[0], pattern))
    return any(pattern.max() + 1 < len(pattern) or list(column) == list(cells) for column in alike)


def _unused(names: list[str], noun: str) -> tuple[str, ...]:
    return (f"Not in the sample sheet, so not used: {counted(len(names), noun)} ({listing(names)}).",) if names else ()


def _check_samples(table: Table, names: list[str]) -> None:
    limits.check_samples(table.name, len(names))
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{table.name} has the sample {listing(repeated)} more than once. Rename or remove one.")


def _samples_in_columns(table: Table, columns: list[int], sheet: pd.DataFrame) -> Grid:
    samples = [table.header[at] for at in columns]
    _check_samples(table, samples)
    others = sorted(set(range(len(table.header))) - set(columns))
    id_column = _id_column(table, others)
    labels = {
        row: name
        for row, name in enumerate(table.text(id_column, _EDGE))
        if _sounds_like_design(name, sheet) and _repeats([table.columns[at][row].as_py() for at in columns], sheet)
    }
    notes: tuple[str, ...] = ()
    if labels:
        table = table.rows(~np.isin(np.arange(len(table)), list(labels)))
        notes = (f"Left out rows that repeat the sample sheet: {listing(labels.values())}.",)
    described = _describing(table, id_column, others)
    unused = [table.header[at] for at in others if at not in described.values() and table.header[at]]
    descriptions = pd.DataFrame({name: table.text(at) for name, at in described.items()})
    values = read_numbers(table, columns, descriptions.iloc[:, 0].__getitem__)
    return Grid(descriptions, samples, values, notes + _unused(unused, "column"))


def _describing(table: Table, id_column: int, candidates: list[int]) -> dict[str, int]:
    """By name: the id's column, then those of text or of known genes, the latter first."""
    edges = [at for at in edge_columns(table) if at in candidates and at != id_column]
    edges += [at for at in candidates[_EDGE:300] if at not in (id_column, *edges) and is_gene_header(table.header[at])]
    numeric = numeric_columns(table, edges)
    naming = [
        at for at in edges if is_gene_header(table.header[at]) or kind_of(table.text(at, 2000), table.header[at])[1]
    ]
    chosen = list(dict.fromkeys([id_column, *naming, *(at for at in edges if at not in numeric)]))[:_MOST_DESCRIPTIONS]
    names = pd.Series([table.header[at] or f"column {at + 1}" for at in chosen], dtype="str")
    return dict(zip(numbered(names), chosen, strict=True))


def _id_column(table: Table, candidates: list[int]) -> int:
    """The first column, unless it only counts the rows or holds measurements."""
    heads = {at: table.text(at, 200) for at in {*candidates[:100], *candidates[-10:]}}
    named = {at: cells[cells != ""] for at, cells in sorted(heads.items()) if (cells != "").any()}
    named = {at: cells for at, cells in named.items() if cells.str.fullmatch(r"-?\d*[.,]\d+").mean() < 0.5}
    if not named:
        raise InputError(f"{table.name} has no column of feature names. Put gene or probe ids in its first column.")
    by_name = table.find(_ID_COLUMNS)
    if by_name is not None and by_name in named and table.header[min(named)]:
        return by_name
    counters = [at for at, cells in named.items() if not table.probe_ids and _counts_rows(cells, table.header[at])]
    return next((at for at in named if at not in counters), min(named))


def _counts_rows(cells: "pd.Series[str]", header: str) -> bool:
    """Rows that were filtered or sorted keep their numbers, with gaps."""
    if re.fullmatch(_ROW_NUMBERS, simplified(header)) and cells.str.fullmatch(r"\d+").all():
        kind, _ = kind_of(cells)
        return kind != "entrez"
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
    return Grid(
        pd.DataFrame({"header": [table.header[at] for at in features]}, dtype="str"), list(samples), values, notes
    )


def _long(table: Table, column: int, notes: tuple[str, ...]) -> Grid:
    """One row per sample and feature."""
    sample_of, samples = pd.factorize(table.text(column))
    _check_samples(table, list(samples))
    others = [at for at in range(len(table.header)) if at != column]
    numeric = numeric_columns(table, others)
    header = [simplified(name) for name in table.header]
    named = [header.index(name) for name in _LONG_ID_COLUMNS if name in header]
    value_column = table.find(_VALUE_COLUMNS)
    # A report of peptides repeats each protein's quantity on all their rows.
    quantities = np.arange(len(table)) if value_column is None else pd.factorize(table.text(value_column))[0]
    for id_column in [*named, *(at for at in others if at not in numeric)]:
        feature_of, ids = pd.factorize(table.text(id_column))
        cells = pd.DataFrame({"cell": feature_of * len(samples) + sample_of, "quantity": quantities})
        if cells.drop_duplicates()["cell"].is_unique:
            break
    else:
        raise InputError(
            f"{table.name} is in long format, but no column names each feature once per sample. "
            "Remove the repeated measurements, or add a column called feature."
        )
    limits.check_values(table.name, len(ids) * len(samples))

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
    by_feature = table.rows(~pd.Series(feature_of).duplicated().to_numpy())
    described = _describing(by_feature, id_column, [at for at in others if at != value_column])
    descriptions = pd.DataFrame({name: by_feature.text(at) for name, at in described.items()})
    notes += (
        f"Read in long format: features from {table.header[id_column]}, values from {table.header[value_column]}.",
    )
    return Grid(descriptions, list(samples), values, notes)
