"""Quality at a glance: each sample's distribution, its place among the others, and whether it stands out."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from persgp_core.runtime.arrays import Bools, Floats, blocks, observed_mean
from persgp_core.runtime.work import in_parallel
from persgp_core.study.records import Study

_VARIABLE_FEATURES = 2000
_FAR = 5  # robust standard deviations


@dataclass(frozen=True)
class Quality:
    samples: pd.DataFrame  # subject, group, time, low, q1, median, q3, high, missing, pc1, pc2, outlier (the reason)
    explained: tuple[float, float]  # the share of variance on each component


def sample_quality(study: Study) -> Quality:
    """Look for samples that stand out.

    Args:
        study: From `load_study`.

    Returns:
        `samples` (quantiles, missing, pc1, pc2, outlier) and the variance `explained`.
    """

    def quantiles(column: Floats) -> Floats:
        seen = np.sort(column[~np.isnan(column)])
        return (
            seen[(np.array([0.05, 0.25, 0.5, 0.75, 0.95]) * (len(seen) - 1)).astype(int)]
            if len(seen)
            else np.full(5, np.nan)
        )

    table = study.samples[["subject", "group", "time"]].copy()
    table[["low", "q1", "median", "q3", "high"]] = np.array(
        in_parallel("Checking samples", quantiles, list(study.values.T))
    )
    table["missing"] = np.isnan(study.values).mean(axis=0)

    centred = _most_variable(study.values)
    gram = centred.T @ centred
    variances, vectors = np.linalg.eigh(np.pad(gram, (0, max(0, 2 - len(gram)))))
    variances, leading = variances[::-1].clip(0), vectors[: len(gram), ::-1][:, :2]
    table[["pc1", "pc2"]] = leading * np.sqrt(variances[:2]) * np.sign(leading[np.abs(leading).argmax(axis=0), [0, 1]])

    # The distance to the nearest samples, not to the average: a strong response is no fault.
    distances = np.sqrt(np.sort(np.add.outer(gram.diagonal(), gram.diagonal()) - 2 * gram, axis=1).clip(0))
    isolation = distances[:, :3].mean(axis=1)
    level = table["median"].to_numpy()
    reasons = {
        "many missing values": _high(table["missing"].to_numpy(), 0.2),
        "shifted level": _high(level, 0.5) | _high(-level, 0.5),
        "unlike any other sample": _high(isolation, 0.5 * float(np.median(isolation))),
    }
    table["outlier"] = np.select(list(reasons.values()), list(reasons), "")
    shares = variances[:2] / (variances.sum() or 1)
    return Quality(table, (float(shares[0]), float(shares[1])))


def _most_variable(values: Floats) -> Floats:
    """Centred; for this picture alone, a missing value sits at its feature's mean."""

    def centre(rows: Floats) -> Floats:
        return np.nan_to_num(rows - observed_mean(rows, axis=1)[:, None])

    spreads = in_parallel(
        "Checking samples", lambda part: (centre(values[part]) ** 2).sum(axis=1), blocks(len(values), 5000)
    )
    return centre(values[np.argsort(-np.concatenate(spreads))[:_VARIABLE_FEATURES]])


def _high(values: Floats, least: float) -> Bools:
    """Far above the median, by robust standard deviations and by at least `least`."""
    excess = values - np.nanmedian(values)
    high: Bools = excess > max(_FAR * 1.4826 * np.nanmedian(np.abs(excess)), least)
    return high
