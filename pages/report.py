"""What do I show tomorrow?"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from pages.shared.background import needed
from pages.shared.controls import bound, guarded, option
from pages.shared.display import download, draw_chart
from pages.shared.navigation import go_to
from pages.shared.results import findings, loaded_analysis
from pages.shared.text import caution, headline, label, paragraph, remark
from pages.shared.workspace import current_workspace
from persgp_core.analysis import Analysis
from persgp_core.errors import counted
from persgp_core.runtime.arrays import blocks
from persgp_core.sharing.pins import Pin
from persgp_core.sharing.project_files import project_bytes
from persgp_core.sharing.provenance import methods_paragraph, project_file_name, reproducing_command
from persgp_core.sharing.slides import slide_deck
from persgp_core.sharing.web_page import html_report
from persgp_core.sharing.workbook import excel_workbook

workspace, analysis = current_workspace(), loaded_analysis()
_PER_PAGE = 12


def as_on_screen(make: Callable[[Analysis, tuple[Pin, ...]], bytes]) -> bytes:
    """The click also sends the text just typed, and page.js holds it back until that has arrived."""
    return make(workspace.analysis or analysis, workspace.pins)


def project_file(current: Analysis, pins: tuple[Pin, ...]) -> bytes:
    return project_bytes(replace(workspace.project, analysis=current, pins=pins))


def exports() -> None:
    name = analysis.study.name
    files = {
        "slides": ("Slides", f"{name}.pptx", slide_deck, "PowerPoint"),
        "report": ("Report", f"{name}.html", html_report, "One HTML file that works offline"),
        "workbook": ("Tables", f"{name}.xlsx", excel_workbook, "An Excel workbook"),
        "project": ("Save project", project_file_name(analysis), project_file, "It holds your measurements too"),
    }
    with st.container(horizontal=True, key="exports"):
        if st.button("Present", type="primary", icon=":material/slideshow:"):
            go_to("present")
        for key, (title, file_name, make, tip) in files.items():
            download(title, file_name, partial(as_on_screen, make), key, icon=":material/download:", help=tip)


def pin_editor(pins: list[Pin], index: int) -> None:
    """Editing a default finding pins them all."""
    pin = pins[index]

    def change(step: int | None = 0, **texts: Any) -> None:
        """Move it by `step`, or remove it for None."""
        current = list(workspace.pins or pins)
        for at in [at for at, own in enumerate(current) if own.identity == pin.identity]:
            edited = replace(current.pop(at), **texts)
            if step is not None:
                current.insert(max(at + step, 0), edited)
        workspace.pins = tuple(current)

    left, right = st.columns([2, 3], gap="large")
    with left:
        bound(st.text_input, f"Title {index + 1}", f"title-{pin.identity}", pin.title, lambda new: change(title=new))
        bound(st.text_area, f"Note {index + 1}", f"note-{pin.identity}", pin.note, lambda new: change(note=new))
        remark(pin.context)
        paragraph("received", pin.title + pin.note)
        if warning := pin.warning(analysis):
            caution(warning)
        with st.container(horizontal=True):
            for title, icon, step, disabled in (
                ("Up", "arrow_upward", -1, index == 0),
                ("Down", "arrow_downward", 1, index == len(pins) - 1),
                ("Remove", "close", None, False),
            ):
                key = f"{title.lower()}-{pin.identity}"
                st.button(
                    title,
                    key=key,
                    icon=f":material/{icon}:",
                    disabled=disabled,
                    on_click=guarded(partial(change, step)),
                )
    with right, st.container(key=f"thumbnail-{index}"):
        draw_chart(pin.figure, f"pin-{index}", fixed=True)


workspace.view["slide"] = 0
if workspace.pins:
    headline(f"{counted(len(workspace.pins), 'pinned finding')}, in the order in which they will be shown.")
else:
    headline("Nothing is pinned, so this is the default report. Pin any chart to make your own.")
exports()
shown = findings(analysis)
parts = {f"Findings {part.start + 1} to {part.stop}": part for part in blocks(len(shown), _PER_PAGE)}
chosen = next(iter(parts))
if len(parts) > 1:
    chosen = option(st.selectbox, "Findings shown", "findings", chosen, options=list(parts), width=240)
for place in range(len(shown))[parts[chosen]]:
    with st.container(border=True, key=f"finding-{place}"):
        pin_editor(shown, place)
box = st.expander("Methods paragraph and command", key="methods", on_change="rerun")
if box.open:
    with box:
        st.code(needed(methods_paragraph, analysis), language=None, wrap_lines=True)
        label("To reproduce this")
        st.code(reproducing_command(analysis), language=None, wrap_lines=True)
