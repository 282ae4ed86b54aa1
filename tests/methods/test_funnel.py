from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.interpolate import make_smoothing_spline
from sklearn.linear_model import ElasticNet

import persgp_core as pg
from persgp_core import Funnel, FunnelSettings, InputError
from persgp_core.cli import main
from persgp_core.methods.funnel import rank_test
from persgp_core.methods.funnel.curves import Smoother, eigenfunctions
from persgp_core.methods.funnel.output import hits
from persgp_core.methods.funnel.weights import gene_weights
from tests.inputs import external, longitudinal
from tests.methods.test_peep import FLU_FILES


def funnel_of(analysis, **settings):
    return Funnel(analysis.with_settings(funnel=FunnelSettings(**settings)))


def with_shuffled_genes(analysis, seed):
    study = analysis.study
    return replace(
        analysis, study=replace(study, values=np.asfortranarray(np.random.default_rng(seed).permutation(study.values)))
    )


def scikit_learn_weights(functions, curve):
    """The elastic net of one gene, set up through the Gram matrix of its sets' stacked eigenfunctions."""
    phi = functions.reshape(-1, functions.shape[2])
    values, vectors = np.linalg.eigh(phi @ phi.T)
    kept = values > 0.01 * values.sum()
    design, y = (vectors[:, kept] * values[kept] ** 0.5).T, vectors[:, kept].T @ phi @ curve / values[kept] ** 0.5
    model = ElasticNet(0.41 / len(y), l1_ratio=0.4 / 0.41, fit_intercept=False, tol=1e-10, max_iter=100_000)
    squares = (model.fit(design, y).coef_ ** 2).reshape(-1, 3).sum(axis=1)
    return squares / (squares.sum() or 1)


def test_as_published_matches_the_authors_package(flu):
    kegg = pg.load_gene_sets(external("data/gene_sets/kegg_186.gmt"))
    funnel = funnel_of(replace(flu, gene_sets=kegg), subjects=("flu001",), as_published=True)
    f, p, weights = (
        pd.read_csv(external(f"reference/other_methods/funnel_{name}.csv"), index_col=0)
        for name in ("fstats", "pvalues", "weights_exact_integrals")
    )
    np.testing.assert_allclose(funnel.genes().loc["flu001", "F"][f.index], f["F"], atol=1e-7)
    np.testing.assert_allclose(funnel.subjects().loc["flu001", "p"][p.index], p["p_exact_integrals"], atol=1e-6)
    ours = funnel.weights().set_index(["pathway", "gene"])["weight"]
    theirs = weights.set_index("gene", append=True)["weight"].rename_axis(ours.index.names)
    assert ours.sub(theirs, fill_value=0).abs().max() < 1e-7


def test_curves_and_weights_match_scipy_and_scikit_learn(flu):
    series = Funnel(flu).series("flu005")
    smoother, members = Smoother.at(series.times), series.background.members
    curves, grid = series.genes @ smoother.to_coordinates, np.linspace(0, 1, 2001)
    drawn = smoother.evaluate(curves[:1], grid)[0]
    np.testing.assert_allclose(
        drawn, make_smoothing_spline(series.times, series.genes[0], lam=10**-3.5)(grid), atol=1e-8
    )
    assert np.trapezoid(drawn**2, grid) == pytest.approx(curves[0] @ curves[0], rel=1e-4)

    weights, functions = gene_weights(members, curves).toarray(), eigenfunctions(members, curves)
    for gene in np.flatnonzero(members.sum(axis=0) > 1)[::40]:
        sets = np.flatnonzero(members[:, [gene]].toarray())
        np.testing.assert_allclose(weights[sets, gene], scikit_learn_weights(functions[sets], curves[gene]), atol=1e-4)


def test_unit_weights_without_correlation_give_mann_whitney(flu):
    members = flu.background().members[:1]
    f = np.random.default_rng(0).random(members.shape[1])
    inside = members.toarray()[0] > 0
    expected = stats.mannwhitneyu(f[inside], f[~inside], alternative="greater").pvalue
    assert rank_test.published_p(members, f, 0, 10**9)[0] == pytest.approx(expected, rel=1e-6)


def test_with_shuffled_gene_labels_the_default_holds_its_level_and_the_published_test_does_not(flu):
    shuffled = [with_shuffled_genes(flu.with_settings(min_size=20), seed) for seed in range(2)]
    default, published = (
        np.mean(
            [
                (funnel_of(one, subjects=("flu001",), as_published=choice).subjects()["p"] < 0.05).mean()
                for one in shuffled
            ]
        )
        for choice in (False, True)
    )
    assert default <= 0.06
    assert published > 0.1


def test_what_is_left_out_is_explained():
    values = np.random.default_rng(0).normal(7, 1, (200, 2, 6))
    values[0], values[1, 0, 2], values[2:12] = 7, np.nan, 7 + values[2:12] / 100
    study = longitudinal(values, range(6), ["case", "control"], dropped=("s01_00", "s01_01"))
    analysis = pg.Analysis(study, pg.load_gene_sets({"A": study.features[:60], "B": study.features[40:90]}))
    funnel = funnel_of(analysis, smallest_iqr=0.05)
    assert funnel.notes() == [
        "s01: FUNNEL needs 5 different times of a subject, and this one has 4.",
        "Left out genes with a missing value: up to 1 gene in a subject.",
        "Left out genes that are constant: up to 1 gene in a subject.",
        "Left out genes under the IQR filter: up to 10 genes in a subject.",
    ]
    assert funnel.subjects().notna().all(axis=None)
    with pytest.raises(InputError, match="no subject nobody"):
        funnel_of(analysis, subjects=("nobody",)).pathways()


def test_the_command_line_combines_subjects_by_fishers_method(tmp_path):
    assert (
        main(
            [
                "funnel",
                *FLU_FILES,
                "--subject",
                "flu005",
                "--subject",
                "flu006",
                "--gene-sets",
                "hallmark",
                "--out",
                str(tmp_path),
            ]
        )
        == 0
    )
    genes, subjects, pathways = (pd.read_csv(tmp_path / f"{name}.csv") for name in ("genes", "subjects", "pathways"))
    assert (list(genes.columns), len(genes)) == (["subject", "gene", "F"], 2 * 4147)
    best = pathways.iloc[0]
    expected = stats.combine_pvalues(subjects.loc[subjects["pathway"] == best["pathway"], "p"]).pvalue
    assert (best["p"], best["bonferroni"]) == pytest.approx((expected, expected * len(pathways)))
    assert "INTERFERON" in best["pathway"]
    assert pd.read_csv(tmp_path / "weights.csv").groupby(["subject", "gene"])[
        "weight"
    ].sum().to_numpy() == pytest.approx(1)


def test_compare_takes_the_cases_hits():
    values = np.random.default_rng(0).normal(8, 0.2, (200, 8, 8))
    values[:20, :4] += np.arange(8) / 3
    values[20:40, 4:] += np.arange(8) / 3
    study = longitudinal(values, range(8), ["case"] * 4 + ["control"] * 4)
    sets = pg.load_gene_sets({"cases": study.features[:20], "controls": study.features[20:40]})
    assert list(hits(pg.Analysis(study, sets), None).query("hit").index) == ["cases"]
