"""What the results pages need before they can be drawn."""

import pandas as pd
import streamlit as st

from pages.shared.background import PageEnds, needed
from pages.shared.navigation import link
from pages.shared.text import bullets, explain
from pages.shared.workspace import current_workspace
from persgp_core.analysis import Analysis
from persgp_core.caveats import caveats
from persgp_core.errors import InputError, counted
from persgp_core.gp.windows import Window
from persgp_core.pathways.enrichment import GeneCalls
from persgp_core.views import period, with_status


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
        raise PageEnds from None
    return analysis, window


def gene_calls(analysis: Analysis, window: Window | None) -> GeneCalls:
    return needed("calls", window, lambda: analysis.calls(window))


def pathway_results(analysis: Analysis, window: Window | None) -> pd.DataFrame:
    return needed("pathways", window, lambda: with_status(analysis, window))


def hits_sentence(analysis: Analysis, window: Window | None, table: pd.DataFrame) -> str:
    hits = int((table["fdr"] <= analysis.settings.fdr).sum())
    found = f"{counted(hits, 'pathway')} of {len(table):,}" if hits else f"No pathway of {len(table):,}"
    return (
        f"{found} {'are' if hits > 1 else 'is'} disturbed at FDR {analysis.settings.fdr:g} "
        f"({period(analysis, window)})."
    )


def show_caveats(analysis: Analysis, window: Window | None) -> None:
    if notes := caveats(analysis, window):
        with st.container(border=True):
            bullets(notes)
