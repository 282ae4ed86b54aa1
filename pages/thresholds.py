"""What counts as different?"""

from dataclasses import replace

import streamlit as st

from pages.shared.background import needed
from pages.shared.controls import bound, optional_number, setting
from pages.shared.display import show_figure, show_recipe
from pages.shared.frame import messages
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
from persgp_core.charts import thresholds
from persgp_core.charts.figure import Recipe
from persgp_core.charts.pathways import ranked_pathways
from persgp_core.charts.views import score_name
from persgp_core.errors import counted
from persgp_core.pathways.enrichment import GeneCalls
from persgp_core.pathways.hits import CONFIRMED, CONTROLS, PAPER, Test, passing
from persgp_core.results.sentences import hits_sentence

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


def distributions(calls: GeneCalls) -> None:
    show_recipe(Recipe("bf"), "bf")
    if window is not None:
        derived = needed("derived", window, lambda: analysis.derived_kl_threshold(window))
        show_figure(thresholds.kl_density(derived, calls.threshold, analysis.name_of(window)), "kl")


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
        distributions(calls)
    with right, messages():
        show_recipe(Recipe("counts", window), "counts")
    if len(calls.pairs) > 1:
        with left, messages():
            show_recipe(Recipe("overlap", window), "overlap")


def model_settings() -> None:
    def prior(title: str, name: str, tip: str, **options: object) -> None:
        def change(value: float | None) -> None:
            workspace.change_settings(priors=replace(settings.priors, **{name: value}))  # type: ignore[arg-type]

        widget = optional_number if name == "length_scale" else st.number_input
        bound(widget, title, name, getattr(settings.priors, name), change, help=tip, format="%g", **options)

    length, reason = analysis.length_scale
    unit = analysis.study.time_unit or "time units"
    setting(
        st.toggle,
        "Compare shapes only",
        "baseline",
        help="Centres each subject first, so that lasting differences in level between people do not count.",
    )
    with st.container(horizontal=True):
        prior(
            f"Length scale ({unit})",
            "length_scale",
            "The time over which expression is expected to change.",
            placeholder=f"{length:.4g}",
            step=1.0,
        )
        prior("Its spread", "length_spread", "The prior sd of the length scale, as a share of it.", step=0.01)
        prior("Signal scale", "signal_scale", "Scale of the half-t prior on the curves' sd, in log2 units.", step=0.1)
        prior("Noise scale", "noise_scale", "Scale of the inverse gamma prior on the noise variance.", step=0.001)
    remark(f"The length scale is {length:.4g} {unit}: {reason}.")
    setting(
        st.toggle,
        "Test against controls",
        "specificity",
        help="It decides the hits. Without it you get the paper's list, which may hold between any two people.",
    )
    nulls = {"matched": "Matched genes", "paper": "All genes, as published"}
    with st.container(horizontal=True):
        tip = "Highly expressed genes, and genes with many probes, are DE more often. The matched null allows for that."
        setting(
            st.selectbox, "The paper's test compares with", "null", options=list(nulls), format_func=nulls.get, help=tip
        )
        setting(
            optional_number,
            "Permutations",
            "permutations",
            step=10_000,
            placeholder="automatic",
            help="By default 100,000, or 20 per set if that is more.",
        )
        setting(st.number_input, "Smallest set", "min_size", step=1, help="Sets with fewer tested genes are dropped.")
        setting(st.number_input, "Seed", "seed", step=1)


results = st.container()
with st.expander("Model and test settings"):
    model_settings()
with results, messages():
    answer, deciding = st.empty(), analysis.deciding_test(window)
    ranking = hit_list(analysis, window, deciding)
    with answer:
        headline(hits_sentence(analysis, window, ranking))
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
