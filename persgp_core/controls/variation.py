"""How far people differ, gene by gene: r_i ~ N(0, s V_i), with V_i = I + a 11' + b K_i.

The three terms are noise, a lasting level and a slow drift. With s integrated out, a gene's likelihood at a point
(a, b) of the grid is

    prod_i |V_i|^(-1/2) Q^(-(4 + N)/2),    Q = 4 s0 + sum_i r_i' V_i^-1 r_i,

over the N samples of the reference. s0 and the grid's weights are learnt across genes.
"""

from dataclasses import dataclass

import numpy as np

from persgp_core.controls.covariance import Covariances, cells_of
from persgp_core.controls.trend import Trend
from persgp_core.controls.visits import Visits
from persgp_core.runtime.arrays import Bools, Floats, Ints, blocks, log_sum_exp
from persgp_core.runtime.work import in_parallel

LEVEL, DRIFT = (axis.ravel() for axis in np.meshgrid([0, 0.3, 1, 3, 10, 40], [0, 0.3, 1.5, 6]))  # a and b
USUAL_POINT = int(np.flatnonzero((LEVEL == 1) & (DRIFT == 0.3))[0])
PRIOR_SAMPLES = 4
_LEARNING_ROUNDS = 30
_BLOCK_VALUES = 60_000
LABEL = "Learning how people differ"


@dataclass(frozen=True)
class Variation:
    """G genes at the C points of the grid."""

    visits: Visits
    reference: Bools  # (n)
    residuals: Floats  # (G, n, V)
    counts: Ints  # (G): N
    squares: Floats  # (G, C): Q
    log_posterior: Floats  # (G, C)

    def gene_blocks(self) -> list[slice]:
        return _gene_blocks(self.residuals)

    def residual_sd(self) -> Floats:
        """Per gene."""
        squares = np.nansum(self.residuals**2, axis=(1, 2))
        return np.asarray(np.sqrt(np.maximum(squares / (~np.isnan(self.residuals)).sum(axis=(1, 2)), 1e-24)))

    def scaled_residuals(self) -> Floats:
        """Over each gene's sd, in single precision, and 0 where missing."""
        return np.nan_to_num((self.residuals / self.residual_sd()[:, None, None]).astype(np.float32), copy=False)

    def variances(self) -> Floats:
        """Per gene, the posterior mean of s (1 + a + b): the variance of a new person's sample about the trend."""
        s = self.squares / (PRIOR_SAMPLES + self.counts[:, None] - 2)
        return np.asarray((np.exp(self.log_posterior) * s * (1 + LEVEL + DRIFT)).sum(axis=1))


def learn_variation(values: Floats, visits: Visits, reference: Bools) -> Variation:
    """`values` is (genes, subjects, visits). Subjects outside the `reference` get residuals, and decide nothing."""
    trend, reference_visits = Trend(visits, reference), visits.of_subjects(reference)
    residuals = np.empty_like(values)

    def sums(part: slice) -> tuple[Ints, Floats, Floats]:
        residuals[part] = trend.residuals(values[part])
        inside = np.ascontiguousarray(residuals[part][:, reference])
        subjects, observed, cells = cells_of(inside)
        covariances = Covariances.of(reference_visits, subjects, observed, LEVEL, DRIFT)
        return (
            (~np.isnan(inside)).sum(axis=(1, 2)),
            covariances.squares(cells, inside).sum(axis=1),
            covariances.log_determinant[cells].sum(axis=1),
        )

    parts = in_parallel(LABEL, sums, _gene_blocks(values))
    counts, squares, log_determinants = (np.concatenate(column) for column in zip(*parts, strict=True))
    varying = squares[:, USUAL_POINT] > 1e-12
    s0 = np.median(squares[varying, USUAL_POINT] / counts[varying]) if varying.any() else 1.0
    squares += PRIOR_SAMPLES * s0
    log_likelihood = -(log_determinants + (PRIOR_SAMPLES + counts[:, None]) * np.log(squares)) / 2
    log_joint = log_likelihood + np.log(_grid_weights(log_likelihood))
    return Variation(visits, reference, residuals, counts, squares, log_joint - log_sum_exp(log_joint, 1)[:, None])


def _gene_blocks(values: Floats) -> list[slice]:
    return blocks(len(values), _BLOCK_VALUES // values[0].size)


def _grid_weights(log_likelihood: Floats) -> Floats:
    """Expectation-maximisation from equal weights. The small constant keeps every point possible."""
    likelihood = np.exp(np.maximum(log_likelihood - log_likelihood.max(axis=1, keepdims=True), -60))
    weights = np.ones(len(LEVEL))
    for _ in range(_LEARNING_ROUNDS):
        weights = weights * ((1 / (likelihood @ weights)) @ likelihood) / len(likelihood) + 1e-4
    return weights
