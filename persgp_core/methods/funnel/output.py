"""What FUNNEL reports."""

from dataclasses import replace

import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.methods.base import Output
from persgp_core.methods.funnel.analysis import LEVEL, Funnel
from persgp_core.reading.choices import CASE
from persgp_core.settings import Window


def is_hit(pathways: pd.DataFrame, p: str = "p") -> "pd.Series[bool]":
    """By Bonferroni's rule within each group, on that column."""
    return pathways[p] * pathways.groupby("group")[p].transform("count") <= LEVEL


def sentence(pathways: pd.DataFrame, p: str = "p") -> str:
    parts = [f"{count:,} in the {group}s" for group, count in is_hit(pathways, p).groupby("group").sum().items()]
    return f"Pathways that change over time more than other genes do: {' and '.join(parts)} (Bonferroni {LEVEL:g})."


def hits(analysis: Analysis, _: Window | None) -> pd.DataFrame:
    """In the cases."""
    settings = analysis.settings.with_part("funnel", subjects=tuple(analysis.study.subjects_in(CASE)))
    table = Funnel(replace(analysis, settings=settings)).pathways()
    return table.assign(hit=is_hit(table)).droplevel("group")


def output(analysis: Analysis) -> Output:
    funnel, found = Funnel(analysis), Output()
    with found.timed("funnel"):
        found.tables |= {"genes": funnel.genes(), "weights": funnel.weights(), "subjects": funnel.subjects()}
        found.tables["pathways"] = funnel.pathways()
    found.notes += funnel.notes()
    found.headlines.append(sentence(found.tables["pathways"]))
    return found
