"""How far people differ, gene by gene: r_i ~ N(0, s V_i), with V_i = I + a 11' + b K_i.

The three terms are noise, a lasting level and a slow drift. With s integrated out, a gene's likelihood at a point
(a, b) of the grid is

    prod_i |V_i|^(-1/2) Q^(-(4 + N)/2),    Q = 4 s0 + sum_i r_i' V_i^-1 r_i,

over the N samples of the reference. s0 and the grid's weights are learnt across genes.
"""

from dataclasses import dataclass

import numpy as np

from persgp_core.controls import covariance
from persgp_core.controls.covariance import ONES, RESIDUAL, STRIP, Layout, layout_of
from persgp_core.controls.trend import Trend
from persgp_core.controls.visits import Visits
from persgp_core.runtime.arrays import Bools, Floats, Ints, blocks
from persgp_core.runtime.elementary import log
from persgp_core.runtime.kernels import compiled, read_only
from persgp_core.runtime.work import in_parallel

# a and b
LEVEL, DRIFT = (axis.ravel().astype(np.float32) for axis in np.meshgrid([0, 0.3, 1, 3, 10, 40], [0, 0.3, 1.5, 6]))
USUAL_POINT = int(np.flatnonzero((LEVEL == 1) & (np.float32(0.3) == DRIFT))[0])
PRIOR_SAMPLES = 4
_LEARNING_ROUNDS = 30
_GENES_AT_ONCE = 4 * STRIP
LABEL = "Learning how people differ"


@dataclass(frozen=True)
class Variation:
    """G genes at the C points of the grid."""

    visits: Visits
    reference: Bools  # (n)
    residuals: Floats  # (N, G)
    residual_sd: Floats  # (G): in the reference
    counts: Ints  # (G): the reference's observed samples
    squares: Floats  # (G, C): Q
    log_posterior: Floats  # (G, C)

    def scaled_residuals(self) -> Floats:
        """Over each gene's sd, and 0 where missing."""
        scaled: Floats = self.residuals / self.residual_sd
        scaled[np.isnan(scaled)] = 0
        return scaled

    def variances(self) -> Floats:
        """Per gene, the posterior mean of s (1 + a + b): the variance of a new person's sample about the trend."""
        s = self.squares / (PRIOR_SAMPLES + self.counts[:, None] - 2)
        return np.asarray((np.exp(self.log_posterior) * s * (1 + LEVEL + DRIFT)).sum(axis=1))


def learn_variation(values: Floats, visits: Visits, reference: Bools, into: Floats | None = None) -> Variation:
    """Subjects outside the `reference` get residuals, and decide nothing. The residuals may go `into` the values."""
    trend, layout, genes = Trend(visits, reference), layout_of(visits), values.shape[1]
    residuals = np.empty_like(values) if into is None else into
    counts, squares, log_determinants = np.zeros(genes), np.zeros((genes, len(LEVEL))), np.zeros((genes, len(LEVEL)))

    def add_up(part: slice) -> None:
        trend.fill_residuals(values, part, residuals)
        for first in range(part.start, part.stop, STRIP):
            sums = (own[first : first + STRIP] for own in (counts, squares, log_determinants))
            _add_up(layout, np.flatnonzero(reference), read_only(residuals), first, *sums)

    in_parallel(LABEL, add_up, gene_blocks(genes))
    sd = np.sqrt(np.maximum(squares[:, 0] / np.maximum(counts, 1), 1e-24)).astype(np.float32)  # there, V = I
    varying = squares[:, USUAL_POINT] > 1e-12
    s0 = np.median(squares[varying, USUAL_POINT] / counts[varying]) if varying.any() else 1.0
    squares += PRIOR_SAMPLES * s0
    log_likelihood = -(log_determinants + (PRIOR_SAMPLES + counts[:, None]) * np.log(squares)) / 2
    log_posterior = _log_posterior(np.ascontiguousarray(log_likelihood.T))
    return Variation(visits, *map(read_only, (reference, residuals, sd, counts.astype(int), squares, log_posterior)))


def gene_blocks(genes: int) -> list[slice]:
    return blocks(genes, _GENES_AT_ONCE)


@compiled
def _add_up(
    layout: Layout, subjects: Ints, residuals: Floats, first: int, counts: Floats, squares: Floats, logs: Floats
) -> None:
    """A strip's sums over the subjects: of observed samples, of r' V^-1 r, and of log |V|."""
    work = covariance.workspace(layout)
    solved, square_sums, log_sums = work.solved, np.zeros((len(LEVEL), STRIP)), np.zeros((len(LEVEL), STRIP))
    for subject in subjects:
        covariance.load(layout, subject, residuals, first, work)
        for i in range(len(counts)):
            counts[i] += work.cross[ONES, ONES, i]
        for point in range(len(LEVEL)):
            if point == 0 or DRIFT[point] != DRIFT[point - 1]:
                covariance.solve(layout, subject, DRIFT[point], work)
            a = LEVEL[point]
            for i in range(STRIP):
                level, ones = solved[RESIDUAL, ONES, i], solved[ONES, ONES, i]
                square_sums[point, i] += covariance.with_level(solved[RESIDUAL, RESIDUAL, i], level, level, a, ones)
                log_sums[point, i] += work.log_determinant[i] + log(covariance.lift(a, ones))
    for i in range(len(counts)):
        for point in range(len(LEVEL)):
            squares[i, point], logs[i, point] = square_sums[point, i], log_sums[point, i]


def _log_posterior(log_likelihood: Floats) -> Floats:
    """(G, C) from (C, G). The grid's weights come by expectation-maximisation; the constant keeps each possible."""
    log_likelihood = (log_likelihood - log_likelihood.max(axis=0)).astype(np.float32)
    likelihood, weights = np.exp(np.maximum(log_likelihood, -60)), np.ones(len(LEVEL), dtype=np.float32)
    for _ in range(_LEARNING_ROUNDS):
        weights = weights * (likelihood @ (1 / (weights @ likelihood))) / likelihood.shape[1] + 1e-4
    return np.ascontiguousarray((log_likelihood + np.log(weights)[:, None] - np.log(weights @ likelihood)).T)
