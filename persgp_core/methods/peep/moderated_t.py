"""The group-wise test: the moderated t of Smyth (2004)."""

import numpy as np
import pandas as pd
from scipy.special import digamma, polygamma, stdtr

from persgp_core.runtime.arrays import Floats, observed_mean
from persgp_core.runtime.statistics import false_discovery_rates


def moderated_t(cases: Floats, controls: Floats) -> pd.DataFrame:
    """Per column: log_fc, t, p, fdr. NaN where a group has no value or there is no residual."""
    means = [observed_mean(group, axis=0) for group in (cases, controls)]
    counts = np.array([(~np.isnan(group)).sum(axis=0) for group in (cases, controls)])
    squares = sum(np.nansum((group - mean) ** 2, axis=0) for group, mean in zip((cases, controls), means, strict=True))
    # A gene that one group lacks has no t, but its variance still informs the prior.
    residuals = np.maximum(counts - 1, 0).sum(axis=0)
    usable = residuals > 0
    degrees = np.where(usable, residuals, np.nan)
    variance = squares / degrees

    prior_degrees, prior_variance = _prior(variance[usable], degrees[usable])
    moderated = (prior_degrees * prior_variance + degrees * variance) / (prior_degrees + degrees)
    t = (means[0] - means[1]) / np.sqrt(moderated * (1 / np.maximum(counts, 1)).sum(axis=0))
    p = 2 * stdtr(np.minimum(degrees + prior_degrees, np.nansum(degrees)), -np.abs(t))
    return pd.DataFrame({"log_fc": means[0] - means[1], "t": t, "p": p, "fdr": false_discovery_rates(p)})


def _prior(variance: Floats, degrees: Floats) -> tuple[float, float]:
    """d0 and s0^2, from the moments of e = log s^2 - digamma(d/2) + log(d/2)."""
    from scipy.optimize import brentq

    if len(variance) < 2:
        return 1e-9, 1.0
    variance = np.maximum(variance, 1e-5 * (np.median(variance) or 1))
    e = np.log(variance) - digamma(degrees / 2) + np.log(degrees / 2)
    distinct, counts = np.unique(degrees, return_counts=True)
    excess = e.var(ddof=1) - np.average(polygamma(1, distinct / 2), weights=counts)
    if excess <= 1e-9:
        return 1e12, float(variance.mean())  # the variances are all alike: d0 is infinite
    half = np.exp(brentq(lambda log_half: float(polygamma(1, np.exp(log_half))) - excess, -25, 25, xtol=1e-13))
    return float(2 * half), float(np.exp(e.mean() + digamma(half) - np.log(half)))
