"""Fisher's exact test of overlaps, and Fisher's combination of p-values."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import chdtrc, gammaln

from persgp_core.runtime.arrays import Bools, Floats
from persgp_core.runtime.statistics import false_discovery_rates
from persgp_core.study.genes import Background


def overlap_p(overlap: ArrayLike, one: ArrayLike, other: ArrayLike, total: int) -> Floats:
    """One-sided: the chance that random sets of sizes `one` and `other`, out of `total`, share at least `overlap`.

    scipy.stats.hypergeom gives the same, but takes seconds for a table of sets by subjects.
    """
    x, a, b = (np.array(part, dtype=float) for part in np.broadcast_arrays(overlap, one, other))
    # Sum whichever tail falls away from the mode: the lower one is the upper tail of the complement.
    lower = x <= a * b / max(total, 1)
    x, b = np.where(lower, a - x + 1, x), np.where(lower, total - b, b)
    possible = x <= np.minimum(a, b)
    x = np.where(possible, x, np.minimum(a, b))
    term = possible * np.exp(_log_choose(b, x) + _log_choose(total - b, a - x) - _log_choose(total, a))
    tail = np.array(term)
    while (term > 1e-15 * tail).any():
        term = term * (a - x) * (b - x) / ((x + 1) * (total - a - b + x + 1))
        tail += term
        x = x + 1
    return np.clip(np.where(lower, 1 - tail, tail), np.finfo(float).tiny, 1)


def _log_choose(n: Floats | int, k: Floats) -> Floats:
    return np.asarray(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))


def combined_p(p: Floats) -> Floats:
    """Along the last axis, leaving out NaN: -2 sum log p ~ chi-square with 2 k degrees of freedom."""
    counts = (~np.isnan(p)).sum(axis=-1)
    statistic = -2 * np.nansum(np.log(np.maximum(p, np.finfo(float).tiny)), axis=-1)
    return np.where(counts > 0, chdtrc(2 * np.maximum(counts, 1), statistic), np.nan)


def over_representation(background: Background, called: Bools) -> pd.DataFrame:
    """By pathway, best first: size, overlap, p, fdr, genes. `attrs["called"]` is the share of all genes called."""
    overlap = background.overlaps(called)
    p = overlap_p(overlap, background.sizes, called.sum(), len(called))
    columns = {"size": background.sizes, "overlap": overlap, "p": p, "fdr": false_discovery_rates(p)}
    table = pd.DataFrame(columns | {"genes": background.named(np.flatnonzero(called))}, background.sets)
    table.attrs["called"] = float(called.mean())
    return table.sort_values("p", kind="stable")
