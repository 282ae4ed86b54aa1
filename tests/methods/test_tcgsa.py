from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score

import persgp_core as pg
from persgp_core import InputError, Tcgsa, TcgsaSettings
from persgp_core.cli import main
from persgp_core.methods.tcgsa.trends import trend_labels, ward_cuts
from tests.inputs import external, longitudinal
from tests.methods.r_models import lme4_tcgsa
from tests.methods.test_lmms import TIMES, null_values
from tests.methods.test_peep import FLU_FILES


def tcgsa_of(analysis, **settings):
    return Tcgsa(analysis.with_settings(tcgsa=TcgsaSettings(**settings)))


def in_sets_of_12(values, groups, times=TIMES):
    study = longitudinal(values, times, groups)
    return pg.Analysis(
        study, pg.load_gene_sets({f"S{at:04d}": study.features[at : at + 12] for at in range(0, len(values), 12)})
    )


def with_shuffled_subjects(analysis, seed):
    sheet, groups = analysis.study.dataset.sheet, analysis.study.subjects["group"]
    shuffled = groups.set_axis(np.random.default_rng(seed).permutation(groups.index))
    return replace(
        analysis,
        study=pg.load_study(analysis.study.to_frame(), sheet.assign(group=sheet["subject"].map(shuffled), pair="")),
    )


def test_as_published_matches_the_refitted_reference(flu):
    reference = pd.read_csv(external("reference/other_methods/tcgsa_lr.csv"), index_col="set")
    kegg = pg.load_gene_sets(external("data/gene_sets/kegg_186.gmt"))
    analysis = replace(flu, gene_sets=pg.load_gene_sets({name: kegg[name] for name in reference.index}))
    for (groups, trend, model), theirs in reference.groupby(["groups", "time_func", "model"]):
        ours = (
            tcgsa_of(analysis, groups=("case",) * (groups == 1), trend=trend, model=model, as_published=True)
            .pathways()
            .loc[theirs.index]
        )
        np.testing.assert_allclose(ours["lr"], theirs["LR_refit"], atol=0.01)
        np.testing.assert_allclose(ours["p"], theirs["p_refit"], rtol=0.01, atol=1e-300)
        assert ours["converged"].all()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"model": "1bis", "trend": "cubic"},
        {"groups": ("case",), "trend": "spline"},
        {"groups": ("case",), "model": "1bis"},
    ],
)
def test_uneven_times_and_missing_values_are_never_worse_than_lme4(settings):
    random = np.random.default_rng(0)
    values = (
        null_values(random, 24, 8)
        + random.normal(0, 0.4, (24, 1, 1)) * np.sin(TIMES / 4)
        + random.normal(0, 1, (24, 1, 1))
    )
    values[random.random(values.shape) < 0.1] = np.nan
    even = in_sets_of_12(values, ["case", "control"] * 4)
    sheet = even.study.samples.reset_index()
    tcgsa = tcgsa_of(
        replace(even, study=pg.load_study(even.study.to_frame(), sheet.assign(time=sheet["time"] + random.random(56)))),
        **settings,
    )
    theirs = lme4_tcgsa(tcgsa, ["S0000", "S0012"], knots=2)
    excess = tcgsa.pathways()[["deviance_null", "deviance"]] - theirs[["deviance_null", "deviance"]]
    assert excess.max(axis=None) < 0.01
    assert excess["deviance_null"].abs().min() < 0.01  # the same model; lme4 sometimes stops early on the larger one


def test_the_default_group_test_holds_its_level_with_shuffled_subjects(flu):
    analysis = replace(flu, gene_sets=pg.load_gene_sets("hallmark"))
    tables = pd.concat([tcgsa_of(with_shuffled_subjects(analysis, seed)).pathways() for seed in range(60)])
    assert (tables["p"] < 0.05).mean() <= 0.06
    assert (tables["p_mixture"] < 0.05).mean() > 0.15


def test_the_one_group_test_holds_its_level_with_correlated_genes():
    random = np.random.default_rng(0)
    values = null_values(random, 9600, 6, slope_sd=0) + random.normal(0, 0.2, (800, 6, len(TIMES))).repeat(12, axis=0)
    table = tcgsa_of(in_sets_of_12(values, ["case"] * 6)).pathways()
    assert (table["p"] < 0.05).mean() == pytest.approx(0.05, abs=0.02)
    assert (table["p_mixture"] < 0.05).mean() > 0.2


