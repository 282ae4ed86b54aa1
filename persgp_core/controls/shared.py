"""The shared Bayes factor: the two groups differ by a smooth curve, under each labelling of the people.

With x the labels less their mean, tau = 4 (1 + b), J = mean(x^2) sum_i Phi_i' V_i^-1 Phi_i and
u = sum_i x_i Phi_i' V_i^-1 r_i, a point of the grid gives

    BF = |I + tau J|^(-1/2) (1 - u'(J + I/tau)^-1 u / Q)^(-(4 + N)/2),

and the gene's posterior averages the points. Only u depends on the labelling, so all labellings are one matrix
product. A *term* is one gene at one point.
"""

import numpy as np

from persgp_core.controls import covariance
from persgp_core.controls.covariance import ONE, ONES, RESIDUAL, SHAPES, STRIP, Layout, layout_of, strips
from persgp_core.controls.variation import DRIFT, LEVEL, PRIOR_SAMPLES, Variation, gene_blocks
from persgp_core.runtime.arrays import Bools, Floats, Ints, blocks, missing_patterns
from persgp_core.runtime.elementary import exp, log
from persgp_core.runtime.kernels import aligned_rows, compiled
from persgp_core.runtime.work import in_parallel

_TAU = 4 * (1 + DRIFT)
_SMALLEST_BRACKET = np.float32(0.001)
_PRODUCTS_AT_ONCE = 200_000  # they stay in the processor's cache
_LANES = 16


