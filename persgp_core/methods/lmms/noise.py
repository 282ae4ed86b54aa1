"""The filter: which features vary over time more than they do between and within subjects?"""

import numpy as np
import pandas as pd

from persgp_core.methods.mixed.cohort import Cohort
from persgp_core.runtime.arrays import Bools, Floats, Ints, means_by, observed_mean

MOST_MISSING = 0.5
_MIXTURE_SAMPLE = 20_000


def occasions(cohort: Cohort) -> Ints:
    """Each sample's time point. Where subjects do not share their times, like times are binned together."""
    _, exact = np.unique(cohort.times, return_inverse=True)
    visits = np.bincount(cohort.subject_of)
    # Among hundreds of people, a few share any rounded time by chance. That makes no schedule.
    fewest = max(2, len(visits) / 4) if np.median(visits) > 1 else 2
    if np.mean(np.bincount(exact)[exact] >= fewest) >= 0.5 or len(visits) == 1:
        return exact
    bins = max(int(np.median(visits)), 2)
    edges = np.quantile(cohort.times, np.arange(1, bins) / bins)
    return np.unique(np.searchsorted(edges, cohort.times), return_inverse=True)[1]


def _sd(values: Floats) -> Floats:
    counts = (~np.isnan(values)).sum(axis=1)
    squares = np.nansum((values - observed_mean(values, axis=1)[:, None]) ** 2, axis=1)
    return np.asarray(np.sqrt(squares / np.where(counts > 1, counts - 1, np.nan)))


def noise_ratios(cohort: Cohort) -> pd.DataFrame:
    """For one group, by feature: r_t = s_T / s_M, r_i = 1 - s_I / s_M, the share missing, and the fold change.

    s_M is the overall sd, s_T the mean sd at a time, and s_I the mean sd within a subject.
    """
    values, when = cohort.values(), occasions(cohort)
    overall = np.where((sd := _sd(values)) > 1e-10, sd, np.nan)
    at_a_time, in_a_subject = (
        observed_mean(np.array([_sd(values[:, labels == label]) for label in range(labels.max() + 1)]), axis=0)
        for labels in (when, cohort.subject_of)
    )
    means = means_by(values, when)
    columns = {"r_t": at_a_time / overall, "r_i": 1 - in_a_subject / overall, "missing": np.isnan(values).mean(axis=1)}
    return pd.DataFrame(
        columns | {"fold_change": np.fmax.reduce(means, axis=1) - np.fmin.reduce(means, axis=1)}, cohort.study.features
    )


def in_low_cluster(ratios: pd.DataFrame, seed: int) -> Bools:
    """The lower component of a two-component Gaussian mixture of (R_T, R_I); True where that cannot be judged."""
    from sklearn.mixture import GaussianMixture

    points = ratios[["r_t", "r_i"]].to_numpy()
    judged = ~np.isnan(points).any(axis=1) & (ratios["missing"] <= MOST_MISSING).to_numpy()
    low = np.ones(len(points), dtype=bool)
    if len(np.unique(points[judged][:1000], axis=0)) >= 20:
        mixture = GaussianMixture(2, random_state=seed % 2**32).fit(
            points[judged][:: 1 + judged.sum() // _MIXTURE_SAMPLE]
        )
        low[judged] = mixture.predict(points[judged]) == mixture.means_.sum(axis=1).argmin()
    return low
