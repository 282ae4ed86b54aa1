"""How a dataset is understood: the guesses, each of which the user can correct."""

from collections.abc import Callable
from typing import Any, get_args

import streamlit as st

from pages.shared.controls import bound
from pages.shared.text import remark
from persgp_core.reading.choices import Choices, TimeUnit
from persgp_core.reading.records import Dataset
from persgp_core.reading.sheet_columns import group_labels, guess_columns, guess_groups
from persgp_core.runtime.declarations import declarations
from persgp_core.study.records import Study
from persgp_core.study.scale import guess_scale

_ROLE_TITLES = {
    "subject": "Subject column",
    "group": "Group column",
    "time": "Time column",
    "pair": "Pair column",
    "event_time": "Event column",
}
SCALE_TITLES = declarations(Choices)["scale"].titles
_NONE = "(none)"


def reading_form(dataset: Dataset, study: Study | None, key: str, change: Callable[..., object]) -> None:
    """`change` takes fields of `Choices`. `study` is None while the choices do not yet make one."""
    choices = dataset.choices
    columns = guess_columns(dataset.sheet, choices.columns)

    def choose(
        title: str, name: str, value: Any, options: list[Any], apply: Callable[[Any], object], **more: Any
    ) -> None:
        bound(
            st.selectbox,
            title,
            f"{key}-{name}",
            value,
            apply,
            options=options,
            **more,
        )

    def set_column(role: str) -> Callable[[str], object]:
        afresh = {"pairs": None, "dropped": ()} | ({"case": None, "control": None} if role == "group" else {})
        return lambda name: change(columns={**choices.columns, role: None if name == _NONE else name}, **afresh)

    for place, (role, title) in zip(st.columns(5), _ROLE_TITLES.items(), strict=True):
        with place:
            choose(title, role, columns[role] or _NONE, [_NONE, *dataset.sheet.columns], set_column(role))

    labels = sorted(set(group_labels(dataset.sheet[group])) - {""}) if (group := columns["group"]) else []
    case, control = guess_groups(
        labels, *(given if given in labels else None for given in (choices.case, choices.control))
    )
    guessed, reason = guess_scale(dataset.matrix)
    places = iter(st.columns(5))
    with next(places):
        choose(
            "Cases",
            "case",
            case,
            labels,
            lambda new: change(case=new, control=case if new == control else control, pairs=None),
        )
    with next(places):
        choose(
            "Controls",
            "control",
            control,
            labels,
            lambda new: change(control=new, case=control if new == case else case, pairs=None),
        )
    with next(places):
        unit = study.time_unit if study else choices.time_unit
        choose(
            "Time unit",
            "unit",
            unit,
            list(get_args(TimeUnit)),
            lambda new: change(time_unit=new),
            placeholder="Please choose",
            disabled=not columns["time"],
        )
    with next(places):
        scale = guessed if choices.scale == "auto" else choices.scale
        choose(
            "Values are",
            "scale",
            scale,
            list(SCALE_TITLES),
            lambda new: change(scale=new),
            format_func=SCALE_TITLES.get,
        )
    if study and any(note.startswith("Calendar dates") for note in study.notes):
        with next(places):
            origins = declarations(Choices)["date_origin"].titles
            choose(
                "Dates count from",
                "origin",
                choices.date_origin,
                list(origins),
                lambda new: change(date_origin=new),
                format_func=origins.get,
            )
    remark(f"The values look like {SCALE_TITLES[guessed]}: {reason}.")
    if study and study.has_time and study.time_unit is None:
        st.warning(
            "The sheet does not say what unit its times are in. Please choose it above.", icon=":material/schedule:"
        )
