"""The paper's view of one pair: its own pathways and genes, and the pairs that resemble it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.errors import InputError, listing
from persgp_core.pathways.enrichment import pathway_table
from persgp_core.results.details import curve_differences
from persgp_core.runtime.arrays import peak
from persgp_core.runtime.steps import step
from persgp_core.settings import Window

_TOP_GENES = 200


@dataclass(frozen=True)
class Profile:
    pathways: pd.DataFrame  # by pathway, best first: size, z, p, fdr, genes
    genes: pd.DataFrame  # its highest scoring DE genes: feature, score, difference, other_pairs
    resemblance: pd.DataFrame  # by other pair, closest first: pathway_correlation, shared_genes


@step
def pathways_by_pair(analysis: Analysis, window: Window | None = None) -> pd.DataFrame:
    """How far each pathway stands out in each of the paper's pairs.

    Args:
        analysis: The study and its settings.
        window: A `Window`, or None for the whole time course.

    Returns:
        Pathways x pairs: its DE genes, in standard deviations above what the matched null gives.
    """

    calls, background = analysis.calls(window), analysis.background(window)
    strata = analysis.paper_test(window).strata()
    indicator = np.eye(strata.max() + 1, dtype=np.int32)[strata]
    # Per stratum of n genes, a share q of them DE, k in the set: mean k q, variance k q (1 - q) (n - k) / (n - 1)
    k, n = background.members @ indicator, indicator.sum(axis=0)
    q = indicator.T @ calls.de / n[:, None]
    spread = np.sqrt((k * (n - k) / np.maximum(n - 1, 1)) @ (q * (1 - q)))
    z = np.divide(background.overlaps(calls.de) - k @ q, spread, out=np.zeros_like(spread), where=spread > 0)
    return pd.DataFrame(z, background.sets, calls.pairs)


def pair_profile(analysis: Analysis, pair: str, window: Window | None = None) -> Profile:
    """The paper's test on one pair, which cannot tell the disease from what differs between any two people.

    Args:
        analysis: The study and its settings.
        pair: Its name.
        window: A `Window`, or None for the whole time course.

    Returns:
        The tables `pathways`, `genes` and `resemblance`.
    """
    calls = analysis.calls(window)
    if pair not in calls.pairs:
        raise InputError(f"Pair {pair} is not in this analysis. Choose one of {listing(calls.pairs, 12)}.")
    column, z = list(calls.pairs).index(pair), pathways_by_pair(analysis, window)
    own = calls.of_pairs(calls.pairs == pair)
    if not own.de.any():
        raise InputError(f"Pair {pair} has no DE gene at this threshold. Lower it, or choose another pair.")
    table = pathway_table(
        analysis.background(window),
        own,
        replace(replace(analysis.paper_test(window), calls=own).result(), z=z[pair].to_numpy()),
    )

    top = np.lexsort((-own.scores[:, 0], ~own.de[:, 0]))[: min(_TOP_GENES, own.de.sum())]
    groups = [calls.genes.features_of(gene) for gene in top]
    features = np.array([group[np.nanargmax(own.feature_scores[group, 0])] for group in groups])
    comparison = analysis.pair_comparison(analysis.pairs_in(window)[column], window)
    genes = {
        "feature": analysis.study.features[features],
        "score": own.scores[top, 0],
        "difference": peak(curve_differences(analysis, comparison, features, window)),
        "other_pairs": calls.de[top].sum(axis=1) - 1,
    }
    shared = (calls.de & own.de).sum(axis=0) / (calls.de | own.de).sum(axis=0)
    others = pd.DataFrame({"pathway_correlation": z.corr()[pair], "shared_genes": shared}).drop(pair)
    return Profile(
        table[["size", "z", "p", "fdr", "genes"]],
        pd.DataFrame(genes, calls.genes.names[top]),
        others.sort_values("pathway_correlation", ascending=False),
    )
