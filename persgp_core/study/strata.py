"""Strata of genes that are about equally easy to call DE."""

import numpy as np

from persgp_core.runtime.arrays import Floats, Ints

SMALLEST_STRATUM = 200
EXPRESSION_BINS = 5


def detectability_strata(mean_expression: Floats, feature_counts: Ints) -> Ints:
    """Quintile of mean expression within class of features per gene (1, 2, 3-4, 5 or more).

    A class too small for one stratum joins its neighbour, and a small class gets fewer bins.
    """
    classes = np.searchsorted([2, 3, 5], feature_counts, side="right")
    for small in (3, 2, 1):
        if (classes == small).sum() < SMALLEST_STRATUM:
            classes[classes == small] = small - 1
    if (classes == 0).sum() < SMALLEST_STRATUM and classes.any():
        classes[classes == 0] = classes[classes > 0].min()

    strata = np.empty(len(classes), dtype=np.intp)
    used = 0
    for label in np.unique(classes):
        genes = np.flatnonzero(classes == label)
        bins = int(np.clip(len(genes) // SMALLEST_STRATUM, 1, EXPRESSION_BINS))
        # Rounded, so that the last bits of a mean cannot reorder genes that tie.
        ranked = genes[np.argsort(mean_expression[genes].round(9), kind="stable")]
        strata[ranked] = used + np.arange(len(genes)) * bins // len(genes)
        used += bins
    return strata
