"""Products x' V^-1 y under V = I + a 11' + c K_i, for many (a, c) and any pattern of missing values.

With K_i = F F' at one person's observed visits, Woodbury's and Sherman and Morrison's identities give

    W = (I + c K_i)^-1 = I - c F (I + c F'F)^-1 F',    V^-1 = W - h (W1)(W1)',    h = a / (1 + a 1'W1).

F'F is diagonal where nothing is missing, and is otherwise rotated to be tridiagonal. So I + c F'F = L D L' takes one
pass for each c, and x'Wy = x'y - sum_k (c / D_k) (L^-1 F'x)_k (L^-1 F'y)_k.

Every innermost loop runs over a strip of genes, each with its own gaps, which the processor takes 8 or 16 at a time.
"""

from typing import NamedTuple

import numpy as np

from persgp_core.controls.visits import Visits
from persgp_core.runtime.arrays import Floats, Ints
from persgp_core.runtime.elementary import log
from persgp_core.runtime.kernels import aligned_rows, compiled, read_only

STRIP = 128
RESIDUAL, ONES, SHAPES = range(3)  # the vectors x and y; from SHAPES on, the columns of Phi
ZERO, ONE = np.float32(0), np.float32(1)
_FACTORS_PER_LOG = 4  # their product cannot overflow


class Layout(NamedTuple):
    """What the genes share."""

    starts: Ints
    ranks: Ints
    vectors: int
    columns: Floats  # (samples, vectors + rank): the vectors, with the residual's left empty, then F


class Workspace(NamedTuple):
    """The last axis is the strip. Only the upper triangles are kept."""

    cross: Floats  # the products of the columns over the observed visits
    solved: Floats  # (vectors, vectors): x'Wy
    log_determinant: Floats  # of I + c K_i
    forward: Floats  # (vectors): the current row k of L^-1 F'x
    gain: Floats  # c / D_k
    spare: Floats


def layout_of(visits: Visits, with_shapes: bool = False) -> Layout:
    vectors = np.tile([0, 1], (len(visits.factor), 1))
    if with_shapes:
        vectors = np.hstack([vectors, visits.shapes])
    columns = np.ascontiguousarray(np.hstack([vectors, visits.own_factor]), dtype=np.float32)
    return Layout(read_only(visits.starts), read_only(visits.ranks), vectors.shape[1], columns)


@compiled
def strips(rows: int) -> Floats:
    space = aligned_rows(rows, STRIP, np.float32)
    space[:] = 0
    return space


@compiled
def workspace(layout: Layout) -> Workspace:
    size, vectors = layout.columns.shape[1], layout.vectors
    return Workspace(
        strips(size * size).reshape(size, size, STRIP),
        strips(vectors * vectors).reshape(vectors, vectors, STRIP),
        strips(1)[0],
        strips(vectors),
        strips(1)[0],
        strips(2),
    )


@compiled
def load(layout: Layout, subject: int, residuals: Floats, first_gene: int, work: Workspace) -> None:
    """Fill `cross` for a subject and a strip of `residuals` (samples, genes)."""
    columns, cross, size = layout.columns, work.cross, layout.vectors + layout.ranks[subject]
    visits = range(layout.starts[subject], layout.starts[subject + 1])
    for one in range(size):
        for other in range(one, size):
            product = ZERO
            for visit in visits:
                product += columns[visit, one] * columns[visit, other]
            for i in range(STRIP):
                cross[one, other, i] = product
    r, missing, has_gaps = work.spare[0], work.spare[1], False
    for visit in visits:
        gaps = ZERO
        for i in range(min(STRIP, residuals.shape[1] - first_gene)):
            value = residuals[visit, np.uint64(first_gene + i)]
            r[i], missing[i] = (ZERO, ONE) if np.isnan(value) else (value, ZERO)
            gaps += missing[i]
        for i in range(STRIP):
            cross[RESIDUAL, RESIDUAL, i] += r[i] * r[i]
        for one in range(ONES, size):
            entry = columns[visit, one]
            for i in range(STRIP):
                cross[RESIDUAL, one, i] += entry * r[i]
            for other in range(one, size if gaps else 0):
                product = entry * columns[visit, other]
                for i in range(STRIP):
                    cross[one, other, i] -= product * missing[i]
        has_gaps |= bool(gaps)
    if has_gaps:
        _make_tridiagonal(cross, layout.vectors, size, work.spare[0], work.spare[1])


