"""Straight lines between one subject's visits."""

import numpy as np

from persgp_core.runtime.arrays import Floats, observed_mean


def interpolate(times: Floats, values: Floats, new_times: Floats, *, extrapolate: bool = False) -> Floats:
    """(new times, features) from (samples, features), between each feature's own observed visits.

    Beyond them the nearest value holds, or with `extrapolate` the nearest line continues.
    """
    visits = np.unique(times)
    if len(visits) < len(times) or (visits != times).any():
        values = np.array([observed_mean(values[times == visit], axis=0) for visit in visits])
    observed, features = ~np.isnan(values), np.arange(values.shape[1])
    seen = np.cumsum(observed, axis=0, dtype=np.int16)
    count = seen[-1]
    result = np.empty((len(new_times), len(features)))
    passed = np.searchsorted(visits, new_times, side="right")
    for gap in np.unique(passed):
        rank = np.clip(seen[gap - 1] if gap else 0, 1, np.maximum(count - 1, 1))
        # The visit of a feature's k-th observation is the number of visits by which it had fewer than k.
        left, right = (np.minimum((seen < k).sum(axis=0), len(visits) - 1) for k in (rank, np.minimum(rank + 1, count)))
        share = (new_times[passed == gap, None] - visits[left]) / np.where(
            right > left, visits[right] - visits[left], 1
        )
        start, end = values[left, features], values[right, features]
        result[passed == gap] = start + (share if extrapolate else share.clip(0, 1)) * (end - start)
    return result
