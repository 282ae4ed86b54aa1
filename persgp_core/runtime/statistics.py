"""The statistics that every method shares."""

from typing import Literal

import numpy as np

from persgp_core.runtime.arrays import Floats


def false_discovery_rates(p: Floats, method: Literal["bh", "by"] = "bh") -> Floats:
    """Benjamini-Hochberg, or Benjamini-Yekutieli. Untested (NaN) entries stay so and are not counted.

    Written out because importing scipy.stats takes longer than a whole pathway test.
    """
    count = int((~np.isnan(p)).sum())
    order = np.argsort(p)[:count]
    ranks = np.arange(1, count + 1)
    # fdr_(i) = min over j >= i of p_(j) m / j, times sum 1/j for Benjamini-Yekutieli
    scaled = p[order] * count / ranks * ((1 / ranks).sum() if method == "by" else 1)
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(np.minimum.accumulate(scaled[::-1])[::-1], 1)
    return adjusted


NORMAL_90 = 1.6448536269514722  # 90% of a normal distribution lies within so many sd of its mean
