"""Would the hits survive more noise, a lost pair, or another threshold?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.arrays import Floats
from persgp_core.cache import Cache
from persgp_core.errors import InputError
from persgp_core.gp.windows import Window
from persgp_core.pathways.adjustment import false_discovery_rates
from persgp_core.pathways.enrichment import GeneCalls
from persgp_core.study.records import Study
from persgp_core.work import in_turn

NOISE_LEVELS = (0.25, 0.5, 1.0, 2.0)
BF_THRESHOLDS = tuple(range(2, 11))


def typical_noise(study: Study) -> float:
    """A robust sd of one measurement, from the differences between a subject's successive visits."""
    rows = study.values[:: max(1, len(study.values) // 5000)]
    steps = np.concatenate([np.diff(rows[:, own], axis=1).ravel() for own in study.columns_of.values()])
    return float(1.4826 * np.nanmedian(np.abs(steps)) / np.sqrt(2))


def added_noise(
    analysis: Analysis, window: Window | None = None, levels: Sequence[float] = NOISE_LEVELS
) -> pd.DataFrame:
    """By level (a multiple of the study's own noise): sd, Spearman's correlation of the sets' z with
    the original, the number of hits, and how many of the original hits are kept.
    """
    original, study, cut_off = analysis.enrichment(window), analysis.study, analysis.settings.fdr
    unit = typical_noise(study)

    def rerun(level: float) -> Floats:
        noise = np.random.default_rng(analysis.settings.seed).standard_normal(study.values.T.shape).T
        noisy = replace(analysis, study=replace(study, values=study.values + level * unit * noise), cache=Cache())
        try:
            table = noisy.enrichment(window).reindex(original.index)
        except InputError:  # the noise left no DE gene
            return np.array([level * unit, np.nan, 0, 0])
        hits, ranks = table["fdr"] <= cut_off, pd.concat([table["z"], original["z"]], axis=1)
        kept = hits & (original["fdr"] <= cut_off)
        return np.array([level * unit, ranks.corr("spearman").to_numpy()[0, 1], hits.sum(), kept.sum()])

    def stored(level: float) -> Floats:
        return analysis.cache.store_array(("added noise", analysis, window, level), lambda: rerun(level))

    rows = in_turn("Adding noise", stored, levels)
    table = pd.DataFrame(rows, pd.Index(list(levels), name="level"), ["sd", "spearman", "hits", "kept"])
    return table.astype({"hits": int, "kept": int})


def _fdr(analysis: Analysis, calls: GeneCalls) -> Floats:
    """1 throughout if nothing is DE."""
    if not calls.de.any():
        return np.ones(len(analysis.sets_within(calls.genes).sets))
    return false_discovery_rates(analysis.test(calls).p)


def _of_hits(analysis: Analysis, window: Window | None, fdr: list[Floats], columns: pd.Index) -> pd.DataFrame:
    table = analysis.enrichment(window)
    everything = pd.DataFrame(np.transpose(fdr), analysis.background(window).sets, columns)
    return everything.loc[table.index[table["fdr"] <= analysis.settings.fdr]]


def leave_one_pair_out(analysis: Analysis, window: Window | None = None) -> pd.DataFrame:
    """Hits x pairs: the FDR without that pair, at the same threshold."""
    calls = analysis.calls(window)
    if len(calls.pairs) < 2:
        raise InputError("There is only one pair, so every hit rests on it. More pairs would make this check possible.")
    informative, result = calls.informative(), analysis.test(calls, leave_out=True)
    p = np.tile(analysis.test(calls).p, (len(calls.pairs), 1))  # a pair with no DE gene changes nothing
    p[informative] = result.p_without.T
    fdr = [false_discovery_rates(without) for without in p]
    return _of_hits(analysis, window, fdr, calls.pairs)


def across_thresholds(analysis: Analysis, window: Window | None = None) -> pd.DataFrame:
    """Hits x BF thresholds from 2 to 10: the FDR. In a window, the KL threshold follows."""

    def at(threshold: int) -> Floats:
        return _fdr(analysis, analysis.with_settings(bf=float(threshold), kl=None).calls(window))

    return _of_hits(
        analysis, window, in_turn("Trying each threshold", at, BF_THRESHOLDS), pd.Index(BF_THRESHOLDS, name="bf")
    )
