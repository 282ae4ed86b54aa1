import json
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

import persgp_core as pg
from persgp_core import InputError, Peep, PeepSettings
from persgp_core.cli import main
from persgp_core.methods.peep import classification
from persgp_core.methods.peep.moderated_t import moderated_t
from persgp_core.runtime.installation import SAMPLE_DATA
from tests.inputs import DATA, longitudinal
from tests.r import run_r
from tests.reading.test_public_files import study_files

FLU_FILES = [str(SAMPLE_DATA / "flu" / name) for name in ("expression.csv.gz", "samples.csv")]


def peep_of(values, cases, **settings):
    """`values` is genes x subjects, the cases first."""
    groups = ["case"] * cases + ["control"] * (values.shape[1] - cases)
    return Peep(
        pg.Analysis(longitudinal(values[:, :, None], [0], groups), settings=pg.Settings(peep=PeepSettings(**settings)))
    )


@pytest.fixture(scope="module")
def published(flu):
    return Peep(flu.with_settings(peep=PeepSettings(start=60, as_published=True)))


def test_z_pool_and_moderated_t_match_the_authors(published):
    z = pd.read_csv(DATA / "peep_z.csv").pivot(index="gene", columns="Subject", values="z")
    np.testing.assert_allclose(published.z().loc[z.index, z.columns], z, atol=1e-7)
    assert (published.pool_threshold, set(published.pool().index)) == (
        9,
        set(pd.read_csv(DATA / "peep_pool.csv")["gene"]),
    )
    assert published.subjects().query("group == 'case'")["perturbed"].mean() == pytest.approx(1244.33, abs=0.01)
    limma = pd.read_csv(DATA / "peep_limma.csv", index_col=0)
    np.testing.assert_allclose(published.genes().loc[limma.index, ["log_fc", "t", "p", "fdr"]], limma, rtol=1e-6)


def test_moderated_t_with_missing_values_matches_limma():
    random = np.random.default_rng(0)
    values = random.normal(0, random.lognormal(0, 0.5, 400), (12, 400))
    values[random.random(values.shape) < 0.1] = np.nan
    values[:6, :40] = np.nan
    script = (
        "fit <- eBayes(lmFit(x, cbind(1, rep(1:0, each = 6)))); result <- data.frame(t = fit$t[, 2], "
        "p = fit$p.value[, 2])"
    )
    np.testing.assert_allclose(
        moderated_t(values[:6], values[6:])[["t", "p"]], run_r("limma", script, x=pd.DataFrame(values.T)), rtol=1e-6
    )


def test_the_default_threshold_keeps_the_nominal_share_with_few_controls():
    values = np.random.default_rng(0).normal(7, 1, (20_000, 16))
    values[:10_000, 8:11] = np.nan
    default = peep_of(values, 8)
    passing = default.profiles().sort_index(key=lambda names: names.str[1:].astype(int)).to_numpy()
    for part in (passing[:10_000, :8], passing[10_000:, :8], passing[10_000:, 8:]):
        assert part.mean() == pytest.approx(2 * stats.norm.sf(2.5), abs=0.002)
    assert peep_of(values, 8, as_published=True).profiles().iloc[:, :8].to_numpy().mean() == pytest.approx(
        0.051, abs=0.004
    )
    assert default.threshold_summary()["nominal_share"] == pytest.approx(0.051, abs=0.001)


def test_overlaps_sharing_and_pathways_match_scipy(published):
    profiles, first = published.profiles(), published.overlaps().iloc[0]
    one, other = profiles[first["subject"]], profiles[first["other"]]
    assert first["jaccard"] == pytest.approx((one & other).sum() / (one | other).sum())
    assert first["p"] == pytest.approx(stats.fisher_exact(pd.crosstab(one, other), alternative="greater").pvalue)
    expected = published.sharing().query("group == 'case'")["expected"]
    np.testing.assert_allclose(expected, 4147 * stats.binom.pmf(range(10), 9, 1244.333 / 4147), rtol=1e-4)

    table = published.pathways()
    inside = profiles[profiles.index.isin(published.analysis.study_sets[table.index[0]])].iloc[:, :9]
    p = stats.hypergeom.sf(inside.sum() - 1, len(profiles), profiles.iloc[:, :9].sum(), len(inside))
    enriched = inside.columns[p * len(table) <= 0.05]
    jaccard = [(inside[a] & inside[b]).sum() / (inside[a] | inside[b]).sum() for a, b in combinations(enriched, 2)]
    assert (table.iloc[0]["cases"], table.iloc[0]["jaccard"]) == (len(enriched), pytest.approx(np.mean(jaccard)))
    assert "INTERFERON" in table.index[0]
    assert set(table["cases"][table["hit"]]) == {count for count in table["cases"] if count >= 3} != set(table["cases"])