def test_the_group_p_equals_enumeration_and_opposing_genes_do_not_cancel():
    values = null_values(np.random.default_rng(1), 24, 10)
    values[:12, :5] += np.outer([0.15, -0.15] * 6, TIMES)[:, None]
    analysis = in_sets_of_12(values, ["case"] * 5 + ["control"] * 5)
    table, slopes = tcgsa_of(analysis).pathways(), values[12:] @ (TIMES - TIMES.mean())
    statistics = [
        (((slopes - slopes.mean(axis=1, keepdims=True))[:, cases].sum(axis=1)) ** 2).sum()
        for cases in combinations(range(10), 5)
    ]
    assert table.loc["S0012", "p"] == pytest.approx(np.mean(statistics >= statistics[0] * (1 - 1e-9)), abs=0.05)
    assert table.loc["S0000", "p"] == pytest.approx(2 / 252, abs=0.003)
    assert tcgsa_of(analysis, as_published=True).pathways().loc["S0000", "p"] > 0.05
    np.testing.assert_allclose(table["fdr"], stats.false_discovery_control(table["p"], method="by"))


def test_ward_matches_scipy_and_the_gap_counts_trends():
    random = np.random.default_rng(0)
    clouds = random.normal(size=(20, 3, 37))
    for cloud, labels, spreads in zip(clouds, *ward_cuts(clouds), strict=True):
        for count in range(1, 5):
            expected = fcluster(linkage(cloud.T, "ward"), count, "maxclust")
            assert adjusted_rand_score(expected, labels[count - 1]) == 1
            within = sum(pdist(cloud.T[expected == own]).sum() / (expected == own).sum() for own in set(expected))
            assert spreads[count - 1] == pytest.approx(within)
    shapes = np.array([TIMES, -TIMES, 3 * np.sin(TIMES)])
    for count in (1, 2, 3):
        assert trend_labels(shapes[np.arange(45) % count] + random.normal(0, 0.3, (45, 7)), 0).max() + 1 == count


def test_predictions_follow_the_truth_and_trends_split_rising_from_falling():
    random = np.random.default_rng(0)
    truth = 7 + random.normal(0, 0.5, (12, 6, 1)) + np.outer([0.2] * 8 + [-0.2] * 4, TIMES)[:, None]
    observed = truth + random.normal(0, 0.1, truth.shape)
    observed[0, 0, 0] = np.nan
    tcgsa = tcgsa_of(in_sets_of_12(observed, ["case"] * 6))
    assert np.abs(tcgsa.predicted("S0000")["predicted"] - truth.ravel()).mean() < 0.05
    trends = tcgsa.gene_profiles("S0000")["trend"].groupby("gene").first()
    assert not set(trends[:8]) & set(trends[8:])


def test_a_design_that_cannot_support_a_model_names_one_that_it_can():
    values = null_values(np.random.default_rng(0), 12, 4)
    with pytest.raises(InputError, match=r"needs 4 different times.*linear"):
        tcgsa_of(in_sets_of_12(values[:, :, :3], ["case", "control"] * 2, TIMES[:3]), trend="cubic").pathways()
    with pytest.raises(InputError, match=r"only one subject.*one-group test"):
        tcgsa_of(in_sets_of_12(values, ["case"] * 3 + ["control"])).pathways()
    assert "no set can reach" in tcgsa_of(in_sets_of_12(values, ["case", "control"] * 2)).notes()[0]


def test_the_command_line(tmp_path):
    assert (
        main(
            [
                "tcgsa",
                *FLU_FILES,
                "--gene-sets",
                "hallmark",
                "--group",
                "case",
                "--trend",
                "cubic",
                "--out",
                str(tmp_path),
            ]
        )
        == 0
    )
    pathways, trends = pd.read_csv(tmp_path / "pathways.csv"), pd.read_csv(tmp_path / "trends.csv")
    assert list(pathways.columns[:6]) == ["pathway", "size", "lr", "p", "fdr", "converged"]
    assert "INTERFERON" in pathways["pathway"][0]
    assert (pathways["lr"] >= 0).all()
    assert set(trends["pathway"]) == set(pathways.query("fdr <= 0.05")["pathway"])
