"""The rank-product baseline (Breitling et al. 2004), as the paper's comparison applied it."""

import numpy as np
import pandas as pd
from scipy.special import gammaincc

from persgp_core.analysis import Analysis
from persgp_core.gp.windows import Window
from persgp_core.pathways.fisher import over_representation
from persgp_core.runtime.arrays import Floats, observed_mean
from persgp_core.runtime.statistics import false_discovery_rates
from persgp_core.runtime.work import in_parallel
from persgp_core.study.interpolation import interpolate
from persgp_core.study.records import Pair

FEATURE_FDR = 0.05


def rank_products(analysis: Analysis, window: Window | None = None) -> pd.DataFrame:
    """By feature: p_up, p_down, and fdr, the smaller of the two directions'."""

    def log_ranks(pair: Pair) -> Floats:
        up, down = _extremes(analysis, pair) if window is None else (_fold_change(analysis, pair, window),) * 2
        ranks = pd.DataFrame({"up": -up, "down": down}).round(9).rank()
        return np.asarray(np.log(ranks / (ranks.count() + 1)))

    def compute() -> pd.DataFrame:
        logs = np.array(in_parallel("Ranking genes", log_ranks, analysis.pairs_in(window)))
        counts = (~np.isnan(logs)).sum(axis=0)
        # Under the null each rank / (n + 1) is uniform, so -sum of their logs ~ Gamma(pairs).
        up, down = np.where(counts > 0, gammaincc(np.maximum(counts, 1), -np.nansum(logs, axis=0)), np.nan).T
        fdr = np.fmin(false_discovery_rates(up), false_discovery_rates(down))
        return pd.DataFrame({"p_up": up, "p_down": down, "fdr": fdr}, analysis.study.features)

    return analysis.cache.remember(("rank products", analysis.study, analysis.study.pairs, window), compute)


def rank_product_method(analysis: Analysis, window: Window | None = None) -> pd.DataFrame:
    """By pathway, best first: size, overlap, p, fdr, genes."""
    background = analysis.background(window)
    best = -background.genes.largest(-rank_products(analysis, window)["fdr"].to_numpy())
    return over_representation(background, best <= FEATURE_FDR)


def _extremes(analysis: Analysis, pair: Pair) -> tuple[Floats, Floats]:
    """The case's highest and lowest value, as z-scores on the scale of its controls' samples."""
    case, controls = (side.values(analysis.study, baseline=False) for side in analysis.pair_comparison(pair).sides[:2])
    centre = observed_mean(controls, axis=0)
    sd = np.sqrt(np.nansum((controls - centre) ** 2, axis=0) / np.maximum((~np.isnan(controls)).sum(axis=0) - 1, 1))
    z = (case - centre) / np.where(sd > 1e-12, sd, np.nan)
    return np.fmax.reduce(z), np.fmin.reduce(z)


def _fold_change(analysis: Analysis, pair: Pair, window: Window) -> Floats:
    """Case minus controls, each drawn as straight lines between visits and averaged over the window."""
    study = analysis.study
    times = window.points + (study.event_of(pair) if window.from_event else 0)
    levels = np.array(
        [
            interpolate(study.times[own], study.values.T[own], times, extrapolate=True).mean(axis=0)
            for own in (study.columns_of[subject] for subject in pair.subjects)
        ]
    )
    return np.asarray(levels[0] - observed_mean(levels[1:], axis=0))
