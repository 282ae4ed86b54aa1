"""Eigenvalues and vectors of many small symmetric matrices, for which LAPACK's overhead outweighs the work."""

import numpy as np

from persgp_core.runtime.arrays import Floats
from persgp_core.runtime.kernels import aligned_rows, compiled

_LANES = 32  # matrices that are rotated side by side
_MOST_SWEEPS = 30
_TOLERANCE = 1e-13  # of the trace


def many_eigh(matrices: Floats) -> tuple[Floats, Floats]:
    """As `numpy.linalg.eigh` of positive semi-definite matrices, but in no order."""
    flat = np.ascontiguousarray(matrices.reshape(-1, *matrices.shape[-2:]))
    values, vectors = np.linalg.eigh(flat) if len(flat) < _LANES else _jacobi(flat)
    return values.reshape(matrices.shape[:-1]), vectors.reshape(matrices.shape)


@compiled
def _jacobi(matrices: Floats) -> tuple[Floats, Floats]:
    count, size, _ = matrices.shape
    values, vectors = np.empty((count, size)), np.empty_like(matrices)
    a = aligned_rows(size * size, _LANES, np.float64).reshape(size, size, _LANES)  # its upper triangle
    v = aligned_rows(size * size, _LANES, np.float64).reshape(size, size, _LANES)
    cosine, sine, negligible = np.empty(_LANES), np.empty(_LANES), np.empty(_LANES)
    for first in range(0, count, _LANES):
        for i in range(_LANES):
            own, negligible[i] = min(first + i, count - 1), 0
            for row in range(size):
                negligible[i] += _TOLERANCE * matrices[own, row, row]
                for column in range(size):
                    a[row, column, i], v[row, column, i] = matrices[own, row, column], row == column
        for _ in range(_MOST_SWEEPS):
            if not _sweep(a, v, negligible, cosine, sine):
                break
        for i in range(min(_LANES, count - first)):
            for row in range(size):
                values[first + i, row] = a[row, row, i]
                for column in range(size):
                    vectors[first + i, row, column] = v[column, row, i]
    return values, vectors


@compiled
def _sweep(a: Floats, v: Floats, negligible: Floats, cosine: Floats, sine: Floats) -> bool:
    """Rotate each entry above the diagonal to zero in turn. Returns whether any needed it."""
    size, width, rotated = len(a), len(sine), False
    for p in range(size):
        for q in range(p + 1, size):
            large = 0
            for i in range(width):
                large += abs(a[p, q, i]) > negligible[i]
            if not large:
                continue
            rotated = True
            for i in range(width):
                # The tangent is the smaller root of t^2 + 2 t d / a_pq = 1.
                d, entry = (a[q, q, i] - a[p, p, i]) / 2, a[p, q, i]
                root = np.sqrt(d * d + entry * entry)
                t = entry / (d + root if d >= 0 else d - root) if abs(entry) > negligible[i] else 0.0
                cosine[i] = 1 / np.sqrt(1 + t * t)
                sine[i] = t * cosine[i]
                a[p, p, i], a[q, q, i], a[p, q, i] = a[p, p, i] - t * entry, a[q, q, i] + t * entry, 0.0
            for other in range(size):
                if other != p and other != q:
                    with_p, with_q = (min(other, p), max(other, p)), (min(other, q), max(other, q))
                    for i in range(width):
                        x, y = a[with_p[0], with_p[1], i], a[with_q[0], with_q[1], i]
                        a[with_p[0], with_p[1], i] = cosine[i] * x - sine[i] * y
                        a[with_q[0], with_q[1], i] = sine[i] * x + cosine[i] * y
                for i in range(width):
                    x, y = v[p, other, i], v[q, other, i]
                    v[p, other, i], v[q, other, i] = cosine[i] * x - sine[i] * y, sine[i] * x + cosine[i] * y
    return rotated