def shared_log_bf(variation: Variation, labellings: Bools, least_log_posterior: float = -np.inf) -> Floats:
    """(genes, labellings), in natural logs. Points of the grid under `least_log_posterior` are skipped."""
    layout, rank = layout_of(variation.visits, with_shapes=True), variation.visits.shapes.shape[1]
    patterns, class_of = missing_patterns(labellings)  # subjects whose labels always agree count as one
    x = np.pad(patterns - labellings[0].mean(), [(0, 0), (0, -len(labellings) % _LANES)]).astype(np.float32, order="C")
    log_bf, spread = np.empty((len(variation.counts), len(labellings)), dtype=np.float32), labellings[0].var()

    def score_strip(genes: slice) -> Floats:
        log_posterior = variation.log_posterior[genes]
        lanes, points = np.nonzero(log_posterior >= least_log_posterior)
        loadings, information = _terms(
            layout, class_of, variation.residuals, genes.start, lanes, points, np.flatnonzero(np.bincount(points))
        )
        log_determinants = _whiten(loadings, information, spread, lanes, points, variation.squares[genes])
        offsets = (log_posterior[lanes, points] - log_determinants / 2).astype(np.float32)
        powers = ((PRIOR_SAMPLES + variation.counts[genes]) / 2).astype(np.float32)
        starts = np.searchsorted(lanes, np.arange(len(powers) + 1))
        averaged = np.empty((len(powers), x.shape[1]), dtype=np.float32)
        # With many subjects, it is the product that takes the time, and a large one takes less.
        at_once = _PRODUCTS_AT_ONCE * max(1, len(x) // 50) * len(powers) // (len(lanes) * rank * x.shape[1])
        for few in blocks(len(powers), at_once):
            terms = slice(starts[few.start], starts[few.stop])
            whitened = (loadings[terms].reshape(-1, len(x)) @ x).reshape(-1, rank, x.shape[1])
            _average(
                whitened, offsets[terms], powers[few], starts[few.start : few.stop + 1] - terms.start, averaged[few]
            )
        return averaged

    def score(part: slice) -> None:
        for first in range(part.start, part.stop, STRIP):
            genes = slice(first, first + STRIP)
            log_bf[genes] = score_strip(genes)[:, : len(labellings)]

    in_parallel("Shuffling people", score, gene_blocks(len(log_bf)))
    return log_bf


@compiled
def _terms(
    layout: Layout, class_of: Ints, residuals: Floats, first: int, lanes: Ints, points: Ints, needed: Ints
) -> tuple[Floats, Floats]:
    """Phi' V^-1 r as (terms, r, classes of subjects), and the sum of Phi' V^-1 Phi as (points, r, r, strip)."""
    work, rank, count = covariance.workspace(layout), layout.vectors - SHAPES, len(LEVEL)
    solved, u = work.solved, strips(count * rank).reshape(count, rank, STRIP)
    information = strips(count * rank * rank).reshape(count, rank, rank, STRIP)
    loadings = np.empty((len(lanes), rank, class_of.max() + 1), np.float32)
    for own in range(loadings.shape[2]):
        u[:] = 0
        for subject in range(len(class_of)):
            if class_of[subject] != own:
                continue
            covariance.load(layout, subject, residuals, first, work)
            for index, point in enumerate(needed):
                if index == 0 or DRIFT[point] != DRIFT[needed[index - 1]]:
                    covariance.solve(layout, subject, DRIFT[point], work)
                a = LEVEL[point]
                for row in range(rank):
                    shape = SHAPES + row
                    for i in range(STRIP):
                        u[point, row, i] += covariance.with_level(
                            solved[RESIDUAL, shape, i],
                            solved[RESIDUAL, ONES, i],
                            solved[ONES, shape, i],
                            a,
                            solved[ONES, ONES, i],
                        )
                    for other in range(SHAPES, shape + 1):
                        for i in range(STRIP):
                            information[point, row, other - SHAPES, i] += covariance.with_level(
                                solved[other, shape, i],
                                solved[ONES, other, i],
                                solved[ONES, shape, i],
                                a,
                                solved[ONES, ONES, i],
                            )
        for term in range(len(lanes)):
            for row in range(rank):
                loadings[term, row, own] = u[np.uint64(points[term]), row, np.uint64(lanes[term])]
    return loadings, information


@compiled
def _whiten(loadings: Floats, information: Floats, spread: float, lanes: Ints, points: Ints, squares: Floats) -> Floats:
    """Turn each term's loadings into A, with |A x|^2 = u'(J + I/tau)^-1 u / Q. Returns log |I + tau J|."""
    terms, rank, classes = loadings.shape
    root, log_determinants = np.empty((rank, rank)), np.empty(terms)  # Cholesky's factor, with its diagonal inverted
    for term in range(terms):
        lane, point = lanes[term], points[term]
        determinant, scale = 1.0, np.float32(1 / np.sqrt(squares[lane, point]))
        for row in range(rank):
            for own in range(classes):
                loadings[term, row, own] *= scale
            for column in range(row + 1):
                entry = spread * information[point, row, column, lane]
                for earlier in range(column):
                    entry -= root[row, earlier] * root[column, earlier]
                root[row, column] = entry * root[column, column] if column < row else entry
            pivot = max(root[row, row], 0.0) + 1 / _TAU[point]
            determinant *= _TAU[point] * pivot
            root[row, row] = 1 / np.sqrt(pivot)
            for column in range(row):
                factor = np.float32(root[row, column])
                for own in range(classes):
                    loadings[term, row, own] -= factor * loadings[term, column, own]
            factor = np.float32(root[row, row])
            for own in range(classes):
                loadings[term, row, own] *= factor
        log_determinants[term] = np.log(determinant)
    return log_determinants


@compiled
def _average(whitened: Floats, offsets: Floats, powers: Floats, starts: Ints, averaged: Floats) -> None:
    """log sum over each gene's terms of exp(offset) bracket^-power."""
    _, rank, width = whitened.shape
    terms, sums = aligned_rows(len(LEVEL), width, np.float32), aligned_rows(3, width, np.float32)
    bracket, peak, total = sums[0], sums[1], sums[2]
    for gene in range(len(powers)):
        power = powers[gene]
        for i in range(width):
            peak[i], total[i], bracket[i] = -1e30, 0, ONE
        for at in range(starts[gene + 1] - starts[gene]):
            term = starts[gene] + at
            for row in range(1, rank):
                for i in range(width):
                    bracket[i] -= whitened[term, row, i] * whitened[term, row, i]
            offset = offsets[term]
            for i in range(width):
                left = max(bracket[i] - whitened[term, 0, i] * whitened[term, 0, i], _SMALLEST_BRACKET)
                terms[at, i] = value = offset - power * log(left)
                peak[i], bracket[i] = max(peak[i], value), ONE
        for at in range(starts[gene + 1] - starts[gene]):
            for i in range(width):
                total[i] += exp(terms[at, i] - peak[i])
        for i in range(width):
            averaged[gene, i] = peak[i] + log(total[i])
