"""What do I show tomorrow?"""

from dataclasses import replace
from functools import partial

import streamlit as st

from pages.shared.background import needed
from pages.shared.controls import bound
from pages.shared.display import download, draw_chart
from pages.shared.navigation import go_to
from pages.shared.results import findings, loaded_analysis
from pages.shared.text import caution, headline, label, remark
from pages.shared.workspace import current_workspace
from persgp_core.errors import counted
from persgp_core.sharing.pins import Pin
from persgp_core.sharing.project_files import project_bytes
from persgp_core.sharing.provenance import methods_paragraph, project_file_name, reproducing_command
from persgp_core.sharing.slides import slide_deck
from persgp_core.sharing.web_page import html_report
from persgp_core.sharing.workbook import excel_workbook

workspace, analysis = current_workspace(), loaded_analysis()


def exports() -> None:
    name, pins = analysis.study.name, workspace.pins
    with st.container(horizontal=True):
        if st.button("Present", type="primary", icon=":material/slideshow:"):
            go_to("present")
        download(
            "Slides",
            f"{name}.pptx",
            partial(slide_deck, analysis, pins),
            "slides",
            icon=":material/download:",
            help="PowerPoint",
        )
        download(
            "Report",
            f"{name}.html",
            partial(html_report, analysis, pins),
            "report",
            icon=":material/download:",
            help="One HTML file that works offline",
        )
        download(
            "Tables",
            f"{name}.xlsx",
            partial(excel_workbook, analysis, pins),
            "workbook",
            icon=":material/download:",
            help="An Excel workbook",
        )
        tip = "The data, settings and pins in one file. It holds your measurements."
        download(
            "Save project",
            project_file_name(analysis),
            partial(project_bytes, workspace.project),
            "project",
            icon=":material/save:",
            help=tip,
        )


def pin_editor(pins: list[Pin], index: int) -> None:
    """Editing a default finding pins them all."""
    pin = pins[index]

    def keep(changed: list[Pin]) -> None:
        workspace.pins = tuple(changed)

    def edit(field: str, text: str) -> None:
        current = list(workspace.pins or pins)
        keep([*current[:index], replace(current[index], **{field: text}), *current[index + 1 :]])  # type: ignore[arg-type]

    def move(step: int) -> None:
        others = list(workspace.pins or pins)
        others.insert(index + step, others.pop(index))
        keep(others)

    def remove() -> None:
        keep([own for at, own in enumerate(workspace.pins or pins) if at != index])

    left, right = st.columns([2, 3], gap="large")
    with left:
        bound(st.text_input, f"Title {index + 1}", f"title-{index}", pin.title, partial(edit, "title"))
        bound(st.text_area, f"Note {index + 1}", f"note-{index}", pin.note, partial(edit, "note"))
        remark(pin.context)
        if warning := pin.warning(analysis):
            caution(warning)
        with st.container(horizontal=True):
            st.button(
                "Up", key=f"up-{index}", icon=":material/arrow_upward:", disabled=index == 0, on_click=move, args=(-1,)
            )
            st.button(
                "Down",
                key=f"down-{index}",
                icon=":material/arrow_downward:",
                disabled=index == len(pins) - 1,
                on_click=move,
                args=(1,),
            )
            st.button("Remove", key=f"remove-{index}", icon=":material/close:", on_click=remove)
    with right, st.container(key=f"thumbnail-{index}"):
        draw_chart(pin.figure, f"pin-{index}", fixed=True)


if workspace.pins:
    headline(f"{counted(len(workspace.pins), 'pinned finding')}, in the order in which they will be shown.")
else:
    headline("Nothing is pinned, so this is the default report. Pin any chart to make your own.")
exports()
shown = findings(analysis)
for place in range(len(shown)):
    with st.container(border=True):
        pin_editor(shown, place)
box = st.expander("Methods paragraph and command", key="methods", on_change="rerun")
if box.open:
    with box:
        st.code(needed(methods_paragraph, analysis), language=None, wrap_lines=True)
        label("To reproduce this")
        st.code(reproducing_command(analysis), language=None, wrap_lines=True)
