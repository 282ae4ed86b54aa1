"""Genes' weights, and their sums over each set."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from persgp_core.runtime.arrays import Floats, Ints, sample_summary
from persgp_core.runtime.kernels import aligned_rows, compiled, read_only
from persgp_core.study.strata import SMALLEST_STRATUM, detectability_strata

STRIP = 64  # columns that are summed at once


def gene_weights(log_bf: Floats, threshold: float) -> Floats:
    """w = log(1 + log(1 + exp(log BF - threshold))), which grows so slowly that no single gene carries a set."""
    excess = np.fmax(log_bf - threshold, -60)  # NaN weighs nothing
    return np.asarray(np.log1p(np.maximum(excess, 0) + np.log1p(np.exp(-np.minimum(np.abs(excess), 60)))))


@dataclass(frozen=True)
class Strata:
    """Genes of like mean expression. A panel of under 200 genes has no background to compare a set with."""

    indicator: Floats  # (genes, strata); no columns for a panel

    @classmethod
    def of(cls, values: Floats) -> "Strata":
        """`values` is (samples, genes)."""
        means = sample_summary(values, np.arange(len(values)))[1]
        labels = detectability_strata(np.nan_to_num(means, nan=float(np.nanmin(means))), np.ones(len(means), dtype=int))
        count = labels.max() + 1 if len(means) >= SMALLEST_STRATUM else 0
        return cls((labels[:, None] == np.arange(count)).astype(np.float32))

    @property
    def is_panel(self) -> bool:
        return self.indicator.size == 0

    @cached_property
    def _averaging(self) -> Floats:
        return np.ascontiguousarray((self.indicator / self.indicator.sum(axis=0)).T)

    def means(self, by_gene: Floats) -> Floats:
        """(strata, columns)."""
        return np.asarray(self._averaging @ by_gene)

    def centred_sums(self, members: sparse.csr_array, by_gene: Floats, sums: Floats) -> Floats:
        """What the `set_sums` of `by_gene` become if it is centred."""
        centred: Floats = sums - set_sums(members, self.indicator) @ self.means(by_gene)
        return centred

    def centred(self, by_gene: Floats) -> Floats:
        """(genes, columns), less each stratum's mean; a panel's stay as they are."""
        return by_gene - self.indicator @ self.means(by_gene)


def set_sums(members: sparse.csr_array, by_gene: Floats) -> Floats:
    """(sets, columns): the sum over each set's k genes, over root k."""
    return _set_sums(members.indptr, members.indices, read_only(by_gene.astype(np.float32, copy=False)))


@compiled
def _set_sums(starts: Ints, genes: Ints, by_gene: Floats) -> Floats:
    """Several times faster than SciPy's sparse product, which is most of what a slider move costs."""
    sums = np.empty((len(starts) - 1, by_gene.shape[1]), np.float32)
    strip, total = aligned_rows(len(by_gene) + 1, STRIP, np.float32), aligned_rows(1, STRIP, np.float32)[0]
    strip[:] = 0
    for first in range(0, by_gene.shape[1], STRIP):
        width = min(STRIP, by_gene.shape[1] - first)
        for gene in range(len(by_gene)):
            for i in range(width):
                strip[gene, i] = by_gene[gene, np.uint64(first + i)]
        for row in range(len(sums)):
            start, end, empty = starts[row], starts[row + 1], len(by_gene)
            total[:] = 0
            # Four at a time, to spare loads and stores of the total; the strip's last row is zero.
            for at in range(start, end, 4):
                a, b = np.uint64(genes[at]), np.uint64(genes[at + 1] if at + 1 < end else empty)
                c = np.uint64(genes[at + 2] if at + 2 < end else empty)
                d = np.uint64(genes[at + 3] if at + 3 < end else empty)
                for i in range(width):
                    total[i] += strip[a, i] + strip[b, i] + strip[c, i] + strip[d, i]
            scale = np.float32(1 / np.sqrt(end - start))
            for i in range(width):
                sums[row, np.uint64(first + i)] = total[i] * scale
    return sums
