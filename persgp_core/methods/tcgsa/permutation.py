"""The default p-value: the variance-component score statistic of the tested trends, under permutation.

The chi-square mixture assumes that genes are independent within a sample and that subjects share one trend.
Permuting whole subjects between groups (or, in one group, visits within subjects) assumes neither.
"""

import math
from functools import partial

import numpy as np
from scipy import sparse

from persgp_core.methods.mixed.cohort import Cohort
from persgp_core.pathways.permutation import ENOUGH_MATCHES
from persgp_core.runtime.arrays import Floats, Ints, blocks, means_by
from persgp_core.runtime.work import in_parallel, part_of

_BLOCK = 500


def budget_for(sets: int) -> int:
    """Enough for a lone true set to pass Benjamini-Yekutieli at 0.05, within limits."""
    return int(np.clip(25 * sets * (math.log(sets) + 0.6), 10_000, 250_000))


def smallest_p(cohort: Cohort) -> float:
    """What the number of different permutations allows."""
    if len(cohort.groups) == 1:
        return math.exp(-sum(math.lgamma(count + 1) for count in np.bincount(cohort.subject_of)))
    sizes = cohort.in_group[cohort.segments[:-1]].sum(axis=0)
    mirrored = math.prod(math.factorial(count) for count in np.bincount(sizes))
    return mirrored * math.exp(sum(math.lgamma(size + 1) for size in sizes) - math.lgamma(sizes.sum() + 1))


def score_test(members: sparse.csr_array, values: Floats, basis: Floats, cohort: Cohort, seed: int) -> Floats:
    """`values` is (genes, samples). The statistic is the sum over a set's genes of their squared scores."""
    subject_of = cohort.subject_of
    within = np.nan_to_num(values - means_by(values, subject_of)[:, subject_of])
    shapes = np.linalg.qr(basis - means_by(basis.T, subject_of).T[subject_of]).Q
    if len(cohort.groups) == 1:
        return _permutation_p(members, within[:, None, :], shapes, subject_of, seed)
    beyond_common = np.where(np.isnan(values), 0, within - within @ shapes @ shapes.T)
    by_subject = np.stack(
        [np.add.reduceat(beyond_common * shape, cohort.segments[:-1], axis=1) for shape in shapes.T], axis=1
    )
    groups = cohort.in_group[cohort.segments[:-1]].astype(float)
    contrasts = (groups - groups.mean(axis=0)) / np.sqrt(groups.sum(axis=0))
    # With two groups, one contrast says it all.
    return _permutation_p(
        members, by_subject, contrasts[:, : 1 if groups.shape[1] == 2 else None], np.zeros(len(groups), int), seed
    )


def _permutation_p(members: sparse.csr_array, scores: Floats, design: Floats, strata: Ints, seed: int) -> Floats:
    """The rows of `design` (rows, columns) are permuted within `strata`, against `scores` (genes, parts, rows)."""
    design = design.astype(np.float32)

    def statistics(sets: sparse.csr_array, own: Floats, orders: Ints) -> Floats:
        total = np.zeros((len(own), len(orders)), dtype=np.float32)
        for column in design.T:
            for part in range(own.shape[1]):
                products = own[:, part] @ column[orders].T
                total += np.square(products, out=products)
        return np.asarray(sets @ total)

    def matches(sets: sparse.csr_array, own: Floats, observed: Floats, start: int) -> Ints:
        orders = np.argsort(strata + np.random.default_rng([seed, start]).random((_BLOCK, len(strata))), axis=1)
        return np.asarray((statistics(sets, own, orders) >= observed * (1 - 1e-4)).sum(axis=1))

    budget, done = budget_for(members.shape[0]), 0
    matched, tried, active = np.zeros(members.shape[0]), np.zeros(members.shape[0]), np.arange(members.shape[0])
    while done < budget and len(active):
        genes = np.unique(members[active].indices)
        sets, own = members[active][:, genes].astype(np.float32), np.ascontiguousarray(scores[genes], dtype=np.float32)
        starts = [done + part.start for part in blocks(min(max(done, 2 * _BLOCK), budget - done), _BLOCK)]
        count = partial(matches, sets, own, statistics(sets, own, np.arange(len(strata))[None]))
        with part_of("Permuting", done / budget, min(1, (done + len(starts) * _BLOCK) / budget)):
            matched[active] += np.sum(in_parallel("", count, starts), axis=0)
        done += len(starts) * _BLOCK
        tried[active] = done
        active = active[matched[active] < ENOUGH_MATCHES]
    return (1 + matched) / (1 + tried)
