"""What surrounds every page: the style, the sidebar, and messages in place of tracebacks."""

import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path

import streamlit as st

from pages.shared.background import PageEnds, when_ready
from pages.shared.controls import option, setting
from pages.shared.navigation import go_to, menu
from pages.shared.tabs import attach_workspace, autosave
from pages.shared.text import complain, escaped, label, remark, without_flags
from pages.shared.workspace import Workspace
from persgp_core.charts.figure import MOST_PEOPLE
from persgp_core.commands.warm_up import load_kernels
from persgp_core.errors import InputError, counted
from persgp_core.methods.catalogue import OTHER_METHODS
from persgp_core.settings import TIME_COURSE

IN_SIDEBAR = ("bf", "fdr", "kl")  # the Thresholds page has the other settings
_STYLE = (Path(__file__).parent / "style.css").read_text("utf-8")
_SCRIPT = (Path(__file__).parent / "page.js").read_text("utf-8")


@asynccontextmanager
async def warm_up(_: object) -> AsyncIterator[None]:
    """Compile the kernels while the user is still choosing a study."""
    threading.Thread(target=load_kernels, daemon=True).start()
    yield


@contextmanager
def page_frame(title: str) -> Iterator[None]:
    workspace = attach_workspace()
    workspace.remember()
    autosave(workspace)
    if page := workspace.next_page:
        workspace.next_page = None
        go_to(page)
    st.html(f"<style>{_STYLE}</style>")
    with st.container(key="script"):
        st.html(f"<script>{_SCRIPT}</script>", unsafe_allow_javascript=True)
        st.button("Refresh", key="refresh")
    with st.sidebar:
        with st.container(key="menu", gap=None):
            menu(len(workspace.pins))
        _sidebar(workspace, title)
    st.title(title, anchor=False)
    # A fixed place for the complaint keeps the elements below from being rebuilt.
    complaint = st.empty()
    if workspace.complaint:
        with complaint:
            complain(workspace.complaint)
        st.toast(escaped(without_flags(workspace.complaint)), icon=":material/error:")  # its cause may be far below
        workspace.complaint = None
    with st.container(key="page"), messages():
        yield
    workspace.callbacks.append([])


@contextmanager
def messages() -> Iterator[None]:
    """End this part of a page early, with a message if the input was at fault."""
    try:
        yield
    except PageEnds:
        pass
    except InputError as error:
        complain(error)


def _sidebar(workspace: Workspace, title: str) -> None:
    analysis = workspace.analysis
    if analysis is None:
        remark("No study is open.")
        return
    study = analysis.study
    with st.container(gap=None, key="study"):
        label(study.name)
        design = counted(len(study.pairs), "pair") if study.pairs else counted(len(study.subjects), "subject")
        remark(f"{design}, {counted(len(study.features), 'feature')}")
    with st.container(horizontal=True, gap="xsmall", key="history", wrap=False):
        for word, step in (("Undo", -1), ("Redo", 1)):
            change = workspace.history.change_towards(step)
            st.button(
                word,
                icon=f":material/{word.lower()}:",
                type="tertiary",
                disabled=change is None,
                on_click=workspace.travel,
                args=(step,),
                help=change and escaped(f"{word}: {change}"),
            )
    if title in (method.title for method in OTHER_METHODS.values()):
        remark(f"The settings below do not affect {title}.")
    if study.has_time:
        option(
            st.selectbox,
            "Analysis",
            "analysis",
            TIME_COURSE,
            options=list(analysis.windows),
            format_func=lambda name: name.replace(TIME_COURSE, "Whole time course"),
        )
    setting("bf")
    window = workspace.window
    with st.container(horizontal=True, wrap=False):
        setting("fdr")
        if window is not None:
            setting("kl")
    if workspace.is_cohort:
        option(
            st.multiselect,
            "Patients to show",
            "people",
            list[str](),
            options=list(study.subjects["group"].sort_values(kind="stable").index),
            max_selections=MOST_PEOPLE,
            placeholder="A summary of all",
            help="Charts show these people one by one.",
        )
    if window is not None and analysis.settings.kl is not None:
        remark("The KL threshold is set by hand, for every window.")
    elif window is not None:
        with suppress(InputError, PageEnds):
            if derived := when_ready(analysis.threshold, window):
                remark(f"KL threshold {derived:,.0f}, derived from BF {analysis.settings.bf:g}")
