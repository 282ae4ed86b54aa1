"""The rank-product baseline (Breitling et al. 2004), as the paper's comparison applied it."""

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

    def log_ranks(pair: Pair) -> Floats:
        up, down = _extremes(study, pair) if window is None else (_fold_change(study, pair, window),) * 2
        ranks = pd.DataFrame({"up": -up, "down": down}).round(9).rank()
        return np.asarray(np.log(ranks / (ranks.count() + 1)))

    logs = np.array(in_parallel("Ranking genes", log_ranks, pairs_in(study, window)))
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


def _extremes(study: Study, pair: Pair) -> tuple[Floats, Floats]:
    """The case's highest and lowest value, as z-scores on the scale of its controls' samples."""
    case, controls = (Side.of(study, own).values(baseline=False) for own in ([pair.case], pair.controls))
    centre = observed_mean(controls, axis=0)
    sd = np.sqrt(np.nansum((controls - centre) ** 2, axis=0) / np.maximum((~np.isnan(controls)).sum(axis=0) - 1, 1))
    z = (case - centre) / np.where(sd > 1e-12, sd, np.nan)
    return np.fmax.reduce(z), np.fmin.reduce(z)


def _fold_change(study: Study, pair: Pair, window: Window) -> Floats:
    """Case minus controls, each drawn as straight lines between visits and averaged over the window."""
    times = points_in(window) + (study.event_of(pair) if window.from_event else 0)
    levels = np.array(
        [
            interpolate(study.times[own], study.values.T[own], times, extrapolate=True).mean(axis=0)
            for own in (study.columns_of[subject] for subject in pair.subjects)
        ]
    )
    return np.asarray(levels[0] - observed_mean(levels[1:], axis=0))


def hits(analysis: Analysis, window: Window | None) -> pd.DataFrame:
    return marked(rank_product_method(analysis, window), analysis.settings.fdr)
