"""Themes: hits that rest on the same genes, each group led by its best set."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from persgp_core.runtime.arrays import Floats, Ints
from persgp_core.runtime.kernels import compiled
from persgp_core.study.genes import Background

LINKED = 0.375
MAPPED_THEMES, MAPPED_HITS = 9, 20  # a map shows so many themes, and so many hits of each


@dataclass(frozen=True)
class Themes:
    leaders: "pd.Series[str]"  # by hit, best first: the leader of its theme
    links: pd.DataFrame  # one, other, similarity: between the hits that a map can show


def group_hits(background: Background, gene_weights: Ints, hits: pd.Index) -> Themes:
    """Best first, each hit joins the most similar leader above it, or else becomes one.

    Genes count by their whole-numbered weights. Similarity is the mean of the Jaccard and the overlap
    coefficient: the first alone never joins a small set to a large one, and the second alone always does.
    """
    members = background.members[background.sets.get_indexer(hits)]
    weighted = members.multiply(gene_weights).tocsr()
    weighted.eliminate_zeros()
    totals, by_gene = np.asarray(weighted.sum(axis=1)), weighted.tocsc()

    def similarity(hit: int) -> Floats:
        genes = weighted.indices[weighted.indptr[hit] : weighted.indptr[hit + 1]]
        shared = _column_sums(by_gene.indptr, by_gene.indices, by_gene.data, genes, len(hits))
        either, smaller = totals + totals[hit] - shared, np.minimum(totals, totals[hit])
        return np.asarray((shared / np.maximum(either, 1) + shared / np.maximum(smaller, 1)) / 2)

    leader, best = np.arange(len(hits)), np.zeros(len(hits))
    for hit in range(len(hits)):
        if best[hit] < LINKED:
            alike = similarity(hit)
            closer = (alike > best) & (alike >= LINKED) & (np.arange(len(hits)) > hit)
            leader[closer], best[closer] = hit, alike[closer]

    shown = [
        hit for first in np.unique(leader)[:MAPPED_THEMES] for hit in np.flatnonzero(leader == first)[:MAPPED_HITS]
    ]
    alike = np.array([similarity(hit)[shown] for hit in shown]).reshape(len(shown), len(shown))
    one, other = np.nonzero(np.triu(alike, 1) >= LINKED)
    links = pd.DataFrame({"one": hits[shown][one], "other": hits[shown][other], "similarity": alike[one, other]})
    return Themes(pd.Series(hits[leader], hits, name="theme"), links)


@compiled
def _column_sums(starts: Ints, rows: Ints, values: Ints, columns: Ints, height: int) -> Floats:
    """Of some columns of a sparse matrix. SciPy takes longer to cut them out than to add them."""
    sums = np.zeros(height)
    for column in columns:
        for at in range(starts[column], starts[column + 1]):
            sums[rows[at]] += values[at]
    return sums
