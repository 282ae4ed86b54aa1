"""The figures of the personalised analysis, each from an analysis and a few names."""

import numpy as np
import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.charts import genes, pathways
from persgp_core.charts.figure import Figure, time_title
from persgp_core.details import gene_curves, pathway_grid
from persgp_core.gp.windows import Window
from persgp_core.pathways.names import readable


def score_name(window: Window | None) -> str:
    return "BF" if window is None else "KL"


def period(analysis: Analysis, window: Window | None) -> str:
    return "whole time course" if window is None else analysis.name_of(window)


def with_status(analysis: Analysis, window: Window | None) -> pd.DataFrame:
    """The pathway table, with each set's standing in words."""
    table = analysis.pathways(window)
    return table.assign(status=np.where(table["fdr"] <= analysis.settings.fdr, "hit", "not a hit"))


def pathway_figure(analysis: Analysis, window: Window | None, pathway: str, most: int = 20) -> Figure:
    return pathways.gene_grid(pathway_grid(analysis, pathway, window), readable(pathway), score_name(window), most)


def gene_figure(analysis: Analysis, window: Window | None, gene: str) -> Figure:
    curves = gene_curves(analysis, gene, window)
    title = f"{gene} is DE in {curves.scores['de'].sum()} of {len(curves.scores)} pairs, {period(analysis, window)}"
    level = "log2, centred" if analysis.settings.baseline else "log2 level"
    return genes.curve_panels(curves, title, score_name(window), time_title(analysis.study.time_unit), level)
