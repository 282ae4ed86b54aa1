"""Which way, and how far: what LMMS's tests are about, in log2 units."""

import numpy as np
import pandas as pd

from persgp_core.methods.lmms.noise import occasions
from persgp_core.methods.mixed.cohort import Cohort
from persgp_core.runtime.arrays import means_by, observed_mean, peak


def effect_sizes(cohort: Cohort) -> pd.DataFrame:
    """By feature, from the means at each time. Differences are the first group's less the last's."""
    values, when = cohort.values(), occasions(cohort)
    course = means_by(values, when)
    effects = {"log2_change": peak(course - course[:, :1])}
    if len(cohort.groups) > 1:
        first, last = (means_by(np.where(cohort.in_group[:, at], values, np.nan), when) for at in (0, -1))
        level = observed_mean(first - last, axis=1)
        effects |= {"log2_difference": level, "log2_largest_difference": peak(first - last)}
    leading = effects.get("log2_largest_difference", effects["log2_change"])
    direction = np.select([leading > 0, leading < 0], ["up", "down"], "")
    return pd.DataFrame(effects, cohort.study.features).assign(direction=direction)
