"""Compiled loops of the permutation test.

A gene's calls are packed as 16-bit lanes, four pairs to a 64-bit word, so one addition counts
four pairs. A set's null depends only on how many genes it has in each stratum. One shuffle
therefore serves all sets: a slot of `totals` holds the calls of the first k
genes of a stratum, and a set adds up one slot per stratum.
"""

import numpy as np
from numpy.typing import NDArray

from persgp_core.runtime.arrays import Floats, Ints
from persgp_core.runtime.elementary import log
from persgp_core.runtime.kernels import aligned_rows, compiled

Words = NDArray[np.uint64]

LANES = 4
# The columns of a tally. From WITHOUT_PAIR on there may be one per pair.
MATCHES, LOG_SUM, LOG_SQUARES, WITHOUT_PAIR = range(4)
_WORDS_PER_PRODUCT = 12  # 48 factors between 1e-6 and 1e6 cannot overflow
_TIE = 1 - 1e-11
_MANTISSA_BITS, _EXPONENT_BIAS, _LOG_2 = 52, 1023, np.log(2)
_FAR = 100  # powers of 2, beyond which no one pair can turn a comparison


def pack(calls: NDArray[np.bool_]) -> Words:
    """(rows, pairs) -> (words, rows)."""
    lanes = np.zeros((len(calls), -(-calls.shape[1] // LANES) * LANES), dtype="<u2")
    lanes[:, : calls.shape[1]] = calls
    return np.ascontiguousarray(lanes.view("<u8").T)


@compiled
def draw(order: NDArray[np.uint32], starts: Ints, depths: Ints, seeds: Words, drawn: Ints) -> None:
    """Fill each column of `drawn` with `depths[s]` distinct entries of each stratum s (Fisher-Yates).

    Each shuffle's seed starts a 64-bit congruential generator (Knuth's constants), of which the top
    32 bits are used: filling an array from NumPy's generators took as long as the shuffle itself.
    """
    for shuffle in range(len(seeds)):
        state, step = seeds[shuffle], np.uint64(0)
        for stratum in range(len(depths)):
            end = np.uint64(starts[stratum + 1])
            for position in range(np.uint64(starts[stratum]), np.uint64(starts[stratum] + depths[stratum])):
                state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
                other = position + ((state >> np.uint64(32)) * (end - position) >> np.uint64(32))
                chosen = order[other]
                order[other] = order[position]
                order[position] = chosen
                drawn[step, shuffle] = chosen
                step += np.uint64(1)


@compiled
def running_totals(calls: Words, drawn: Ints, depths: Ints, slot_at: Ints, totals: Words) -> None:
    """Add up the calls of the drawn genes, and keep the totals at the steps that some set needs."""
    width = drawn.shape[1]
    total = np.empty(width, np.uint64)
    for word in range(len(calls)):
        step = 0
        for depth in depths:
            for i in range(width):
                total[i] = 0
            for _ in range(depth):
                for i in range(width):
                    total[i] += calls[word, drawn[step, i]]
                slot = slot_at[step]
                if slot:
                    for i in range(width):
                        totals[word, slot, i] = total[i]
                step += 1


@compiled
def remap(rows: Words, places: Ints, gene_at: Ints, calls: Words, de_counts: Floats) -> None:
    """Put the DE feature rows at `places`, and collect each gene's calls and each pair's DE genes."""
    for word in range(len(rows)):
        own, row = calls[word], rows[word]
        for gene in range(len(own)):
            own[gene] = 0
        for index in range(len(places)):
            own[gene_at[places[index]]] |= row[index]
        for lane in range(LANES):
            count = np.uint64(0)
            for gene in range(len(own)):
                count += (own[gene] >> np.uint64(16 * lane)) & np.uint64(1)
            de_counts[word * LANES + lane] = count


@compiled
def _share(overlaps: np.uint64, lane: int, per_de_gene: float, alpha: float) -> float:
    """Eq. 14."""
    return float(np.int32((overlaps >> np.uint64(16 * lane)) & np.uint64(0xFFFF)) * per_de_gene + alpha)


@compiled
def compare(
    totals: Words,
    set_starts: Ints,
    set_slots: Ints,
    per_de_gene: Floats,
    per_observed: Floats,
    alpha: float,
    with_moments: bool,
    tally: Floats,
) -> None:
    """Add to each set's row of `tally`: shuffles that score at least as high; sum and sum of squares of
    log(product over pairs of shuffled term / observed term). A product is kept as [1, 2) times a power of 2.

    Pairs are padded to whole words with terms of 1.
    If `tally` has a further column per pair, it counts the shuffles that score at least as high without that pair.
    """
    words, _, width = totals.shape
    overlap = aligned_rows(1, width, np.uint64)[0]
    ratio = aligned_rows(1, width, np.float64)[0]
    exponent = np.zeros(width, np.int64)
    left_out = tally.shape[1] - WITHOUT_PAIR
    terms = np.empty((left_out, width))
    for index in range(len(per_observed)):
        for i in range(width):
            ratio[i] = 1.0
            exponent[i] = 0
        for word in range(words):
            for i in range(width):
                overlap[i] = 0
            # Four at a time, to spare loads and stores of the sums; a set's slots are padded with the empty one.
            for entry in range(set_starts[index], set_starts[index + 1], 4):
                a, b, c, d = set_slots[entry], set_slots[entry + 1], set_slots[entry + 2], set_slots[entry + 3]
                for i in range(width):
                    overlap[i] += totals[word, a, i] + totals[word, b, i] + totals[word, c, i] + totals[word, d, i]
            first = word * LANES
            scale = per_observed[index, first] * per_observed[index, first + 1]
            scale *= per_observed[index, first + 2] * per_observed[index, first + 3]
            for i in range(width):
                product = scale
                for lane in range(LANES):
                    product *= _share(overlap[i], lane, per_de_gene[first + lane, i], alpha)
                ratio[i] *= product
            for pair in range(first, min(first + LANES, left_out)):
                for i in range(width):
                    terms[pair, i] = (
                        _share(overlap[i], pair - first, per_de_gene[pair, i], alpha) * per_observed[index, pair]
                    )
            if (word + 1) % _WORDS_PER_PRODUCT == 0 or word + 1 == words:
                for i in range(width):
                    bits = np.float64(ratio[i]).view(np.int64)
                    power = (bits >> _MANTISSA_BITS) - _EXPONENT_BIAS
                    ratio[i] = np.int64(bits - (power << _MANTISSA_BITS)).view(np.float64)
                    exponent[i] += power
        matched, log_sum, log_squares = 0, 0.0, 0.0
        for i in range(width if with_moments else 0):
            log_ratio = exponent[i] * _LOG_2 + log(np.float32(ratio[i]))
            log_sum, log_squares = log_sum + log_ratio, log_squares + log_ratio * log_ratio
        for i in range(width):
            power = np.int64(min(max(int(exponent[i]), -_FAR), _FAR))
            ratio[i] *= np.int64((power + _EXPONENT_BIAS) << _MANTISSA_BITS).view(np.float64)
            matched += ratio[i] >= _TIE
        tally[index, LOG_SUM] += log_sum
        tally[index, LOG_SQUARES] += log_squares
        tally[index, MATCHES] += matched
        for pair in range(left_out):
            matched = 0
            for i in range(width):
                matched += ratio[i] >= _TIE * terms[pair, i]
            tally[index, WITHOUT_PAIR + pair] += matched
