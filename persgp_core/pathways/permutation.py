"""The permutation test of the adjusted geometric mean (Eq. 14 and 15)."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from persgp_core.pathways import shuffle_kernels as kernels
from persgp_core.runtime.arrays import Bools, Floats, Ints, blocks
from persgp_core.runtime.kernels import aligned_rows
from persgp_core.runtime.statistics import false_discovery_rates
from persgp_core.runtime.work import in_parallel, part_of

ALPHA = 1e-6
ENOUGH_MATCHES = 200
FEWEST_SHUFFLES = 10_000
_BLOCK = 64  # shuffles that are compared at once
_FIRST_ROUND = 512
_MOMENT_SHUFFLES = 8192  # z is estimated from these; later rounds only refine p


@dataclass(frozen=True)
class Budget:
    """Up to `most` shuffles. With an `fdr`, they end once the hits at that FDR are settled."""

    most: int
    fdr: float | None = None

    @classmethod
    def automatic(cls, set_count: int, fdr: float, lists: int) -> "Budget":
        """Where several `lists` share one FDR, one alone may have all the hits. Looser cut-offs change nothing."""
        return cls(max(100_000, 20 * set_count), min(fdr, 0.1) / lists)

    def needed(self, p: Floats) -> float:
        """With R hits among m sets, the last hit's p is about fdr R / m. 2 m / (fdr R) shuffles can reach half that.

        Each column of `p` is a test.
        """
        if self.fdr is None:
            return self.most
        hits = min(np.count_nonzero(false_discovery_rates(column) <= self.fdr) for column in p.T)
        return min(max(2 * len(p) / (self.fdr * hits), FEWEST_SHUFFLES), self.most) if hits else self.most


@dataclass(frozen=True)
class Null:
    """Genes are exchanged within `strata`.

    With `feature_calls` (features, pairs), the features' rows are shuffled instead and mapped to genes
    again through `feature_genes`. The strata are then the genes' numbers of features.
    """

    strata: Ints
    feature_calls: Bools | None = None
    feature_genes: Ints | None = None


@dataclass(frozen=True)
class PermutationResult:
    score: Floats
    z: Floats
    p: Floats
    p_without: Floats  # (sets, pairs): p with each pair left out; no columns unless asked for
    shuffles: Ints  # per set


def permutation_test(
    members: sparse.csr_array, calls: Bools, null: Null, budget: Budget, seed: int, leave_out: bool = False
) -> PermutationResult:
    """Test sets (rows of `members`) against `calls` (genes, pairs). Every pair needs a DE gene.

    Sets stop in rounds once 200 shuffles have matched them (Besag and Clifford 1991). With `leave_out`, the same
    shuffles also serve every test that lacks one pair.
    """
    # Eq. 14: f = overlap / DE genes + alpha. Eq. 15: score = geometric mean of f over pairs.
    observed = (members @ calls.astype(np.int32)) / calls.sum(axis=0) + ALPHA
    _, strata = np.unique(null.strata, return_inverse=True)
    per_stratum = np.asarray(members @ np.eye(strata.max() + 1, dtype=np.int32)[strata])
    shuffler = _Shuffler(calls, strata, null, seed)

    tally = np.zeros((len(observed), kernels.WITHOUT_PAIR + (calls.shape[1] if leave_out else 0)))
    counting = ~np.isin(np.arange(tally.shape[1]), [kernels.LOG_SUM, kernels.LOG_SQUARES])
    shuffles, moment_shuffles = np.zeros(len(observed)), np.zeros(len(observed))
    # Sets of like size read the same running totals, which then stay in the processor's cache.
    active, done, needed = np.argsort(per_stratum.sum(axis=1), kind="stable"), 0, float(budget.most)
    while done < needed and len(active):
        count = min(_round_after(done), budget.most - done)
        with_moments = done < _MOMENT_SHUFFLES
        run = partial(shuffler.tally, _Plan.of(per_stratum[active]), 1 / observed[active], with_moments, len(counting))
        chunks = [range(done + part.start, done + part.stop) for part in blocks(count, min(max(count // 8, 128), 1024))]
        with part_of("Testing pathways", done / max(needed, done + count), min((done + count) / needed, 1)):
            tally[active] += np.sum(in_parallel("", run, chunks), axis=0) * (counting | with_moments)
        done += count
        shuffles[active] = done
        moment_shuffles[active] += count * with_moments
        active = active[tally[active][:, counting].min(axis=1) < ENOUGH_MATCHES]
        p = (1 + tally[:, counting]) / (1 + shuffles[:, None])
        needed = budget.needed(p)

    # The tallied log ratio is a multiple of (null log score - observed log score).
    mean = tally[:, kernels.LOG_SUM] / moment_shuffles
    sd = np.sqrt(np.maximum(tally[:, kernels.LOG_SQUARES] / moment_shuffles - mean**2, 0))
    z = np.divide(-mean, sd, out=np.zeros_like(sd), where=sd > 1e-6 * np.maximum(np.abs(mean), 1))
    return PermutationResult(np.exp(np.log(observed).mean(axis=1)), z, p[:, 0], p[:, 1:], shuffles.astype(int))


def _round_after(done: int) -> int:
    """Rounds do not depend on the budget, so an automatic one gives what its final count, if set by hand, gives."""
    if done < _MOMENT_SHUFFLES:
        return max(done, _FIRST_ROUND)
    return FEWEST_SHUFFLES - done if done < FEWEST_SHUFFLES else done // 2


@dataclass(frozen=True)
class _Plan:
    """How deep each stratum is shuffled, and which running totals the active sets read."""

    depths: Ints
    slot_at: Ints  # per step of a shuffle; 0 where no set needs it. Slot 0 stays empty
    set_starts: Ints
    set_slots: Ints

    @classmethod
    def of(cls, per_stratum: Ints) -> "_Plan":
        depths = per_stratum.max(axis=0).astype(np.int64)
        steps = (np.cumsum(depths) - depths + per_stratum - 1)[per_stratum > 0]
        needed = np.bincount(steps, minlength=depths.sum()) > 0
        slot_at = (np.cumsum(needed) * needed).astype(np.uint32)
        filled = (per_stratum > 0).sum(axis=1)
        padded = -(-filled // 4) * 4
        set_slots = np.zeros(padded.sum(), dtype=np.uint32)
        set_slots[np.arange(len(steps)) + np.repeat(np.cumsum(padded - filled) - padded + filled, filled)] = slot_at[
            steps
        ]
        return cls(depths, slot_at, np.append(0, np.cumsum(padded)), set_slots)


class _Shuffler:
    def __init__(self, calls: Bools, strata: Ints, null: Null, seed: int) -> None:
        self._seed = seed
        self._calls = kernels.pack(calls)
        self._de_counts = calls.sum(axis=0)
        self._order = np.argsort(strata, kind="stable").astype(np.uint32)
        self._starts = np.append(0, np.cumsum(np.bincount(strata)))
        self._feature_genes = None
        if null.feature_calls is not None and null.feature_genes is not None:
            self._feature_genes = null.feature_genes.astype(np.uint32)
            self._de_rows = kernels.pack(null.feature_calls[null.feature_calls.any(axis=1)])

    def tally(self, plan: _Plan, per_observed: Floats, with_moments: bool, columns: int, shuffles: range) -> Floats:
        """The random stream belongs to the chunk, not to the thread that happens to run it."""
        random = np.random.SFC64([self._seed, shuffles.start])
        tally = np.zeros((len(per_observed), columns))
        padding = (0, -per_observed.shape[1] % kernels.LANES)
        per_observed = np.pad(per_observed, [(0, 0), padding], constant_values=1 / ALPHA)
        order, slots = self._order.copy(), int(plan.slot_at.max()) + 1
        for block in blocks(len(shuffles), _BLOCK):
            width = block.stop - block.start
            totals = aligned_rows(len(self._calls) * slots, width, np.uint64).reshape(-1, slots, width)
            totals[:, 0] = 0
            if self._feature_genes is None:
                drawn = _draw(random, order, self._starts, plan.depths, width)
                kernels.running_totals(self._calls, drawn, plan.depths, plan.slot_at, totals)
                per_de_gene = np.repeat(1 / self._de_counts[:, None], width, axis=1)
            else:
                per_de_gene = 1 / self._shuffle_features(self._feature_genes, random, plan, totals)
            per_de_gene = np.vstack([per_de_gene, np.zeros((padding[1], width))])
            kernels.compare(
                totals, plan.set_starts, plan.set_slots, per_de_gene, per_observed, ALPHA, with_moments, tally
            )
        return tally

    def _shuffle_features(self, gene_at: Ints, random: np.random.SFC64, plan: _Plan, totals: kernels.Words) -> Floats:
        """Fill `totals`; return the DE genes per pair and shuffle. Only rows with a call need a place."""
        width = totals.shape[2]
        everywhere, de_rows = np.array([0, len(gene_at)]), np.array([self._de_rows.shape[1]])
        places = _draw(random, np.arange(len(gene_at), dtype=np.uint32), everywhere, de_rows, width).T.copy()
        # After the shuffle, genes with equally many features are exchangeable: the first ones will do.
        first = np.concatenate([self._order[at : at + n] for at, n in zip(self._starts, plan.depths, strict=False)])
        calls, one_shuffle = np.empty_like(self._calls), np.zeros_like(totals[:, :, :1], order="C")
        de_counts = np.empty((width, len(calls) * kernels.LANES))
        for shuffle in range(width):
            kernels.remap(self._de_rows, places[shuffle], gene_at, calls, de_counts[shuffle])
            kernels.running_totals(calls, first[:, None].copy(), plan.depths, plan.slot_at, one_shuffle)
            totals[:, :, shuffle] = one_shuffle[:, :, 0]
        return np.ascontiguousarray(de_counts.T[: len(self._de_counts)])


def _draw(random: np.random.SFC64, order: Ints, starts: Ints, depths: Ints, width: int) -> Ints:
    drawn = np.empty((depths.sum(), width), dtype=np.uint32)
    kernels.draw(order.view(np.uint32), starts, depths, random.random_raw(width), drawn)
    return drawn
