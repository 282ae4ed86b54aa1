"""The healthy band of a gene or of a set's activity, and each person's course beside it."""

from dataclasses import dataclass

import numpy as np

from persgp_core.controls.differences import activities, differences
from persgp_core.controls.participants import Participants, People
from persgp_core.controls.trend import Trend
from persgp_core.controls.variation import learn_variation
from persgp_core.runtime.arrays import Floats, Ints, sample_summary
from persgp_core.runtime.cache import Cache
from persgp_core.runtime.statistics import NORMAL_90
from persgp_core.runtime.steps import step
from persgp_core.study.genes import Background


@dataclass(frozen=True)
class Courses:
    """Of some genes or activities. A new control's sample lies within `half_width` of `healthy` 9 times in 10."""

    values: Floats  # (samples, rows)
    healthy: Floats  # the same: the controls' prediction at each sample's time
    half_width: Floats  # (rows)

    def departures(self, people: People, subject: int) -> Floats:
        """(rows, visits): a person's values less the healthy course, smoothed over the visits; NaN where missing."""
        rows = slice(*people.visits.starts[subject : subject + 2])
        residuals, factor = (self.values[rows] - self.healthy[rows]).T, people.visits.own_factor[rows]
        observed = ~np.isnan(residuals)
        nearness = (factor @ factor.T) ** 4  # the kernel at half the length scale
        total = np.where(observed, residuals, 0) @ nearness
        return np.asarray(np.divide(total, observed @ nearness, out=np.full_like(total, np.nan), where=observed))


def _half_widths(values: Floats, people: People) -> Floats:
    """From the variance s (1 + a + b) of the controls' `values`, which are overwritten."""
    controls = ~people.is_case
    variation = learn_variation(values, people.visits.of_subjects(controls), controls[controls], into=values)
    return np.asarray(NORMAL_90 * np.sqrt(variation.variances()))


def gene_courses(cache: Cache, participants: Participants, genes: Ints) -> Courses:
    values = participants.values(genes)
    return _courses(participants.people, values, _gene_half_widths(cache, participants)[genes])


def activity_course(cache: Cache, participants: Participants, background: Background, row: int) -> Courses:
    values, widths = _activities(cache, participants, background)
    return _courses(participants.people, np.ascontiguousarray(values[:, [row]]), widths[[row]])


def _courses(people: People, values: Floats, widths: Floats) -> Courses:
    return Courses(values, Trend(people.visits, ~people.is_case).course(values), widths)


@step
def _gene_half_widths(cache: Cache, participants: Participants) -> Floats:
    return _half_widths(participants.values(subjects=~participants.people.is_case), participants.people)


@step
def _activities(cache: Cache, participants: Participants, background: Background) -> tuple[Floats, Floats]:
    """Every set's, since the band's prior is learnt across them. 0 is the controls' mean."""
    people, values = participants.people, participants.values()
    is_control = people.visits.by_sample(~people.is_case)
    values -= sample_summary(values, np.flatnonzero(is_control))[1].astype(np.float32)
    by_set = activities(background.members, differences(cache, participants).weights, values.T).T
    return by_set, _half_widths(np.ascontiguousarray(by_set[is_control]), people)
