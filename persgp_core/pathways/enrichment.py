"""Gene calls -> the pathway table."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from persgp_core.errors import InputError
from persgp_core.pathways.permutation import Null, PermutationResult
from persgp_core.runtime.arrays import Bools, Floats, Ints
from persgp_core.runtime.statistics import false_discovery_rates
from persgp_core.study.genes import Background, GeneMap
from persgp_core.study.strata import detectability_strata


@dataclass(frozen=True)
class GeneCalls:
    """Which genes are DE in which pair."""

    genes: GeneMap
    pairs: pd.Index
    threshold: float
    feature_scores: Floats  # (features, pairs)
    scores: Floats  # (genes, pairs): the largest among each gene's features
    feature_de: Bools
    de: Bools  # (genes, pairs): whether any of its features is

    @property
    def counts(self) -> "pd.Series[int]":
        return pd.Series(self.de.sum(axis=0), self.pairs, name="de_genes")

    def of_pairs(self, kept: Bools) -> "GeneCalls":
        by_pair = ("feature_scores", "scores", "feature_de", "de")
        return replace(self, pairs=self.pairs[kept], **{name: getattr(self, name)[:, kept] for name in by_pair})

    def ranking(self) -> pd.DataFrame:
        """By gene, those DE in most pairs first: pairs_de, median (score), then each pair's score."""
        summary = pd.DataFrame({"pairs_de": self.de.sum(axis=1), "median": self._medians()}, self.genes.names)
        scores = pd.DataFrame(self.scores, self.genes.names, self.pairs).add_prefix("score ")
        return pd.concat([summary, scores], axis=1).iloc[self.order()]

    def order(self) -> Ints:
        return np.lexsort((-self._medians(), -self.de.sum(axis=1)))

    def _medians(self) -> Floats:
        ordered, rows = np.sort(self.scores, axis=1), np.arange(len(self.scores))
        tested = (~np.isnan(ordered)).sum(axis=1)
        return np.asarray((ordered[rows, (tested - 1) // 2] + ordered[rows, tested // 2]) / 2)

    def informative(self) -> Bools:
        """The pairs that have a DE gene; the others cannot enter the pathway score."""
        informative = np.asarray(self.de.any(axis=0))
        if not informative.any():
            highest = np.fmax.reduce(self.scores, axis=None)
            raise InputError(
                f"No gene is DE in any pair at a threshold of {self.threshold:.4g}; the highest score is "
                f"{highest:.3g}. Lower the threshold."
            )
        return informative


def null_of(name: str, calls: GeneCalls, feature_means: Floats) -> Null:
    genes = calls.genes
    if name == "matched":
        return Null(detectability_strata(genes.mean(feature_means), genes.feature_counts))
    if len(genes.features) == len(genes.names):
        return Null(genes.feature_counts)
    feature_calls = calls.feature_de[genes.features][:, calls.informative()]
    return Null(genes.feature_counts, feature_calls, np.repeat(np.arange(len(genes.names)), genes.feature_counts))


def pathway_table(background: Background, calls: GeneCalls, result: PermutationResult) -> pd.DataFrame:
    """By pathway, best first: collection, size, score, z, p, fdr, genes."""
    table = pd.DataFrame(
        {
            "collection": background.collections,
            "size": background.sizes,
            "score": result.score,
            "z": result.z,
            "p": result.p,
            "fdr": false_discovery_rates(result.p),
            "genes": background.named(calls.order()[: calls.de.any(axis=1).sum()]),
        },
        index=background.sets,
    )
    return table.iloc[np.lexsort((-result.z, result.p))]
