"""Summaries that stand in for a row, a column or a line per person, where there are too many people."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from persgp_core.charts.figure import Figure, chart_of, pick, time_title, tips
from persgp_core.charts.theme import ACCENT, CALL_COLOURS, INK, WINDOW_COLOUR, coded, group_colour
from persgp_core.settings import Window
from persgp_core.study.records import Study

_BINS = 24


def sampling(study: Study, windows: Sequence[Window]) -> Figure:
    edges = np.histogram_bin_edges(study.times, min(_BINS, len(np.unique(study.times))))
    bins = pd.concat(
        _histogram(times.to_numpy(), edges).assign(group=group)
        for group, times in study.samples.groupby("group")["time"]
    )
    fixed = [(window.name(study.time_unit), window.start, window.end) for window in windows if not window.from_event]
    spans = pd.DataFrame(fixed, columns=["window", "start", "end"]).astype(
        {"window": "str", "start": float, "end": float}
    )
    events = study.subjects[["event_time"]].dropna().reset_index()
    x = alt.X("start:Q", title=time_title(study.time_unit), scale=alt.Scale(zero=False, nice=False, padding=6))
    chart = alt.layer(
        chart_of("spans")
        .mark_rect(color=WINDOW_COLOUR, opacity=0.25)
        .encode(x, x2="end:Q", tooltip=tips(window="Window")),
        _bars(x, "Samples", group_colour()),
        chart_of("events")
        .mark_tick(color=INK, y=-8, size=12, opacity=0.5)
        .encode(x="event_time:Q", tooltip=tips(subject="Subject", event_time="Event|~g")),
    ).properties(width=700, height=240)
    visits = study.samples["subject"].value_counts()
    caption = f"{len(visits):,} subjects, with {visits.min()} to {visits.max()} samples each."
    if len(events):
        caption += " Ticks are events."
    if len(spans):
        caption += " Yellow bands are windows."
    return Figure.of(
        "When samples were taken", caption, chart, bins=_side_by_side(bins, "group"), spans=spans, events=events
    )


def gene_shares(cells: pd.DataFrame, title: str, caption: str, measure: str) -> Figure:
    """`cells` has gene, direction and called, for each gene and person."""
    order = list(cells["gene"].unique())
    counts = cells[cells["called"]].groupby(["gene", "direction"]).size().rename("count").reset_index()
    counts["share"] = counts["count"] / (len(cells) / len(order))
    y = alt.Y("gene:N", title=None, scale=alt.Scale(domain=order))
    chart = (
        chart_of("counts")
        .mark_bar(cursor="pointer")
        .encode(
            alt.X("share:Q", title=measure, axis=alt.Axis(format=".0%")),
            y,
            coded("direction", CALL_COLOURS, legend=alt.Legend(orient="bottom")),
            tooltip=tips(gene="Gene", direction="Direction", count="Number|,", share="Share|.0%"),
        )
        .add_params(pick("gene"))
        .properties(width=480, height=alt.Step(19))
    )
    return Figure.of(title, caption, chart, counts=counts)


def de_count_spread(table: pd.DataFrame, colours: dict[str, str], caption: str) -> Figure:
    """`table` has genes and kind, for each comparison."""
    edges = np.histogram_bin_edges(table["genes"], _BINS)
    bins = pd.concat(
        _histogram(own.to_numpy(), edges).assign(kind=kind) for kind, own in table.groupby("kind")["genes"]
    )
    chart = _bars(alt.X("start:Q", title="DE genes"), "Pairs", coded("kind", colours)).properties(width=520, height=190)
    return Figure.of("DE genes in each pair", caption, chart, bins=_side_by_side(bins, "kind"))


def overlap_spread(shares: np.ndarray, caption: str) -> Figure:
    bins = _histogram(shares, np.linspace(0, max(float(shares.max()), 0.1), _BINS + 1))
    x = alt.X("start:Q", title="DE genes shared by two pairs", axis=alt.Axis(format=".0%"))
    chart = _bars(x, "Comparisons", alt.value(ACCENT)).properties(width=520, height=190)
    return Figure.of("Overlap between pairs", f"{caption} The median is {np.median(shares):.0%}.", chart, bins=bins)


def group_spread(points: pd.DataFrame) -> pd.DataFrame:
    """For like times, in about equally full bins: time, and the 5, 25, 50, 75 and 95% of the values."""
    count = int(np.clip(len(points) // 60, 3, 16))
    when = points["time"] if points["time"].nunique() <= count else pd.qcut(points["time"], count, duplicates="drop")
    by_time = points.groupby(when.to_numpy(), observed=True)
    spread = by_time["value"].quantile(np.array([0.05, 0.25, 0.5, 0.75, 0.95])).unstack()
    return spread.set_axis(["low", "q1", "value", "q3", "high"], axis=1).assign(time=by_time["time"].median())


def _histogram(values: np.ndarray, edges: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"start": edges[:-1], "end": edges[1:], "count": np.histogram(values, edges)[0]})


def _side_by_side(bins: pd.DataFrame, kind: str) -> pd.DataFrame:
    """Each kind gets its own part of each bin."""
    place, kinds = pd.factorize(bins[kind])
    width = (bins["end"] - bins["start"]) * 0.9 / len(kinds)
    return bins.assign(start=bins["start"] + place * width, end=bins["start"] + (place + 1) * width)


def _bars(x: alt.X, title: str, colour: object) -> alt.Chart:
    bars: alt.Chart = (
        chart_of("bins")
        .mark_rect()
        .encode(
            x,
            alt.Y("count:Q", title=title),
            x2="end:Q",
            y2=alt.datum(0),
            color=colour,
            tooltip=tips(count=f"{title}|,"),
        )
    )
    return bars
