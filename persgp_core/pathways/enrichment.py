"""Gene calls -> the pathway table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from persgp_core.pathways.calls import GeneCalls
from persgp_core.pathways.permutation import Budget, Null, PermutationResult, permutation_test
from persgp_core.runtime.arrays import Bools, Floats, Ints, sample_summary
from persgp_core.runtime.cache import Cache
from persgp_core.runtime.statistics import false_discovery_rates
from persgp_core.runtime.steps import step, stored_step
from persgp_core.settings import NULLS, NullName
from persgp_core.study.genes import Background
from persgp_core.study.records import Study
from persgp_core.study.strata import detectability_strata


@dataclass(frozen=True)
class PaperTest:
    """The paper's permutation test of some calls."""

    cache: Cache
    background: Background
    calls: GeneCalls
    feature_means: Floats
    null: NullName
    budget: Budget
    seed: int

    def result(self, leave_out: bool = False) -> PermutationResult:
        de = self.calls.de[:, self.calls.informative()]
        return _permuted(self.cache, self.background, de, self._exchange(), self.budget, self.seed, leave_out)

    @step
    def table(self) -> pd.DataFrame:
        return pathway_table(self.background, self.calls, self.result())

    def strata(self) -> Ints:
        """Of genes that are about equally easy to call."""
        genes = self.calls.genes
        return detectability_strata(genes.mean(self.feature_means), genes.feature_counts)

    def _exchange(self) -> Null:
        genes = self.calls.genes
        if NULLS[self.null].by_detectability:
            return Null(self.strata())
        if len(genes.features) == len(genes.names):
            return Null(genes.feature_counts)
        feature_calls = self.calls.feature_de[genes.features][:, self.calls.informative()]
        return Null(genes.feature_counts, feature_calls, np.repeat(np.arange(len(genes.names)), genes.feature_counts))


@stored_step
def _permuted(
    cache: Cache, background: Background, de: Bools, null: Null, budget: Budget, seed: int, leave_out: bool
) -> PermutationResult:
    return permutation_test(background.members, de, null, budget, seed, leave_out)


@step
def paired_means(cache: Cache, study: Study) -> Floats:
    """Per feature, over the samples of the subjects in pairs."""
    paired = sorted({subject for pair in study.pairs for subject in pair.subjects})
    return sample_summary(study.values.T, np.concatenate([study.columns_of[subject] for subject in paired]))[1]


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
