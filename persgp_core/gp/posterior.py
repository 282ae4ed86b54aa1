"""The Gaussian process posterior of many features that share their sampling times.

K = Phi Phi' has low numerical rank. For each pattern of missing values, Phi_obs' Phi_obs =
V diag(lam) V' is decomposed once per length scale; a feature then enters only through
b = V' Phi_obs' y. Features are handled in tiles that share a pattern. Axes are named
T tiles, L length scales, G ratios r = s / n, R rank, N samples, B features in a tile.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from persgp_core.arrays import Bools, Floats, Ints, blocks, missing_patterns, observed_mean
from persgp_core.gp.priors import Priors
from persgp_core.gp.quadrature import (
    TABLE_DENSITY,
    TABLE_SIZE,
    TABLE_START,
    Nodes,
    log_constant,
    nodes_for,
    prior_tables,
)
from persgp_core.work import compiled, in_parallel

FEWEST_VALUES = 3
_RANK_TOLERANCE = 1e-7
_TILE_WIDTHS = (2048, 256, 32, 4, 1)
_TILE_OVERHEAD = 8  # setting up a tile costs about as much as this many features


def _kernel(first: Floats, second: Floats, lengths: Floats) -> Floats:
    """K = exp(-(t - t')^2 / (2 l^2)), for each l."""
    return np.exp(-0.5 * (np.subtract.outer(first, second) / lengths[:, None, None]) ** 2)


@dataclass(frozen=True)
class Basis:
    """Phi(t) = K(t, visits) U / sqrt(d), from K(visits, visits) = U diag(d) U'."""

    nodes: Nodes
    visits: Floats
    whitening: Floats  # (L, visits, R)
    at_samples: Floats  # (L, N, R)

    @classmethod
    def of(cls, times: Floats, priors: Priors, coarse: bool) -> "Basis":
        visits, visit_of = np.unique(times, return_inverse=True)
        nodes = nodes_for(priors, len(times), float(np.ptp(times)), coarse)
        variances, vectors = np.linalg.eigh(_kernel(visits, visits, nodes.lengths))
        rank = int((variances > _RANK_TOLERANCE).sum(axis=1).max())
        variances, vectors = variances[:, None, -rank:], vectors[:, :, -rank:]
        root = np.sqrt(np.where(variances > _RANK_TOLERANCE, variances, np.inf))
        return cls(nodes, visits, vectors / root, (vectors * variances / root)[:, visit_of])

    def at(self, times: Floats) -> Floats:
        return _kernel(times, self.visits, self.nodes.lengths) @ self.whitening


@dataclass(frozen=True)
class Posterior:
    """The weights of the nodes for some tiles, and what predictions need besides."""

    basis: Basis
    log_evidence: Floats  # (T, B)
    weights: Floats  # (T, L, G, B), not normalised
    total: Floats  # (T, B): the sum of the weights
    noise: Floats  # (T, L, G, B): E[n | node]; empty unless asked for
    rotation: Floats  # (T, L, R, R): V
    gain: Floats  # (T, L, G, R): r / (r lam + 1)
    projected: Floats  # (T, L, R, B): b
    centred: Floats  # (T, N, B), zero where missing
    centre: Floats  # (T, B)


def summarise(
    times: Floats,
    values: Floats,
    priors: Priors,
    summary: Callable[[Posterior], Floats],
    rows: int,
    *,
    with_noise: bool,
    coarse: bool = False,
) -> Floats:
    """Fit `values` (N, features) and collect `summary`, which is (T, rows, B), as (rows, features).

    Features with under three observed values get NaN.
    """
    result = np.full((rows, values.shape[1]), np.nan, dtype=np.float32 if with_noise else np.float64)
    if len(times) < FEWEST_VALUES:
        return result
    basis = Basis.of(times, priors, coarse)
    patterns, pattern_of = missing_patterns(~np.isnan(values))
    fit = partial(_fit, basis, priors, with_noise=with_noise)

    def fill(features: Ints) -> None:
        used, tile_pattern = np.unique(pattern_of[features[:, 0]], return_inverse=True)
        posterior = fit(patterns[used], tile_pattern, values[:, features].transpose(1, 0, 2))
        result[:, features] = summary(posterior).transpose(1, 0, 2)

    in_parallel("Fitting curves", fill, _tiles(pattern_of, patterns.sum(axis=1) >= FEWEST_VALUES))
    return result


def _tiles(pattern_of: Ints, usable: Bools) -> list[Ints]:
    """Feature indices in batches of (T, B). A short tile is padded with its last feature."""
    order = np.argsort(pattern_of, kind="stable")
    ends = np.cumsum(np.bincount(pattern_of))
    left = np.bincount(pattern_of) * usable
    batches = []
    for width, narrower in zip(_TILE_WIDTHS, (*_TILE_WIDTHS[1:], 0), strict=True):
        counts = left // width + (left % width > max(narrower, width // 3))
        pattern = np.repeat(np.arange(len(left)), counts)
        starts = (ends - left)[pattern] + width * (np.arange(len(pattern)) - (np.cumsum(counts) - counts)[pattern])
        tiles = order[np.minimum(starts[:, None] + np.arange(width), ends[pattern, None] - 1)]
        batches += [tiles[part] for part in blocks(len(tiles), _TILE_WIDTHS[0] // (width + _TILE_OVERHEAD))]
        left = np.maximum(left - counts * width, 0)
    return batches


def _fit(
    basis: Basis, priors: Priors, patterns: Bools, tile_pattern: Ints, values: Floats, *, with_noise: bool
) -> Posterior:
    ratios = basis.nodes.ratios[:, None]
    phi = basis.at_samples
    eigenvalues, rotation = np.linalg.eigh((phi.mT * patterns[:, None, None, :]) @ phi)
    growth = 1 + ratios * np.maximum(eigenvalues, 0)[:, :, None, :]
    # log|r K + I| = sum log(r lam + 1)
    offsets = (basis.nodes.log_weights - np.log(growth).sum(axis=-1) / 2).astype(np.float32)[tile_pattern]
    gain, rotation = (ratios / growth)[tile_pattern], rotation[tile_pattern]

    centre = observed_mean(values, axis=1)
    centred = np.where(patterns[tile_pattern][:, :, None], values - centre[:, None], 0)
    projected = rotation.mT @ (phi.mT @ centred[:, None])
    # Q(r) = 2 noise_scale + y'y - sum b^2 gain(r). The difference is taken once, at the largest r
    # and in double precision; the rest is a sum of positive terms, which single precision holds.
    squares = projected**2
    least = np.maximum((centred**2).sum(axis=1)[:, None, None] - gain[:, :, -1:] @ squares, 0)
    terms = np.concatenate([squares, least + 2 * priors.noise_scale], axis=2, dtype=np.float32)
    factors = np.concatenate([gain[:, :, -1:] - gain, np.ones_like(gain[..., :1])], axis=3, dtype=np.float32)
    quadratic = factors @ terms

    counts, tile_count = np.unique(patterns.sum(axis=1)[tile_pattern], return_inverse=True)
    weights = np.log(quadratic)
    noise = quadratic if with_noise else quadratic[:0]
    positions = (np.log(basis.nodes.ratios / priors.signal_scale**2) - TABLE_START) * TABLE_DENSITY
    tables = np.array([prior_tables(int(count)) for count in counts])
    peak = _log_weights(weights, noise, offsets, positions.astype(np.float32), tables, counts, tile_count)
    np.exp(weights, out=weights)
    total = weights.sum(axis=(1, 2))
    log_evidence = log_constant(priors, counts)[tile_count, None] + peak + np.log(total)
    return Posterior(basis, log_evidence, weights, total, noise, rotation, gain, projected, centred, centre)


@compiled
def _log_weights(
    nodes: Floats, noise: Floats, offsets: Floats, positions: Floats, tables: Floats, counts: Ints, tile_count: Ints
) -> Floats:
    """Turn log Q in `nodes` into log weights less their peak, and Q in `noise` into E[n | node]."""
    tile_total, length_total, ratio_total, width = nodes.shape
    peak = np.empty((tile_total, width), np.float32)
    below = np.empty(width, np.uint32)
    beyond = np.empty(width, np.float32)
    zero, last, density = np.float32(0), np.float32(TABLE_SIZE - 2), np.float32(TABLE_DENSITY)
    for tile in range(tile_total):
        h, noise_share = tables[tile_count[tile], 0], tables[tile_count[tile], 1]
        half_count = np.float32(counts[tile_count[tile]] / 2)
        highest = peak[tile]
        for i in range(width):
            highest[i] = -1e30
        for length in range(length_total):
            for ratio in range(ratio_total):
                row, offset, start = (nodes[tile, length, ratio], offsets[tile, length, ratio], positions[ratio])
                for i in range(width):
                    position = max(start + density * row[i], zero)
                    index = np.int32(min(position, last))
                    below[i] = index
                    beyond[i] = position - np.float32(index)
                for i in range(width):
                    low = h[below[i]]
                    row[i] = offset - half_count * row[i] + low + beyond[i] * (h[below[i] + np.uint32(1)] - low)
                for i in range(width):
                    highest[i] = max(highest[i], row[i])
                if len(noise):
                    row = noise[tile, length, ratio]
                    for i in range(width):
                        low = noise_share[below[i]]
                        row[i] *= low + min(beyond[i], np.float32(1)) * (noise_share[below[i] + np.uint32(1)] - low)
        for length in range(length_total):
            for ratio in range(ratio_total):
                row = nodes[tile, length, ratio]
                for i in range(width):
                    # The floor keeps subnormal numbers, which are slow, out of later products.
                    row[i] = max(row[i] - highest[i], np.float32(-30))
    return peak


def log_evidence(times: Floats, values: Floats, priors: Priors) -> Floats:
    """log p(y), natural log, integrated over (l, s, n), for each column of `values` less its mean."""
    evidence: Floats = summarise(
        times, values, priors, lambda posterior: posterior.log_evidence[:, None], 1, with_noise=False
    )[0]
    return evidence
