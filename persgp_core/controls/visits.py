"""When each person was sampled, and the smooth curves through those times.

Values are held as (G genes, n subjects, V visits). A subject with fewer visits is padded with NaN, so padding
and missing values are one case.
"""

from dataclasses import dataclass

import numpy as np

from persgp_core.runtime.arrays import Bools, Floats

_RANK_TOLERANCE = 1e-8
_KNOTS_PER_LENGTH = 3
_SHAPE_SHARE = 0.03


@dataclass(frozen=True)
class Visits:
    present: Bools  # (n, V): False for padding
    factor: Floats  # (n, V, R): F, with K = F F' over all samples
    own_factor: Floats  # (n, V, at most V): F_i, with K_i = F_i F_i'
    shapes: Floats  # (n, V, r): Phi, the leading columns of F

    @classmethod
    def at(cls, times: Floats, length_scale: float) -> "Visits":
        """`times` is (n, V), with NaN for padding."""
        present = ~np.isnan(times)
        vectors, roots, _ = np.linalg.svd(_kernel_factor(times[present] / length_scale), full_matrices=False)
        factor = np.zeros((*times.shape, len(roots)))
        factor[present] = vectors * roots
        own_vectors, own_roots, _ = np.linalg.svd(factor, full_matrices=False)
        leading = roots**2 > _SHAPE_SHARE * roots[0] ** 2
        return cls(present, factor, own_vectors * own_roots[:, None], factor[..., leading])

    def of_subjects(self, kept: Bools) -> "Visits":
        return Visits(self.present[kept], self.factor[kept], self.own_factor[kept], self.shapes[kept])


def _kernel_factor(times: Floats) -> Floats:
    """F with F F' = exp(-(t - t')^2 / 2), through a few knots, so that many samples cost no N x N matrix."""

    def kernel(first: Floats, second: Floats) -> Floats:
        return np.asarray(np.exp(-0.5 * np.subtract.outer(first, second) ** 2))

    knots, enough = np.unique(times), int(_KNOTS_PER_LENGTH * np.ptp(times)) + 10
    if len(knots) > enough:
        knots = np.linspace(knots[0], knots[-1], enough)
    variances, vectors = np.linalg.eigh(kernel(knots, knots))
    kept = variances > _RANK_TOLERANCE
    factor: Floats = kernel(times, knots) @ (vectors[:, kept] / np.sqrt(variances[kept]))
    return factor
