"""What is a hit, and what is said of a list that was not tested against controls."""

from typing import Any, Final, Literal

import numpy as np
import pandas as pd

from persgp_core.runtime.columns import Column, Columns

Test = Literal["controls", "paper"]
CONTROLS: Final = "controls"
PAPER: Final = "paper"
FDR_OF = {CONTROLS: "specificity_fdr", PAPER: "fdr"}
GENES_OF = {CONTROLS: "leading_genes", PAPER: "genes"}

CONFIRMED, UNCONFIRMED, UNCHECKED, NO_HIT = "confirmed against controls", "not confirmed", "not checked", "not a hit"
EXPLORATORY = "exploratory and may hold between any two people"

# In the order of pathways.csv.
PATHWAYS: Columns = {
    "size": Column("Genes", "Genes of the set that were tested", dtype="int64"),
    "score": Column("Score", "Geometric mean over pairs of the share of DE genes that lie in the set"),
    "z": Column("z", "In the paper's test: standard deviations above what chance gives", "%.1f"),
    "p": Column("p", "In the paper's test. It cannot fall below 1 / (permutations + 1)", "%.1e"),
    "fdr": Column("FDR", "In the paper's test", "%.2g"),
    "specificity_p": Column("p against controls", "The share of shuffles of the people that look as extreme", "%.2g"),
    "genes": Column("DE genes", "Those DE in most pairs first", "genes", "str"),
    "status": Column("Status", dtype="str"),
    "collection": Column("Collection", dtype="str"),
    "specificity_fdr": Column("FDR against controls", "At or under the cut-off, the pathway is a hit", "%.2g"),
    "pattern": Column("Pattern", "Cases move their own genes, the same genes, or the whole pathway", dtype="str"),
    "log2_difference": Column("Difference (log2)", "Cases less controls, where they differ most", "%+.2f"),
    "cases": Column("Cases", "Cases in whom its genes are beyond the healthy range", dtype="Int64"),
    "leading_genes": Column("Leading genes", "Those that set most cases apart first", "genes", "str"),
    "pattern_p": Column("Pooled p", "Of its best pattern. It ranks the sets", "%.1e"),
}


def passing(table: pd.DataFrame, test: Test, cut_off: float) -> "pd.Series[bool]":
    """Which rows are hits of this test."""
    if FDR_OF[test] not in table:
        return pd.Series(False, table.index)
    return table[FDR_OF[test]] <= cut_off


def marked(table: pd.DataFrame, cut_off: float) -> pd.DataFrame:
    """Any method's table that has a column fdr, with the column hit."""
    return table.assign(hit=passing(table, PAPER, cut_off))


def with_status(table: pd.DataFrame, cut_off: float) -> pd.DataFrame:
    """A set that only the paper's test lists is not confirmed, or not checked if it had no other test."""
    listed, checked = passing(table, PAPER, cut_off), passing(table, CONTROLS, np.inf)
    conditions = [passing(table, CONTROLS, cut_off), listed & checked, listed]
    return table.assign(status=np.select(conditions, [CONFIRMED, UNCONFIRMED, UNCHECKED], NO_HIT))


def joined(against_controls: pd.DataFrame | None, paper: pd.DataFrame | None, cut_off: float) -> pd.DataFrame:
    """One table, in the order of the first that exists. A test that did not run leaves its columns empty."""
    first, *others = (table for table in (against_controls, paper) if table is not None)
    for other in others:
        only_there = other.loc[first.index.get_indexer(other.index) < 0, ["collection", "size"]]
        first = pd.concat([first, only_there]).join(other.drop(columns=["collection", "size"]))
    types: dict[str, Any] = {name: column.dtype for name, column in PATHWAYS.items()}
    table = first.reindex(columns=list(PATHWAYS)).astype(types)
    return with_status(table.fillna(dict.fromkeys(GENES_OF.values(), "")), cut_off)
