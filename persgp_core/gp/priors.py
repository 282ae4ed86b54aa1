"""The priors of the model y ~ N(0, s K + n I), K_ij = exp(-(t_i - t_j)^2 / (2 l^2))."""

import numpy as np

from persgp_core.reading.times import weeks_in
from persgp_core.study.records import Study

SIGNAL_DEGREES = 20
PAPER_LENGTH_WEEKS = 30


def study_length_scale(study: Study) -> tuple[float, str]:
    """The time over which expression is expected to change, and the reason for it."""
    visits = [np.unique(study.times[columns]) for columns in study.columns_of.values()]
    repeated = [times for times in visits if len(times) > 1]
    if not repeated:
        if np.ptp(study.times) > 0:
            return float(np.ptp(study.times)) / 4, "a quarter of the study's time span"
        return 1.0, "all samples count as taken at one time"
    span = float(np.median([np.ptp(times) for times in repeated]))
    gap = float(np.median(np.concatenate([np.diff(times) for times in repeated])))
    if study.time_unit is not None:
        paper = weeks_in(study.time_unit, PAPER_LENGTH_WEEKS)
        # The slack keeps a study that sits on a boundary on the same side in every unit.
        if gap <= paper * (1 + 1e-9) and span >= 2 * paper * (1 - 1e-9):
            return paper, "the paper's 30 weeks, since the visits are close enough and span over a year"
    return span / 4, "a quarter of the median subject's time span"
