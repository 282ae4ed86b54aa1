"""Does another study rank the pathways as this one does?"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from persgp_core.errors import InputError, listing
from persgp_core.reading.formats import read_table
from persgp_core.reading.numbers import read_numbers
from persgp_core.reading.source import Source
from persgp_core.reading.table import simplified

_NAMES = ("pathway", "geneset", "set", "term", "name", "id")
_P_VALUES = ("p", "pvalue", "pval", "nompval", "fdr", "padj", "padjust", "adjustedpvalue", "qvalue", "fdrqval")
FEWEST_SHARED = 5


@dataclass(frozen=True)
class Replication:
    rho: float  # Spearman's
    p: float
    pathways: pd.DataFrame  # by pathway: p, other_p


def read_pathway_table(source: Source | pd.DataFrame) -> dict[str, "pd.Series[float]"]:
    """p-values by pathway, for each analysis in a pathways.csv or a table like it. Without p, its FDR serves."""
    table = read_table(source, lambda row: len({simplified(cell) for cell in row[:100]} & {*_NAMES, *_P_VALUES}))
    name_column, p_column = table.find(_NAMES), table.find(_P_VALUES)
    if name_column is None or p_column is None:
        raise InputError(f"{table.name} needs the columns pathway and p (or fdr). It has {listing(table.header, 10)}.")
    names = table.text(name_column)
    p = pd.Series(read_numbers(table, [p_column], names.__getitem__)[0])
    if not p.dropna().between(0, 1).all():
        raise InputError(
            f"{table.name}: column {table.header[p_column]} has values outside 0 to 1. Give plain p-values."
        )
    analyses = pd.Series("", names.index) if (column := table.find(["analysis"])) is None else table.text(column)
    rows = pd.DataFrame({"analysis": analyses, "pathway": _keys(names), "p": p}).dropna()
    if rows.empty:
        raise InputError(f"{table.name} has no p-values. Choose a table of pathway results.")
    return {str(name): own.groupby("pathway")["p"].min() for name, own in rows.groupby("analysis", sort=False)}


def replication(pathways: pd.DataFrame, other: "pd.Series[float]") -> Replication:
    """The rank correlation of p-values, over the pathways that both studies tested.

    Args:
        pathways: From `Analysis.pathways`.
        other: The other study's p-values, by pathway.

    Returns:
        `rho`, its `p`, and both studies' p-values as `pathways`.
    """
    from scipy.stats import spearmanr

    theirs = other.set_axis(pd.Index(_keys(other.index.to_series())))
    both = pathways[["p"]].assign(other_p=_keys(pathways.index.to_series()).map(theirs)).dropna()
    if len(both) < FEWEST_SHARED or both.nunique().min() < 2:
        raise InputError(
            f"The two tables share {len(both)} pathways, too few or too alike to correlate. This study has "
            f"{listing(pathways.index, 2)}; the other has {listing(other.index, 2)}. Use the same gene sets."
        )
    result = spearmanr(both["p"], both["other_p"])
    return Replication(float(result.statistic), float(np.maximum(result.pvalue, 0)), both)


def _keys(names: "pd.Series[str]") -> "pd.Series[str]":
    return names.str.removeprefix("'").str.upper()
