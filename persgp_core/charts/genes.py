"""One gene's curves, a panel per pair."""

import altair as alt
import numpy as np
import pandas as pd

from persgp_core.charts.figure import Figure, shortened, tips
from persgp_core.charts.panels import panels
from persgp_core.charts.theme import INK, WINDOW_COLOUR, group_colour
from persgp_core.results.details import COMBINED, GeneCurves
from persgp_core.runtime.arrays import numbered


def _verdict(score_name: str, score: float, de: bool) -> str:
    if np.isnan(score):
        return "untested"
    shown = f"{score_name} {score:,.1f}" if abs(score) < 100 else f"{score_name} {score:,.0f}"
    return f"{shown}, DE" if de else shown


def curve_panels(gene: GeneCurves, title: str, score_name: str, time_title: str, value_title: str) -> Figure:
    scores = gene.scores
    verdicts = [_verdict(score_name, score, de) for score, de in zip(scores["score"], scores["de"], strict=True)]
    headers = pd.Series(
        [f"{shortened(pair, 16)}: {v}" for pair, v in zip(scores.index, verdicts, strict=True)], scores.index
    )
    headers = numbered(headers)
    if scores["feature"].nunique() > 1:
        headers += "\n" + scores["feature"]
    marks = pd.concat([scores[["event", "window_start", "window_end"]].reset_index(), gene.curves, gene.points])
    aligned = gene.scores["event"].get(COMBINED) == 0

    def having(field: str) -> alt.Chart:
        layer: alt.Chart = alt.Chart().transform_filter(f"isValid(datum.{field})")
        return layer

    x = alt.X(
        "time:Q",
        title=time_title,
        scale=alt.Scale(zero=False, nice=False, padding=6),
        axis=alt.Axis(grid=False, tickCount=4),
    )
    y = alt.Y("mean:Q", title=value_title, scale=alt.Scale(zero=False), axis=alt.Axis(tickCount=4))
    colour = group_colour(joint=True)
    pooled_opacity = float(np.clip(250 / max((gene.points["pair"] == COMBINED).sum(), 1), 0.15, 0.9))
    layers = [
        having("window_start")
        .mark_rect(color=WINDOW_COLOUR, opacity=0.2)
        .encode(x="window_start:Q", x2="window_end:Q"),
        having("mean").mark_area(opacity=0.17).encode(x, colour, y="low:Q", y2="high:Q"),
        having("mean")
        .mark_line(strokeWidth=2)
        .encode(x, y, colour, strokeDash=alt.condition("datum.group == 'joint'", alt.value([4, 3]), alt.value([1, 0]))),
        having("value")
        .mark_circle()
        .encode(
            x,
            colour,
            y="value:Q",
            opacity=alt.condition(f"datum.pair == '{COMBINED}'", alt.value(pooled_opacity), alt.value(0.9)),
            size=alt.condition(f"datum.pair == '{COMBINED}'", alt.value(9), alt.value(30)),
            tooltip=tips(subject="Subject", sample="Sample", time="Time|~g", value="Value|.2f"),
        ),
        having("event").mark_rule(color=INK, strokeDash=[2, 2]).encode(x="event:Q"),
    ]
    caption = "Points are samples; lines are fitted curves with 90% bands. The joint curve assumes no difference."
    if scores["window_start"].notna().any():
        caption += " Yellow is the window."
    if scores["event"].notna().any():
        caption += " The dotted line is the event."
    if aligned:
        caption += " In the pooled panel, time counts from the event."
    return panels(title, caption, layers, marks.assign(header=marks["pair"].map(headers)), own_x=True)
