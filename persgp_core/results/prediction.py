"""Leave-one-out prediction: how well does a subject's curve foresee a visit that it never saw?"""

from functools import partial

import numpy as np
import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.errors import InputError
from persgp_core.gp.curves import BAND_90, predict_observation
from persgp_core.gp.posterior import FEWEST_VALUES
from persgp_core.runtime.arrays import Floats
from persgp_core.runtime.work import in_parallel
from persgp_core.study.interpolation import interpolate


def leave_one_visit_out(analysis: Analysis) -> pd.DataFrame:
    """By sample: subject, group, time, position, and over all features: gp_error and linear_error
    (root mean square, log2), and coverage (the share inside the 90% band for a new sample).

    The other visits decide everything, the centring and the hyperparameters included.
    """
    study = analysis.study
    subjects = {subject for pair in analysis.pairs_in() for subject in pair.subjects}
    visits = [
        (own, at) for subject in sorted(subjects) if len(own := study.columns_of[subject]) > FEWEST_VALUES for at in own
    ]
    if not visits:
        raise InputError("Leaving a visit out takes 4 samples of a subject, and no paired subject has that many.")

    def errors(visit: tuple[np.ndarray, int]) -> Floats:
        own, left_out = visit
        others, time, truth = own[own != left_out], study.times[left_out], study.values[:, left_out]
        times, values = study.times[others], study.values.T[others]
        mean, variance = predict_observation(times, values, analysis.scorer.priors, time)
        known = ~np.isnan(mean + truth)
        if not known.any():
            return np.full(3, np.nan)
        miss, linear_miss = (mean - truth)[known], (interpolate(times, values, np.array([time]))[0] - truth)[known]
        covered = np.abs(miss) <= BAND_90 * np.sqrt(variance[known])
        return np.array([np.sqrt(np.mean(miss**2)), np.sqrt(np.mean(linear_miss**2)), covered.mean()])

    compute = partial(in_parallel, "Predicting left-out visits", errors, visits)
    inputs = ("leave one visit out", study, sorted(subjects), analysis.scorer.priors)
    table = study.samples[["subject", "group", "time"]].iloc[[at for _, at in visits]].copy()
    table["position"] = ["first or last" if at in (own[0], own[-1]) else "between visits" for own, at in visits]
    table[["gp_error", "linear_error", "coverage"]] = analysis.cache.store_array(inputs, lambda: np.array(compute()))
    return table.dropna()
