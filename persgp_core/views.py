"""The figures of the personalised analysis, each of which can be drawn again from a `Recipe`."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from persgp_core import personal
from persgp_core.analysis import Analysis
from persgp_core.charts import genes, pathways, robustness, themes, thresholds
from persgp_core.charts import personal as personal_charts
from persgp_core.charts.figure import Figure, Recipe, time_title
from persgp_core.details import COMBINED, gene_curves, pathway_grid
from persgp_core.errors import InputError
from persgp_core.gp.windows import Window
from persgp_core.pathways.names import readable
from persgp_core.pathways.themes import Themes, group_hits
from persgp_core.sentences import period


def score_name(window: Window | None) -> str:
    return "BF" if window is None else "KL"


def themes_of(analysis: Analysis, window: Window | None, hits: pd.Index) -> Themes:
    def group() -> Themes:
        return group_hits(analysis.background(window), analysis.calls(window).de.sum(axis=1), hits)

    return analysis.cache.remember(("themes", analysis, window, hits), group)


def by_theme(hits: pd.DataFrame, grouping: Themes) -> pd.DataFrame:
    """The leaders' rows, with `sets`: how many hits each stands for."""
    sizes = grouping.leaders.value_counts(sort=False)
    return hits.assign(sets=sizes).dropna(subset="sets").astype({"sets": int})


def pathway_themes(analysis: Analysis, window: Window | None = None) -> pd.DataFrame:
    """The hits, each with the leader of its theme."""
    hits = analysis.hits(window)
    return hits.assign(theme=themes_of(analysis, window, hits.index).leaders)


def draw(analysis: Analysis, recipe: Recipe) -> Figure:
    if recipe.kind not in _DRAWERS:
        raise InputError("This chart cannot be drawn again.")
    return replace(_DRAWERS[recipe.kind](analysis, recipe), recipe=recipe)


def _ranked(analysis: Analysis, recipe: Recipe) -> Figure:
    table, hits = analysis.pathways(recipe.window), analysis.hits(recipe.window)
    themed = recipe.kind == "themes" and len(hits) > 0
    table = by_theme(hits, themes_of(analysis, recipe.window, hits.index)) if themed else table
    title = f"Top {'themes' if themed else 'pathways'}, {period(analysis, recipe.window)}"
    return pathways.ranked_pathways(table.head(recipe.rows), title)


def _map(analysis: Analysis, recipe: Recipe) -> Figure:
    if (hits := analysis.hits(recipe.window)).empty:
        raise InputError("There is no hit to map at these settings.")
    return themes.enrichment_map(hits, themes_of(analysis, recipe.window, hits.index))


def _pathway(analysis: Analysis, recipe: Recipe) -> Figure:
    return pathway_figure(analysis, recipe, analysis.pathways(recipe.window))


def pathway_figure(analysis: Analysis, recipe: Recipe, table: pd.DataFrame) -> Figure:
    """`table` may still lack its verdicts."""
    grid = pathway_grid(analysis, recipe.subject, recipe.window)
    figure = pathways.gene_grid(grid, readable(recipe.subject), score_name(recipe.window), recipe.rows)
    row = table.loc[[recipe.subject]].iloc[0]
    at_limit = row["p"] <= 1 / (1 + analysis.settings.permutation_budget(len(table)))
    standing = f"z {row['z']:.1f}, p {row['p']:.2g}{' (the smallest possible)' * int(at_limit)}, FDR {row['fdr']:.2g}"
    return replace(figure, caption=f"{standing}: {row['status']}. {figure.caption}", recipe=recipe)


def _evidence(analysis: Analysis, recipe: Recipe) -> Figure:
    analysis.background(recipe.window).genes_in(recipe.subject)
    figure = robustness.control_evidence(analysis.specificity(recipe.window), recipe.subject)
    return replace(figure, title=f"{readable(recipe.subject)}: {figure.title}")


def _gene(analysis: Analysis, recipe: Recipe) -> Figure:
    curves = gene_curves(analysis, recipe.subject, recipe.window)
    de = curves.scores["de"].drop(COMBINED)
    title = f"{recipe.subject} is DE in {de.sum()} of {len(de)} pairs, {period(analysis, recipe.window)}"
    level = "log2, centred" if analysis.settings.baseline else "log2 level"
    return genes.curve_panels(curves, title, score_name(recipe.window), time_title(analysis.study.time_unit), level)


def _counts(analysis: Analysis, recipe: Recipe) -> Figure:
    checked = analysis.settings.specificity and analysis.why_unchecked(recipe.window) is None
    return thresholds.de_counts(
        analysis.calls(recipe.window).counts, analysis.control_counts(recipe.window) if checked else None
    )


def _side_by_side(analysis: Analysis, recipe: Recipe) -> Figure:
    z, table = personal.pathways_by_pair(analysis, recipe.window), analysis.enrichment(recipe.window)
    hits = table.index[table["fdr"] <= analysis.settings.fdr]
    leaders = themes_of(analysis, recipe.window, hits).leaders.unique()[: recipe.rows // 2]
    own_best = z.index[np.argsort(-z.to_numpy(), axis=0)[: recipe.rows].ravel()]
    return personal_charts.pairs_side_by_side(
        personal.clustered(z.loc[list(dict.fromkeys([*leaders, *own_best]))[: recipe.rows]])
    )


def _own(analysis: Analysis, recipe: Recipe) -> Figure:
    profile = personal.pair_profile(analysis, recipe.subject, recipe.window)
    if recipe.kind == "own genes":
        return personal_charts.own_genes(profile, recipe.subject, score_name(recipe.window), recipe.rows)
    return personal_charts.own_pathways(profile, recipe.subject, analysis.settings.fdr, recipe.rows)


_DRAWERS: dict[str, Callable[[Analysis, Recipe], Figure]] = {
    "themes": _ranked,
    "ranked": _ranked,
    "map": _map,
    "pathway": _pathway,
    "evidence": _evidence,
    "gene": _gene,
    "counts": _counts,
    "side by side": _side_by_side,
    "own pathways": _own,
    "own genes": _own,
    "bf": lambda analysis, _: thresholds.bf_distribution(analysis.scores().to_numpy(), analysis.settings.bf),
    "overlap": lambda analysis, recipe: thresholds.de_overlap(analysis.calls(recipe.window)),
}