@pytest.fixture(scope="module")
def cohort():
    random = np.random.default_rng(1)
    values, is_case = random.normal(0, 1, (30, 2000)), np.arange(30) < 15
    values[:15, :80] += 5 * (random.random((15, 80)) < 0.5)
    return values, is_case


def test_cross_validation_equals_a_plain_loop_and_scikit_learn(cohort):
    values, is_case = cohort
    folds = classification.random_folds(is_case, 0, repeats=1)
    pool_scores = classification.held_out_scores(values, is_case, folds, PeepSettings(as_published=True))[0]
    neighbour_scores = classification.neighbour_scores(values, is_case, folds)[0]
    for fold in range(5):
        held = folds[0] == fold
        assert (held & is_case).sum() == (held & ~is_case).sum() == 3
        reference = values[~held & ~is_case]
        profiles = np.abs(values - reference.mean(axis=0)) / reference.std(axis=0, ddof=1) >= 2.5
        training = profiles[~held & is_case]
        least = next(k for k in range(14) if 2000 * stats.binom.sf(k - 1, 12, training.mean()) < 1)
        np.testing.assert_allclose(pool_scores[held], profiles[held][:, training.sum(axis=0) >= least].mean(axis=1))
        neighbours = KNeighborsClassifier(15, metric="correlation").fit(values[~held], is_case[~held])
        np.testing.assert_allclose(neighbour_scores[held], neighbours.predict_proba(values[held])[:, 1])
        assert classification._roc(neighbour_scores[held], is_case[held])[0] == pytest.approx(
            roc_auc_score(is_case[held], neighbour_scores[held])
        )


def test_a_small_study_uses_half_its_training_set_as_neighbours(cohort):
    values, is_case = (part[np.r_[:5, -5:0]] for part in cohort)
    folds = classification.random_folds(is_case, 0, repeats=1)
    held = folds[0] == 0
    neighbours = KNeighborsClassifier(4, metric="correlation").fit(values[~held], is_case[~held])
    np.testing.assert_allclose(
        classification.neighbour_scores(values, is_case, folds)[0, held], neighbours.predict_proba(values[held])[:, 1]
    )


def test_auc_is_high_with_a_pool_and_one_half_with_shuffled_labels(cohort):
    values, is_case = cohort
    assert peep_of(values.T, 15).classification().auc.loc["pool overlap", "mean"] > 0.95
    aucs = []
    for seed in range(150):
        labels = np.random.default_rng(seed).permutation(is_case)
        folds = classification.random_folds(labels, seed, repeats=1)
        scores = classification.held_out_scores(values, labels, folds, PeepSettings(1.5))[0]
        aucs += [roc_auc_score(labels[folds[0] == fold], scores[folds[0] == fold]) for fold in range(5)]
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.03)


def test_what_cannot_be_done_is_explained(flu):
    values = np.random.default_rng(0).normal(7, 1, (50, 8))
    with pytest.raises(InputError, match="at least 4 controls"):
        peep_of(values, 5).z()
    values[3] = 7
    few = peep_of(values, 4)
    assert "Left out 1 gene with under 3 controls measured, or no variation" in few.notes()[-1]
    with pytest.raises(InputError, match="5 cases and 5 controls"):
        few.classification()
    with pytest.raises(InputError, match="Choose a time at which more were sampled"):
        Peep(flu.with_settings(peep=PeepSettings(start=500))).z()
    assert "interpolated" in Peep(flu.with_settings(peep=PeepSettings(start=62))).notes()[0]


def test_the_command_line(published, tmp_path):
    assert main(["peep", *FLU_FILES, "--at", "60", "--as-published", "--out", str(tmp_path)]) == 0
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "z.csv", index_col="feature"), published.z(), check_names=False
    )
    assert len(pd.read_csv(tmp_path / "pool.csv")) == 17
    auc = published.classification().auc.loc["pool overlap", "mean"]
    assert json.loads((tmp_path / "summary.json").read_text())["auc"] == pytest.approx(auc)


def test_the_sample_and_the_parkinson_study_give_their_known_answers():
    genes = Peep(pg.open_sample("tb")).genes()
    assert (genes.loc[["FCGR1B", "BATF2", "ANKRD22", "GBP5"], "t"] > 2).all()
    peep = Peep(
        pg.Analysis(pg.load_study(**study_files("parkinson_gse7621"))).with_settings(
            peep=PeepSettings(as_published=True)
        )
    )
    assert (peep.genes().loc[["TH", "SLC18A2", "DDC"], "t"] < -3).all()
    assert peep.classification().auc.loc["pool overlap", "mean"] == pytest.approx(0.81, abs=0.06)
