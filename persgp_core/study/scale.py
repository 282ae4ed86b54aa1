"""Recognising the scale of the values, and bringing them to log2."""

import numpy as np
import pandas as pd

from persgp_core.errors import InputError, counted
from persgp_core.reading.choices import Scale
from persgp_core.reading.records import Matrix
from persgp_core.runtime.arrays import Floats, Ints, observed_mean
from persgp_core.study.counts import log_cpm_of_expressed
from persgp_core.study.values import some_rows

_ABOVE_ANY_LOG = 50
_FEW_READS = 30


def guess_scale(matrix: Matrix) -> tuple[Scale, str]:
    """The scale, and the reason in words; "auto" if two readings are as good."""
    if matrix.scale:
        return matrix.scale
    rows = some_rows(matrix.values)
    values = rows[~np.isnan(rows)]
    if not values.any():
        return "log2", "no value differs from zero"
    high = values > _ABOVE_ANY_LOG
    # One slip of the keyboard does not make a study linear.
    large = high.mean() > 0.002 and (high.sum() > 2 or high.mean() > 0.2)
    if values.min() < 0:
        if large:
            return "linear", f"values reach {values.max():,.0f}, far beyond any logarithm"
        return "log2", "the values are small and some are negative"
    positive = values[values > 0]
    whole = np.mean(positive == np.round(positive))
    # Reads run down to 1 before they reach 0.
    if whole > 0.99 and large and len(positive) > 100 and positive.min() > _FEW_READS and np.median(positive) < 1e5:
        depths = np.nansum(rows, axis=0)
        if values.min() == 0 or np.std(np.log(depths[depths > 0])) < 0.25:
            return "linear", f"the values are whole numbers, but none lies between 0 and {positive.min():,.0f}"
        return "auto", "the values are whole numbers, but all large, as intensities or the counts of bright genes are"
    if np.median(positive) < 1e5 and whole > 0.99 and (large or values.min() == 0):
        return "counts", "the values are whole numbers, none negative"
    if np.median(positive) < 1e5 and whole > 0.3 and large and values.min() == 0:
        return "counts", "many values are whole numbers or zero, as in estimated counts"
    if large:
        return "linear", f"values reach {values.max():,.0f}, far beyond any logarithm"
    if values.max() <= 1:
        return "linear", "all values lie between 0 and 1, as fractions do"
    if values.min() > 0 and abs(np.median(values) - 1) < 0.2:
        return "linear", "the values are positive and centre on 1, as ratios do"
    if _spread_follows_level(rows):
        return "linear", "features vary in proportion to their level"
    return ("log2", f"the values lie between {values.min():.3g} and {np.quantile(values, 0.999):.3g}, as logarithms do")


def _spread_follows_level(rows: Floats) -> bool:
    level = observed_mean(rows, axis=1)
    spread = observed_mean(np.abs(rows - level[:, None]), axis=1)
    # The upper half only: near zero, log(x + 1) behaves like x.
    upper = pd.DataFrame({"level": level, "spread": spread}).query("level > level.median()")
    return len(upper) >= 15 and bool(upper.corr("spearman").to_numpy()[0, 1] > 0.6)


def to_log2(values: Floats, scale: Scale, groups: "pd.Series[str]", notes: list[str]) -> tuple[Floats, Ints | slice]:
    """Log2 values of the features that are kept, and which those are."""
    if scale == "counts":
        return log_cpm_of_expressed(values, groups, notes)
    if scale == "linear":
        return _log_of_linear(values, notes), slice(None)
    largest = max(np.fmax.reduce(values, axis=None), -np.fmin.reduce(values, axis=None))
    if largest > 1e9:
        raise InputError(f"Values reach {largest:.3g}, so they are not logarithms. Choose the scale linear or counts.")
    if largest > 2 * _ABOVE_ANY_LOG:
        notes.append(f"Values reach {largest:,.0f}, which is implausible for log2 data. Check them and the scale.")
    return values, slice(None)


def _log_of_linear(values: Floats, notes: list[str]) -> Floats:
    positive = values > 0
    zeros, negatives = int((values == 0).sum()), int((values < 0).sum())
    if not positive.any() or negatives > positive.sum() / 1.5:
        raise InputError("So many values are negative or zero that they cannot be linear. Choose the scale log2.")
    if zeros and not negatives and 0.01 < np.mean(values[positive] < 1) < 1:
        notes.append("Values run smoothly down to zero, as TPM do, so they were turned into log2(x + 1).")
        return np.log2(values + 1)
    if zeros + negatives:
        notes.append(f"Treated {counted(zeros + negatives, 'value')} of zero or less as missing before taking log2.")
    logs: Floats = np.log2(values, out=np.full_like(values, np.nan), where=positive)
    return logs
