"""Each person against the healthy range: which genes and pathways lie beyond what controls do?

Cases are scored with the controls as the reference. A control is taken out of the reference altogether and scored
as a case would be, because inside it a control gets far too few calls.
"""

from dataclasses import dataclass

import numpy as np

from persgp_core.controls.own import own_log_bf
from persgp_core.controls.participants import Participants, People
from persgp_core.controls.patterns import own_weights
from persgp_core.controls.set_scores import Strata, set_sums
from persgp_core.controls.variation import learn_variation
from persgp_core.errors import InputError, counted
from persgp_core.runtime.arrays import Bools, Floats, Ints
from persgp_core.runtime.cache import Cache
from persgp_core.runtime.steps import step, stored_step
from persgp_core.runtime.work import in_parallel, in_turn, part_of
from persgp_core.study.genes import Background

FEWEST_CONTROLS = 3
BEYOND_Z, FEWEST_GENES = 4.0, 3  # a pathway is beyond the range at this z, if so many of its genes are
_MOST_FOLDS = 10
_TASK = "Finding the healthy range"
_PRIOR_CONTROLS = 4  # the median set's spread counts as this many controls
_MAD_TO_SD = 1.4826
_PANEL_SD = 0.15  # a panel's weights are not scaled; this is about their sd over a healthy person's genes


@dataclass(frozen=True)
class OwnGenes:
    log_bf: Floats  # (genes, subjects); NaN where the subject or all controls lack the gene
    strata: Floats  # `Strata.indicator`


@dataclass(frozen=True)
class Standings:
    """(sets, subjects)."""

    z: Floats
    genes: Ints  # how many of the set's genes are beyond the range

    @property
    def beyond(self) -> Bools:
        return (self.z >= BEYOND_Z) & (self.genes >= FEWEST_GENES)

    @property
    def near(self) -> Bools:
        """Beyond the range, or nearly."""
        return (self.z >= BEYOND_Z - 1) & (self.genes >= FEWEST_GENES - 1)

    def beyond_in(self, subject: int) -> Bools:
        return Standings(self.z[:, subject], self.genes[:, subject]).beyond

    def of_sets(self, rows: Ints) -> "Standings":
        return Standings(self.z[rows], self.genes[rows])


def has_range(people: People) -> bool:
    return people.controls >= FEWEST_CONTROLS


def check_range(people: People) -> None:
    if not has_range(people):
        raise InputError(
            f"The healthy range needs {FEWEST_CONTROLS} controls, and this analysis has "
            f"{counted(people.controls, 'control')}."
        )


@stored_step
def own_genes(cache: Cache, participants: Participants) -> OwnGenes:
    people, controls = participants.people, ~participants.people.is_case
    check_range(people)
    log_bf = np.empty((len(participants.genes.names), len(people.names)), dtype=np.float32)

    def score(scored: Bools, used: Bools, values: Floats, residuals: Floats) -> None:
        variation = learn_variation(values, people.visits.of_subjects(used), (controls & ~scored)[used], residuals)
        log_bf[:, scored] = own_log_bf(variation, scored[used])

    cases, *folds = _scored_together(people)
    values = participants.values()
    with part_of(_TASK, 0, 0.3):
        score(cases, cases | controls, values, values)
    values, residuals = participants.values(subjects=controls), values[: people.visits.by_sample(controls).sum()]
    with part_of(_TASK, 0.3, 1):
        in_turn(_TASK, lambda fold: score(fold, controls, values, residuals), folds)
    # From the controls alone, so that no case's standing depends on who else is scored.
    return OwnGenes(log_bf, Strata.of(values).indicator)


@step
def standings(cache: Cache, participants: Participants, background: Background, threshold: float) -> Standings:
    """A person's own-genes score in each set, as a z among the controls' scores."""
    people, own = participants.people, own_genes(cache, participants)
    strata = Strata(own.strata)
    scores = set_sums(background.members, own_weights(strata, own.log_bf, threshold))
    if strata.is_panel:
        scores /= _PANEL_SD
    z = np.empty_like(scores)

    def standardise(scored: Bools) -> None:
        controls = scores[:, ~people.is_case & ~scored]
        centre, count = _medians(controls), controls.shape[1]
        variance = (_MAD_TO_SD * _medians(np.abs(controls - centre))) ** 2
        # Most sets hold none of a control's few calls, so their spread says too little: random genes have 1.
        typical = max(float(np.median(variance)), 1.0)
        moderated = (count * variance + _PRIOR_CONTROLS * typical) / (count + _PRIOR_CONTROLS)
        z[:, scored] = (scores[:, scored] - centre) / np.sqrt(moderated)

    in_parallel(_TASK, standardise, _scored_together(people))
    return Standings(z, background.overlaps(own.log_bf > threshold))


def _medians(rows: Floats) -> Floats:
    """As a column. NumPy sorts short rows several times faster than it finds their medians."""
    ordered, count = np.sort(np.ascontiguousarray(rows), axis=1), rows.shape[1]
    return np.asarray((ordered[:, [(count - 1) // 2]] + ordered[:, [count // 2]]) / 2)


def _scored_together(people: People) -> list[Bools]:
    """The cases; then the controls, one at a time or in ten folds."""
    fold = (np.cumsum(~people.is_case) - 1) % _MOST_FOLDS
    return [people.is_case, *(~people.is_case & (fold == at) for at in range(min(people.controls, _MOST_FOLDS)))]
