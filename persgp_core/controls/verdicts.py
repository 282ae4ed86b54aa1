"""The test against controls: which pathways differ more between cases and controls than between any people?"""

from dataclasses import dataclass
from math import comb

import numpy as np

from persgp_core.controls.labellings import FEWEST_LABELLINGS, LABEL, labellings_of, two_sided
from persgp_core.controls.participants import Participants, People
from persgp_core.controls.patterns import Look, own_genes, own_weights, same_genes, whole_pathway
from persgp_core.controls.set_scores import STRIP, Strata
from persgp_core.controls.views import evidence, views
from persgp_core.errors import counted
from persgp_core.runtime.arrays import Floats, blocks
from persgp_core.runtime.cache import Cache
from persgp_core.runtime.statistics import false_discovery_rates
from persgp_core.runtime.steps import step, stored_step
from persgp_core.runtime.work import in_parallel, part_of
from persgp_core.study.genes import Background

OWN, SAME, WHOLE = PATTERNS = range(3)
# The study's own p is exact only if the groups were measured alike. Doubling it leaves room for their not being so.
_STUDY_MARGIN = 2
_TASK = "Testing against controls"


@dataclass(frozen=True)
class Verdicts:
    """By set, in the background's order."""

    pattern_p: Floats  # (sets, patterns): the smaller of the two views'
    p: Floats  # exact: the share of labellings whose least pooled p is as small as the true one's
    fdr: Floats

    @property
    def least_p(self) -> Floats:
        """What the FDR is computed from, and what ranks the sets."""
        return np.asarray(np.minimum(1, len(PATTERNS) * self.pattern_p.min(axis=1)))


def why_too_few(people: People) -> str | None:
    if min(people.cases, people.controls) > 1 and comb(len(people.names), people.cases) >= FEWEST_LABELLINGS:
        return None
    return (
        "The test against controls needs 4 cases and 4 controls, and this analysis has "
        f"{counted(people.cases, 'case')} and {counted(people.controls, 'control')}."
    )


def smallest_fdr(people: People, seed: int) -> float:
    """With equal groups, swapping them gives the same shared statistics, so two labellings tie."""
    ties = 2 if people.cases == people.controls else 1
    return _STUDY_MARGIN * ties / len(labellings_of(people.is_case, seed))


@stored_step
def verdicts(cache: Cache, participants: Participants, background: Background, threshold: float, seed: int) -> Verdicts:
    with part_of(_TASK, 0, 0.3):
        strata, by_view = _strata(cache, participants), evidence(cache, participants, seed)
    with part_of(_TASK, 0.3, 0.85):
        least, whole_p = _whole_pathways(cache, participants, background, seed)
    labellings, members = labellings_of(participants.people.is_case, seed), background.members
    pattern_p = np.ones((len(background.sets), len(PATTERNS)))
    pattern_p[:, WHOLE] = whole_p

    def with_look(pattern: int, look: Look, least: Floats) -> Floats:
        pattern_p[:, pattern] = np.minimum(pattern_p[:, pattern], look.p)
        return np.minimum(least, look.pooled, out=look.pooled)

    with part_of(_TASK, 0.85, 1):
        for view in by_view:
            least = with_look(SAME, same_genes(members, strata, view.shared_steps, threshold), least)
        if least.shape[1] < len(labellings):
            least = least.take(two_sided(labellings)[1], axis=1)
        for view in by_view:
            least = with_look(
                OWN, own_genes(members, strata, own_weights(strata, view.own, threshold), labellings), least
            )
        p, study_p = (least <= least[:, :1]).mean(axis=1), _study_p(least)
    if participants.confounded_by:  # the people cannot be shuffled, since their batch goes with their label
        return Verdicts(pattern_p, np.ones_like(p), np.ones_like(p))
    adjusted = false_discovery_rates(np.minimum(1, len(PATTERNS) * pattern_p.min(axis=1)))
    return Verdicts(pattern_p, p, np.maximum(adjusted, p).clip(min(1, _STUDY_MARGIN * study_p)))


@step
def _strata(cache: Cache, participants: Participants) -> Strata:
    """Kept apart, so that a slider move does not need the views' large arrays."""
    return views(cache, participants).strata


@step
def _whole_pathways(
    cache: Cache, participants: Participants, background: Background, seed: int
) -> tuple[Floats, Floats]:
    """The pooled p and the p of the one pattern that no threshold enters, in the better of the views."""
    labellings, both = two_sided(labellings_of(participants.people.is_case, seed))[0], views(cache, participants)
    looks = [whole_pathway(background.members, both.strata, view, labellings) for view in both.variations]
    measured, damped = looks[0], looks[-1]
    # The direction is read from the data as measured, so there too the set must move more than random genes.
    p = np.minimum(measured.p, np.maximum(damped.p, measured.requirement))
    return np.minimum(measured.pooled, damped.pooled, out=measured.pooled), p


def _study_p(least: Floats) -> float:
    """Is anything disturbed? The share of labellings whose Simes statistic, min p_(j) / j, is as small as the true.

    Overlapping sets move in flocks, which Benjamini-Hochberg alone does not withstand. This p is exact.
    """
    ranks = np.arange(1, len(least) + 1, dtype=np.float32)

    def simes(columns: slice) -> Floats:
        by_labelling = np.ascontiguousarray(np.ascontiguousarray(least[:, columns]).T)
        by_labelling.sort(axis=1)
        return np.asarray((by_labelling / ranks).min(axis=1))

    statistics = np.concatenate(in_parallel(LABEL, simes, blocks(least.shape[1], STRIP // 4)))
    return float((statistics <= statistics[0]).mean())
