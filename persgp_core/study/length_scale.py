"""The length scale L of all of a study's curves."""

import numpy as np
import pandas as pd

from persgp_core.reading.choices import TimeUnit
from persgp_core.reading.times import weeks_in

PAPER_LENGTH_WEEKS = 30


def length_scale_of(samples: pd.DataFrame, time_unit: TimeUnit | None) -> tuple[float, str]:
    """The time over which expression is expected to change, and the reason for it."""
    times = samples["time"].to_numpy(float)
    visits = [np.unique(times[columns]) for columns in samples.groupby("subject").indices.values()]
    repeated = [own for own in visits if len(own) > 1]
    if not repeated:
        if np.ptp(times) > 0:
            return float(np.ptp(times)) / 4, "a quarter of the study's time span"
        return 1.0, "all samples count as taken at one time"
    span = float(np.median([np.ptp(own) for own in repeated]))
    gap = float(np.median(np.concatenate([np.diff(own) for own in repeated])))
    if time_unit is not None:
        paper = weeks_in(time_unit, PAPER_LENGTH_WEEKS)
        # The slack keeps a study that sits on a boundary on the same side in every unit.
        if gap <= paper * (1 + 1e-9) and span >= 2 * paper * (1 - 1e-9):
            return paper, "the paper's 30 weeks, since the visits are close enough and span over a year"
    return span / 4, "a quarter of the median subject's time span"
