"""Is a pathway specific to the cases, or does it differ between any two people?

The pairs stand in a ring. For neighbours j and k, all four comparisons of their subjects are scored, and

    T = sum over neighbours of Z(case_j, control_k) + Z(control_j, case_k) - 2 Z(control_j, control_k)

is compared with its values when case and control are swapped within pairs.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from persgp_core.arrays import Bools, Floats, blocks
from persgp_core.errors import InputError
from persgp_core.pathways.genes import Background
from persgp_core.study.pairing import shared_subjects
from persgp_core.study.records import Pair
from persgp_core.work import in_parallel

FEWEST_PAIRS = 5  # with 4, the smallest p is 1/16
LEVEL = 0.05
_MOST_ENUMERATED = 13
_RANDOM_SWAPS = 10_000
KINDS = ("case vs case", "case vs control", "case vs control", "control vs control")
CONFIRMED, UNCONFIRMED, UNCHECKED, NO_HIT = "confirmed against controls", "not confirmed", "not checked", "not a hit"


@dataclass(frozen=True)
class Specificity:
    p: "pd.Series[float]"  # by pathway
    z: pd.DataFrame  # pathways x comparisons, whose columns have the levels kind, first and second


def one_to_one(pairs: Sequence[Pair], fewest: int = FEWEST_PAIRS) -> list[Pair]:
    shared = set(shared_subjects(pairs))
    usable = [pair for pair in pairs if len(pair.controls) == 1 and not shared.intersection(pair.subjects)]
    if len(usable) < fewest:
        raise InputError(
            f"Hits cannot be checked against controls: that takes {fewest} pairs, each with a single control of "
            f"its own, and this analysis has {len(usable)}. More one-to-one pairs would make it possible."
        )
    return usable


def neighbours(ring: Sequence[Pair]) -> list[tuple[str, str]]:
    """Four comparisons of subjects for each pair and the next, in the order of KINDS."""
    following = [*ring[1:], ring[0]]
    return [(one, other) for j, k in zip(ring, following, strict=True) for one in j.subjects for other in k.subjects]


def specificity_test(background: Background, de: Bools, ring: Sequence[Pair], seed: int) -> Specificity:
    """`de` is genes x `neighbours(ring)`."""
    # Z = (overlap - k q) / sqrt(k q (1 - q)), for a set of k genes when a share q of all genes is DE
    share, sizes = de.mean(axis=0), background.sizes[:, None]
    spread = np.sqrt(sizes * share * (1 - share))
    z = np.divide(background.overlaps(de) - sizes * share, spread, out=np.zeros_like(spread), where=spread > 0)

    weights = _weights(_swaps(len(ring), seed))

    def share_as_high(part: slice) -> Floats:
        statistics = z[part] @ weights
        return np.asarray((statistics >= statistics[:, :1] - 1e-9).mean(axis=1))

    p = in_parallel("Checking against controls", share_as_high, blocks(len(z), 500_000 // weights.shape[1]))
    comparisons = [(KINDS[index % 4], *subjects) for index, subjects in enumerate(neighbours(ring))]
    columns = pd.MultiIndex.from_tuples(comparisons, names=["kind", "first", "second"])
    return Specificity(pd.Series(np.concatenate(p), background.sets), pd.DataFrame(z, background.sets, columns))


def _swaps(pairs: int, seed: int) -> np.ndarray:
    """(swaps, pairs): 1 where case and control change places. The first row changes nothing."""
    if pairs <= _MOST_ENUMERATED:
        return np.arange(2**pairs)[:, None] >> np.arange(pairs) & 1
    return np.vstack([np.zeros(pairs, int), np.random.default_rng(seed).integers(2, size=(_RANDOM_SWAPS, pairs))])


def _weights(swaps: np.ndarray) -> Floats:
    """(comparisons, swaps): each Z's coefficient in T."""
    controls_now = (swaps[:, :, None] != np.arange(2)).astype(int)  # (swaps, pairs, the pair's two subjects)
    controls_compared = controls_now[:, :, :, None] + np.roll(controls_now, -1, axis=1)[:, :, None, :]
    return np.asarray(np.take([0.0, 1.0, -2.0], controls_compared.reshape(len(swaps), -1).T))


def with_verdicts(table: pd.DataFrame, p: "pd.Series[float] | None", fdr: float) -> pd.DataFrame:
    """A pathway table with specificity_p and status. The test has modest power, so no hit is called false."""
    table = table.assign(specificity_p=np.nan if p is None else p)
    tests = [table["fdr"] > fdr, table["specificity_p"] <= LEVEL, table["specificity_p"] > LEVEL]
    return table.assign(status=np.select(tests, [NO_HIT, CONFIRMED, UNCONFIRMED], UNCHECKED))
