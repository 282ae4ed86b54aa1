"""Array types, and the array operations that several steps share."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def observed_mean(values: Floats, axis: int) -> Floats:
    """The mean of what is not missing; NaN, without a warning, where everything is."""
    mean = np.asarray(values.mean(axis=axis))
    if not np.isnan(mean).any():
        return mean
    observed = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(observed, values, 0).sum(axis=axis) / observed.sum(axis=axis))


def sample_summary(by_sample: Floats, samples: Ints) -> tuple[Floats, Floats, Floats]:
    """Each column's lowest, mean and highest observed value in the rows `samples`; NaN where there is none."""
    lowest, highest = np.full((2, by_sample.shape[1]), np.nan)
    totals, counts = np.zeros((2, by_sample.shape[1]))
    for part in blocks(len(samples), 100_000 // by_sample.shape[1]):
        values = by_sample[samples[part]]
        lowest, highest = np.fmin(lowest, np.fmin.reduce(values)), np.fmax(highest, np.fmax.reduce(values))
        missing = np.isnan(values)
        values[missing] = 0
        totals += values.sum(axis=0)
        counts += len(values) - missing.sum(axis=0) if missing.any() else len(values)
    with np.errstate(invalid="ignore"):
        return lowest, totals / counts, highest


def means_by(values: Floats, labels: Ints) -> Floats:
    """(rows, labels): each row's observed mean over the columns with each label."""
    return np.array([observed_mean(values[:, labels == label], axis=1) for label in range(labels.max() + 1)]).T


def any_observed(values: Floats, axis: int) -> Bools:
    return ~np.asarray(np.isnan(values).all(axis=axis))


def missing_patterns(observed: Bools) -> tuple[Bools, Ints]:
    """The distinct columns of `observed` (samples, features) as rows, and each feature's row."""
    if observed.all():
        return observed[:, :1].T, np.zeros(observed.shape[1], dtype=np.intp)
    packed = np.ascontiguousarray(np.packbits(observed, axis=0).T)
    keys = packed.view(f"V{packed.shape[1]}").ravel()
    _, first, pattern_of = np.unique(keys, return_index=True, return_inverse=True)
    return observed[:, first].T, pattern_of


def blocks(count: int, size: int) -> list[slice]:
    """Consecutive slices of at most `size` that cover range(count)."""
    size = max(size, 1)
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def peak(curves: Floats) -> Floats:
    """Along the last axis, the value that is furthest from zero; NaN if all are missing."""
    highest, lowest = np.fmax.reduce(curves, axis=-1), np.fmin.reduce(curves, axis=-1)
    return np.asarray(np.where(highest >= -lowest, highest, lowest))


def numbered(names: "pd.Series[str]") -> "pd.Series[str]":
    """Repeats become 'name (2)', 'name (3)'."""
    while names.duplicated().any():
        copy = names.groupby(names).cumcount()
        names = names.where(copy == 0, names + " (" + (copy + 1).astype("str") + ")")
    return names


def is_among(names: "pd.Series[str]", others: "pd.Series[str]") -> Bools:
    """pandas's `isin` takes a third of a second to look for 50,000 strings."""
    return np.asarray(pd.Index(others.unique()).get_indexer(pd.Index(names)) >= 0)
