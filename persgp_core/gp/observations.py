"""What a fit needs of its samples. Many samples are reduced to a few sums, which add up when sides are pooled.

The kernel is smooth, so between M Chebyshev points a polynomial interpolates it: Phi(samples) = B Phi(points).
The values y then enter only through B'y and y'y.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.chebyshev import chebpts1, chebvander

from persgp_core.gp.quadrature import shortest_length
from persgp_core.runtime.arrays import Bools, Floats, Ints, missing_patterns
from persgp_core.settings import Priors

# The kernel's Chebyshev coefficients fall as exp(-2 (k l / span)^2), so these leave an error near 1e-9.
_POINTS_PER_LENGTH, _SPARE_POINTS = 3.0, 10


@dataclass(frozen=True)
class Observations:
    times: Floats  # (N)
    points: Floats  # (M): the times themselves, if they are few
    interpolation: Floats  # (N, M): B
    sums: Floats  # (M, features): B'y, with 0 for what is missing
    squares: Floats  # (features): y'y
    patterns: Bools  # (patterns, N): which samples are observed
    pattern_of: Ints  # (features)

    @classmethod
    def of(cls, times: Floats, values: Floats, priors: Priors) -> "Observations":
        """`values` is (samples, features)."""
        observed = ~np.isnan(values)
        patterns, pattern_of = missing_patterns(observed)
        y = np.asarray(values if patterns.all() else np.where(observed, values, 0), dtype=float)
        points, interpolation = _interpolation(times, shortest_length(priors))
        sums = y if points is times else interpolation.T @ y
        return cls(times, points, interpolation, sums, np.einsum("nf,nf->f", y, y), patterns, pattern_of)

    def pooled_with(self, other: "Observations") -> "Observations":
        both, pattern_of = np.zeros(1, dtype=np.intp), self.pattern_of
        if len(self.patterns) > 1 or len(other.patterns) > 1:
            both, pattern_of = np.unique(pattern_of * len(other.patterns) + other.pattern_of, return_inverse=True)
        interpolation = np.zeros(np.add(self.interpolation.shape, other.interpolation.shape))
        interpolation[: len(self.times), : len(self.points)] = self.interpolation
        interpolation[len(self.times) :, len(self.points) :] = other.interpolation
        return Observations(
            np.concatenate([self.times, other.times]),
            np.concatenate([self.points, other.points]),
            interpolation,
            np.concatenate([self.sums, other.sums]),
            self.squares + other.squares,
            np.hstack([self.patterns[both // len(other.patterns)], other.patterns[both % len(other.patterns)]]),
            pattern_of,
        )


def _interpolation(times: Floats, length: float) -> tuple[Floats, Floats]:
    """The points, and B."""
    visits, span = np.unique(times), float(np.ptp(times)) if len(times) else 0.0
    enough = math.ceil(_POINTS_PER_LENGTH * span / length) + _SPARE_POINTS
    if len(visits) <= enough:
        points = times if len(visits) == len(times) else visits
        return points, (times[:, None] == points).astype(float)
    standard = chebpts1(enough)
    at_times, at_points = (chebvander(x, enough - 1) for x in (2 * (times - visits[0]) / span - 1, standard))
    return visits[0] + (standard + 1) * span / 2, np.linalg.solve(at_points.T, at_times.T).T
