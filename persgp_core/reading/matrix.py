"""Grid -> Matrix: real features only, uniquely named, in an order that the file does not decide."""

import numpy as np
import pandas as pd

from persgp_core.errors import InputError, counted, listing
from persgp_core.reading.annotation import annotated
from persgp_core.reading.layout import Grid, read_grid
from persgp_core.reading.records import Matrix
from persgp_core.reading.sample_names import NameMatcher, plain_name
from persgp_core.reading.table import TOTAL, Table
from persgp_core.runtime.arrays import Floats, Ints, any_observed, numbered, observed_mean

# Totals that spreadsheets, HTSeq and STAR put among the genes.
_SUMMARY_ROWS = rf"{TOTAL}|(?i:__[a-z_]+|N_(unmapped|multimapping|noFeature|ambiguous))"


def read_matrix(table: Table, matcher: NameMatcher, annotation: Table | None, sheet: pd.DataFrame) -> Matrix:
    grid = read_grid(table, matcher, sheet)
    notes = [*table.notes, *grid.notes]
    sheet_name = matcher.match(grid.samples)
    if respelt := [f"{cell} as {name}" for cell, name in sheet_name.items() if name not in (cell, plain_name(cell))]:
        notes.append(f"Matched {counted(len(respelt), 'sample')} despite the spelling: {listing(respelt, 3)}.")
    samples = pd.Index([sheet_name[cell] for cell in grid.samples], name="sample")

    if infinite := sum(np.count_nonzero(np.isinf(sample)) for sample in grid.values):
        grid.values[np.isinf(grid.values)] = np.nan
        notes.append(f"Treated {counted(infinite, 'infinite value')} as missing.")
    rows = _feature_rows(table.name, grid, notes)
    descriptions = grid.descriptions.iloc[rows].reset_index(drop=True)
    ids = descriptions.iloc[:, 0]
    from_annotation = pd.DataFrame() if annotation is None else annotated(annotation, ids)
    from_annotation.columns = pd.Index(
        [f"{name} (annotation)" if name in descriptions else name for name in from_annotation]
    )

    values = grid.values[:, : len(rows)]
    if not np.array_equal(rows, np.arange(len(rows))):
        for sample in grid.values:  # in place, since fresh memory costs more than the sorting
            sample[: len(rows)] = sample[rows]
    return Matrix(
        features=pd.Index(_made_unique(ids, notes), name="feature"),
        descriptions=descriptions.join(from_annotation),
        samples=samples,
        values=values.T,
        scale=table.scale,
        annotation_columns=tuple(from_annotation.columns),
        probe_ids=table.probe_ids,
        notes=tuple(notes),
    )


def _feature_rows(name: str, grid: Grid, notes: list[str]) -> Ints:
    """By id; rows that share an id by their values, highest first."""
    empty = np.isnan(grid.values[0])
    empty[empty] = ~any_observed(grid.values[:, empty], axis=0)
    remark = empty.copy()
    remark[empty] = grid.ids[empty].str.contains(r"^$|^[#!]|\s")
    nameless = ~empty & (grid.ids == "").to_numpy()
    summary = grid.ids.str.fullmatch(_SUMMARY_ROWS).to_numpy()
    if nameless.any():
        notes.append(f"Left out {counted(int(nameless.sum()), 'row')} with no feature name.")
    if summary.any():
        notes.append(f"Left out rows that are totals, not features: {listing(grid.ids[summary])}.")
    kept = np.flatnonzero(~(remark | nameless | summary))
    if empty[kept].all():
        raise InputError(f"{name} has no values for the sheet's samples. Choose the file that holds them.")
    order = pd.DataFrame({"id": grid.ids.iloc[kept], "level": 0.0, "spread": 0.0})
    repeated = order["id"].duplicated(keep=False).to_numpy()
    twins: Floats = grid.values[:, kept[repeated]][np.argsort(grid.samples)]
    order.loc[repeated, "level"] = -observed_mean(twins, axis=0)
    order.loc[repeated, "spread"] = np.arange(len(twins)) @ np.nan_to_num(twins)
    return order.sort_values(["id", "level", "spread"] if repeated.any() else "id").index.to_numpy()


def _made_unique(ids: "pd.Series[str]", notes: list[str]) -> "pd.Series[str]":
    if repeated := list(ids[ids.duplicated()].unique()):
        notes.append(
            f"{counted(len(repeated), 'id')} on several rows ({listing(repeated, 3)}): each row is kept as a "
            "feature, and its gene counts once in pathways."
        )
    return numbered(ids)
