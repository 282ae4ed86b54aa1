"""One feature for each gene, for the methods that are defined on genes."""

from persgp_core.analysis import Analysis
from persgp_core.runtime.arrays import Bools, observed_mean
from persgp_core.study import genes


def brightest_features(analysis: Analysis) -> Bools:
    """Per feature: whether it has the highest mean among its gene's. No group label enters the choice."""

    def choose() -> Bools:
        return genes.brightest_features(analysis.gene_map(), observed_mean(analysis.study.values, axis=1))

    return analysis.cache.remember(("brightest", analysis.study, analysis.gene_sets), choose)
