"""One feature for each gene, for the methods that are defined on genes."""

import numpy as np

from persgp_core.analysis import Analysis
from persgp_core.arrays import Bools, observed_mean


def brightest_features(analysis: Analysis) -> Bools:
    """Per feature: whether it has the highest mean among its gene's. No group label enters the choice."""

    def choose() -> Bools:
        genes, means = analysis.gene_map(), np.nan_to_num(observed_mean(analysis.study.values, axis=1), nan=-np.inf)
        gene_of = np.repeat(np.arange(len(genes.names)), genes.feature_counts)
        chosen = np.zeros(len(means), dtype=bool)
        chosen[genes.features[np.lexsort((-means[genes.features], gene_of))[genes.starts[:-1]]]] = True
        return chosen

    return analysis.cache.remember(("brightest", analysis.study, analysis.gene_sets), choose)
