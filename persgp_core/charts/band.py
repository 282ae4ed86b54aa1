"""People's courses on the healthy band."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from persgp_core.charts.cohorts import group_spread
from persgp_core.charts.figure import MOST_PEOPLE, Figure, chart_of, tips
from persgp_core.charts.theme import CASE_COLOUR, CONTROL_COLOUR, INK, coded, group_colour
from persgp_core.reading.choices import CASE
from persgp_core.results.courses import OnTheBand

_CROWD = 30  # people, beyond whom lines are drawn fainter


def on_the_band(
    course: OnTheBand, title: str, time_title: str, value_title: str, caption: str, people: Sequence[str] = ()
) -> Figure:
    """A line per person; or, where all were sampled at one time, a dot. Of a cohort, only the chosen `people`."""
    points, band = course.points, course.band
    if len(band) > 1 and points["subject"].nunique() > 2 * MOST_PEOPLE:
        return _cohort_on_the_band(course, title, time_title, value_title, caption, people)
    one_time, faintness = len(band) < 2, min(1, (_CROWD / points["subject"].nunique()) ** 0.5)
    is_case = points["group"] == CASE
    points = points.assign(opacity=faintness * np.where(is_case, 0.9, 0.75 if one_time else 0.35))
    points = points.iloc[np.argsort(is_case.to_numpy(), kind="stable")]
    y = alt.Y("value:Q", title=value_title, scale=alt.Scale(zero=False))
    persons = chart_of("points").encode(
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
        layers = [healthy.mark_rect(color=CONTROL_COLOUR, opacity=0.16), persons.mark_circle(size=70).encode(x)]
    else:
        x = _time_axis(time_title)
        width = alt.condition(f"datum.group == '{CASE}'", alt.value(2), alt.value(1))
        layers = [
            healthy.mark_area(color=CONTROL_COLOUR, opacity=0.16).encode(x),
            persons.mark_line().encode(x, detail="subject:N", strokeWidth=width),
            persons.mark_circle(size=18).encode(x),
        ]
    legend = f"Each {'dot is a sample' if one_time else 'line is a person'}; the band holds 90% of healthy samples."
    chart = alt.layer(*layers).properties(width=560, height=230)
    return Figure.of(title, f"{caption} {legend}".strip(), chart, points=points, band=band)


def _cohort_on_the_band(
    course: OnTheBand, title: str, time_title: str, value_title: str, caption: str, people: Sequence[str]
) -> Figure:
    points, x = course.points, _time_axis(time_title)
    y = alt.Y("value:Q", title=value_title, scale=alt.Scale(zero=False))
    cases, chosen = chart_of("cases").encode(x, group_colour()), chart_of("points").encode(x, y)
    ends = chosen.transform_joinaggregate(last="max(time)", groupby=["subject"]).transform_filter(
        "datum.time == datum.last"
    )
    chart = alt.layer(
        chart_of("band").mark_area(color=CONTROL_COLOUR, opacity=0.16).encode(x, y="low:Q", y2="high:Q"),
        cases.mark_area(opacity=0.2).encode(y="q1:Q", y2="q3:Q"),
        cases.mark_line(strokeWidth=2.5).encode(y),
        *(cases.mark_line(strokeWidth=1, strokeDash=[4, 3]).encode(y=f"{edge}:Q") for edge in ("low", "high")),
        chosen.mark_line(color=INK, strokeWidth=1.2, point=alt.OverlayMarkDef(color=INK, size=18)).encode(
            detail="subject:N", tooltip=tips(subject="Subject", sample="Sample", value="Value|.2f")
        ),
        ends.mark_text(align="right", dy=-9, fontSize=11).encode(text="subject:N"),
    ).properties(width=560, height=230)
    legend = "Cases: their median, middle half and, dashed, middle 90%. The blue band holds 90% of healthy samples."
    return Figure.of(
        title,
        f"{caption} {legend}".strip(),
        chart,
        cases=group_spread(points[points["group"] == CASE]).assign(group=CASE),
        band=course.band.iloc[:: 1 + len(course.band) // 200],
        points=points[points["subject"].isin(people)],
    )


def _time_axis(title: str) -> alt.X:
    return alt.X("time:Q", title=title, scale=alt.Scale(zero=False, nice=False, padding=6), axis=alt.Axis(grid=False))


def _spread_within_groups(points: pd.DataFrame) -> "pd.Series[float]":
    """0 for cases and 1 for controls, with neighbours in value set apart."""
    rank = points.groupby("group")["value"].rank(method="first")
    return (points["group"] != CASE) + 0.5 * ((rank * 0.618) % 1 - 0.5)
