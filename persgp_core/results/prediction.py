"""Leave-one-out prediction: how well does a subject's curve foresee a visit that it never saw?"""

import numpy as np
import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.errors import InputError
from persgp_core.gp.curves import predict_observation
from persgp_core.gp.observations import Observations
from persgp_core.gp.posterior import FEWEST_VALUES
from persgp_core.runtime.arrays import Floats
from persgp_core.runtime.cache import Cache
from persgp_core.runtime.statistics import NORMAL_90
from persgp_core.runtime.steps import step
from persgp_core.runtime.work import in_parallel
from persgp_core.settings import Priors
from persgp_core.study.interpolation import interpolate
from persgp_core.study.records import Measurements


def leave_one_visit_out(analysis: Analysis) -> pd.DataFrame:
    """Predict each visit from the subject's others, which alone decide the centring and the hyperparameters.

    Args:
        analysis: The study and its settings.

    Returns:
        By sample: subject, group, time, position, gp_error and linear_error (root mean square over
        features, log2), and coverage (the share inside the 90% band for a new sample).
    """
    subjects = sorted({subject for pair in analysis.pairs_in() for subject in pair.subjects})
    return _left_out(analysis.cache, analysis.study.measurements, subjects, analysis.scorer.priors)


@step
def _left_out(cache: Cache, study: Measurements, subjects: list[str], priors: Priors) -> pd.DataFrame:
    visits = [(own, at) for subject in subjects if len(own := study.columns_of[subject]) > FEWEST_VALUES for at in own]
    if not visits:
        raise InputError("Leaving a visit out takes 4 samples of a subject, and no paired subject has that many.")

    def errors(visit: tuple[np.ndarray, int]) -> Floats:
        own, left_out = visit
        others, time, truth = own[own != left_out], study.times[left_out], study.values[:, left_out]
        times, values = study.times[others], study.values.T[others]
        mean, variance = predict_observation(Observations.of(times, values, priors), priors, time)
        known = ~np.isnan(mean + truth)
        if not known.any():
            return np.full(3, np.nan)
        miss, linear_miss = (mean - truth)[known], (interpolate(times, values, np.array([time]))[0] - truth)[known]
        covered = np.abs(miss) <= NORMAL_90 * np.sqrt(variance[known])
        return np.array([np.sqrt(np.mean(miss**2)), np.sqrt(np.mean(linear_miss**2)), covered.mean()])

    table = study.samples[["subject", "group", "time"]].iloc[[at for _, at in visits]].copy()
    table["position"] = ["first or last" if at in (own[0], own[-1]) else "between visits" for own, at in visits]
    table[["gp_error", "linear_error", "coverage"]] = np.array(
        in_parallel("Predicting left-out visits", errors, visits)
    )
    return table.dropna()
