"""The figures of the personalised analysis, each from an analysis and a few names."""

from persgp_core.analysis import Analysis
from persgp_core.charts import genes, pathways
from persgp_core.charts.figure import Figure, time_title
from persgp_core.details import COMBINED, gene_curves, pathway_grid
from persgp_core.gp.windows import Window
from persgp_core.pathways.names import readable
from persgp_core.report.sentences import period


def score_name(window: Window | None) -> str:
    return "BF" if window is None else "KL"


def pathway_figure(analysis: Analysis, window: Window | None, pathway: str, most: int = 20) -> Figure:
    return pathways.gene_grid(pathway_grid(analysis, pathway, window), readable(pathway), score_name(window), most)


def gene_figure(analysis: Analysis, window: Window | None, gene: str) -> Figure:
    curves = gene_curves(analysis, gene, window)
    de = curves.scores["de"].drop(COMBINED)
    title = f"{gene} is DE in {de.sum()} of {len(de)} pairs, {period(analysis, window)}"
    level = "log2, centred" if analysis.settings.baseline else "log2 level"
    return genes.curve_panels(curves, title, score_name(window), time_title(analysis.study.time_unit), level)
