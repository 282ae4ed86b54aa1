import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score

import persgp_core as pg
from persgp_core import InputError, Lmms, LmmsSettings
from persgp_core.cli import main
from persgp_core.methods.lmms.clustering import ALGORITHMS, CANDIDATES, all_clusterings
from persgp_core.methods.lmms.effects import effect_sizes
from tests.commands.test_cli import command
from tests.inputs import DATA, longitudinal
from tests.methods.r_models import nlme_lmms

TIMES = np.array([0, 1, 2, 4, 7, 10, 14.0])


def lmms_of(study, **settings):
    return Lmms(pg.Analysis(study, settings=pg.Settings(lmms=LmmsSettings(**settings))))


def null_values(random, features, subjects, slope_sd=0.04):
    """Subjects differ in level and slope; time and group do nothing."""
    levels, slopes = random.normal(0, 0.5, (features, subjects, 1)), random.normal(0, slope_sd, (features, subjects, 1))
    return 7 + levels + slopes * TIMES + random.normal(0, 0.25, (features, subjects, len(TIMES)))


def test_the_filter_ratios_and_curves_match_the_authors(flu):
    lmms = lmms_of(flu.study, as_published=True)
    noise = (
        pd.read_csv(DATA / "lmms_noise.csv").replace({"sx": "case", "asx": "control"}).set_index(["gene", "Condition"])
    )
    np.testing.assert_allclose(
        lmms.filter().loc[noise.index, ["r_t", "r_i", "missing", "fold_change"]], noise, atol=1e-8
    )

    theirs = pd.read_csv(DATA / "lmms_spline_models.csv", index_col=0)
    ours = lmms.models().xs("case", level="group").loc[theirs.index]
    assert ours["model"].tolist() == theirs["model"].tolist()
    assert (ours.filter(like="reml") - theirs.filter(like="reml")).abs().max(axis=None) < 0.01
    curves = pd.read_csv(DATA / "lmms_spline_curves.csv").pivot(index="gene", columns="hour")
    np.testing.assert_allclose(lmms.profiles("case").loc[curves.index], curves["fitted"], atol=2e-3)
    # At hour 77 the package's knot is rounded, so it gives the slope on the right.
    derivatives = lmms.profiles("case", "derivatives").loc[curves.index]
    np.testing.assert_allclose(derivatives.drop(columns=77), curves["derivative"].drop(columns=77), atol=2e-4)


@pytest.mark.parametrize(("design", "terms"), [("longitudinal1", "intercept"), ("longitudinal2", "slope")])
def test_the_published_tests_match_the_authors_or_fit_better(flu, design, terms):
    tests = lmms_of(flu.study, as_published=True, subject_terms=terms).tests()
    assert tests["converged"].all()
    for name, theirs in pd.read_csv(DATA / "lmms_de_loglik.csv").query("experiment == @design").groupby("test"):
        ours = tests.loc[theirs["gene"]]
        gain = (
            ours[[f"loglik_{name}_null", f"loglik_{name}"]].to_numpy()
            - theirs[["loglik_null", "loglik_alt"]].to_numpy()
        )
        alike = (np.abs(gain) < 0.01).all(axis=1)
        assert gain.min() > -0.01
        assert alike.mean() > 0.9
        telling = alike & (theirs["p"] < 0.5)  # near 1, p moves with the square root of any rounding
        np.testing.assert_allclose(ours[f"p_{name}"].to_numpy()[telling], theirs["p"][telling], rtol=0.03)


def likelihood_gains(lmms, theirs):
    tests, models = lmms.tests().loc[theirs.index], lmms.models()
    columns = {
        "loglik_time_null": "flat",
        "loglik_group_null": "common",
        "loglik_group": "parallel",
        "loglik_group_time": "full",
    }
    curves = [
        models.xs(group, level="group").filter(like="reml").add_prefix(f"{group}.") for group in ("case", "control")
    ]
    ours = pd.concat([tests[list(columns)].rename(columns=columns), *(own.loc[theirs.index] for own in curves)], axis=1)
    return (ours - theirs[ours.columns]).melt()["value"].dropna()


def test_uneven_times_and_missing_values_are_never_worse_than_nlme(simulation):
    values = simulation.expression.iloc[::100]
    study = pg.load_study(values.mask(np.random.default_rng(0).random(values.shape) < 0.1), simulation.samples)
    gains = likelihood_gains(lmms_of(study), nlme_lmms(study, study.features))
    assert len(gains) > 250
    assert gains.min() > -0.01
    assert gains.median() < 0.01


