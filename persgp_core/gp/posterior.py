"""The Gaussian process posterior of many features that share their sampling times. Axes are as in `design`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from persgp_core.gp.design import Basis, Design
from persgp_core.gp.observations import Observations
from persgp_core.gp.quadrature import TABLE_DENSITY, TABLE_SIZE
from persgp_core.runtime.arrays import Bools, Floats, Ints, blocks
from persgp_core.runtime.elementary import exp, log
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
    seen: Observations,
    priors: Priors,
    summary_for: Callable[[Design], Summary],
    rows: int,
    *,
    with_noise: bool,
    coarse: bool = False,
) -> Floats:
    """Fit the features, and collect their summaries as (rows, features).

    Features with under three observed values get NaN.
    """
    result = np.full((rows, len(seen.squares)), np.nan, dtype=np.float32 if with_noise else np.float64)
    if len(seen.times) < FEWEST_VALUES:
        return result
    basis, patterns, pattern_of = Basis.of(seen, priors, coarse), seen.patterns, seen.pattern_of
    sums = np.ascontiguousarray(seen.sums)

    @lru_cache(maxsize=2)  # successive batches mostly have the same pattern
    def prepare(tile_pattern: tuple[int, ...]) -> tuple[Design, Summary]:
        design = Design.of(basis, priors, patterns, np.array(tile_pattern))
        return design, summary_for(design)

    def fill(features: Ints) -> None:
        design, summary = prepare(tuple(pattern_of[features[:, 0]].tolist()))
        gathered, squares = _gathered(sums, seen.squares, features, design.counts)
        _scatter(summary(_fit(design, priors, gathered, squares, with_noise)), features, result)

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


def _fit(design: Design, priors: Priors, gathered: Floats, squares: Floats, with_noise: bool) -> Posterior:
    projected = np.ascontiguousarray(design.project(gathered))
    weights = design.factors @ _terms(projected, design.gain, squares, 2.0 * priors.noise_scale)
    noise = np.empty_like(weights if with_noise else weights[:0])
    peak, total = _weigh(weights, noise, design.offsets, design.positions, design.tables, design.counts)
    log_evidence = design.constants[:, None] + peak + np.log(total)
    return Posterior(log_evidence, weights, total, noise, projected, gathered[:, -1])


@compiled
def _gathered(sums: Floats, raw_squares: Floats, features: Ints, counts: Ints) -> tuple[Floats, Floats]:
    """B'y above the mean of y, as (T, M + 1, B); and y'y about that mean. Each row of B adds up to 1."""
    tile_total, width = features.shape
    gathered, squares = np.zeros((tile_total, len(sums) + 1, width)), np.empty((tile_total, width))
    for tile in range(tile_total):
        mean = gathered[tile, len(sums)]
        for point in range(len(sums)):
            for i in range(width):
                gathered[tile, point, i] = value = sums[point, np.uint64(features[tile, i])]
                mean[i] += value
        for i in range(width):
            mean[i] /= counts[tile]
            squares[tile, i] = raw_squares[features[tile, i]] - counts[tile] * mean[i] ** 2
    return gathered, squares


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
def _weigh(
    nodes: Floats, noise: Floats, offsets: Floats, positions: Floats, tables: Floats, counts: Ints
) -> tuple[Floats, Floats]:
    """Turn Q in `nodes` into weights over their peak, and fill any `noise`. Returns the log peak, and the sum."""
    tile_total, length_total, ratio_total, width = nodes.shape
    peak, total = np.empty((tile_total, width), np.float32), np.zeros((tile_total, width), np.float32)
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
                for i in range(width if len(noise) else 0):
                    noise[tile, length, ratio, i] = row[i]
                for i in range(width):
                    log_q = log(row[i])
                    position = max(start + density * log_q, zero)
                    index = np.int32(min(position, last))
                    below[i], beyond[i], row[i] = index, position - np.float32(index), offset - half_count * log_q
                for i in range(width):
                    low = h[below[i]]
                    row[i] += low + beyond[i] * (h[below[i] + np.uint32(1)] - low)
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
                    row[i] = exp(max(row[i] - highest[i], np.float32(-30)))
                    total[tile, i] += row[i]
    return peak, total


def log_evidence(seen: Observations, priors: Priors) -> Floats:
    """log p(y), natural log, integrated over (l, s, n), for each feature less its mean."""
    evidence: Floats = summarise(
        seen, priors, lambda _: lambda posterior: posterior.log_evidence[:, None], 1, with_noise=False
    )[0]
    return evidence
