"""Which way, and how far: the cases' course less the controls', in log2 units, where the two differ most."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from persgp_core.controls.participants import Participants, People
from persgp_core.controls.set_scores import STRIP, set_sums
from persgp_core.controls.shared import shared_log_bf
from persgp_core.controls.trend import Trend
from persgp_core.controls.variation import gene_blocks
from persgp_core.controls.views import views
from persgp_core.runtime.arrays import Floats, blocks, peak
from persgp_core.runtime.cache import Cache
from persgp_core.runtime.steps import stored_step
from persgp_core.runtime.work import in_parallel

_MOST_TIMES = 24


@dataclass(frozen=True)
class Differences:
    """By gene."""

    shared_log_bf: Floats  # under the true labels
    curves: Floats  # (genes, times): cases less controls; NaN where a group lacks the gene
    weights: Floats  # in a set's activity: 1 over the sd of the gene's residuals

    @property
    def of_genes(self) -> Floats:
        return peak(self.curves)

    def of_sets(self, members: sparse.csr_array) -> Floats:
        return peak(activities(members, self.weights, self.curves)).astype(float)


def activities(members: sparse.csr_array, weights: Floats, by_gene: Floats) -> Floats:
    """Each set's weighted mean over its observed genes: the uncentred activity, scaled back to log2 units."""

    def means(columns: slice) -> Floats:
        values = by_gene[:, columns]
        observed = ~np.isnan(values)
        totals = set_sums(members, np.where(observed, values, 0) * weights[:, None])
        with np.errstate(invalid="ignore"):
            return totals / set_sums(members, (observed[:, :1] if observed.all() else observed) * weights[:, None])

    return np.hstack(in_parallel("Adding up genes", means, blocks(by_gene.shape[1], STRIP)))


@stored_step
def differences(cache: Cache, participants: Participants) -> Differences:
    people, values = participants.people, participants.values()
    measured, at = views(cache, participants).variations[0], _common_times(people)
    cases, controls = Trend(people.visits, people.is_case), Trend(people.visits, ~people.is_case)

    def difference(genes: slice) -> Floats:
        return (cases.course(values, at, genes) - controls.course(values, at, genes)).T

    curves = np.concatenate(in_parallel("Fitting curves", difference, gene_blocks(values.shape[1])), dtype=float)
    return Differences(shared_log_bf(measured, people.is_case[None])[:, 0], curves, 1 / measured.residual_sd)


def _common_times(people: People) -> np.ndarray:
    """The samples at some distinct times, within what both groups cover if they share any."""
    times, positions = np.unique(people.sample_times, return_index=True)
    groups = people.times[people.is_case], people.times[~people.is_case]
    inside = (times >= max(map(np.nanmin, groups))) & (times <= min(map(np.nanmax, groups)))
    positions = positions[inside] if inside.any() else positions
    return np.asarray(positions[np.unique(np.linspace(0, len(positions) - 1, _MOST_TIMES).round().astype(int))])
