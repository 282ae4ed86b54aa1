"""What features share when they were observed at the same times.

K = Phi Phi' has low numerical rank. For each pattern of missing values, Phi_obs' Phi_obs =
V diag(lam) V' is decomposed once per length scale; a feature then enters only through
b = V' Phi_obs' y. Features are handled in tiles that share a pattern. Axes are named
T tiles, L length scales, G ratios r = s / n, R rank, N samples, M points, B features in a tile.
"""

from dataclasses import dataclass

import numpy as np

from persgp_core.gp.observations import Observations
from persgp_core.gp.quadrature import TABLE_DENSITY, TABLE_START, Nodes, log_constant, nodes_for, prior_tables
from persgp_core.runtime.arrays import Bools, Floats, Ints
from persgp_core.runtime.eigen import many_eigh
from persgp_core.runtime.elementary import log
from persgp_core.runtime.kernels import compiled
from persgp_core.settings import Priors

_RANK_TOLERANCE = 1e-7


def _kernel(first: Floats, second: Floats, lengths: Floats) -> Floats:
    """K = exp(-(t - t')^2 / (2 l^2)), for each l."""
    return np.exp(-0.5 * (np.subtract.outer(first, second) / lengths[:, None, None]) ** 2)


@dataclass(frozen=True)
class Basis:
    """Phi(t) = K(t, points) U / sqrt(d), from K(points, points) = U diag(d) U'."""

    nodes: Nodes
    points: Floats  # each once
    whitening: Floats  # (L, distinct points, R)
    at_points: Floats  # (L, M, R)
    at_samples: Floats  # (L, N, R)

    @classmethod
    def of(cls, seen: Observations, priors: Priors, coarse: bool) -> "Basis":
        points, point_of = np.unique(seen.points, return_inverse=True)
        nodes = nodes_for(priors, len(seen.times), float(np.ptp(seen.times)), coarse)
        variances, vectors = np.linalg.eigh(_kernel(points, points, nodes.lengths))
        rank = int((variances > _RANK_TOLERANCE).sum(axis=1).max())
        variances, vectors = variances[:, None, -rank:], vectors[:, :, -rank:]
        root = np.sqrt(np.where(variances > _RANK_TOLERANCE, variances, np.inf))
        at_points = (vectors * variances / root)[:, point_of]
        return cls(nodes, points, vectors / root, at_points, seen.interpolation @ at_points)

    def grams(self, observed: Floats) -> Floats:
        """(patterns, L, R, R): Phi_obs' Phi_obs."""
        phi = self.at_samples
        if len(observed) < phi.shape[2]:
            return np.asarray((phi.mT * observed[:, None, None, :]) @ phi)
        outer_products = ((own[:, :, None] * own[:, None, :]).reshape(len(own), -1) for own in phi)
        grams = np.stack([observed @ products for products in outer_products], axis=1)
        return grams.reshape(*grams.shape[:2], phi.shape[2], -1)

    def at(self, times: Floats) -> Floats:
        return _kernel(times, self.points, self.nodes.lengths) @ self.whitening


@dataclass(frozen=True)
class Design:
    """All that the posterior of some tiles needs, apart from their values."""

    basis: Basis
    rotation: Floats  # (T, L, R, R): V
    gain: Floats  # (T, L, G, R): r / (r lam + 1)
    of_ones: Floats  # (T, L, R): Phi_obs' 1
    factors: Floats  # (T, L, G, R + 1): Q(r) = Q(largest r) + sum b^2 (gain(largest r) - gain(r))
    offsets: Floats  # (T, L, G): the nodes' log weights, as far as they do not depend on Q
    positions: Floats  # (G): where Q = 1 lies in the prior's tables
    tables: Floats  # (T, 2, TABLE_SIZE)
    counts: Ints  # (T): observed samples
    constants: Floats  # (T)

    @classmethod
    def of(cls, basis: Basis, priors: Priors, patterns: Bools, tile_pattern: Ints) -> "Design":
        used, tiles = np.unique(tile_pattern, return_inverse=True)
        observed, ratios = patterns[used].astype(float), basis.nodes.ratios
        eigenvalues, rotation = many_eigh(basis.grams(observed))
        of_ones = (observed @ basis.at_samples).transpose(1, 0, 2)[tiles]
        gain, factors, log_determinants = _by_ratio(eigenvalues, tiles, ratios)
        counts, count_of = np.unique(patterns[tile_pattern].sum(axis=1), return_inverse=True)
        return cls(
            basis,
            rotation[tiles],
            gain,
            of_ones,
            factors,
            (basis.nodes.log_weights - log_determinants / 2).astype(np.float32),
            ((np.log(ratios / priors.signal_scale**2) - TABLE_START) * TABLE_DENSITY).astype(np.float32),
            np.array([prior_tables(int(count)) for count in counts])[count_of],
            counts[count_of],
            log_constant(priors, counts)[count_of],
        )

    def project(self, gathered: Floats) -> Floats:
        """b as (T, L, R, B), from B'y above the mean of y (T, M + 1, B)."""
        at_points, tiles, width = self.basis.at_points.mT, len(gathered), gathered.shape[2]
        if width < gathered.shape[1]:  # so few features do not repay turning the whole basis
            products = np.tensordot(gathered[:, :-1], at_points, (1, 2)).transpose(0, 2, 3, 1)
            return np.asarray(self.rotation.mT @ (products - self.of_ones[..., None] * gathered[:, None, -1:]))
        turned = np.concatenate([self.rotation.mT @ at_points, self.rotation.mT @ -self.of_ones[..., None]], axis=3)
        return np.asarray(turned.reshape(tiles, -1, gathered.shape[1]) @ gathered).reshape(*self.of_ones.shape, width)


@compiled
def _by_ratio(eigenvalues: Floats, tiles: Ints, ratios: Floats) -> tuple[Floats, Floats, Floats]:
    """`Design.gain`, `Design.factors`, and log|r K + I| = sum log(r lam + 1)."""
    _, lengths, rank = eigenvalues.shape
    gain = np.empty((len(tiles), lengths, len(ratios), rank))
    factors = np.ones((len(tiles), lengths, len(ratios), rank + 1), np.float32)
    log_determinants = np.zeros((len(tiles), lengths, len(ratios)))
    for tile in range(len(tiles)):
        for length in range(lengths):
            for component in range(rank):
                value = max(eigenvalues[tiles[tile], length, component], 0.0)
                highest = ratios[-1] / (ratios[-1] * value + 1)
                for ratio in range(len(ratios)):
                    growth = ratios[ratio] * value + 1
                    gain[tile, length, ratio, component] = own = ratios[ratio] / growth
                    factors[tile, length, ratio, component] = highest - own
                    log_determinants[tile, length, ratio] += log(np.float32(growth))
    return gain, factors, log_determinants
