"""Would it survive a lost pair, more noise, another threshold? And when does it happen?"""

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.shared.background import PageEnds, needed
from pages.shared.controls import option, optional_number, section
from pages.shared.display import show_figure, show_table
from pages.shared.results import hit_list, testable_analysis
from pages.shared.text import explain, headline, remark
from pages.shared.workspace import current_workspace
from persgp_core.charts import robustness as charts
from persgp_core.charts.figure import MOST_PEOPLE
from persgp_core.charts.heat_map import most_telling, p_value_map
from persgp_core.errors import counted
from persgp_core.pathways.hits import CONTROLS, FDR_OF, passing
from persgp_core.results import columns, stability
from persgp_core.results.prediction import leave_one_visit_out
from persgp_core.results.scan import scan_windows, window_scan
from persgp_core.results.sentences import exploratory_note, scan_sentence

workspace = current_workspace()
analysis, window = testable_analysis()
cut_off, test = analysis.settings.fdr, analysis.deciding_test(window)
MOST_ROWS = 22


def current_hits() -> pd.DataFrame:
    table = hit_list(analysis, window, test)
    hits = table[passing(table, test, cut_off)]
    if hits.empty:
        explain("There is no hit to check. A higher FDR cut-off or another threshold may give some.")
        raise PageEnds
    return hits


def fdr_map(fdr: pd.DataFrame, title: str, across: str) -> None:
    # The leading hits, and then the best of those that fail somewhere: they are what this page is for.
    telling = (fdr > cut_off).any(axis=1).to_numpy() | (np.arange(len(fdr)) < MOST_ROWS // 2)
    shown = fdr.iloc[np.sort(np.argsort(~telling, kind="stable")[:MOST_ROWS])]
    caption = f"A dot marks FDR {cut_off:g} or less."
    if len(fdr) > MOST_ROWS:
        caption += " Shown: the top hits, then the best that fail somewhere."
    shown, caption = most_telling(shown, (fdr > cut_off).sum(), caption)
    show_figure(p_value_map(shown, title, caption, "FDR", across, cut_off), "fdr")


def lost_pair() -> None:
    hits = current_hits()
    unit, count = (
        ("pair", len(analysis.study.pairs)) if analysis.study.pairs else ("person", len(analysis.study.subjects))
    )
    in_tenths = test == CONTROLS and analysis.people(window).cases > MOST_PEOPLE and count > 10
    fdr = needed(stability.leave_one_pair_out, analysis, window, 10 if in_tenths else None)
    lost, unit = fdr > cut_off, "tenth of the cohort" if in_tenths else unit
    headline(f"{(~lost.any(axis=1)).sum():,} of {counted(len(fdr), 'hit')} survive the loss of any one {unit}.")
    fdr_map(fdr, f"FDR without each {unit}", "Left out")
    rests_on = [", ".join(fdr.columns[row]) for row in lost.to_numpy()]
    show_table(
        hits[["status", FDR_OF[test]]].assign(lost_without=rests_on).join(fdr.add_prefix("FDR without ")),
        "without-each-pair",
        columns.HITS,
    )


def thresholds() -> None:
    hits = current_hits()
    fdr = needed(stability.across_thresholds, analysis, window)
    headline(
        f"{(fdr <= cut_off).all(axis=1).sum():,} of {counted(len(fdr), 'hit')} hold at every BF threshold from 2 to 10."
    )
    fdr_map(fdr, "FDR at each threshold", "BF threshold")
    show_table(hits[["status"]].join(fdr.add_prefix("FDR at BF ")), "across-thresholds", columns.HITS)


def noise() -> None:
    hits = int(passing(hit_list(analysis, window, test), test, cut_off).sum())
    table = needed(stability.added_noise, analysis, window)
    equal = table.to_dict("index")[1.0]
    headline(
        f"With as much noise again as the study has ({equal['sd']:.2f} log2), "
        f"{equal['kept']:,} of {counted(hits, 'hit')} remain"
        + ("." if pd.isna(equal["spearman"]) else f", and the ranking correlates at {equal['spearman']:.2f}.")
    )
    show_figure(charts.noise_levels(table, hits), "noise")
    show_table(table, "added-noise", columns.NOISE)


def prediction() -> None:
    visits = needed(leave_one_visit_out, analysis)
    mean = visits[["gp_error", "linear_error", "coverage"]].mean()
    headline(
        f"A left-out visit is predicted to within {mean['gp_error']:.2f} log2, "
        f"against {mean['linear_error']:.2f} for a "
        f"straight line. The 90% bands hold {mean['coverage']:.0%} of the values."
    )
    left, right = st.columns(2, gap="large")
    with left:
        show_figure(charts.prediction_errors(visits), "errors")
    with right:
        show_figure(charts.band_coverage(visits), "coverage")
    show_table(visits, "left-out-visits", columns.PREDICTION)


def timing() -> None:
    answer, unit = st.container(), analysis.study.time_unit or "time units"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        count = option(st.number_input, "Windows", "scan_count", 20, min_value=2, max_value=100, width=150)
        width = option(
            optional_number,
            f"Width ({unit})",
            "scan_width",
            None,
            step=1.0,
            format="%g",
            placeholder="automatic",
            width=170,
        )
        has_events = bool(analysis.study.samples["event_time"].notna().any())
        tip = None if has_events else "This needs an event_time for the cases in the sample sheet."
        from_event = (
            option(st.toggle, "Towards the event", "scan_event", False, disabled=not has_events, help=tip)
            and has_events
        )
    windows = scan_windows(analysis, count, width, from_event)
    scan = needed(window_scan, analysis, count, width, from_event)
    with answer:
        headline(scan_sentence(analysis, scan, windows))

    def open_window(point: dict[str, Any]) -> None:
        workspace.add_window(next(own for own in windows if f"{own.start:g}" == str(point["column"])))
        workspace.show_pathway(point["pathway"])

    axis_title = f"Start of the window ({unit}{' from the event' if from_event else ''})"
    show_figure(charts.scan_map(scan, cut_off, axis_title), "scan", open_window)
    remark("Click a cell to make its window an analysis. A window chosen this way flatters its own p-values.")
    onsets = scan.dropna(subset="onset").sort_values("p").drop_duplicates("pathway").set_index("pathway")
    show_table(
        onsets[["onset", "pattern", "fdr"]].sort_values("onset", kind="stable").dropna(axis=1),
        "onsets",
        columns.ONSETS,
        workspace.show_pathway,
    )


SECTIONS = {
    "A lost pair": lost_pair,
    "Thresholds": thresholds,
    "Noise": noise,
    "Prediction": prediction,
    "When": timing,
}
if note := exploratory_note(analysis, window):
    remark(note)
SECTIONS[section("robustness_section", list(SECTIONS))]()
