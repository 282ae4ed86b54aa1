"""What the results pages need before they can be drawn."""

from collections.abc import Callable
from functools import partial

import pandas as pd
import streamlit as st

from pages.shared.background import PageEnds, needed, when_ready
from pages.shared.controls import guarded
from pages.shared.navigation import link
from pages.shared.text import bullets, escaped, explain, facts, remark, warn
from pages.shared.workspace import current_workspace
from persgp_core.analysis import Analysis
from persgp_core.errors import InputError
from persgp_core.pathways.calls import GeneCalls
from persgp_core.pathways.hits import Test
from persgp_core.results.caveats import caveats, unlike_columns, warnings
from persgp_core.results.sentences import gene_set_notes
from persgp_core.settings import Window
from persgp_core.sharing.pins import Pin, default_pins


def loaded_analysis() -> Analysis:
    analysis = current_workspace().analysis
    if analysis is None:
        explain("No study is open yet. Open a sample study or load your own files.")
        link("data", "Go to Data")
        raise PageEnds
    return analysis


def testable_analysis() -> tuple[Analysis, Window | None]:
    """The analysis, and the window chosen in the sidebar, if either test can use them."""
    return _analysis_that_passes(Analysis.check_testable)


def paired_analysis() -> tuple[Analysis, Window | None]:
    return _analysis_that_passes(Analysis.pairs_in)


def has_pairs(analysis: Analysis, window: Window | None) -> bool:
    """If not, says why the paper's part of a page is absent."""
    try:
        analysis.pairs_in(window)
    except InputError as error:
        remark(f"The paper's pair-by-pair analysis is not shown. {error}")
        return False
    return True


def _analysis_that_passes(check: Callable[[Analysis, Window | None], object]) -> tuple[Analysis, Window | None]:
    analysis, window = loaded_analysis(), current_workspace().window
    try:
        check(analysis, window)
    except InputError as error:
        explain(error)
        link("pairs" if analysis.study.has_time and len(analysis.study.labels) == 2 else "data")
        raise PageEnds from None
    return analysis, window


def gene_calls(analysis: Analysis, window: Window | None) -> GeneCalls:
    return needed(analysis.calls, window)


def hit_list(analysis: Analysis, window: Window | None, test: Test) -> pd.DataFrame:
    """One test's ranking. The one against controls does not wait for the paper's."""
    return needed(analysis.listed, window, test, slot=test)


def both_tests(analysis: Analysis, window: Window | None) -> pd.DataFrame | None:
    """`Analysis.pathways`; or None, with a progress bar, while the paper's permutations run."""
    return when_ready(analysis.pathways, window, patience=0.05)


def show_warnings(analysis: Analysis, window: Window | None) -> None:
    for warning in needed(warnings, analysis, window):
        warn(warning)
    if columns := needed(unlike_columns, analysis, window):
        with st.container(horizontal=True):
            for column in columns[:4]:
                adjusted = (*analysis.study.dataset.choices.adjust_for, column)
                adjust = guarded(partial(current_workspace().change_choices, adjust_for=adjusted))
                st.button(f"Adjust for {escaped(column)}", on_click=adjust)


def show_caveats(analysis: Analysis, window: Window | None) -> None:
    """Call it once both tests have run."""
    with st.container(border=True):
        bullets(caveats(analysis, window))
        with st.expander("How I read your files"):
            facts(analysis.study.readings)
            bullets([*analysis.study.notes, *gene_set_notes(analysis)])
            link("data", "Change it")


def findings(analysis: Analysis) -> list[Pin]:
    """The pins, or the default findings where there are none."""
    return list(current_workspace().pins) or needed(default_pins, analysis)
