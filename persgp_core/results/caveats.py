"""What was left out of an analysis, and why, in sentences."""

import numpy as np

from persgp_core.analysis import Analysis
from persgp_core.controls.likeness import unlikeness
from persgp_core.controls.verdicts import smallest_fdr
from persgp_core.errors import InputError, counted, listing
from persgp_core.gp.threshold import FEWEST_BORDERLINE
from persgp_core.settings import Window


def window_caveats(analysis: Analysis, window: Window) -> list[str]:
    """Of the paper's test. Needs no scores."""
    taking_part, notes = analysis.pairs_in(window), []
    if lacking := [pair.name for pair in analysis.study.pairs if pair not in taking_part]:
        notes.append(f"No event, so left out of this window: {listing(lacking, 30)}.")
    outside = [
        pair.name
        for pair in taking_part
        if any(
            window.start < side.times.min() or window.end > side.times.max()
            for side in analysis.pair_comparison(pair, window).sides[:2]
        )
    ]
    if outside:
        notes.append(
            f"The window reaches outside the sampled times of {listing(outside, 30)}, so curves are extrapolated there."
        )
    return notes


def caveats(analysis: Analysis, window: Window | None = None) -> list[str]:
    if analysis.why_exploratory(window):
        return _paper_caveats(analysis, window)
    notes, people = [], analysis.people(window)
    if absent := [name for name in analysis.study.columns_of if name not in people.names]:
        notes.append(f"No sample in this window, so left out of the test against controls: {listing(absent, 30)}.")
    try:
        analysis.enrichment(window)
    except InputError as error:
        return [*notes, f"The paper's test did not run. {error}"]
    return notes + _paper_caveats(analysis, window)


def warnings(analysis: Analysis, window: Window | None = None) -> list[str]:
    """What must be read before the results of the test against controls."""
    if analysis.why_exploratory(window):
        return []
    taking_part, settings, notes = analysis.participants(window), analysis.settings, []
    people = taking_part.people
    if (smallest := smallest_fdr(people, settings.seed)) > settings.fdr:
        notes.append(
            f"With {counted(people.cases, 'case')} and {counted(people.controls, 'control')}, the FDR can hardly fall "
            f"below {smallest:.2g}, so the cut-off {settings.fdr:g} is out of reach. Raise it, or add people."
        )
    if unlike := unlikeness(analysis.cache, taking_part):
        notes.append(
            f"Cases and controls also differ in {'; '.join(unlike)}. The test cannot tell that from the disease."
        )
    return notes


def _paper_caveats(analysis: Analysis, window: Window | None) -> list[str]:
    calls, settings = analysis.calls(window), analysis.settings
    notes = [] if window is None else window_caveats(analysis, window)
    untested = np.isnan(calls.feature_scores).sum(axis=0)
    if untested.any():
        per_pair = [f"{count:,} in {pair}" for pair, count in zip(calls.pairs, untested, strict=True) if count]
        notes.append(f"Features untested because a side has under 3 observed values: {listing(per_pair, 12)}.")
    if 0 < len(silent := calls.pairs[calls.counts == 0]) < len(calls.pairs):
        notes.append(f"No DE gene, so left out of the pathway score: {listing(silent, 30)}.")
    if window is not None and settings.kl is None and (margin := analysis.derived_kl_threshold(window).bf_margin) > 1:
        notes.append(
            f"Under {FEWEST_BORDERLINE} scores lie within 1 of the BF threshold, so the KL threshold comes from "
            f"those within {margin:.2g}."
        )
    if settings.permutations is not None:
        sets = len(analysis.background(window).sets)
        if sets / (settings.permutations + 1) > settings.fdr:
            notes.append(
                f"With {counted(settings.permutations, 'permutation')}, p cannot fall below "
                f"{1 / (settings.permutations + 1):.2g}, so a lone true set among {sets:,} could not reach FDR "
                f"{settings.fdr:g}. Use more permutations."
            )
    return notes
