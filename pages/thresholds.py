"""What counts as different?"""

from dataclasses import replace
from typing import Any

import streamlit as st

from pages.shared.background import start
from pages.shared.controls import setting
from pages.shared.display import show_figure, show_recipe
from pages.shared.frame import IN_SIDEBAR, messages
from pages.shared.results import (
    both_tests,
    gene_calls,
    has_pairs,
    hit_list,
    show_caveats,
    show_warnings,
    testable_analysis,
)
from pages.shared.text import headline, remark
from pages.shared.workspace import current_workspace
from persgp_core.charts.figure import Recipe
from persgp_core.charts.pathways import ranked_pathways
from persgp_core.charts.views import score_name
from persgp_core.errors import counted
from persgp_core.pathways.calls import GeneCalls
from persgp_core.pathways.hits import CONFIRMED, CONTROLS, PAPER, Test, passing
from persgp_core.results.sentences import hits_sentence
from persgp_core.runtime.declarations import declarations
from persgp_core.settings import Priors, Settings

workspace = current_workspace()
analysis, window = testable_analysis()
settings = analysis.settings


def counts_sentence(calls: GeneCalls) -> str:
    fewest, most = calls.counts.min(), calls.counts.max()
    span = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
    return (
        f"At {score_name(window)} above {calls.threshold:,.4g}, "
        f"each pair has {span} DE genes of {len(calls.genes.names):,}."
    )


def live_list(test: Test, key: str) -> None:
    table = hit_list(analysis, window, test)
    count = counted(passing(table, test, settings.fdr).sum(), "pathway")
    title = f"{count} {CONFIRMED}" if test == CONTROLS else f"{count} by the paper's test"
    figure = replace(ranked_pathways(table.head(8), test, title), recipe=Recipe("ranked", window, rows=8, test=test))
    show_figure(figure, key, lambda point: workspace.show_pathway(point["pathway"], test))


def paper_scores() -> None:
    calls = gene_calls(analysis, window)
    with st.container(key="gene-counts"):
        headline(counts_sentence(calls))
    left, right = st.columns(2, gap="large")
    with left, messages():
        show_recipe(analysis, Recipe("bf"), "bf")
        if window is not None:
            show_recipe(analysis, Recipe("kl", window), "kl")
    with right, messages():
        show_recipe(analysis, Recipe("counts", window), "counts")
    if len(calls.pairs) > 1:
        with left, messages():
            show_recipe(analysis, Recipe("overlap", window), "overlap")


def model_settings() -> None:
    length, reason = analysis.length_scale
    unit = analysis.study.time_unit or "time units"
    particular: dict[str, dict[str, Any]] = {"length_scale": {"unit": unit, "placeholder": f"{length:.4g}"}}
    with st.container(horizontal=True):
        for name in declarations(Priors):
            setting(name, "priors", **particular.get(name, {}))
    remark(f"The length scale is {length:.4g} {unit}: {reason}.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for name in declarations(Settings):
            if name not in IN_SIDEBAR:
                setting(name)


results = st.container()
with st.expander("Model and test settings"):
    model_settings()
with results, messages():
    answer, deciding = st.empty(), analysis.deciding_test(window)
    ranking = hit_list(analysis, window, deciding)
    with answer:
        headline(hits_sentence(analysis, window, ranking))
    start(analysis.pathways, window)
    show_warnings(analysis, window)
    first, second = st.columns(2, gap="large")
    with first:
        live_list(deciding, "hits")
    if paired := has_pairs(analysis, window):
        with messages():
            paper_scores()
    with second:
        everything = both_tests(analysis, window)
    if everything is not None:
        with answer:
            headline(hits_sentence(analysis, window, everything))
        if paired and deciding == CONTROLS:
            with second, messages():
                live_list(PAPER, "paper-hits")
        show_caveats(analysis, window)
