"""The study's design: who was sampled when."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from persgp_core.charts.cohorts import sampling
from persgp_core.charts.figure import MOST_PEOPLE, Figure, chart_of, time_title, tips
from persgp_core.charts.theme import INK, WINDOW_COLOUR, group_colour
from persgp_core.errors import InputError
from persgp_core.settings import Window
from persgp_core.study.pairing import shared_subjects
from persgp_core.study.records import Study
from persgp_core.study.windows import origins_in


def _origins(study: Study, window: Window) -> dict[str, float]:
    try:
        return origins_in(study, window) or dict.fromkeys(study.columns_of, 0.0)
    except InputError:  # nobody has an event any more
        return {}


def timeline(study: Study, windows: Sequence[Window], people: Sequence[str] = ()) -> Figure:
    """Of a cohort: the pairs of some `people`, or else a summary."""
    if len(study.subjects) > 2 * MOST_PEOPLE and not people:
        return sampling(study, windows)
    shared = shared_subjects(study.pairs)
    rows = {
        subject: f"{pair.name}: {subject}".removeprefix(f"{subject}: ")
        for pair in study.pairs
        for subject in pair.subjects
        if subject not in shared
    }
    rows |= {subject: f"shared: {subject}" for subject in shared}
    rows |= {subject: f"no pair: {subject}" for subject in study.columns_of if subject not in rows}
    if people:
        partners = [
            name for pair in study.pairs if set(pair.subjects) & set(people) - set(shared) for name in pair.subjects
        ]
        rows = {subject: row for subject, row in rows.items() if subject in {*people, *set(partners) - set(shared)}}
    visits = (
        study.samples[["subject", "group", "time"]].reset_index().assign(row=lambda table: table["subject"].map(rows))
    ).dropna(subset="row")
    events = study.subjects["event_time"][list(rows)].dropna().rename(rows).rename_axis("row").reset_index(name="time")
    spans = (
        pd.DataFrame(
            [
                (rows[subject], window.name(study.time_unit), window.start + origin, window.end + origin)
                for window in windows
                for subject, origin in _origins(study, window).items()
                if subject in rows
            ],
            columns=["row", "window", "time", "end"],
        )
        .drop_duplicates()
        .astype({"row": "str", "window": "str", "time": float, "end": float})
    )

    x = alt.X("time:Q", title=time_title(study.time_unit), scale=alt.Scale(zero=False, nice=False, padding=12))
    y = alt.Y("row:N", title=None, scale=alt.Scale(domain=list(rows.values())))
    line = chart_of("visits").encode(x, y, group_colour())
    chart = alt.layer(
        chart_of("spans")
        .mark_bar(color=WINDOW_COLOUR, opacity=0.25, height=20)
        .encode(x, y, x2="end:Q", tooltip=tips(window="Window")),
        line.mark_line(strokeWidth=1).encode(detail="row:N"),
        line.mark_circle(size=55, opacity=1).encode(tooltip=tips(sample="Sample", subject="Subject", time="Time|~g")),
        chart_of("events").mark_point(shape="diamond", size=130, color=INK).encode(x, y, tooltip=tips(time="Event|~g")),
    ).properties(width=700, height=alt.Step(20))
    caption = "Dots are samples"
    if len(events):
        caption += ", diamonds are events"
    if len(spans):
        caption += ", yellow bands are windows"
    return Figure.of("Visits of each subject", f"{caption}.", chart, visits=visits, events=events, spans=spans)
