"""Scores -> which genes are DE in which pair."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from persgp_core.errors import InputError
from persgp_core.reading.gene_sets import GeneSets
from persgp_core.runtime.arrays import Bools, Floats, Ints, any_observed
from persgp_core.runtime.cache import Cache
from persgp_core.runtime.digest import digest
from persgp_core.runtime.memory import BORROWED
from persgp_core.runtime.steps import step
from persgp_core.study.genes import GeneMap, gene_map
from persgp_core.study.records import Measurements
from persgp_core.study.scores import Scores


@dataclass(frozen=True)
class GeneCalls:
    """Which genes are DE in which pair."""

    genes: GeneMap
    pairs: pd.Index
    threshold: float
    feature_scores: Floats = field(metadata=BORROWED)  # (features, pairs)
    scores: Floats = field(metadata=BORROWED)  # (genes, pairs): the largest among each gene's features
    feature_de: Bools
    de: Bools  # (genes, pairs): whether any of its features is

    @cached_property
    def digest(self) -> str:
        return digest(self.genes, self.pairs, self.threshold, self.feature_scores, self.feature_de)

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


@step
def gene_calls(
    cache: Cache, study: Measurements, gene_sets: GeneSets, scores: Scores, pairs: list[str], threshold: float
) -> GeneCalls:
    (genes, by_gene), de = _by_gene(cache, study, gene_sets, scores), scores.de(threshold)
    return GeneCalls(genes, pd.Index(pairs, name="pair"), threshold, scores.values, by_gene, de, genes.any(de))


@step
def _by_gene(cache: Cache, study: Measurements, gene_sets: GeneSets, scores: Scores) -> tuple[GeneMap, Floats]:
    genes = gene_map(cache, study, gene_sets, any_observed(scores.values, axis=1))
    return genes, genes.largest(scores.values)
