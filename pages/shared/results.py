"""What the results pages need before they can be drawn."""

import pandas as pd
import streamlit as st

from pages.shared.background import PageEnds, needed, when_ready
from pages.shared.navigation import link
from pages.shared.text import bullets, explain
from pages.shared.workspace import current_workspace
from persgp_core.analysis import Analysis
from persgp_core.caveats import caveats
from persgp_core.errors import InputError
from persgp_core.gp.windows import Window
from persgp_core.pathways.enrichment import GeneCalls
from persgp_core.pathways.specificity import with_verdicts
from persgp_core.report.pins import Pin, default_pins


def loaded_analysis() -> Analysis:
    analysis = current_workspace().analysis
    if analysis is None:
        explain("No study is open yet. Open a sample study or load your own files.")
        link("data", "Go to Data")
        raise PageEnds
    return analysis


def paired_analysis() -> tuple[Analysis, Window | None]:
    """The analysis, and the window chosen in the sidebar."""
    analysis, window = loaded_analysis(), current_workspace().window
    try:
        analysis.pairs_in(window)
    except InputError as error:
        explain(error)
        link("pairs" if analysis.study.has_time and len(analysis.study.labels) == 2 else "data")
        if not analysis.study.has_time:
            link("peep", "PEEP needs no times")
        raise PageEnds from None
    return analysis, window


def gene_calls(analysis: Analysis, window: Window | None) -> GeneCalls:
    return needed("calls", window, lambda: analysis.calls(window))


def pathway_results(analysis: Analysis, window: Window | None, slot: str = "") -> pd.DataFrame:
    """The hits at once, and their verdicts when the check against controls has caught up."""
    table = needed(f"pathways{slot}", window, lambda: analysis.enrichment(window))
    checked = when_ready(f"verdicts{slot}", window, lambda: analysis.pathways(window), patience=0.12)
    return with_verdicts(table, None, analysis.settings.fdr) if checked is None else checked


def show_caveats(analysis: Analysis, window: Window | None) -> None:
    if notes := caveats(analysis, window):
        with st.container(border=True):
            bullets(notes)


def findings(analysis: Analysis) -> list[Pin]:
    """The pins, or the default findings where there are none."""
    return list(current_workspace().pins) or needed("findings", None, lambda: default_pins(analysis))
