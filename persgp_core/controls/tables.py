"""The test against controls, as tables of genes and of pathways."""

import numpy as np
import pandas as pd

from persgp_core.controls.differences import differences
from persgp_core.controls.healthy_range import has_range, own_genes, standings
from persgp_core.controls.participants import Participants
from persgp_core.controls.verdicts import OWN, SAME, verdicts
from persgp_core.runtime.arrays import Ints
from persgp_core.runtime.cache import Cache
from persgp_core.runtime.steps import step
from persgp_core.study.genes import Background

OWN_GENES, SAME_GENES, UP, DOWN = "own genes", "same genes", "up", "down"


@step
def gene_table(cache: Cache, participants: Participants, threshold: float) -> pd.DataFrame:
    """In the genes' order. `cases_beyond` is empty with too few controls for a healthy range."""
    people, genes, found = participants.people, participants.genes, differences(cache, participants)
    beyond = None
    if has_range(people):
        beyond = (own_genes(cache, participants).log_bf[:, people.is_case] > threshold).sum(axis=1)
    columns = {
        "feature": participants.study.features[genes.features],
        "shared_bf": found.shared_log_bf.astype(float),
        "log2_difference": found.of_genes,
        "cases_beyond": beyond,
    }
    return pd.DataFrame(columns, genes.names).astype({"cases_beyond": "Int64"})


def gene_support(cache: Cache, participants: Participants, threshold: float) -> Ints:
    """Per gene: the cases beyond the healthy range, and all cases again if the groups differ in it."""
    table = gene_table(cache, participants, threshold)
    shared = (table["shared_bf"] > threshold).to_numpy() * participants.people.cases
    return np.asarray(table["cases_beyond"].to_numpy(int, na_value=0) + shared)


def findings(
    cache: Cache, participants: Participants, background: Background, threshold: float, seed: int
) -> pd.DataFrame:
    """In the sets' order: specificity_p, specificity_fdr, pattern, pattern_p, log2_difference."""
    tested = verdicts(cache, participants, background, threshold, seed)
    difference, best = _set_differences(cache, participants, background), tested.pattern_p.argmin(axis=1)
    columns = {
        "specificity_p": tested.p,
        "specificity_fdr": tested.fdr,
        "pattern": np.select([best == OWN, best == SAME, difference >= 0], [OWN_GENES, SAME_GENES, UP], DOWN),
        "pattern_p": tested.least_p,
        "log2_difference": difference,
    }
    return pd.DataFrame(columns, background.sets)


@step
def pathway_table(
    cache: Cache, participants: Participants, background: Background, threshold: float, seed: int
) -> pd.DataFrame:
    """`findings`, best first, with each set's collection, size, cases and leading_genes."""
    table, people = findings(cache, participants, background, threshold, seed), participants.people
    cases = None
    if has_range(people):
        cases = standings(cache, participants, background, threshold).beyond[:, people.is_case].sum(axis=1)
    support, shared = gene_support(cache, participants, threshold), differences(cache, participants).shared_log_bf
    leading = np.lexsort((-shared, -support))[: np.count_nonzero((support > 0) | (shared > 0))]
    table = table.assign(
        collection=background.collections, size=background.sizes, cases=cases, leading_genes=background.named(leading)
    )
    # Each pattern's best set has the smallest possible p, so the leaders often tie.
    tie_break = verdicts(cache, participants, background, threshold, seed).pattern_p[:, SAME]
    return table.astype({"cases": "Int64"}).iloc[np.lexsort((tie_break, table["pattern_p"]))]


@step
def _set_differences(cache: Cache, participants: Participants, background: Background) -> np.ndarray:
    return differences(cache, participants).of_sets(background.members)
