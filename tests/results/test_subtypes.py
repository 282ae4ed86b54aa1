import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import persgp_core as pg
from persgp_core.controls.subtypes import group_cases
from tests.real_noise import gene_sets, real_noise_cohort


def test_planted_subtypes_are_found_and_named_by_their_pathways(cohort, cohort_simulation):
    found, truth = pg.patient_subtypes(cohort), pd.Series(cohort_simulation.subtype_of)
    assert found.survive
    assert adjusted_rand_score(truth, found.patients["subtype"][truth.index]) == 1
    for case, subtype in truth.items():
        assert found.groups["pathway"][found.patients["subtype"][case]] == cohort_simulation.planted[subtype]
    assert found.shares["controls"].max() < 0.1


def test_real_noise_shows_two_planted_subtypes():
    study, truth = real_noise_cohort("plain", 2, seed=11, size=40)
    found = pg.patient_subtypes(pg.Analysis(study, gene_sets()))
    grouped = found.patients.dropna()["subtype"]
    assert found.survive
    assert adjusted_rand_score(truth[grouped.index], grouped) > 0.7


@pytest.mark.parametrize("kind", ["plain", "severity"])
def test_a_uniform_cohort_of_real_noise_has_none(kind):
    found = pg.patient_subtypes(pg.Analysis(real_noise_cohort(kind, 1, seed=11, size=40)[0], gene_sets()))
    assert not found.survive
    assert found.sentence.startswith("No subtypes")
    assert not found.patients["subtype"].str.contains("subtype").any()


def grouped(first, second, hub=0):
    """Two pathways of 50 genes, which each case raises by so much; `hub` is added to one gene."""
    weights = np.random.default_rng(0).normal(size=(100, len(first))) + np.repeat([first, second], 50, axis=0)
    weights[0] += hub
    return group_cases(sparse.csr_array(np.repeat(np.eye(2, dtype=int), 50, axis=1)), weights, np.zeros(100), 0)


def test_a_stable_cut_through_a_continuum_is_no_subtype():
    share = np.random.default_rng(1).beta(2, 2, 200)
    continuum = grouped(8 * share, 8 * (1 - share))
    assert continuum.stability.min() > 0.75
    assert not continuum.survives
    assert grouped(8.0 * (share > 0.5), 8.0 * (share <= 0.5)).survives


def test_one_gene_makes_no_subtype():
    assert not grouped(np.ones(200), np.ones(200), hub=200 * (np.arange(200) % 2)).survives


def test_few_cases_are_refused(small):
    with pytest.raises(pg.InputError, match="need 20 cases, and this analysis has 6"):
        pg.patient_subtypes(small)
