"""Do this study's hits pass in another, in the same direction? Sets overlap, so it is asked theme by theme."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from persgp_core.controls.tables import OWN_GENES, SAME_GENES
from persgp_core.errors import InputError, counted, listing
from persgp_core.pathways.hits import CONTROLS, FDR_OF, PAPER
from persgp_core.reading.formats import read_table
from persgp_core.reading.numbers import read_numbers
from persgp_core.reading.source import Source
from persgp_core.reading.table import simplified
from persgp_core.runtime.statistics import false_discovery_rates

_NAMES = ("pathway", "geneset", "set", "term", "name", "id")
# Of each, the first that holds values is used.
_COLUMNS = {
    "p": ("specificityp", "p", "pvalue", "pval", "nompval"),
    "fdr": ("specificityfdr", "fdr", "padj", "padjust", "adjustedpvalue", "qvalue", "fdrqval"),
    "log2_difference": ("log2difference", "nes", "logfc", "log2foldchange", "es"),
}
FEWEST_SHARED = 5
_REAL_SHIFT = 0.1  # log2
REPLICATES, OPPOSITE, FAILS, UNTESTED = "replicates", "opposite direction", "does not pass", "not tested there"


@dataclass(frozen=True)
class Replication:
    themes: pd.DataFrame  # by leader: verdict, hits, replicating, log2_difference, other_difference, other_p, other_fdr
    p: float  # that no theme holds in the other study: Bonferroni's, over the themes
    rho: float  # Spearman's, of all p-values; it describes, and tests nothing
    pathways: pd.DataFrame  # by pathway: p, other_p

    @property
    def sentence(self) -> str:
        if self.themes.empty:
            return "This study has no hit to replicate."
        counts = self.themes["verdict"].value_counts()
        sentence = f"Replicated in the other study: {counts.get(REPLICATES, 0)} of {counted(len(self.themes), 'theme')}"
        for verdict, words in ((OPPOSITE, "in the opposite direction"), (UNTESTED, UNTESTED)):
            sentence += f"; {counts[verdict]} {words}" if verdict in counts else ""
        undirected = self.themes["other_difference"].isna().all()
        return sentence + (". Its table gives no direction, so none was compared." if undirected else ".")


def read_pathway_table(source: Source | pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For each analysis in a pathways.csv or a table like it, by pathway: those of p, fdr and direction that it has."""
    words = {*_NAMES, *_COLUMNS["p"], *_COLUMNS["fdr"]}
    table = read_table(source, lambda row: len({simplified(cell) for cell in row[:100]} & words))
    if (name_column := table.find(_NAMES)) is None or table.find([*_COLUMNS["p"], *_COLUMNS["fdr"]]) is None:
        raise InputError(f"{table.name} needs the columns pathway and p (or fdr). It has {listing(table.header, 10)}.")
    names = table.text(name_column)
    rows = pd.DataFrame(index=pd.Index(names))
    for measure, titles in _COLUMNS.items():
        for at in (at for title in titles if (at := table.find([title])) is not None):
            values = pd.Series(read_numbers(table, [at], names.__getitem__)[0], rows.index)
            if measure != "log2_difference" and not values.dropna().between(0, 1).all():
                raise InputError(
                    f"{table.name}: column {table.header[at]} has values outside 0 to 1. Give plain p-values."
                )
            if values.notna().any():
                rows[measure] = values.to_numpy()
                break
    if rows.columns.intersection(["p", "fdr"]).empty:
        raise InputError(f"{table.name} has no p-values. Choose a table of pathway results.")
    analyses = np.full(len(rows), "") if (at := table.find(["analysis"])) is None else table.text(at).to_numpy()
    return {str(name): own for name, own in rows.groupby(analyses, sort=False)}


def replication(
    pathways: pd.DataFrame,
    other: "pd.DataFrame | pd.Series[float]",
    themes: "pd.Series[str] | None" = None,
    fdr: float = 0.1,
) -> Replication:
    """Whether this study's hits pass in another, in the same direction.

    Args:
        pathways: From `Analysis.pathways`.
        other: The same of the other study; or only its p-values, by pathway.
        themes: The column `theme` of `pathway_themes`. Without it, each hit is judged alone.
        fdr: The cut-off in both studies.

    Returns:
        A verdict for each of the `themes`, and both studies' p-values as `pathways`.
    """
    mine, theirs = _evidence(pathways), _evidence(other.to_frame("p") if isinstance(other, pd.Series) else other)
    theirs = theirs.set_axis(_keys(theirs.index)).sort_values("p", kind="stable")
    theirs = theirs[~theirs.index.duplicated()].reindex(_keys(mine.index)).set_axis(mine.index)
    both = mine[["p"]].assign(other_p=theirs["p"]).dropna()
    if len(both) < FEWEST_SHARED:
        raise InputError(
            f"The two tables share {len(both)} pathways, too few to compare. This study has "
            f"{listing(pathways.index, 2)}; the other has {listing(other.index, 2)}. Use the same gene sets."
        )
    if themes is None:
        themes = mine.index[mine["fdr"] <= fdr].to_series()
    # Where single genes move, either way, the set as a whole has no direction unless its mean really shifts.
    patterns = pathways.get("pattern", pd.Series("", pathways.index))
    shifts = np.minimum(mine["log2_difference"].abs(), theirs["log2_difference"].abs()) >= _REAL_SHIFT
    directed = (patterns != OWN_GENES) & ((patterns != SAME_GENES) | shifts)
    opposite = directed & (mine["log2_difference"] * theirs["log2_difference"] < 0)
    passes = theirs["fdr"] <= fdr
    hits = pd.DataFrame(
        {
            "verdict": np.select(
                [theirs["p"].isna(), passes & opposite, passes], [UNTESTED, OPPOSITE, REPLICATES], FAILS
            ),
            "log2_difference": mine["log2_difference"],
            "other_difference": theirs["log2_difference"],
            "other_p": theirs["p"],
            "other_fdr": theirs["fdr"],
        }
    ).loc[themes.index]
    # A theme is judged by one set, chosen before looking: its best that the other study tested.
    judged = (hits["verdict"] != UNTESTED).groupby(themes, sort=False).idxmax()
    by_theme = hits.loc[judged].set_axis(judged.index.rename("pathway"))
    by_theme.insert(1, "hits", themes.value_counts())
    by_theme.insert(2, "replicating", (hits["verdict"] == REPLICATES).groupby(themes).sum())
    least = theirs["p"].mask(opposite)[judged].min()
    rho = both.corr("spearman").to_numpy()[0, 1]
    return Replication(by_theme, float(np.fmin(1, least * len(judged))), float(np.nan_to_num(rho)), both)


def _evidence(table: pd.DataFrame) -> pd.DataFrame:
    """p, fdr and log2_difference, from the test against controls where it ran."""
    columns = {"specificity_p": "p", FDR_OF[CONTROLS]: "fdr"}
    if FDR_OF[CONTROLS] in table and table[FDR_OF[CONTROLS]].notna().any():
        table = table.drop(columns=["p", FDR_OF[PAPER]], errors="ignore").rename(columns=columns)
    if "fdr" not in table:
        table = table.assign(fdr=false_discovery_rates(table["p"].to_numpy(float)))
    evidence = table.reindex(columns=list(_COLUMNS)).astype(float)
    return evidence.fillna({"p": evidence["fdr"]})


def _keys(names: pd.Index) -> pd.Index:
    keys: pd.Index = names.str.removeprefix("'").str.upper()
    return keys
