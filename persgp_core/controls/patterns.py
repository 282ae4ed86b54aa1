"""The three ways in which a disease can disturb a pathway, each with its statistic under every labelling."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import chdtrc, gammaincc

from persgp_core.controls.labellings import LABEL, pooled_p
from persgp_core.controls.set_scores import STRIP, Strata, gene_weights, set_sums
from persgp_core.controls.shared import shared_log_bf
from persgp_core.controls.variation import Variation, learn_variation
from persgp_core.controls.views import LEAST_LOG_POSTERIOR, STEPS_PER_LOG
from persgp_core.runtime.arrays import Bools, Floats, Ints, blocks
from persgp_core.runtime.kernels import compiled
from persgp_core.runtime.work import in_parallel

_PRIOR_SETS = 6  # the median set's variance counts as this many subjects
_UNCENTRED_LEVEL = 0.1


@dataclass(frozen=True)
class Look:
    """What one pattern shows."""

    pooled: Floats  # (sets, labellings, or with no direction the `two_sided` ones): pooled p
    requirement: Floats | float = 0.0  # (sets): p against random genes, under the true labels

    @property
    def p(self) -> Floats:
        return np.asarray(np.maximum(self.pooled[:, 0].astype(float), self.requirement))


def own_weights(strata: Strata, log_bf: Floats, threshold: float) -> Floats:
    """(genes, subjects): each subject's weights, centred and scaled to sd 1 over genes; a panel's as they are."""
    weights = strata.centred(gene_weights(log_bf, threshold))
    return weights if strata.is_panel else weights / np.maximum(weights.std(axis=0), 1e-12)


def own_genes(members: sparse.csr_array, strata: Strata, weights: Floats, labellings: Bools) -> Look:
    """Each case disturbs its own genes: a one-sided t of the subjects' scores, with variance (SS + 6 m) / (n + 4).

    SS is the total sum of squares less a multiple of the squared difference d, so t rises with
    d / root(total + 6 m). That orders all sets and labellings as t does, and is linear in the labels.

    The cases must also exceed random genes, or a set would pass because the controls' calls lie elsewhere.
    """
    in_cases = weights[:, labellings[0]].sum(axis=1, keepdims=True)
    requirement = 0.0 if strata.is_panel else _against_random_weights(members, strata, in_cases)
    scores = set_sums(members, weights)
    scores -= scores.mean(axis=1, keepdims=True)
    total = (scores**2).sum(axis=1, keepdims=True)
    typical = np.median(total) / (scores.shape[1] - 1)
    scores /= np.sqrt(total + _PRIOR_SETS * typical + np.float32(1e-30))
    labels, sums = labellings.T.astype(np.float32), np.empty((len(scores), len(labellings)), dtype=np.float32)
    in_parallel(LABEL, lambda rows: np.matmul(scores[rows], labels, out=sums[rows]), blocks(len(scores), 2048))
    return Look(pooled_p(sums), requirement)


def same_genes(members: sparse.csr_array, strata: Strata, shared_steps: Ints, threshold: float) -> Look:
    """All cases move the same few genes, either way: the sum of shared weights over root k."""
    every_step = np.arange(2**16, dtype=np.uint16).view(np.int16)
    weight_of = gene_weights(every_step / STEPS_PER_LOG, threshold).astype(np.float32)
    sums = np.empty((members.shape[0], shared_steps.shape[1]), dtype=np.float32)

    def weights(columns: slice) -> Floats:
        return strata.centred(_looked_up(weight_of, shared_steps.view(np.uint16), columns.start, columns.stop))

    def add_up(columns: slice) -> None:
        sums[:, columns] = set_sums(members, weights(columns))

    in_parallel(LABEL, add_up, blocks(sums.shape[1], STRIP))
    requirement = 0.0 if strata.is_panel else _against_random_weights(members, strata, weights(slice(0, 1)))
    return Look(pooled_p(sums), requirement)


@compiled
def _looked_up(table: Floats, keys: Ints, first: int, last: int) -> Floats:
    values = np.empty((len(keys), last - first), np.float32)
    for row in range(len(keys)):
        for i in range(last - first):
            values[row, i] = table[keys[row, np.uint64(first + i)]]
    return values


def whole_pathway(members: sparse.csr_array, strata: Strata, variation: Variation, labellings: Bools) -> Look:
    """The genes move together: the shared log BF of the set's activity, fitted as if it were a gene.

    Centring pushes untouched genes the other way when many rise, so the uncentred activity must differ too, both
    among the labellings and among random genes.
    """
    visits, by_gene = variation.visits, variation.scaled_residuals().T

    def activity_p(by_set: Floats) -> Floats:
        activities = np.ascontiguousarray(by_set.T)
        fitted = learn_variation(activities, visits, variation.reference, into=activities)
        return pooled_p(shared_log_bf(fitted, labellings, LEAST_LOG_POSTERIOR))

    sums = set_sums(members, by_gene)
    if strata.is_panel:
        return Look(activity_p(sums))
    pooled = activity_p(strata.centred_sums(members, by_gene, sums))
    pooled[activity_p(sums) > _UNCENTRED_LEVEL] = 1
    # u = sum_i x_i Phi_i' V_i^-1 r_i, at V = I + 2 11' + K/2
    contrast = (
        visits.personal_solve(2, 0.5, visits.shapes) * visits.by_sample(labellings[0] - labellings[0].mean())[:, None]
    )
    u = by_gene @ contrast.astype(np.float32)
    requirement, uncentred = (_against_random_shifts(members, own) for own in (strata.centred(u), u))
    return Look(pooled, np.where(uncentred > _UNCENTRED_LEVEL, 1, requirement))


def _against_random_weights(members: sparse.csr_array, strata: Strata, weights: Floats) -> Floats:
    """The tail of a set's sum if each gene were drawn from its stratum: a shifted gamma on three moments."""
    weights = weights.astype(float)
    moments = strata.indicator @ strata.means(np.hstack([weights * weights, weights * weights * weights]))
    total, variance, third = (members @ np.hstack([weights, moments])).T
    sd = np.sqrt(np.maximum(variance, 1e-60))
    # A gamma of shape 4 / skewness^2; one with no skew is all but normal.
    shape = 4 / np.maximum(third / sd**3, 0.01) ** 2
    z = total / sd
    return np.asarray(gammaincc(shape, np.maximum(shape + z * np.sqrt(shape), 0)))


def _against_random_shifts(members: sparse.csr_array, u: Floats) -> Floats:
    """z' Cov^-1 z is chi-squared, for z the set's sum of the genes' u over root k."""
    z, precision = set_sums(members, u), np.linalg.pinv(np.atleast_2d(np.cov(u.T)), hermitian=True)
    return np.asarray(chdtrc(u.shape[1], np.maximum((z @ precision * z).sum(axis=1), 0)))
