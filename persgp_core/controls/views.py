"""The two views of the data in which the test looks for each pattern: as measured, and damped.

Much of what differs between samples moves many genes at once: cell counts, handling, a passing cold. It hides a
change that is confined to a pathway. The damped view turns those directions down. A broad disease response is such
a direction too, so the test keeps both views. No label enters either.
"""

from dataclasses import dataclass

import numpy as np

from persgp_core.controls.labellings import labellings_of, two_sided
from persgp_core.controls.own import own_log_bf
from persgp_core.controls.participants import Participants
from persgp_core.controls.set_scores import Strata
from persgp_core.controls.shared import shared_log_bf
from persgp_core.controls.variation import Variation, learn_variation
from persgp_core.controls.visits import Visits
from persgp_core.runtime.arrays import Floats, Ints, blocks
from persgp_core.runtime.cache import Cache
from persgp_core.runtime.components import leading_components
from persgp_core.runtime.steps import step

STEPS_PER_LOG = 32  # shared log BFs are kept as whole multiples of 1/32, so that a slider move is a look-up
_MOST_DAMPED = 150  # components
LEAST_LOG_POSTERIOR = -10.0  # points of the grid that are less likely are skipped under the shuffles


@dataclass(frozen=True)
class Views:
    strata: Strata
    variations: tuple[Variation, ...]  # as measured, then damped; a panel has the first only


@dataclass(frozen=True)
class Evidence:
    """A view's log Bayes factors, with everyone as the reference."""

    own: Floats  # (genes, subjects)
    shared_steps: Ints  # (genes, `two_sided` labellings)


@step
def views(cache: Cache, participants: Participants) -> Views:
    values, visits = participants.values(), participants.people.visits
    if np.isinf(participants.people.length_scale):  # as visits, the cases' response would count as their noise
        values, visits = visits.subject_means(values), Visits.at(np.zeros((len(visits.ranks), 1)), 1)
    everyone, strata = np.ones(len(participants.people.names), dtype=bool), Strata.of(values)
    measured = learn_variation(values, visits, everyone, into=values)
    if strata.is_panel:
        return Views(strata, (measured,))
    damped = _damped(measured)
    return Views(strata, (measured, learn_variation(damped, visits, everyone, into=damped)))


@step
def evidence(cache: Cache, participants: Participants, seed: int) -> tuple[Evidence, ...]:
    labellings, _ = two_sided(labellings_of(participants.people.is_case, seed))

    def of(variation: Variation) -> Evidence:
        shared = shared_log_bf(variation, labellings, LEAST_LOG_POSTERIOR)
        np.clip(shared, -1000, 1000, out=shared)
        shared *= STEPS_PER_LOG
        return Evidence(own_log_bf(variation, variation.reference), np.rint(shared, out=shared).astype(np.int16))

    return tuple(map(of, views(cache, participants).variations))


def _damped(variation: Variation) -> Floats:
    """The scaled residuals, with each principal component across samples times min(1, mean variance / its own)."""
    scaled = variation.scaled_residuals()
    variances, directions = leading_components(scaled, _MOST_DAMPED)
    mean = sum(float(row @ row) for row in scaled) / len(scaled)
    removed, directions = 1 - mean / variances[variances > mean], directions[:, variances > mean]
    strong = directions.T @ scaled
    strong *= removed[:, None]
    for part in blocks(len(scaled), 128):
        scaled[part] -= directions[part] @ strong
        scaled[part][np.isnan(variation.residuals[part])] = np.nan
    return scaled
