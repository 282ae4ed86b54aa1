"""The Gaussian process posterior of many features that share their sampling times. Axes are as in `design`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from persgp_core.gp.design import Basis, Design
from persgp_core.gp.quadrature import TABLE_DENSITY, TABLE_SIZE
from persgp_core.runtime.arrays import Bools, Floats, Ints, blocks, missing_patterns
from persgp_core.runtime.kernels import compiled
from persgp_core.runtime.work import in_parallel
from persgp_core.settings import Priors

FEWEST_VALUES = 3
_TILE_WIDTHS = (2048, 256, 32, 4, 1)
_TILE_OVERHEAD = 8  # setting up a tile costs about as much as this many features


@dataclass(frozen=True)
class Posterior:
    """The weights of the nodes for some tiles, and what predictions need besides."""

    log_evidence: Floats  # (T, B)
    weights: Floats  # (T, L, G, B), not normalised
    total: Floats  # (T, B): the sum of the weights
    noise: Floats  # (T, L, G, B): E[n | node]; empty unless asked for
    projected: Floats  # (T, L, R, B): b
    centre: Floats  # (T, B)


Summary = Callable[[Posterior], Floats]  # gives (T, rows, B)


def summarise(
    times: Floats,
    values: Floats,
    priors: Priors,
    summary_for: Callable[[Design], Summary],
    rows: int,
    *,
    with_noise: bool,
    coarse: bool = False,
) -> Floats:
    """Fit `values` (N, features) and collect their summaries as (rows, features).

    Features with under three observed values get NaN.
    """
    result = np.full((rows, values.shape[1]), np.nan, dtype=np.float32 if with_noise else np.float64)
    if len(times) < FEWEST_VALUES:
        return result
    basis = Basis.of(times, priors, coarse)
    values = np.ascontiguousarray(values, dtype=float)
    patterns, pattern_of = missing_patterns(~np.isnan(values))

    @lru_cache(maxsize=2)  # successive batches mostly have the same pattern
    def prepare(tile_pattern: tuple[int, ...]) -> tuple[Design, Summary]:
        design = Design.of(basis, priors, patterns, np.array(tile_pattern))
        return design, summary_for(design)

    def fill(features: Ints) -> None:
        design, summary = prepare(tuple(pattern_of[features[:, 0]].tolist()))
        _scatter(summary(_fit(design, priors, values, features, with_noise)), features, result)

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


def _fit(design: Design, priors: Priors, values: Floats, features: Ints, with_noise: bool) -> Posterior:
    tiles, lengths, _, rank = design.gain.shape
    centred, centre, squares = _centred(values, features, design.counts)
    projected = (design.projection @ centred).reshape(tiles, lengths, rank, -1)
    quadratic = design.factors @ _terms(projected, design.gain, squares, 2.0 * priors.noise_scale)
    weights = np.log(quadratic, out=None if with_noise else quadratic)
    noise = quadratic if with_noise else quadratic[:0]
    peak = _log_weights(weights, noise, design.offsets, design.positions, design.tables, design.counts)
    total = np.exp(weights, out=weights).sum(axis=(1, 2))
    return Posterior(design.constants[:, None] + peak + np.log(total), weights, total, noise, projected, centre)


@compiled
def _centred(values: Floats, features: Ints, counts: Ints) -> tuple[Floats, Floats, Floats]:
    """y as (T, N, B), zero where missing; its centre; and y'y."""
    tile_total, width = features.shape
    centred = np.zeros((tile_total, len(values), width))
    centre, squares = np.zeros((tile_total, width)), np.zeros((tile_total, width))
    for tile in range(tile_total):
        for sample in range(len(values)):
            if not np.isnan(values[sample, features[tile, 0]]):
                for i in range(width):
                    centred[tile, sample, i] = values[sample, np.uint64(features[tile, i])]
                    centre[tile, i] += centred[tile, sample, i]
        for i in range(width):
            centre[tile, i] /= counts[tile]
        for sample in range(len(values)):
            if not np.isnan(values[sample, features[tile, 0]]):
                for i in range(width):
                    centred[tile, sample, i] -= centre[tile, i]
                    squares[tile, i] += centred[tile, sample, i] ** 2
    return centred, centre, squares


@compiled
def _terms(projected: Floats, gain: Floats, squares: Floats, floor: float) -> Floats:
    """b^2 above Q(largest r), where Q(r) = 2 noise_scale + y'y - sum b^2 gain(r).

    This one difference needs double precision. At other r, Q adds positive terms, which single precision holds.
    """
    tile_total, length_total, rank, width = projected.shape
    terms = np.empty((tile_total, length_total, rank + 1, width), np.float32)
    left = np.empty(width)
    for tile in range(tile_total):
        for length in range(length_total):
            for i in range(width):
                left[i] = squares[tile, i]
            for component in range(rank):
                highest = gain[tile, length, -1, component]
                for i in range(width):
                    square = projected[tile, length, component, i] ** 2
                    terms[tile, length, component, i] = square
                    left[i] -= highest * square
            for i in range(width):
                terms[tile, length, rank, i] = max(left[i], 0.0) + floor
    return terms


@compiled
def _scatter(summaries: Floats, features: Ints, result: Floats) -> None:
    for tile in range(len(features)):
        for row in range(len(result)):
            for i in range(features.shape[1]):
                result[row, np.uint64(features[tile, i])] = summaries[tile, row, i]


@compiled
def _log_weights(
    nodes: Floats, noise: Floats, offsets: Floats, positions: Floats, tables: Floats, counts: Ints
) -> Floats:
    """Turn log Q in `nodes` into log weights less their peak, and Q in `noise` into E[n | node]."""
    tile_total, length_total, ratio_total, width = nodes.shape
    peak = np.empty((tile_total, width), np.float32)
    below = np.empty(width, np.uint32)
    beyond = np.empty(width, np.float32)
    zero, last, density = np.float32(0), np.float32(TABLE_SIZE - 2), np.float32(TABLE_DENSITY)
    for tile in range(tile_total):
        h, noise_share = tables[tile, 0], tables[tile, 1]
        half_count = np.float32(counts[tile] / 2)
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
        times, values, priors, lambda _: lambda posterior: posterior.log_evidence[:, None], 1, with_noise=False
    )[0]
    return evidence
