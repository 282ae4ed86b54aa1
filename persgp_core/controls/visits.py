"""When each person was sampled, and the smooth curves through those times.

Values are held as (N samples, G genes) in single precision, with the n subjects one after another.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from persgp_core.runtime.arrays import Bools, Floats, Ints

_RANK_TOLERANCE = 1e-8
_OWN_RANK_TOLERANCE = 1e-7
_KNOTS_PER_LENGTH = 3
_SHAPE_SHARE = 0.03


@dataclass(frozen=True)
class Visits:
    starts: Ints  # (n + 1): where each subject's samples start, and their end
    factor: Floats  # (N, R): F, with K = F F' over all samples
    own_factor: Floats  # (N, largest rank): F_i, with K_i = F_i F_i' and F_i' F_i diagonal
    ranks: Ints  # (n): the columns of F_i that count
    shapes: Floats  # (N, r): Phi, the leading columns of F

    @classmethod
    def at(cls, times: Floats, length_scale: float) -> "Visits":
        """`times` is (subjects, visits), with NaN for padding."""
        present = ~np.isnan(times)
        vectors, roots, _ = np.linalg.svd(_kernel_factor(times[present] / length_scale), full_matrices=False)
        factor = np.zeros((*times.shape, len(roots)))
        factor[present] = vectors * roots
        own_vectors, own_roots, _ = np.linalg.svd(factor, full_matrices=False)
        ranks = (own_roots**2 > _OWN_RANK_TOLERANCE).sum(axis=1)
        return cls(
            np.append(0, np.cumsum(present.sum(axis=1))),
            factor[present],
            (own_vectors * own_roots[:, None])[present][:, : ranks.max()],
            ranks,
            factor[present][:, roots**2 > _SHAPE_SHARE * roots[0] ** 2],
        )

    @property
    def rows(self) -> list[slice]:
        """Each subject's samples."""
        return [slice(start, stop) for start, stop in pairwise(self.starts)]

    def by_sample(self, by_subject: np.ndarray) -> np.ndarray:
        return np.repeat(by_subject, np.diff(self.starts), axis=0)

    def subject_means(self, values: Floats) -> Floats:
        """(n, ...): of what is not missing."""
        observed = ~np.isnan(values)
        with np.errstate(invalid="ignore"):
            totals = np.add.reduceat(np.where(observed, values, 0), self.starts[:-1])
            return np.asarray(totals / np.add.reduceat(observed, self.starts[:-1], dtype=totals.dtype))

    def of_subjects(self, kept: Bools) -> "Visits":
        rows, starts = self.by_sample(kept), np.append(0, np.cumsum(np.diff(self.starts)[kept]))
        return Visits(starts, self.factor[rows], self.own_factor[rows], self.ranks[kept], self.shapes[rows])

    def personal_solve(self, a: float, b: float, right: Floats) -> Floats:
        """(I + a 11' + b K_i)^-1 times each subject's rows of `right` (N, columns)."""
        solved = np.empty_like(right)
        for samples in self.by_visit_count():
            own = self.own_factor[samples]
            solved[samples] = np.linalg.solve(np.eye(samples.shape[1]) + a + b * own @ own.mT, right[samples])
        return solved

    def by_visit_count(self) -> list[Ints]:
        """The samples, as a table (subjects, visits) for each number of visits."""
        counts = np.diff(self.starts)
        return [self.starts[:-1][counts == count, None] + np.arange(count) for count in np.unique(counts)]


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
