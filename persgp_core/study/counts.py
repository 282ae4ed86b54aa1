"""Read counts -> log2 CPM: the expression filter of Chen et al. (2016), then TMM (Robinson and Oshlack 2010)."""

import numpy as np
import pandas as pd

from persgp_core.errors import InputError, listing
from persgp_core.runtime.arrays import Bools, Floats, Ints

_PRIOR_COUNT = 2


def log_cpm_of_expressed(counts: Floats, groups: "pd.Series[str]", notes: list[str]) -> tuple[Floats, Ints]:
    if (counts < 0).any():
        raise InputError("Some values are negative, so they are not counts. Choose the scale log2 or linear.")
    _refuse_empty(counts, groups.index, "no reads")
    kept = np.flatnonzero(is_expressed(counts, int(groups.value_counts().min())))
    if not len(kept):
        raise InputError("No gene has about 10 reads in enough samples. If these are not counts, choose another scale.")
    notes.append(f"Kept {len(kept):,} of {len(counts):,} features; the others have too few reads to be scored.")
    counts = np.asfortranarray(counts[kept])
    _refuse_empty(counts, groups.index, "no reads in any expressed gene")

    factors = tmm_factors(counts)
    if np.isnan(factors).any():
        lacking = listing(groups.index[np.isnan(factors)])
        notes.append(f"Scaled by library size alone, for want of genes in common with the others: {lacking}.")
    factors = np.nan_to_num(factors, nan=1)
    sizes = np.nansum(counts, axis=0) * factors / np.exp(np.log(factors).mean())
    # log2 CPM = log2(1e6 (count + prior) / (size + 2 prior)), the prior in proportion to the size
    prior = _PRIOR_COUNT * sizes / sizes.mean()
    return np.log2((counts + prior) / (sizes + 2 * prior) * 1e6), kept


def _refuse_empty(counts: Floats, samples: pd.Index, what: str) -> None:
    if (empty := np.nansum(counts, axis=0) == 0).any():
        raise InputError(
            f"Sample {listing(samples[empty])} has {what}. Drop it (--drop NAME), or remove its row from the sheet."
        )


def is_expressed(counts: Floats, smallest_group: int) -> Bools:
    """10 reads at the median depth, in as many samples as the smallest group has (70% of those past 10)."""
    sizes = np.nansum(counts, axis=0)
    needed = smallest_group if smallest_group <= 10 else 10 + 0.7 * (smallest_group - 10)
    enough = (counts / sizes * 1e6 >= 10 / np.median(sizes) * 1e6).sum(axis=1) >= needed - 1e-9
    expressed: Bools = enough & (np.nansum(counts, axis=1) >= 15)
    return expressed


def tmm_factors(counts: Floats) -> Floats:
    """Per sample, the trimmed and weighted mean ratio to a typical sample; NaN if they share no gene."""
    sizes = np.nansum(counts, axis=0)
    quartiles = np.nanquantile(counts, 0.75, axis=0) / sizes
    if np.median(quartiles) > 0:
        typical = np.abs(quartiles - quartiles.mean()).argmin()
    else:
        typical = np.nansum(np.sqrt(counts), axis=0).argmax()
    return np.array(
        [_tmm(own, size, counts[:, typical], sizes[typical]) for own, size in zip(counts.T, sizes, strict=True)]
    )


def _tmm(own: Floats, own_size: float, reference: Floats, reference_size: float) -> float:
    shared = (own > 0) & (reference > 0)
    own, reference = own[shared], reference[shared]
    log_ratio = np.log2((own / own_size) / (reference / reference_size))
    log_level = (np.log2(own / own_size) + np.log2(reference / reference_size)) / 2
    variance = (own_size - own) / own_size / own + (reference_size - reference) / reference_size / reference
    if shared.any() and np.abs(log_ratio).max() < 1e-6:
        return 1.0
    kept = _central(log_ratio, 0.3) & _central(log_level, 0.05)
    return float(2 ** np.average(log_ratio[kept], weights=1 / variance[kept])) if kept.any() else np.nan


def _central(values: Floats, trim: float) -> Bools:
    ranks = pd.Series(values).rank().to_numpy()
    cut = int(len(values) * trim)
    return (ranks >= cut + 1) & (ranks <= len(values) - cut)
