"""Who is compared with whom, and when?"""

from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from pages.shared.background import PageEnds
from pages.shared.controls import declared_widget, guarded
from pages.shared.display import show_figure, show_table
from pages.shared.frame import messages
from pages.shared.navigation import link
from pages.shared.results import loaded_analysis
from pages.shared.sheet_editor import drop_picker
from pages.shared.text import bullets, explain, headline, label, remark
from pages.shared.workspace import current_workspace
from persgp_core.charts.design import timeline
from persgp_core.errors import InputError, counted
from persgp_core.reading.choices import CASE, CONTROL, Pair
from persgp_core.reading.times import weeks_in
from persgp_core.results.caveats import window_caveats
from persgp_core.results.columns import MATCHES
from persgp_core.runtime.digest import digest
from persgp_core.settings import Window
from persgp_core.sharing.pins import STUDY
from persgp_core.sharing.tables import pair_table
from persgp_core.study.build import revise
from persgp_core.study.matching import covariates_of

workspace, analysis = current_workspace(), loaded_analysis()
study, windows = analysis.study, analysis.settings.windows


def apply_pairs(edited: pd.DataFrame) -> None:
    pairs = []
    for name, case, controls in edited.astype(object).where(edited.notna(), None).itertuples(index=False):
        chosen = () if controls is None else tuple(controls)
        if bool(case) != bool(chosen):
            raise InputError(
                f"Pair {name or case or chosen[0]} needs a case and at least one control. "
                "Complete it or delete its row."
            )
        if case:
            pairs.append(Pair((name or case).strip(), case, chosen))
    named = {pair.name for pair in (*pairs, *study.pairs)}
    left_out = [pair for pair in revise(study, dropped=()).pairs if pair.name not in named] if study.dropped else []
    workspace.change_choices(pairs=(*pairs, *left_out))


def change_design(design: str) -> None:
    """Each design keeps the pairs that were edited under it."""
    edited = workspace.draft.setdefault("pairs", {})
    edited[study.dataset.choices.design] = study.dataset.choices.pairs
    workspace.change_choices(design=design, pairs=edited.get(design))


def design_form() -> None:
    choices = replace(study.dataset.choices, match_on=study.matched_on)

    def choose(name: str, **options: Any) -> None:
        declared_widget(choices, name, name, lambda new: workspace.change_choices(pairs=None, **{name: new}), **options)

    with st.container(horizontal=True):
        declared_widget(choices, "design", "design", change_design)
        if study.matched_on is not None:
            choose("controls_per_case")
    if study.matched_on is not None:
        choose("match_on", options=covariates_of(study.samples), placeholder="sampling times only")


def pair_editor() -> None:
    table = pd.DataFrame(
        [(pair.name, pair.case, list(pair.controls)) for pair in study.pairs], columns=["pair", "case", "controls"]
    )
    columns = {
        "pair": st.column_config.TextColumn("Pair"),
        "case": st.column_config.SelectboxColumn("Case", options=study.subjects_in(CASE)),
        "controls": st.column_config.MultiselectColumn("Controls", options=study.subjects_in(CONTROL)),
    }
    edited = st.data_editor(
        table,
        column_config=columns,
        num_rows="dynamic",
        hide_index=True,
        key=f"pairs-{digest(study.pairs)}",
        placeholder="",
    )
    changed = edited.astype(str).to_numpy().tolist() != table.astype(str).to_numpy().tolist()
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Apply pairs", type="primary", disabled=not changed, on_click=guarded(partial(apply_pairs, edited)))
        if study.dataset.choices.pairs is not None:
            st.button("Pair them afresh", on_click=guarded(lambda: workspace.change_choices(pairs=None)))
    remark("Double-click a cell to change it. The last row adds a pair; tick a row's left edge to delete it.")


def remove_window(window: Window) -> None:
    assert workspace.analysis is not None
    workspace.change_settings(windows=tuple(own for own in workspace.analysis.settings.windows if own != window))


def add_window(is_fixed: bool) -> None:
    typed = st.session_state
    window = (
        Window(typed["window-start"], typed["window-end"]) if is_fixed else Window.before_event(typed["window-length"])
    )
    workspace.add_window(replace(window, label=typed["window-name"].strip()))
    typed["window-name"] = ""


def window_editor() -> None:
    for window in windows:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            times = replace(window, label="").name(study.time_unit)
            label(f"{window.label} ({times})" if window.label else times)
            st.button(
                "Remove",
                key=f"remove-{window}",
                type="tertiary",
                icon=":material/close:",
                on_click=guarded(partial(remove_window, window)),
            )
        with messages():
            bullets(window_caveats(analysis, window))
    unit = f" ({study.time_unit})" if study.time_unit else ""
    first, last = float(study.times.min()), float(study.times.max())
    with st.container(border=True):
        has_events = study.samples["event_time"].notna().any()
        kinds = ["Before the event", "Fixed times"] if has_events else ["Fixed times"]
        kind = st.radio("New window", kinds, horizontal=True) if has_events else kinds[0]
        with st.form("window", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
            if kind == "Fixed times":
                st.number_input(f"From{unit}", value=first, step=1.0, format="%g", key="window-start")
                st.number_input(f"To{unit}", value=last, step=1.0, format="%g", key="window-end")
            else:
                usual = min(weeks_in(study.time_unit, 26) if study.time_unit else last - first, (last - first) / 2)
                st.number_input(
                    f"Length{unit}", value=float(f"{usual:.2g}"), step=1.0, format="%g", key="window-length"
                )
            st.text_input("Name", placeholder="optional", key="window-name", max_chars=40)
            st.form_submit_button("Add window", on_click=guarded(partial(add_window, kind == "Fixed times")))
        if not has_events:
            remark("For a window before an event, give the cases an event_time in the sample sheet.")


if not study.has_time:
    explain("This study has no time axis, so it has no pairs or windows. Choose a time column on the Data page.")
    link("data")
    raise PageEnds
headline(
    f"{counted(len(study.pairs), 'pair')} compared over the whole time course"
    + (f" and in {counted(len(windows), 'window')}." if windows else ".")
)
bullets(study.pairing_notes)
show_figure(timeline(study, windows, workspace.people), "timeline", scope=STUDY)
left, right = st.columns(2, gap="large")
with left:
    st.subheader("Pairs", anchor=False)
    design_form()
    pair_editor()
    drop_picker(study)
with right:
    st.subheader("Windows", anchor=False)
    window_editor()
if study.pairs:
    st.subheader("How well the pairs match", anchor=False)
    remark(
        "Good: the same categories, numbers within half a standard deviation, "
        "and times that overlap by 75%. Fair: within one, and by 50%."
    )
    show_table(pair_table(analysis), "matches", MATCHES)
