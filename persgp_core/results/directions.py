"""Which way a gene went."""

import numpy as np

from persgp_core.runtime.arrays import Floats, peak

UP, DOWN, MIXED = "up", "down", "mixed"
_MIXED_SHARE = 0.5


def directions(differences: Floats) -> np.ndarray:
    """Of curves along the last axis: the way that each goes furthest, or mixed if it goes half as far the other way."""
    furthest = peak(differences)
    opposite = np.fmax.reduce(-np.sign(furthest)[..., None] * differences, axis=-1)
    return np.select([opposite > _MIXED_SHARE * np.abs(furthest), furthest < 0], [MIXED, DOWN], UP)
