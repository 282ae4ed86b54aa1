"""The quality of the samples."""

import altair as alt
import numpy as np
import pandas as pd

from persgp_core.charts.figure import Figure, chart_of, time_title, tips
from persgp_core.charts.theme import INK, group_colour
from persgp_core.study.quality import Quality

_MOST_COLOURS = 10
_TIPS = {"sample": "Sample", "subject": "Subject", "outlier": "Stands out by"}


def _rows(quality: Quality) -> pd.DataFrame:
    rows = quality.samples.reset_index().sort_values("group", kind="stable")
    return rows.assign(place=np.arange(len(rows)))


def _by_sample(rows: pd.DataFrame) -> alt.Chart:
    x = alt.X(
        "place:Q",
        title="Samples, by subject and time",
        axis=alt.Axis(labels=False, ticks=False, grid=False),
        scale=alt.Scale(domain=[-1, len(rows)], nice=False),
    )
    chart: alt.Chart = chart_of("samples").encode(
        x, group_colour(), tooltip=tips(**_TIPS, median="Median|.2f", missing="Missing|.1%")
    )
    return chart


def distributions(quality: Quality) -> Figure:
    rows = _rows(quality)
    base, width = _by_sample(rows), float(np.clip(300 / len(rows), 1, 10))
    chart = alt.layer(
        base.mark_rule(opacity=0.3).encode(
            alt.Y("low:Q", title="log2 level", scale=alt.Scale(zero=False)), y2="high:Q"
        ),
        base.mark_rule(strokeWidth=width).encode(y="q1:Q", y2="q3:Q"),
        base.mark_square(size=max(width**2, 4), opacity=1).encode(y="median:Q", color=alt.value(INK)),
    ).properties(width=560, height=200)
    return Figure.of(
        "Distribution of each sample",
        "Median, middle half and middle 90%. Normalised samples line up.",
        chart,
        samples=rows,
    )


def missing_values(quality: Quality) -> Figure:
    rows = _rows(quality)
    bars = _by_sample(rows).mark_rule(strokeWidth=float(np.clip(300 / len(rows), 1, 10)))
    chart = bars.encode(alt.Y("missing:Q", title="Missing", axis=alt.Axis(format="%")), y2=alt.datum(0)).properties(
        width=560, height=110
    )
    return Figure.of("Missing values", "", chart, samples=rows)


def components(
    quality: Quality, colour_by: str, time_unit: str | None, cells: "pd.Series[str] | None" = None
) -> Figure:
    """`colour_by` is group, time or subject; or the name of another column, whose `cells` are given by sample."""
    rows = _rows(quality)
    legend = alt.Legend(orient="right", symbolLimit=24) if rows["subject"].nunique() <= 24 else None
    colours = {
        "group": group_colour(),
        "time": alt.Color("time:Q", title=time_title(time_unit), scale=alt.Scale(scheme="viridis")),
        "subject": alt.Color("subject:N", title=None, scale=alt.Scale(scheme="tableau20"), legend=legend),
    }
    if cells is not None:
        numbers = pd.to_numeric(cells, errors="coerce")
        is_number = numbers.nunique() > _MOST_COLOURS
        rows["covariate"] = rows["sample"].map(numbers if is_number else cells)
        scale = alt.Scale(scheme="viridis" if is_number else "tableau10")
        colours[colour_by] = alt.Color("covariate:Q" if is_number else "covariate:N", title=colour_by, scale=scale)
    first, second = quality.explained
    points = chart_of("samples").encode(
        alt.X("pc1:Q", title=f"PC1 ({first:.0%})"), alt.Y("pc2:Q", title=f"PC2 ({second:.0%})"), tooltip=tips(**_TIPS)
    )
    chart = alt.layer(
        points.mark_circle(size=55, opacity=0.85).encode(colours[colour_by]),
        points.mark_point(size=220, color=INK, strokeWidth=1).transform_filter("datum.outlier != ''"),
    ).properties(width=520, height=330)
    caption = "Principal components of the most variable features, up to 2,000."
    if (rows["outlier"] != "").any():
        caption += " Rings mark outliers."
    return Figure.of(f"Samples by {colour_by}", caption, chart, samples=rows)
