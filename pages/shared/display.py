"""The one way in which pages show a chart or a table, with its downloads."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from pages.shared.background import needed
from pages.shared.controls import guarded
from pages.shared.text import label, remark
from pages.shared.workspace import current_workspace
from persgp_core.analysis import Analysis
from persgp_core.charts.figure import PICK, Figure, Recipe
from persgp_core.charts.views import draw
from persgp_core.errors import InputError
from persgp_core.pathways.names import readable
from persgp_core.runtime.columns import Columns, column_named
from persgp_core.runtime.digest import digest
from persgp_core.sharing.csv_files import csv_bytes, flat, safe_file_name
from persgp_core.sharing.pins import PERSONALISED, pin_of

OnPick = Callable[[dict[str, Any]], object]

_MOST_ROWS, _MOST_COLUMNS = 5000, 32
_PAGE_FONT = "Source Sans, sans-serif"  # which Streamlit gives to axes and legends in any case
_PADDING = {"top": 4, "left": 2, "right": 4, "bottom": 2}


def download(text: str, name: str, make: Callable[[], bytes], key: str, **options: Any) -> None:
    """`make` runs only on a click, in another thread."""
    workspace = current_workspace()

    def made() -> bytes:
        try:
            return make()
        except InputError as error:  # the button itself can only say that it failed
            workspace.complaint = str(error)
            raise

    st.download_button(text, made, safe_file_name(name), key=key, on_click="ignore", **options)


def show_recipe(analysis: Analysis, recipe: Recipe, key: str, on_pick: OnPick | None = None) -> None:
    show_figure(needed(draw, analysis, replace(recipe, people=current_workspace().people), slot=key), key, on_pick)


def show_figure(figure: Figure, key: str, on_pick: OnPick | None = None, scope: str = PERSONALISED) -> None:
    """`scope` says whose settings a pin of it must keep; see `Pin`."""
    with st.container(key=f"figure-{key}", gap="xsmall"):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, gap="xsmall"):
            label(figure.title)
            _pin_button(figure, key, scope)
            with st.popover("Save", type="tertiary"):
                for kind in ("svg", "png", "pdf"):
                    download(
                        kind.upper(),
                        f"{figure.title}.{kind}",
                        partial(figure.image, kind),
                        f"{key}-{kind}",
                        width="stretch",
                    )
                data = next(iter(figure.tables.values()))
                download("CSV", f"{figure.title}.csv", partial(csv_bytes, data), f"{key}-csv", width="stretch")
        draw_chart(figure, key, on_pick)
        if figure.caption:
            remark(figure.caption)


def _pin_button(figure: Figure, key: str, scope: str) -> None:
    workspace = current_workspace()
    analysis, window = workspace.analysis, workspace.window
    assert analysis is not None

    def pin() -> None:
        workspace.pins = (*workspace.pins, pin_of(analysis, figure, st.session_state[f"{key}-note"], scope, window))
        st.session_state[f"{key}-pin"] = False
        st.toast("Pinned. It is on the Report page.", icon=":material/keep:")

    popover = st.popover("Pin", type="tertiary", key=f"{key}-pin", on_change=lambda: None)
    if popover.open:
        with popover, st.form(f"{key}-form", clear_on_submit=True, border=False, width=340):
            st.text_area("Note", key=f"{key}-note", placeholder="What should the room take from this?")
            st.form_submit_button("Pin it", type="primary", on_click=guarded(pin))


def draw_chart(figure: Figure, key: str, on_pick: OnPick | None = None, fixed: bool = False) -> None:
    """Unless `fixed`, a chart that can stretch fills its column."""
    # Streamlit updates a chart's data in place only reliably for one table, so the data are part of its identity.
    identity = digest(list(figure.tables.values()))[:12]
    spec = figure.spec | {"datasets": dict(figure.tables), "usermeta": {"identity": identity}, "padding": _PADDING}
    spec["config"] = figure.spec["config"] | {"font": _PAGE_FONT}
    fixed = fixed or bool({"facet", "vconcat", "hconcat"} & spec.keys())
    # Left to itself, Streamlit squeezes the labels into a fixed chart's width too, which can leave no room to draw.
    spec["autosize"] = {"type": "pad" if fixed else "fit-x", "contains": "padding"}
    options: dict[str, Any] = {
        "spec": spec,
        "theme": None,
        "width": "content" if fixed else "stretch",
        "alt": figure.title,
    }
    if on_pick is not None:
        # A chart reports only a change of its selection, so each click gives it a new key, and so none.
        clicks = f"{key}-clicks"
        state = f"{key}-{identity}-{st.session_state.get(clicks, 0)}"

        def picked() -> None:
            if points := st.session_state[state]["selection"].get(PICK):
                st.session_state[clicks] = st.session_state.get(clicks, 0) + 1
                on_pick(points[0])

        options |= {"key": state, "on_select": guarded(picked), "selection_mode": PICK}
    st.vega_lite_chart(**options)


def _selection_round(name: str) -> int:
    """A table reports only a change of its selection. So once the page has moved on, a new key clears it."""
    state, view = st.session_state, dict(current_workspace().view)
    if state.pop(f"{name}-picked", False):
        state[f"{name}-view"] = view
    elif state.get(f"{name}-view", view) != view:
        del state[f"{name}-view"]
        state[f"{name}-round"] = state.get(f"{name}-round", 0) + 1
    return int(state.get(f"{name}-round", 0))


def show_table(
    table: pd.DataFrame,
    name: str,
    columns: Columns,
    on_pick: Callable[[Any], object] | None = None,
    file_name: str = "",
    **options: Any,
) -> None:
    """`on_pick` gets the index label of the clicked row. The download holds all rows."""
    shown = flat(table.iloc[:_MOST_ROWS, :_MOST_COLUMNS])
    config: dict[str, Any] = {}
    for title, cells in shown.items():
        column = column_named(columns, str(title))
        if title == "pathway":
            shown["pathway"], config["pathway"] = cells.map(readable), st.column_config.TextColumn("Pathway", width=370)
        elif column.format == "genes":
            cut = cells.str.slice(0, 150).str.replace(r"^(.{130,}?);.*", r"\1;…", regex=True)
            shown[title] = cut.str.replace(";", ", ")
            config[str(title)] = st.column_config.TextColumn(column.label, help=column.meaning, width="large")
        elif cells.dtype.kind == "f":
            config[str(title)] = st.column_config.NumberColumn(column.label, format=column.format, help=column.meaning)
        else:
            config[str(title)] = st.column_config.Column(column.label, help=column.meaning)
    if on_pick is not None:
        # A selection is a position, so it must not outlive the rows that it was made in.
        state = f"{name}-rows-{digest(table.index[:_MOST_ROWS])[:12]}-{_selection_round(name)}"

        def picked() -> None:
            if cells := st.session_state[state]["selection"]["cells"]:
                on_pick(table.index[cells[0][0]])
                st.session_state[f"{name}-picked"] = True

        options |= {"key": state, "on_select": guarded(picked), "selection_mode": "single-cell"}
    with st.container(key=f"table-{name}", gap="xsmall"):
        st.dataframe(shown, hide_index=True, column_config=config, placeholder="", **options)
        with st.container(horizontal=True, vertical_alignment="center"):
            download(
                "CSV",
                f"{file_name or name}.csv",
                partial(csv_bytes, table),
                f"{name}-table-csv",
                type="tertiary",
                icon=":material/download:",
            )
            for count, most, what in zip(table.shape, (_MOST_ROWS, _MOST_COLUMNS), ("rows", "columns"), strict=True):
                if count > most:
                    remark(f"The first {most:,} of {count:,} {what} are shown; the CSV has all.")
