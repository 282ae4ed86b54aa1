"""What was left out of an analysis, and why, in sentences."""

import numpy as np

from persgp_core.analysis import Analysis
from persgp_core.controls.likeness import unlikeness
from persgp_core.controls.participants import timeless_controls
from persgp_core.controls.verdicts import smallest_fdr
from persgp_core.errors import InputError, counted, listing
from persgp_core.gp.threshold import FEWEST_BORDERLINE
from persgp_core.pathways.hits import CONTROLS, GENES_OF
from persgp_core.pathways.names import readable
from persgp_core.results.themes import themes_of
from persgp_core.settings import Window
from persgp_core.study.genotype_genes import KINDS, rest_on_genotype
from persgp_core.study.sheet import NO_SUBJECTS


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
    if timeless_controls(analysis.study):
        notes.append("The controls were sampled once, so they stand for health at every time of the cases.")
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
    if taking_part.confounded_by:
        notes.append(
            f"No pathway can be confirmed: the column {listing(taking_part.confounded_by)} cannot be told from the "
            "groups, as no batch holds both cases and controls. Measure some of each together."
        )
    if unlike := unlikeness(analysis.cache, taking_part):
        phrases = "; ".join(f"{name} ({phrase})" for name, phrase in unlike.items())
        offer = "".join(f" You can adjust for it (--adjust {name})." for name in unlike_columns(analysis, window)[:1])
        notes.append(f"Cases and controls also differ in {phrases}. The test cannot tell that from the disease.{offer}")
    if NO_SUBJECTS in analysis.study.notes:
        notes.append(NO_SUBJECTS)
    return notes + _genotype_warnings(analysis, window)


def unlike_columns(analysis: Analysis, window: Window | None = None) -> list[str]:
    """The sheet's columns in which the groups differ, and that could be adjusted for."""
    if analysis.why_exploratory(window):
        return []
    return [
        name for name in unlikeness(analysis.cache, analysis.participants(window)) if name in analysis.study.samples
    ]


def _genotype_warnings(analysis: Analysis, window: Window | None) -> list[str]:
    hits = analysis.listed_hits(window, CONTROLS)
    if len(flagged := hits.index[rest_on_genotype(hits[GENES_OF[CONTROLS]])]):
        flagged = flagged[flagged.isin(themes_of(analysis, window, CONTROLS, hits.index).leaders.unique())]
    if not len(flagged):
        return []
    return [
        f"Resting mostly on {KINDS}, which differ by genotype: {listing(map(readable, flagged), 3)}. "
        "You can leave those genes out (--no-genotype-genes)."
    ]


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
