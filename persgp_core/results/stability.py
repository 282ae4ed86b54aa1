"""Would the hits survive more noise, a lost pair, or another threshold?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.controls.participants import Participants, participants
from persgp_core.controls.verdicts import verdicts, why_too_few
from persgp_core.errors import InputError
from persgp_core.pathways.hits import CONTROLS, PAPER, passing
from persgp_core.runtime.arrays import Floats
from persgp_core.runtime.cache import Arrays, Cache
from persgp_core.runtime.statistics import false_discovery_rates
from persgp_core.runtime.steps import stored_step
from persgp_core.runtime.work import in_turn
from persgp_core.settings import Window
from persgp_core.study.genes import Background
from persgp_core.study.pairing import shared_subjects
from persgp_core.study.records import Study

NOISE_LEVELS = (0.25, 0.5, 1.0, 2.0)
BF_THRESHOLDS = tuple(range(2, 11))


def typical_noise(study: Study) -> float:
    """A robust sd of one measurement, from the differences between a subject's successive visits."""
    rows = study.values[:: max(1, len(study.values) // 5000)]
    steps = np.concatenate([np.diff(rows[:, own], axis=1).ravel() for own in study.columns_of.values()])
    if not len(steps):  # one sample each, so noise cannot be told from what differs between people
        steps = np.diff(rows, axis=1)
    return float(1.4826 * np.nanmedian(np.abs(steps)) / np.sqrt(2))


def added_noise(
    analysis: Analysis, window: Window | None = None, levels: Sequence[float] = NOISE_LEVELS
) -> pd.DataFrame:
    """Repeat the analysis with more noise.

    Args:
        analysis: The study and its settings.
        window: A `Window`, or None for the whole time course.
        levels: Multiples of the study's own noise.

    Returns:
        By level: sd, spearman (of the sets' ranking), hits, and how many original hits are kept.
    """
    rows = in_turn("Adding noise", lambda level: _with_noise(analysis, window, level), levels)
    table = pd.DataFrame(rows, pd.Index(list(levels), name="level"))
    return table.astype({"sd": float, "spearman": float, "hits": int, "kept": int})


@stored_step
def _with_noise(analysis: Analysis, window: Window | None, level: float) -> Arrays:
    original, study, sd = _standing(analysis, window), analysis.study, level * typical_noise(analysis.study)
    noise = np.random.default_rng(analysis.settings.seed).standard_normal(study.values.T.shape).T
    try:
        noisy = _standing(
            replace(analysis, study=replace(study, values=study.values + sd * noise), cache=Cache()), window
        )
    except InputError:  # the noise left no DE gene
        noisy = original.assign(strength=np.nan, hit=False)
    hits, spearman = noisy.index[noisy["hit"]], noisy["strength"].rank().corr(original["strength"].rank())
    row = {"sd": sd, "spearman": spearman, "hits": len(hits), "kept": original["hit"].reindex(hits).sum()}
    return {name: np.array(value, dtype=float) for name, value in row.items()}


def leave_one_pair_out(analysis: Analysis, window: Window | None = None, parts: int | None = None) -> pd.DataFrame:
    """Repeat the deciding test without each pair, or with no pairs without each person.

    Args:
        analysis: The study and its settings.
        window: A `Window`, or None for the whole time course.
        parts: For a cohort: the test against controls leaves out one of so many parts at a time.

    Returns:
        Hits x pairs: the FDR.
    """
    if analysis.deciding_test(window) == PAPER:
        return _of_hits(analysis, window, _paper_without_each_pair(analysis, window))
    taking_part, pairs = analysis.participants(window), analysis.study.pairs
    shared, people = set(shared_subjects(pairs)), taking_part.people
    # A control that other pairs use stays.
    lost = {pair.name: {pair.case, *set(pair.controls) - shared} for pair in pairs}
    lost = {name: names for name, names in lost.items() if names & set(people.names)}
    lost = lost or {name: {name} for name in people.names}
    if parts is not None:
        lost = {f"part {at + 1}": set().union(*list(lost.values())[at::parts]) for at in range(min(parts, len(lost)))}
    if any(why_too_few(people.without(names)) for names in lost.values()):
        raise InputError("With anyone left out, too few remain to test against controls. This check needs 5 against 5.")

    def without(names: set[str]) -> "pd.Series[float]":
        fewer = participants(analysis.cache, taking_part.study, people.without(names), analysis.gene_map())
        background, settings = analysis.sets_within(fewer.genes), analysis.settings
        return pd.Series(_fdr_apart(analysis.cache, fewer, background, settings.bf, settings.seed), background.sets)

    fdr = in_turn("Leaving each out", without, list(lost.values()))
    return _of_hits(analysis, window, pd.concat(fdr, axis=1, keys=pd.Index(list(lost), name="pair")))


@stored_step
def _fdr_apart(cache: Cache, taking_part: Participants, background: Background, bf: float, seed: int) -> Floats:
    """The steps on the way serve nothing else, so they are kept out of the study's cache."""
    return verdicts(Cache(), taking_part, background, bf, seed).fdr


def across_thresholds(analysis: Analysis, window: Window | None = None) -> pd.DataFrame:
    """Repeat the deciding test at BF 2 to 10. In a window, the paper's KL threshold follows.

    Args:
        analysis: The study and its settings.
        window: A `Window`, or None for the whole time course.

    Returns:
        Hits x thresholds: the FDR.
    """

    def at(threshold: int) -> "pd.Series[float]":
        moved = analysis.with_settings(bf=float(threshold), kl=None)
        if moved.deciding_test(window) == CONTROLS:
            return _controls_fdr(moved, moved.participants(window))
        calls, sets = moved.calls(window), moved.background(window).sets
        return pd.Series(false_discovery_rates(moved.paper_test(window).result().p) if calls.de.any() else 1.0, sets)

    fdr = in_turn("Trying each threshold", at, BF_THRESHOLDS)
    return _of_hits(analysis, window, pd.concat(fdr, axis=1, keys=pd.Index(BF_THRESHOLDS, name="bf")))


def _standing(analysis: Analysis, window: Window | None) -> pd.DataFrame:
    """By set, in the deciding test: strength, which ranks it, and hit."""
    test = analysis.deciding_test(window)
    table = analysis.listed(window, test)
    strength = table["z"] if test == PAPER else -table["pattern_p"]
    return pd.DataFrame({"strength": strength, "hit": passing(table, test, analysis.settings.fdr)})


def _of_hits(analysis: Analysis, window: Window | None, fdr: pd.DataFrame) -> pd.DataFrame:
    return fdr.reindex(analysis.listed_hits(window, analysis.deciding_test(window)).index).fillna(1.0)


def _controls_fdr(analysis: Analysis, taking_part: Participants) -> "pd.Series[float]":
    background, settings = analysis.sets_within(taking_part.genes), analysis.settings
    return pd.Series(verdicts(analysis.cache, taking_part, background, settings.bf, settings.seed).fdr, background.sets)


def _paper_without_each_pair(analysis: Analysis, window: Window | None) -> pd.DataFrame:
    calls = analysis.calls(window)
    if len(calls.pairs) < 2:
        raise InputError("There is only one pair, so every hit rests on it. More pairs would make this check possible.")
    informative, result = calls.informative(), analysis.paper_test(window).result(leave_out=True)
    p = np.tile(analysis.paper_test(window).result().p, (len(calls.pairs), 1))  # a pair with no DE gene changes nothing
    p[informative] = result.p_without.T
    fdr = [false_discovery_rates(without) for without in p]
    return pd.DataFrame(np.transpose(fdr), analysis.background(window).sets, calls.pairs)
