"""People's courses on the healthy band."""

import altair as alt
import numpy as np
import pandas as pd

from persgp_core.charts.figure import Figure, chart_of, tips
from persgp_core.charts.theme import CASE_COLOUR, CONTROL_COLOUR, coded
from persgp_core.reading.choices import CASE
from persgp_core.results.courses import OnTheBand

_CROWD = 30  # people, beyond whom lines are drawn fainter


def on_the_band(course: OnTheBand, title: str, time_title: str, value_title: str, caption: str) -> Figure:
    """A line per person; or, where all were sampled at one time, a dot."""
    points, band = course.points, course.band
    one_time, faintness = len(band) < 2, min(1, (_CROWD / points["subject"].nunique()) ** 0.5)
    is_case = points["group"] == CASE
    points = points.assign(opacity=faintness * np.where(is_case, 0.9, 0.75 if one_time else 0.35))
    points = points.iloc[np.argsort(is_case.to_numpy(), kind="stable")]
    y = alt.Y("value:Q", title=value_title, scale=alt.Scale(zero=False))
    people = chart_of("points").encode(
        y,
        coded("group", {"case": CASE_COLOUR, "control": CONTROL_COLOUR}),
        opacity=alt.Opacity("opacity:Q", scale=None),
        tooltip=tips(subject="Subject", sample="Sample", value="Value|.2f", beyond="Beyond the range"),
    )
    healthy = chart_of("band").encode(y="low:Q", y2="high:Q")
    if one_time:
        points["place"] = _spread_within_groups(points)
        axis = alt.Axis(values=[0, 1], labelExpr="datum.value ? 'controls' : 'cases'", grid=False, ticks=False)
        x = alt.X("place:Q", title=None, axis=axis, scale=alt.Scale(domain=[-0.6, 1.6], nice=False))
        layers = [healthy.mark_rect(color=CONTROL_COLOUR, opacity=0.16), people.mark_circle(size=70).encode(x)]
    else:
        x = alt.X(
            "time:Q", title=time_title, scale=alt.Scale(zero=False, nice=False, padding=6), axis=alt.Axis(grid=False)
        )
        width = alt.condition(f"datum.group == '{CASE}'", alt.value(2), alt.value(1))
        layers = [
            healthy.mark_area(color=CONTROL_COLOUR, opacity=0.16).encode(x),
            people.mark_line().encode(x, detail="subject:N", strokeWidth=width),
            people.mark_circle(size=18).encode(x),
        ]
    legend = f"Each {'dot is a sample' if one_time else 'line is a person'}; the band holds 90% of healthy samples."
    chart = alt.layer(*layers).properties(width=560, height=230)
    return Figure.of(title, f"{caption} {legend}".strip(), chart, points=points, band=band)


def _spread_within_groups(points: pd.DataFrame) -> "pd.Series[float]":
    """0 for cases and 1 for controls, with neighbours in value set apart."""
    rank = points.groupby("group")["value"].rank(method="first")
    return (points["group"] != CASE) + 0.5 * ((rank * 0.618) % 1 - 0.5)
