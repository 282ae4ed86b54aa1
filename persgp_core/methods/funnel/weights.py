"""Dividing a gene among its sets, by an elastic net on their eigenfunctions."""

import numpy as np
from scipy import sparse

from persgp_core.methods.funnel.curves import EIGENFUNCTIONS, eigenfunctions
from persgp_core.runtime.arrays import Floats, Ints, blocks
from persgp_core.runtime.kernels import compiled
from persgp_core.runtime.work import in_parallel

LASSO, RIDGE = 0.4, 0.01
SMALLEST_EIGENVALUE = 0.01  # of the trace


def gene_weights(members: sparse.csr_array, curves: Floats) -> sparse.csr_array:
    """Shaped like `members` (sets, genes). A gene in one set has weight 1; a gene that no set explains has 0."""
    functions = eigenfunctions(members, curves)
    projectors = (functions.mT @ functions).reshape(len(functions), -1)
    sets_of = members.T.tocsr()
    starts, sets = sets_of.indptr.astype(np.int64), sets_of.indices.astype(np.int64)
    weights = np.ones(len(sets))
    # No eigenfunction can correlate with a shorter curve enough to enter the lasso.
    shared, long_enough = np.diff(starts) > 1, np.linalg.norm(curves, axis=1) > LASSO
    weights[np.repeat(shared & ~long_enough, np.diff(starts))] = 0
    genes = np.flatnonzero(shared & long_enough)

    def solve(part: slice) -> None:
        # Phi Phi' has the eigenvalues of the Gram matrix Phi' Phi, but does not grow with the number of sets.
        own = genes[part]
        values, vectors = np.linalg.eigh((sets_of[own] @ projectors).reshape(len(own), curves.shape[1], -1))
        kept = (values > SMALLEST_EIGENVALUE * values.sum(axis=1, keepdims=True)).sum(axis=1)
        _elastic_nets(functions, curves, own, np.ascontiguousarray(vectors.mT[:, ::-1]), kept, starts, sets, weights)

    in_parallel("Weighting genes", solve, blocks(len(genes), 512))
    return sparse.csr_array((weights, sets, starts), sets_of.shape).T.tocsr()


@compiled
def _elastic_nets(
    functions: Floats,
    curves: Floats,
    genes: Ints,
    bases: Floats,
    ranks: Ints,
    starts: Ints,
    sets: Ints,
    weights: Floats,
) -> None:
    """Minimise |y - D b|^2 / 2 + LASSO |b|_1 + RIDGE |b|^2 / 2 for each gene; weight = the set's share of |b|^2.

    D has few rows, so the dual is solved by Newton's method: with e the residual and a = D'e, it minimises
    |e|^2 / 2 - y'e + sum (|a| - LASSO)_+^2 / (2 RIDGE), and b = sign(a) (|a| - LASSO)_+ / RIDGE.
    """
    size, most = curves.shape[1], 0
    for gene in genes:
        most = max(most, EIGENFUNCTIONS * (starts[gene + 1] - starts[gene]))
    design, system = np.empty((most, size)), np.empty((size, size + 1))
    a, change = np.empty(most), np.empty(most)
    y, e = np.empty(size), np.empty(size)
    for index, gene in enumerate(genes):
        rank, count = ranks[index], EIGENFUNCTIONS * (starts[gene + 1] - starts[gene])
        for row in range(rank):
            y[row] = e[row] = 0.0
            for k in range(size):
                y[row] += bases[index, row, k] * curves[gene, k]
            for j in range(count):
                own, total = sets[starts[gene] + j // EIGENFUNCTIONS], 0.0
                for k in range(size):
                    total += bases[index, row, k] * functions[own, j % EIGENFUNCTIONS, k]
                design[j, row], a[j] = total, 0.0

        for _ in range(100):
            # The Hessian, with the negative gradient as its last column.
            for row in range(rank):
                for column in range(rank):
                    system[row, column] = 1.0 if row == column else 0.0
                system[row, rank] = y[row] - e[row]
            for j in range(count):
                if abs(a[j]) > LASSO:
                    b = (a[j] - LASSO if a[j] > 0 else a[j] + LASSO) / RIDGE
                    for row in range(rank):
                        system[row, rank] -= design[j, row] * b
                        for column in range(rank):
                            system[row, column] += design[j, row] * design[j, column] / RIDGE
            steepest = 0.0
            for row in range(rank):
                steepest = max(steepest, abs(system[row, rank]))
            if steepest < 1e-11:
                break
            for pivot in range(rank):  # Gauss-Jordan; the matrix is positive definite
                for row in range(rank):
                    if row != pivot:
                        factor = system[row, pivot] / system[pivot, pivot]
                        for column in range(pivot, rank + 1):
                            system[row, column] -= factor * system[pivot, column]
            slope = curvature = 0.0
            for row in range(rank):
                system[row, rank] /= system[row, row]
                slope += system[row, rank] * (e[row] - y[row])
                curvature += system[row, rank] ** 2
            for j in range(count):
                total = 0.0
                for row in range(rank):
                    total += design[j, row] * system[row, rank]
                change[j] = total
            # Along the step the objective is piecewise quadratic: go back from the full step to its minimum.
            step = 1.0
            for _ in range(30):
                first, second = slope + step * curvature, curvature
                for j in range(count):
                    moved = a[j] + step * change[j]
                    if abs(moved) > LASSO:
                        first += change[j] * (moved - LASSO if moved > 0 else moved + LASSO) / RIDGE
                        second += change[j] ** 2 / RIDGE
                if first <= 1e-9 * second:
                    break
                step = max(step - first / second, step / 10)
            for row in range(rank):
                e[row] += step * system[row, rank]
            for j in range(count):
                a[j] += step * change[j]

        total = 0.0
        for j in range(count):
            a[j] = max(abs(a[j]) - LASSO, 0.0) ** 2
            total += a[j]
        for j in range(count):
            place = starts[gene] + j // EIGENFUNCTIONS
            weights[place] = (weights[place] if j % EIGENFUNCTIONS else 0.0) + (a[j] / total if total > 0 else 0.0)
