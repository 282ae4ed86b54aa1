"""FUNNEL's pictures."""

import textwrap

import altair as alt
import numpy as np
import pandas as pd

from persgp_core.charts.figure import Figure, shortened
from persgp_core.charts.heat_map import most_telling, p_value_map, pathway_heat_map
from persgp_core.charts.panels import panels
from persgp_core.charts.theme import CATEGORIES, INK, coded
from persgp_core.pathways.names import readable
from persgp_core.reading.choices import CONTROL


def subject_map(p: pd.DataFrame, groups: "pd.Series[str]", test: str) -> Figure:
    caption = "A dot marks p under 0.05 in that subject, unadjusted."
    p, caption = most_telling(p, -np.log(p).sum(), caption)
    is_control = groups[p.columns] == CONTROL
    p, cases = p[is_control.sort_values(kind="stable").index], int((~is_control).sum())
    return p_value_map(
        p, f"Pathways in each subject, {test}", caption, "p", "Cases, then controls (blue)", 0.05, controls_from=cases
    )


def weights_map(weights: pd.DataFrame, gene: str, most: int = 14) -> Figure:
    caption = "A subject's weights sum to 1, or to 0 if no set explains the gene. Blank: left out."
    if len(weights) > most:
        caption += f" The top {most} of {len(weights)} sets."
    weights, caption = most_telling(weights.head(most), weights.head(most).sum(), caption)
    return pathway_heat_map(
        weights,
        f"How {gene} is divided among its sets",
        caption,
        measure="Weight",
        columns="Subject",
        scale=alt.Scale(domain=[0, 1]),
    )


def gene_among_sets(lines: pd.DataFrame, gene: str, subject: str, time_title: str) -> Figure:
    names = {name: "\n".join(textwrap.wrap(shortened(readable(name), 54), 30)) for name in lines["pathway"].unique()}
    lines = lines.assign(header=lines["pathway"].map(names) + lines["weight"].map("\nweight {:.2f}".format))
    base = alt.Chart().encode(
        alt.X("time:Q", title=time_title, scale=alt.Scale(zero=False, nice=False)),
        alt.Y("value:Q", title="Standardised"),
    )
    colours = {"gene": INK, **dict(zip(("first", "second", "third"), CATEGORIES, strict=False))}
    width = alt.condition("datum.line == 'gene'", alt.value(3), alt.value(1.5))
    layers = [
        base.mark_line().encode(coded("line", colours), strokeWidth=width).transform_filter("datum.line != 'samples'"),
        base.mark_circle(color=INK, size=28).transform_filter("datum.line == 'samples'"),
    ]
    caption = "The gene's samples and curve, with each set's first three eigenfunctions: its typical shapes."
    return panels(f"{gene} in {subject}", caption, layers, lines)
