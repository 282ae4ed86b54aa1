"""The hits of an analysis, grouped into themes."""

import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.controls.tables import gene_support
from persgp_core.pathways.hits import GENES_OF, PAPER, Test
from persgp_core.pathways.themes import Themes, group_hits
from persgp_core.runtime.steps import step
from persgp_core.settings import Window
from persgp_core.study.genotype_genes import rest_on_genotype


@step
def themes_of(analysis: Analysis, window: Window | None, test: Test, hits: pd.Index) -> Themes:
    """A gene weighs by the pairs in which it is DE, or by the cases that it sets apart from the controls."""

    if test == PAPER:
        return group_hits(analysis.background(window), analysis.calls(window).de.sum(axis=1), hits)
    taking_part = analysis.participants(window)
    # Every gene weighs something, since a whole pathway can move with no single gene standing out.
    weights = 1 + 4 * gene_support(analysis.cache, taking_part, analysis.settings.bf)
    return group_hits(analysis.sets_within(taking_part.genes), weights, hits)


def by_theme(hits: pd.DataFrame, grouping: Themes) -> pd.DataFrame:
    """The leaders' rows, with `sets`: how many hits each stands for."""
    sizes = grouping.leaders.value_counts(sort=False)
    return hits.assign(sets=sizes).dropna(subset="sets").astype({"sets": int})


def pathway_themes(analysis: Analysis, window: Window | None = None, test: Test | None = None) -> pd.DataFrame:
    """Group the hits that rest on the same genes.

    Args:
        analysis: The study and its settings.
        window: A `Window`, or None for the whole time course.
        test: "paper" for the paper's list.

    Returns:
        The hits, each with the leader of its `theme`, and `genotype`: whether it rests on HLA genes and the like.
    """
    hits, test = analysis.hits(window, test), test or analysis.deciding_test(window)
    leaders = themes_of(analysis, window, test, hits.index).leaders
    return hits.assign(theme=leaders, genotype=rest_on_genotype(hits[GENES_OF[test]]))