@compiled
def _make_tridiagonal(cross: Floats, vectors: int, size: int, cosine: Floats, sine: Floats) -> None:
    """Givens's rotations of the columns of F, which leave F F' as it is."""
    for row in range(vectors, size - 2):
        for q in range(size - 1, row + 1, -1):
            p = q - 1
            for i in range(STRIP):
                kept, zeroed = cross[row, p, i], cross[row, q, i]
                square = kept * kept + zeroed * zeroed
                scale = ONE / np.sqrt(square)
                c, s = (kept * scale, zeroed * scale) if square > np.float32(1e-24) else (ONE, ZERO)
                pp, pq, qq = cross[p, p, i], cross[p, q, i], cross[q, q, i]
                cross[p, p, i] = c * c * pp + (c + c) * s * pq + s * s * qq
                cross[q, q, i] = s * s * pp - (c + c) * s * pq + c * c * qq
                cross[p, q, i] = c * s * (qq - pp) + (c * c - s * s) * pq
                cosine[i], sine[i] = c, s
            for other in range(p):
                if other < vectors or other >= row:
                    for i in range(STRIP):
                        x, y = cross[other, p, i], cross[other, q, i]
                        cross[other, p, i], cross[other, q, i] = (
                            cosine[i] * x + sine[i] * y,
                            cosine[i] * y - sine[i] * x,
                        )
            for other in range(q + 1, size):
                for i in range(STRIP):
                    x, y = cross[p, other, i], cross[q, other, i]
                    cross[p, other, i], cross[q, other, i] = cosine[i] * x + sine[i] * y, cosine[i] * y - sine[i] * x


@compiled
def solve(layout: Layout, subject: int, c: np.float32, work: Workspace) -> None:
    """Fill `solved` and `log_determinant` for the subject that is loaded."""
    cross, solved, log_determinant, forward, gain, spare = work
    vectors, rank, product, below = layout.vectors, layout.ranks[subject] if c else 0, spare[0], spare[1]
    for one in range(vectors):
        for other in range(one, vectors):
            for i in range(STRIP):
                solved[one, other, i] = cross[one, other, i]
    for i in range(STRIP):
        log_determinant[i], product[i], gain[i] = ZERO, ONE, ZERO
    for k in range(rank):
        at = vectors + k
        for i in range(STRIP):
            beside = cross[at - 1, at, i]
            below[i] = factor = beside * gain[i]  # L's entry
            pivot = max(ONE + c * (cross[at, at, i] - factor * beside), ONE)
            gain[i] = c / pivot
            product[i] *= pivot
        for other in range(vectors):
            for i in range(STRIP):
                forward[other, i] = value = cross[other, at, i] - (below[i] * forward[other, i] if k else ZERO)
                solved[other, other, i] -= gain[i] * value * value
            for one in range(other):
                for i in range(STRIP):
                    solved[one, other, i] -= gain[i] * forward[one, i] * forward[other, i]
        if (k + 1) % _FACTORS_PER_LOG == 0 or k + 1 == rank:
            for i in range(STRIP):
                log_determinant[i] += log(product[i])
                product[i] = ONE


@compiled
def lift(a: np.float32, ones: np.float32) -> np.float32:
    """|V| / |I + c K_i| = 1 + a 1'W1."""
    return np.float32(ONE + a * max(ones, ZERO))


@compiled
def with_level(xy: np.float32, x_ones: np.float32, y_ones: np.float32, a: np.float32, ones: np.float32) -> np.float32:
    """x' V^-1 y, from the products under W."""
    return np.float32(xy - a / lift(a, ones) * x_ones * y_ones)
