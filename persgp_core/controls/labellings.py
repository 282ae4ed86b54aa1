"""Other ways to label the same people, and p-values that pool them over the gene sets."""

from itertools import combinations
from math import comb

import numpy as np

from persgp_core.runtime.arrays import Bools, Floats, Ints, blocks, missing_patterns
from persgp_core.runtime.kernels import compiled
from persgp_core.runtime.work import in_parallel

FEWEST_LABELLINGS, MOST_LABELLINGS = 70, 1000  # 70 is 4 against 4
LABEL = "Shuffling people"
_BINS = 2**16
_VALUES_AT_ONCE = 2_000_000


def labellings_of(is_case: Bools, seed: int) -> Bools:
    """(labellings, subjects), the true one first: all with these group sizes, or 1,000 if there are more."""
    subjects, cases = len(is_case), int(is_case.sum())
    if comb(subjects, cases) <= MOST_LABELLINGS:
        chosen = np.array(list(combinations(range(subjects), cases)), dtype=int)
        others = (chosen[:, :, None] == np.arange(subjects)).any(axis=1)
        return np.vstack([is_case, others[(others != is_case).any(axis=1)]])
    # Drawn for the smaller group, so that swapping the groups' names swaps the labels and nothing else.
    smaller = cases < subjects - cases or (2 * cases == subjects and bool(is_case[0]))
    ranks = np.random.default_rng(seed).random((MOST_LABELLINGS - 1, subjects)).argsort(axis=1)
    return np.vstack([is_case, (ranks < min(cases, subjects - cases)) == smaller])


def two_sided(labellings: Bools) -> tuple[Bools, Ints]:
    """Those that a statistic with no direction needs, the true one first; and which stands for each labelling.

    If all labellings of equal groups are there, so is the mirror image of each, which gives the same statistic.
    """
    _, split_of = missing_patterns((labellings == labellings[:, :1]).T)
    if (np.bincount(split_of) != 2).any():  # pooled p-values need them to stand for equally many
        return labellings, np.arange(len(labellings))
    kept = np.flatnonzero(labellings[:, 0] == labellings[0, 0])
    return labellings[kept], np.argsort(split_of[kept])[split_of]


def pooled_p(statistics: Floats) -> Floats:
    """Overwrite (sets, labellings) statistics with the share of all of them that are at least as high.

    They are counted in 65,536 even bins, and ties count: sorting tens of millions would take seconds.
    """
    parts = [statistics[rows].ravel() for rows in blocks(len(statistics), _VALUES_AT_ONCE // statistics.shape[1])]
    ranges = np.array(in_parallel(LABEL, lambda part: (part.min(), part.max()), parts))
    lowest, width = np.float32(ranges.min()), max(float(np.ptp(ranges)), 1e-3)
    density = np.float32((_BINS - 1) / width)
    counts = np.sum(in_parallel(LABEL, lambda part: _counts(part, lowest, density), parts), axis=0)
    shares = (np.cumsum(counts[::-1])[::-1] / statistics.size).astype(np.float32)
    in_parallel(LABEL, lambda part: _look_up(part, lowest, density, shares), parts)
    return statistics


@compiled
def _counts(values: Floats, lowest: np.float32, density: np.float32) -> Ints:
    counts = np.zeros(_BINS, np.uint32)
    for value in values:
        counts[np.uint16((value - lowest) * density)] += 1
    return counts


@compiled
def _look_up(values: Floats, lowest: np.float32, density: np.float32, shares: Floats) -> None:
    for i in range(len(values)):
        values[i] = shares[np.uint16((values[i] - lowest) * density)]
