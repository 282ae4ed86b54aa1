"""The own Bayes factor: this person is disturbed, against being like the rest."""

import numpy as np

from persgp_core.controls import covariance
from persgp_core.controls.covariance import ONE, ONES, RESIDUAL, STRIP, ZERO, Layout, layout_of, strips
from persgp_core.controls.variation import DRIFT, LABEL, LEVEL, PRIOR_SAMPLES, Variation, gene_blocks
from persgp_core.runtime.arrays import Bools, Floats, Ints
from persgp_core.runtime.elementary import exp, log
from persgp_core.runtime.kernels import compiled
from persgp_core.runtime.work import in_parallel

# V_i gains d K_i. The first row is "like the rest"; the others are equally likely.
_DISTURBANCES = np.array([0 * DRIFT, 2 * (1 + DRIFT), 8 * (1 + DRIFT), 16 * (1 + LEVEL + DRIFT)])
_C = DRIFT + _DISTURBANCES
_HALF, _TINY = np.float32(0.5), np.float32(1e-7)


def own_log_bf(variation: Variation, scored: Bools) -> Floats:
    """(genes, `scored` subjects), in natural logs; NaN where the subject or the reference lacks the gene.

    Both sides are the likelihood summed over the grid with the subject included, so one outside the reference
    adds its samples to N and Q.
    """
    layout, subjects = layout_of(variation.visits), np.flatnonzero(scored)
    log_bf = np.empty((len(variation.counts), len(subjects)), dtype=np.float32)
    by_gene: tuple[np.ndarray, ...] = variation.counts, variation.squares, variation.log_posterior, log_bf

    def score(part: slice) -> None:
        for first in range(part.start, part.stop, STRIP):
            strip = (own[first : first + STRIP] for own in by_gene)
            _score(layout, subjects, variation.reference, variation.residuals, first, *strip)

    in_parallel(LABEL, score, gene_blocks(len(log_bf)))
    return log_bf


@compiled
def _score(
    layout: Layout,
    subjects: Ints,
    reference: Bools,
    residuals: Floats,
    first: int,
    counts: Ints,
    squares: Floats,
    log_posterior: Floats,
    log_bf: Floats,
) -> None:
    work, points, genes = covariance.workspace(layout), len(LEVEL), len(counts)
    solved, terms, sums, power = work.solved, strips(_C.size), strips(4), strips(1)[0]
    per_q, log_q, posterior = strips(points), strips(points), strips(points)
    for point in range(points):
        for i in range(genes):
            per_q[point, i], log_q[point, i] = 1 / squares[i, point], np.log(squares[i, point])
            posterior[point, i] = log_posterior[i, point]
    usual_square, start = strips(points), strips(points)
    for column, subject in enumerate(subjects):
        covariance.load(layout, subject, residuals, first, work)
        observed, inside = work.cross[ONES, ONES], ONE if reference[subject] else ZERO
        for i in range(genes):
            power[i] = (PRIOR_SAMPLES + counts[i] + (1 - inside) * observed[i]) / 2
        for row in range(len(_C)):
            for point in range(points):
                if point == 0 or _C[row, point] != _C[row, point - 1]:
                    covariance.solve(layout, subject, _C[row, point], work)
                a, at = LEVEL[point], row * points + point
                for i in range(STRIP):
                    level, ones = solved[RESIDUAL, ONES, i], solved[ONES, ONES, i]
                    sums[0, i] = covariance.with_level(solved[RESIDUAL, RESIDUAL, i], level, level, a, ones)
                    sums[1, i] = _HALF * (work.log_determinant[i] + log(covariance.lift(a, ones)))
                # The reference's sums hold the usual terms of a subject inside it already.
                for i in range(STRIP if row == 0 else 0):
                    usual_square[point, i] = inside * sums[0, i]
                    added = (ONE - inside) * _HALF * observed[i] * log_q[point, i]
                    start[point, i] = posterior[point, i] + inside * sums[1, i] - added
                for i in range(STRIP):
                    growth = max(ONE + (sums[0, i] - usual_square[point, i]) * per_q[point, i], _TINY)
                    terms[at, i] = start[point, i] - sums[1, i] - power[i] * log(growth)
        _log_mean_exp(terms[:points], sums[0], sums[2])
        _log_mean_exp(terms[points:], sums[1], sums[2])
        for i in range(genes):
            log_bf[i, column] = sums[1, i] - sums[0, i] if observed[i] > 0 else np.nan


@compiled
def _log_mean_exp(terms: Floats, result: Floats, total: Floats) -> None:
    for i in range(STRIP):
        result[i], total[i] = terms[0, i], ZERO
    for row in range(len(terms)):
        for i in range(STRIP):
            result[i] = max(result[i], terms[row, i])
    for row in range(len(terms)):
        for i in range(STRIP):
            total[i] += exp(terms[row, i] - result[i])
    for i in range(STRIP):
        result[i] += log(total[i] / np.float32(len(terms)))
