"""The healthy band of a gene or of a set's activity, and each person's course beside it."""

from dataclasses import dataclass

import numpy as np

from persgp_core.controls.differences import activities, differences
from persgp_core.controls.participants import Participants, People
from persgp_core.controls.trend import Trend
from persgp_core.controls.variation import learn_variation
from persgp_core.runtime.arrays import Floats, Ints, observed_mean
from persgp_core.runtime.cache import Cache
from persgp_core.runtime.statistics import NORMAL_90
from persgp_core.runtime.steps import step
from persgp_core.study.genes import Background


@dataclass(frozen=True)
class Courses:
    """Of some genes or activities. A new control's sample lies within `half_width` of `healthy` 9 times in 10."""

    values: Floats  # (rows, subjects, visits)
    healthy: Floats  # the same: the controls' prediction at each sample's time
    half_width: Floats  # (rows)

    def departures(self, people: People) -> Floats:
        """Values less the healthy course, smoothed over each person's visits; NaN where missing."""
        residuals, factor = self.values - self.healthy, people.visits.own_factor
        observed = ~np.isnan(residuals)
        nearness = (factor @ factor.mT) ** 4  # the kernel at half the length scale
        total = np.einsum("nvw,gnw->gnv", nearness, np.where(observed, residuals, 0))
        weight = np.einsum("nvw,gnw->gnv", nearness, observed)
        return np.asarray(np.divide(total, weight, out=np.full_like(total, np.nan), where=observed))


def half_widths(values: Floats, people: People) -> Floats:
    """From the variance s (1 + a + b)."""
    controls = ~people.is_case
    variation = learn_variation(values[:, controls], people.visits.of_subjects(controls), controls[controls])
    return np.asarray(NORMAL_90 * np.sqrt(variation.variances()))


def gene_courses(cache: Cache, participants: Participants, genes: Ints) -> Courses:
    values = participants.values(participants.genes.features[genes])
    return _courses(participants.people, values, _gene_half_widths(cache, participants)[genes])


def activity_course(cache: Cache, participants: Participants, background: Background, row: int) -> Courses:
    values, widths = _activities(cache, participants, background)
    return _courses(participants.people, values[[row]], widths[[row]])


def _courses(people: People, values: Floats, widths: Floats) -> Courses:
    return Courses(values, Trend(people.visits, ~people.is_case).course(values), widths)


@step
def _gene_half_widths(cache: Cache, participants: Participants) -> Floats:
    return half_widths(participants.values(), participants.people)


@step
def _activities(cache: Cache, participants: Participants, background: Background) -> tuple[Floats, Floats]:
    """Every set's, since the band's prior is learnt across them. 0 is the controls' mean."""
    people, values = participants.people, participants.values()
    values -= observed_mean(values[:, ~people.is_case].reshape(len(values), -1), axis=1)[:, None, None]
    weights = differences(cache, participants).weights
    by_set = activities(background.members, weights, values.reshape(len(values), -1)).reshape(-1, *values.shape[1:])
    return by_set, half_widths(by_set, people)
