"""What is a hit, and what is said of a list that was not tested against controls."""

from typing import Any, Final, Literal

import numpy as np
import pandas as pd

Test = Literal["controls", "paper"]
CONTROLS: Final = "controls"
PAPER: Final = "paper"
FDR_OF = {CONTROLS: "specificity_fdr", PAPER: "fdr"}
GENES_OF = {CONTROLS: "leading_genes", PAPER: "genes"}

CONFIRMED, UNCONFIRMED, UNCHECKED, NO_HIT = "confirmed against controls", "not confirmed", "not checked", "not a hit"
EXPLORATORY = "exploratory and may hold between any two people"

_COLUMNS: dict[str, Any] = {
    "collection": "str",
    "size": int,
    "score": float,
    "z": float,
    "p": float,
    "fdr": float,
    "genes": "str",
    "specificity_p": float,
    "specificity_fdr": float,
    "pattern": "str",
    "pattern_p": float,
    "log2_difference": float,
    "cases": "Int64",
    "leading_genes": "str",
}


def passing(table: pd.DataFrame, test: Test, cut_off: float) -> "pd.Series[bool]":
    """Which rows are hits of this test."""
    if FDR_OF[test] not in table:
        return pd.Series(False, table.index)
    return table[FDR_OF[test]] <= cut_off


def with_status(table: pd.DataFrame, cut_off: float) -> pd.DataFrame:
    """A set that only the paper's test lists is not confirmed, or not checked if it had no other test."""
    listed, checked = passing(table, PAPER, cut_off), passing(table, CONTROLS, np.inf)
    conditions = [passing(table, CONTROLS, cut_off), listed & checked, listed]
    return table.assign(status=np.select(conditions, [CONFIRMED, UNCONFIRMED, UNCHECKED], NO_HIT))


def joined(against_controls: pd.DataFrame | None, paper: pd.DataFrame | None, cut_off: float) -> pd.DataFrame:
    """One table, in the order of the first that exists. A test that did not run leaves its columns empty."""
    first, *others = (table for table in (against_controls, paper) if table is not None)
    for other in others:
        only_there = other.loc[~other.index.isin(first.index), ["collection", "size"]]
        first = pd.concat([first, only_there]).join(other.drop(columns=["collection", "size"]))
    table = first.reindex(columns=list(_COLUMNS)).astype(_COLUMNS)
    return with_status(table.fillna(dict.fromkeys(GENES_OF.values(), "")), cut_off)
