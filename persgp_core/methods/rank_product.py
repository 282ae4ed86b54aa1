"""The rank-product baseline (Breitling et al. 2004), as the paper's comparison applied it."""

from functools import partial

import numpy as np
import pandas as pd
from scipy.special import gammaincc

from persgp_core.analysis import Analysis
from persgp_core.gp.comparison import Side
from persgp_core.pathways.fisher import over_representation
from persgp_core.pathways.hits import marked
from persgp_core.reading.choices import Pair
from persgp_core.runtime.arrays import Floats, observed_mean
from persgp_core.runtime.cache import Cache
from persgp_core.runtime.statistics import false_discovery_rates
from persgp_core.runtime.steps import step
from persgp_core.runtime.work import in_parallel
from persgp_core.settings import Window
from persgp_core.study.interpolation import interpolate
from persgp_core.study.records import Study
from persgp_core.study.windows import pairs_in, points_in

FEATURE_FDR = 0.05


@step
def rank_products(cache: Cache, study: Study, window: Window | None = None) -> pd.DataFrame:
    """By feature: p_up, p_down, and fdr, the smaller of the two directions'."""

    pairs = pairs_in(study, window)
    # Cases may share their controls, who are then summarised once.
    groups = list(dict.fromkeys(pair.controls for pair in pairs)) if window is None else []
    scales = dict(zip(groups, in_parallel("Ranking genes", partial(_scale, study), groups), strict=True))

    def log_ranks(pair: Pair) -> Floats:
        if window is None:
            up, down = _extremes(study, pair.case, *scales[pair.controls])
        else:
            up = down = _fold_change(study, pair, window)
        ranks = pd.DataFrame({"up": -up, "down": down}).round(9).rank()
        return np.asarray(np.log(ranks / (ranks.count() + 1)))

    logs = np.array(in_parallel("Ranking genes", log_ranks, pairs))
    counts = (~np.isnan(logs)).sum(axis=0)
    # Under the null each rank / (n + 1) is uniform, so -sum of their logs ~ Gamma(pairs).
    up, down = np.where(counts > 0, gammaincc(np.maximum(counts, 1), -np.nansum(logs, axis=0)), np.nan).T
    fdr = np.fmin(false_discovery_rates(up), false_discovery_rates(down))
    return pd.DataFrame({"p_up": up, "p_down": down, "fdr": fdr}, study.features)


def rank_product_method(analysis: Analysis, window: Window | None = None) -> pd.DataFrame:
    """The paper's rank-product baseline. It shuffles no people, so it is exploratory.

    Args:
        analysis: The study and its settings.
        window: A `Window`, or None for the whole time course.

    Returns:
        By pathway, best first: size, overlap, p, fdr, genes.
    """
    background = analysis.background(window)
    best = -background.genes.largest(-rank_products(analysis.cache, analysis.study, window)["fdr"].to_numpy())
    return over_representation(background, best <= FEATURE_FDR)


def _scale(study: Study, subjects: tuple[str, ...]) -> tuple[Floats, Floats]:
    """The mean and the sd of their samples."""
    values = Side.of(study, subjects).values(baseline=False)
    centre = observed_mean(values, axis=0)
    squares = np.nansum((values - centre) ** 2, axis=0)
    return centre, np.sqrt(squares / np.maximum((~np.isnan(values)).sum(axis=0) - 1, 1))


def _extremes(study: Study, case: str, centre: Floats, sd: Floats) -> tuple[Floats, Floats]:
    """The case's highest and lowest value, as z-scores on the scale of its controls' samples."""
    z = (Side.of(study, [case]).values(baseline=False) - centre) / np.where(sd > 1e-12, sd, np.nan)
    return np.fmax.reduce(z), np.fmin.reduce(z)


def _fold_change(study: Study, pair: Pair, window: Window) -> Floats:
    """Case minus controls, each drawn as straight lines between visits and averaged over the window."""
    times = points_in(window) + (study.event_of(pair) if window.from_event else 0)
    levels = np.array(
        [
            _mean_of_lines(study.times[own], study.values.T[own], times)
            for own in (study.columns_of[subject] for subject in pair.subjects)
        ]
    )
    return np.asarray(levels[0] - observed_mean(levels[1:], axis=0))


def _mean_of_lines(times: Floats, values: Floats, new_times: Floats) -> Floats:
    if np.isnan(values).any():
        return np.asarray(interpolate(times, values, new_times, extrapolate=True).mean(axis=0))
    # With no gaps, every feature weighs its visits alike.
    return np.asarray(interpolate(times, np.eye(len(times)), new_times, extrapolate=True).mean(axis=0) @ values)


def hits(analysis: Analysis, window: Window | None) -> pd.DataFrame:
    return marked(rank_product_method(analysis, window), analysis.settings.fdr)