@pytest.mark.parametrize(("subjects", "slope_sd"), [(8, 0.04), (16, 0.04), (16, 0), (30, 0.1)])
def test_each_default_test_holds_its_level_with_subject_effects(subjects, slope_sd):
    values = null_values(np.random.default_rng(subjects), 5000, subjects, slope_sd)
    tests = lmms_of(longitudinal(values, TIMES, ["case", "control"] * (subjects // 2))).tests()
    assert (tests[["p_time", "p_group", "p_group_time"]] < 0.05).mean().max() <= 0.06


def test_each_test_finds_its_own_effect_in_three_groups():
    values, groups = null_values(np.random.default_rng(0), 60, 18), np.array(["a", "b", "c"] * 6)
    bump = 2 * np.exp(-((TIMES - 5) ** 2) / 10)
    values[:20] += bump
    values[20:40, groups == "b"] += 2.5
    values[40:, groups == "c"] += bump - bump.mean()
    tests = lmms_of(longitudinal(values, TIMES, list(groups), all_groups=True)).tests()
    found = (tests[["p_time", "p_group", "p_group_time"]] < 0.01).groupby(np.arange(60) // 20).mean().to_numpy()
    assert (found.diagonal() > 0.9).all()
    assert max(found[0, 1], found[0, 2], found[1, 0], found[1, 2], found[2, 1]) <= 0.1


def test_subject_effects_are_found_on_a_straight_line_and_chosen_when_asked():
    study = longitudinal(null_values(np.random.default_rng(0), 200, 10, slope_sd=0), TIMES, ["case", "control"] * 5)
    assert (lmms_of(study).models()["model"] == 2).mean() > 0.8
    assert (lmms_of(study, as_published=True).models()["model"] == 0).mean() > 0.9
    chosen, intercepts = (lmms_of(study, subject_terms=terms).tests()["p_group"] for terms in ("auto", "intercept"))
    assert (chosen == intercepts).mean() > 0.9


def test_every_algorithm_finds_plain_clusters_and_dunn_matches_its_definition():
    random = np.random.default_rng(0)
    truth = random.integers(3, size=600)
    points = np.array([[0, 0, 0], [6, 1, 0], [12, 0, 1]])[truth] + random.normal(0, 0.4, (600, 3))
    labels, dunn = all_clusterings(points, 0)
    for algorithm in ALGORITHMS:
        assert adjusted_rand_score(truth, labels[:, CANDIDATES.get_loc((algorithm, 3))]) == 1
    assert CANDIDATES[np.nanargmax(dunn)][1] == 3
    distances = squareform(pdist(points))
    for own, index in zip(labels.T[~np.isnan(dunn)], dunn[~np.isnan(dunn)], strict=True):
        same = own[:, None] == own
        assert index == pytest.approx(distances[~same].min() / distances[same].max(), rel=1e-4)


def test_the_filter_keeps_shared_trends_and_clusters_are_enriched():
    random = np.random.default_rng(0)
    values = random.normal(7, 0.3, (400, 6, len(TIMES)))
    values[:50] += 2 * np.sin(TIMES / 4)
    values[50:90] -= TIMES / 5
    study = longitudinal(values, TIMES, ["case"] * 6)
    lmms = Lmms(pg.Analysis(study, pg.load_gene_sets({"wave": study.features[:30], "other": study.features[200:230]})))
    assert lmms.filter()["kept"].tolist() == [True] * 90 + [False] * 310
    assert lmms.clustering("case").labels.tolist() == [1] * 50 + [2] * 40
    assert lmms.cluster_pathways("case").loc[(1, "wave"), "p"] == pytest.approx(stats.hypergeom.sf(29, 400, 50, 30))


def test_what_cannot_be_fitted_is_explained():
    values = null_values(np.random.default_rng(0), 30, 5)
    values[0], values[1, :, :5] = 7, np.nan
    lmms = lmms_of(longitudinal(values, TIMES, ["case"] * 4 + ["control"]))
    assert lmms.models().xs("case", level="group")["not_fitted"][:3].tolist() == ["constant", "over half missing", ""]
    with pytest.raises(InputError, match=r"only one subject.*one-group time test"):
        lmms.tests()
    with pytest.raises(InputError, match="linear trend works with 2"):
        lmms_of(longitudinal(values[:, :, -2:], [0, 1], ["case"] * 5)).models()


def test_the_command_line(files, small, tmp_path):
    assert main(command(files, tmp_path, name="lmms")) == 0
    tests, models, curves, clusters = (
        pd.read_csv(tmp_path / f"{name}.csv") for name in ("tests", "models", "curves", "clusters")
    )
    assert list(tests.columns[:7]) == [
        "feature",
        "p_time",
        "p_group",
        "p_group_time",
        "fdr_time",
        "fdr_group",
        "fdr_group_time",
    ]
    np.testing.assert_allclose(tests["p_group_time"], Lmms(small).tests()["p_group_time"])
    assert (list(models.columns[:4]), len(models)) == (["feature", "group", "model", "converged"], 4800)
    assert list(curves.columns) == ["feature", "group", "time", "fitted", "derivative"]
    assert list(clusters.columns[:3]) == ["feature", "group", "cluster"]


def test_pathways_follow_the_chosen_test_and_effects_have_their_size():
    values = np.random.default_rng(0).normal(8, 0.1, (60, 12, 4))
    values[:20, :6] -= 1
    values[20:40] += [0, 0.5, 1, 1.5]
    study = longitudinal(values, range(4), ["case"] * 6 + ["control"] * 6)
    sets = pg.load_gene_sets({"level": study.features[:20], "time": study.features[20:40], "flat": study.features[40:]})
    for test, expected in ((None, ["level"]), ("group", ["level"]), ("time", ["time"]), ("group_time", [])):
        lmms = Lmms(pg.Analysis(study, sets, pg.Settings(lmms=LmmsSettings(pathway_test=test))))
        assert list(lmms.pathways().query("fdr <= 0.1").index) == expected
    table = lmms.tests()
    assert (table["direction"][:20] == "down").all()
    assert table["log2_difference"][:20].to_numpy() == pytest.approx(-1, abs=0.1)
    assert table["log2_change"][20:40].to_numpy() == pytest.approx(1.5, abs=0.15)


def test_times_that_coincide_by_chance_do_not_inflate_the_effect_sizes():
    simulation = pg.simulate(genes=30, probes=30, pairs=100, planted=0)
    study = pg.load_study(simulation.expression, simulation.samples.round(0))
    # Nobody is ill, and a mean of 100 samples has a standard error of about 0.03.
    assert effect_sizes(pg.Lmms(pg.Analysis(study)).cohort)["log2_largest_difference"].abs().max() < 0.2
