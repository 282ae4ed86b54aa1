"""The shared Bayes factor: the two groups differ by a smooth curve, under each labelling of the people.

With x the labels less their mean, tau = 4 (1 + b), J = mean(x^2) sum_i Phi_i' V_i^-1 Phi_i and
u = sum_i x_i Phi_i' V_i^-1 r_i, a point of the grid gives

    BF = |I + tau J|^(-1/2) (1 - u'(J + I/tau)^-1 u / Q)^(-(4 + N)/2),

and the gene's posterior averages the points. Only u depends on the labelling, so all labellings are one matrix
product. A *term* is one gene at one point; axes are otherwise as in `covariance`, with L labellings.
"""

import numpy as np

from persgp_core.controls.covariance import Covariances, cells_of
from persgp_core.controls.variation import DRIFT, LEVEL, PRIOR_SAMPLES, Variation
from persgp_core.runtime.arrays import Bools, Floats, Ints, blocks
from persgp_core.runtime.kernels import compiled
from persgp_core.runtime.work import in_parallel

_TAU = 4 * (1 + DRIFT)
_SMALLEST_BRACKET = 0.001
_GENES_AT_ONCE = 16  # their products stay in the processor's cache


def shared_log_bf(variation: Variation, labellings: Bools, least_log_posterior: float = -np.inf) -> Floats:
    """(genes, labellings), in natural logs. Points of the grid under `least_log_posterior` are skipped."""
    x = np.ascontiguousarray((labellings - labellings[0].mean()).T, dtype=np.float32)
    log_bf = np.empty((len(variation.residuals), len(labellings)), dtype=np.float32)

    def score(part: slice) -> None:
        residuals, log_posterior = variation.residuals[part], variation.log_posterior[part]
        subjects, observed, cells = cells_of(residuals)
        covariances = Covariances.of(variation.visits, subjects, observed, LEVEL, DRIFT)
        solved = covariances.solved_shapes()
        information = solved @ covariances.shapes[:, None] * float(np.mean(x[:, 0] ** 2))
        genes, points = np.nonzero(log_posterior >= least_log_posterior)
        loadings, log_determinants = _whitened_terms(
            solved, information, cells, residuals, genes, points, _TAU, variation.squares[part]
        )
        offsets = (log_posterior[genes, points] - log_determinants / 2).astype(np.float32)
        powers = ((PRIOR_SAMPLES + variation.counts[part]) / 2).astype(np.float32)
        starts = np.searchsorted(genes, np.arange(len(residuals) + 1))
        for few in blocks(len(residuals), _GENES_AT_ONCE * max(1, 1000 // len(labellings))):
            terms, bounds = slice(starts[few.start], starts[few.stop]), starts[few.start : few.stop + 1]
            log_bf[part][few] = _averaged(loadings[terms], x, offsets[terms], powers[few], bounds - bounds[0])

    in_parallel("Shuffling people", score, variation.gene_blocks())
    return log_bf


def _averaged(loadings: Floats, x: Floats, offsets: Floats, powers: Floats, starts: Ints) -> Floats:
    """log sum over each gene's terms of exp(offset) bracket^-power. NumPy's log and exp outrun compiled ones."""
    whitened = (loadings.reshape(-1, len(x)) @ x).reshape(len(loadings), -1, x.shape[1])
    terms = _brackets(whitened)
    peaks = _less_their_peaks(np.log(terms, out=terms), offsets, powers, starts)
    averaged: Floats = peaks + np.log(_sums(np.exp(terms, out=terms), starts))
    return averaged


@compiled
def _whitened_terms(
    solved: Floats,
    information: Floats,
    cells: Ints,
    residuals: Floats,
    genes: Ints,
    points: Ints,
    tau: Floats,
    squares: Floats,
) -> tuple[Floats, Floats]:
    """Per term: A (r, n) with |A x|^2 = u'(J + I/tau)^-1 u / Q, by Cholesky's factor; and log |I + tau J|."""
    _, subjects, visits = residuals.shape
    rank = solved.shape[2]
    loadings, log_determinants = np.empty((len(genes), rank, subjects), np.float32), np.empty(len(genes))
    root, u, r = np.empty((rank, rank)), np.empty((rank, subjects)), np.empty((subjects, visits))
    for term in range(len(genes)):
        gene, point = genes[term], points[term]
        if term == 0 or gene != genes[term - 1]:
            for subject in range(subjects):
                for visit in range(visits):
                    value = residuals[gene, subject, visit]
                    r[subject, visit] = 0.0 if np.isnan(value) else value
        root[:] = 0
        for subject in range(subjects):
            cell = cells[gene, subject]
            for row in range(rank):
                total = 0.0
                for visit in range(visits):
                    total += solved[cell, point, row, visit] * r[subject, visit]
                u[row, subject] = total
                for column in range(row + 1):
                    root[row, column] += information[cell, point, row, column]
        determinant, scale = 1.0, 1 / np.sqrt(squares[gene, point])
        for row in range(rank):
            root[row, row] += 1 / tau[point]
            for column in range(row + 1):
                for earlier in range(column):
                    root[row, column] -= root[row, earlier] * root[column, earlier]
                if column < row:
                    root[row, column] /= root[column, column]
                    for subject in range(subjects):
                        u[row, subject] -= root[row, column] * u[column, subject]
            determinant *= tau[point] * root[row, row]
            root[row, row] = np.sqrt(root[row, row])
            for subject in range(subjects):
                u[row, subject] /= root[row, row]
                loadings[term, row, subject] = u[row, subject] * scale
        log_determinants[term] = np.log(determinant)
    return loadings, log_determinants


@compiled
def _brackets(whitened: Floats) -> Floats:
    terms, rank, width = whitened.shape
    brackets = np.ones((terms, width), np.float32)
    for term in range(terms):
        for row in range(rank):
            for i in range(width):
                brackets[term, i] -= whitened[term, row, i] * whitened[term, row, i]
        for i in range(width):
            brackets[term, i] = max(brackets[term, i], np.float32(_SMALLEST_BRACKET))
    return brackets


@compiled
def _less_their_peaks(terms: Floats, offsets: Floats, powers: Floats, starts: Ints) -> Floats:
    """Turn log brackets into log terms less each gene's largest, which is returned."""
    width = terms.shape[1]
    peaks = np.full((len(powers), width), -1e30, np.float32)
    for gene in range(len(powers)):
        peak, power = peaks[gene], powers[gene]
        for term in range(starts[gene], starts[gene + 1]):
            row, offset = terms[term], offsets[term]
            for i in range(width):
                row[i] = offset - power * row[i]
                peak[i] = max(peak[i], row[i])
        for term in range(starts[gene], starts[gene + 1]):
            row = terms[term]
            for i in range(width):
                row[i] = max(row[i] - peak[i], np.float32(-30))  # subnormal numbers are slow
    return peaks


@compiled
def _sums(terms: Floats, starts: Ints) -> Floats:
    sums = np.zeros((len(starts) - 1, terms.shape[1]), np.float32)
    for gene in range(len(sums)):
        total = sums[gene]
        for term in range(starts[gene], starts[gene + 1]):
            row = terms[term]
            for i in range(len(row)):
                total[i] += row[i]
    return sums
