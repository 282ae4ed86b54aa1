"""The KL threshold that corresponds to a BF threshold."""

from dataclasses import dataclass

import numpy as np

from persgp_core.errors import InputError
from persgp_core.runtime.arrays import Floats

FEWEST_BORDERLINE = 30
_GRID = 2048


@dataclass(frozen=True)
class DerivedThreshold:
    value: float
    bf_margin: float  # 1, unless it had to be widened
    count: int
    grid: Floats  # KL-scores, evenly spaced on a log axis
    density: Floats


def derive_kl_threshold(bf: Floats, kl: Floats, bf_threshold: float) -> DerivedThreshold:
    """The mode of log KL among features whose BF is within 1 of the threshold, over all pairs."""
    usable = ~np.isnan(bf) & (kl > 0)
    distance = np.abs(bf[usable] - bf_threshold)
    if not len(distance):
        raise InputError("No feature has a score in this window. Each side needs three observed values.")
    margin = 1.0
    if (distance <= margin).sum() < FEWEST_BORDERLINE:
        margin = max(margin, float(np.sort(distance)[:FEWEST_BORDERLINE][-1]))
    logs = np.log(kl[usable][distance <= margin].astype(float))

    # Scott's bandwidth; the kernel density is a histogram convolved with the Gaussian.
    bandwidth = max(float(logs.std(ddof=min(1, len(logs) - 1))) * len(logs) ** -0.2, 1e-3)
    counts, edges = np.histogram(logs, _GRID, (logs.min() - 3 * bandwidth, logs.max() + 3 * bandwidth))
    offsets = (edges[1] - edges[0]) * np.arange(1 - _GRID, _GRID)
    kernel = np.exp(-0.5 * np.minimum((offsets / bandwidth) ** 2, 100)) / (bandwidth * np.sqrt(2 * np.pi))
    density = np.convolve(kernel, counts / len(logs), "valid")
    grid = np.exp((edges[1:] + edges[:-1]) / 2)
    return DerivedThreshold(float(grid[density.argmax()]), margin, len(logs), grid, density)
