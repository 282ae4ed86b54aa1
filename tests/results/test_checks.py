import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import interpolate as scipy_interpolate
from scipy import stats

import persgp_core as pg
from persgp_core import Analysis, InputError, Pair, Window, revise
from persgp_core.cli import main
from persgp_core.gp.curves import predict_observation
from persgp_core.gp.observations import Observations
from persgp_core.methods.combined import pooled
from persgp_core.methods.rank_product import rank_products
from persgp_core.pathways.fisher import combined_p, overlap_p
from persgp_core.results.agreement import memberships
from persgp_core.results.replication import read_pathway_table
from persgp_core.study.interpolation import interpolate
from tests.commands.test_cli import command
from tests.gp.dense_gp import dense_fit
from tests.inputs import INTERFERON, file, longitudinal

BEFORE = Window.before_event(26)


def test_two_controls_are_compared_as_a_pair_would_be(flu):
    sheet = flu.study.dataset.sheet.query("subject in ['flu014', 'flu011']").assign(
        pair="P", group=lambda rows: rows["subject"]
    )
    two_controls = Analysis(pg.load_study(flu.study.to_frame(), sheet, case="flu014"))
    assert flu.control_counts()["P1"] == two_controls.de_genes()["P"].sum()


@given(st.integers(1, 3000), st.floats(0, 1), st.floats(0, 1))
def test_fisher_matches_scipy(total, one, other):
    one, other = round(one * total), round(other * total)
    overlaps = np.unique(np.linspace(max(0, one + other - total), min(one, other), 30).astype(int))
    expected = stats.hypergeom.sf(overlaps - 1, total, one, other)
    np.testing.assert_allclose(overlap_p(overlaps, one, other, total), expected, rtol=1e-8, atol=1e-300)


def test_fishers_combination_matches_scipy():
    assert combined_p(np.array([0.01, np.nan, 0.3])) == pytest.approx(stats.combine_pvalues([0.01, 0.3]).pvalue)


def test_the_combined_method_pools_on_the_events_clock(small, simulation):
    sheet = simulation.samples
    aligned = sheet["time"] - sheet.groupby("pair")["event_time"].transform("first")
    as_two = sheet.assign(subject=sheet["group"], pair="P", time=aligned).drop(columns="event_time")
    settings = pg.Settings(priors=pg.Priors(30))
    two = Analysis(
        pg.load_study(simulation.expression, as_two, simulation.annotation, replicates="keep"),
        small.gene_sets,
        settings,
    )
    np.testing.assert_allclose(
        pooled(small, BEFORE).scores.values, two.scores(Window(-26, 0))["P"], rtol=0.01, atol=0.01
    )
    de, name = two.de_genes(Window(-26, 0))["P"], simulation.planted[0]
    expected = stats.fisher_exact(pd.crosstab(de, de.index.isin(small.gene_sets[name])), alternative="greater").pvalue
    assert pg.combined_method(small, BEFORE).loc[name, "p"] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("window", [None, Window(1, 4)])
def test_rank_products_are_uniform_under_the_null_and_find_a_shift(window):
    values = np.random.default_rng(0).normal(7, 0.3, (3000, 12, 6))
    values[:20, ::2, 3] += 3
    table = rank_products(pg.Cache(), longitudinal(values, range(6), ["case", "control"] * 6), window)
    assert (table["p_down"][20:] < 0.05).mean() == pytest.approx(0.05, abs=0.012)
    assert (table["fdr"][:20] < 0.05).all()
    assert (table["fdr"][20:] < 0.05).sum() <= 4


def test_interpolation_matches_scipy_around_missing_values():
    random = np.random.default_rng(0)
    times, new_times, values = (
        np.array([0.0, 1, 4, 5, 9]),
        np.array([-2, 0, 3, 5, 8.5, 12]),
        random.normal(size=(5, 60)),
    )
    values[random.random(values.shape) < 0.3] = np.nan
    held, continued = (interpolate(times, values, new_times, extrapolate=choice) for choice in (False, True))
    for feature, seen in enumerate(~np.isnan(values.T)):
        if seen.sum() > 1:
            line = scipy_interpolate.make_interp_spline(times[seen], values[seen, feature], k=1)
            np.testing.assert_allclose(continued[:, feature], line(new_times))
            np.testing.assert_allclose(held[:, feature], np.interp(new_times, times[seen], values[seen, feature]))


def test_overlaps_between_methods_match_scipy(flu):
    agreement = pg.compare_methods(flu)
    hits = agreement.hits_by("method", analysis="time-course").astype(bool)
    assert agreement.counts().loc["time-course", ["Personalised", "Paper's test"]].tolist() == [len(flu.hits()), 27]
    assert "Combined, Rank product, Paper's test: no people are shuffled" in agreement.notes[-1]
    expected = stats.fisher_exact(pd.crosstab(hits["Personalised"], hits["Combined"]), alternative="greater").pvalue
    assert agreement.overlaps().iloc[0]["p"] == pytest.approx(expected)
    assert memberships(agreement.hits_by("analysis", method="Personalised"))[INTERFERON] == "101"


def test_compare_says_which_methods_ran_otherwise_or_cannot_use_a_window(small):
    changed = small.with_settings(peep=pg.PeepSettings(3), tcgsa=pg.TcgsaSettings(as_published=True))
    notes = pg.compare_methods(changed, ["PEEP", "TcGSA"]).notes
    assert "PEEP ran with other than default settings: z threshold 3." in notes
    assert "TcGSA: no window can be used, so only the whole time course is compared." in notes


def test_replication_reads_another_table_and_matches_scipy(small):
    mine, theirs = small.enrichment(), small.pathways(BEFORE)
    typed = (
        theirs[["p"]].rename(index=str.lower, columns={"p": "P-value"}).rename_axis("Term").to_csv(sep=";", decimal=",")
    )
    result = pg.replication(mine, read_pathway_table(file(typed))[""])
    assert result.rho == pytest.approx(stats.spearmanr(mine["p"], theirs["p"][mine.index]).statistic)
    with pytest.raises(InputError, match="Use the same gene sets"):
        pg.replication(mine, pd.Series({"other": 0.5}))


def test_a_predicted_visit_matches_dense_quadrature_and_its_band_covers():
    random, times = np.random.default_rng(0), np.arange(8) * 15.0
    kernel = 0.3 * np.exp(-(np.subtract.outer(times, times) ** 2) / 1800) + 0.04 * np.eye(8)
    values = 7 + random.multivariate_normal(np.zeros(8), kernel, (1500, 2))
    mean, _ = predict_observation(Observations.of(times[1:], values[:3, 0, 1:].T, pg.Priors(30)), pg.Priors(30), 0.0)
    assert mean == pytest.approx(
        [dense_fit(times[1:], y, pg.Priors(30), np.zeros(1))[1][0] for y in values[:3, 0, 1:]], abs=0.005
    )
    analysis = Analysis(longitudinal(values, times, ["case", "control"]), settings=pg.Settings(priors=pg.Priors(30)))
    visits = pg.leave_one_visit_out(analysis)
    assert visits["coverage"].mean() == pytest.approx(0.9, abs=0.04)
    assert visits["linear_error"].iloc[0] == pytest.approx(np.sqrt(np.mean((values[:, 0, 0] - values[:, 0, 1]) ** 2)))
    assert visits["gp_error"].min() > 0.2  # nothing predicts the noise itself


def test_leaving_a_pair_out_equals_an_analysis_without_it(small):
    published = small.with_settings(null="paper", specificity=False)  # whose strata do not depend on the samples
    without = Analysis(revise(small.study, pairs=small.study.pairs[1:]), small.gene_sets, published.settings)
    fdr = pg.leave_one_pair_out(published)["P1"]
    # Other shuffles are drawn, so the two agree up to sampling error.
    np.testing.assert_allclose(fdr, without.enrichment().loc[fdr.index, "fdr"], rtol=0.3, atol=0.01)
    # A set that only P1 disturbs must fall with it.
    values = np.random.default_rng(0).normal(8, 0.1, (400, 4, 6))
    values[:20, 0] += 3
    values[100:120, [0, 2]] += 3
    study = longitudinal(values, range(6), ["case", "control"] * 2)
    sets = pg.load_gene_sets({"own": study.features[:20], "shared": study.features[100:120]})
    fdr = pg.leave_one_pair_out(Analysis(study, sets).with_settings(fdr=1))
    assert fdr.loc["own", "P1"] > 0.1 > max(fdr.loc["own", "P2"], fdr.loc["shared", "P1"])
    lone = Analysis(
        revise(small.study, pairs=(Pair("P", "case01", ("control01",)),)), small.gene_sets, published.settings
    )
    with pytest.raises(InputError, match="only one pair"):
        pg.leave_one_pair_out(lone)


def test_leaving_a_pair_out_against_controls_equals_dropping_both(small):
    without = Analysis(revise(small.study, dropped=("case02", "control02")), small.gene_sets, small.settings)
    fdr = pg.leave_one_pair_out(small)["P2"]
    assert list(fdr.index) == list(small.hits().index)
    np.testing.assert_allclose(fdr, without.specificity()["fdr"][fdr.index])
    assert not np.allclose(fdr, small.hits()["specificity_fdr"], rtol=0.3)


@pytest.mark.parametrize(("specificity", "column"), [(True, "specificity_fdr"), (False, "fdr")])
def test_each_threshold_gives_what_the_slider_would(flu, specificity, column):
    flu = replace(flu, gene_sets=pg.load_gene_sets("hallmark")).with_settings(specificity=specificity)
    fdr = pg.across_thresholds(flu)
    np.testing.assert_allclose(fdr[9], flu.with_settings(bf=9).pathways().loc[fdr.index, column])
    assert not np.allclose(fdr[9], fdr[4], rtol=0.1)


def test_more_noise_blurs_the_ranking(small):
    spearman = pg.added_noise(small, levels=(0, 0.25, 3))["spearman"]
    assert spearman[0] == pytest.approx(1)
    assert spearman[0.25] > spearman[3]


def test_the_scan_finds_interferon_no_sooner_than_hour_29(flu):
    scan = pg.window_scan(flu)
    interferon = scan[scan["pathway"] == INTERFERON].set_index("start")
    assert (len(interferon), scan["end"][0]) == (20, 12)
    assert 29 <= interferon["onset"][0] <= 53
    assert (interferon.loc[45:, "fdr"] <= 0.1).all()
    assert scan["onset"].min() >= 29
    assert (scan["fdr"] >= stats.false_discovery_control(scan["p"]) - 1e-12).all()
    with pytest.raises(InputError, match="event_time"):
        pg.window_scan(flu, from_event=True)


def test_the_command_line_writes_every_check(files, small, tmp_path):
    small.pathways(BEFORE).to_csv(tmp_path / "other.csv")
    checks = [
        "--robustness",
        "--scan",
        "3",
        "--scan-width",
        "40",
        "--scan-to-event",
        "--replicate",
        str(tmp_path / "other.csv"),
    ]
    assert main(command(files, tmp_path, "--permutations", "5000", *checks)) == 0
    for name, expected in (("combined", pg.combined_method(small)), ("rank_product", pg.rank_product_method(small))):
        np.testing.assert_allclose(pd.read_csv(tmp_path / f"{name}.csv")["p"], expected["p"])
    for name in ("overlaps", "added_noise", "leave_one_pair_out", "leave_one_visit_out", "across_thresholds"):
        assert len(pd.read_csv(tmp_path / f"{name}.csv"))
    assert pd.read_csv(tmp_path / "scan.csv")["end"].max() == pytest.approx(0, abs=0.5)
    assert json.loads((tmp_path / "summary.json").read_text())["replication"]["pathways"] == len(small.pathways())


def test_the_rank_product_calls_no_gene_in_noise():
    study = longitudinal(np.random.default_rng(0).normal(8, 1, (300, 12, 4)), range(4), ["case", "control"] * 6)
    analysis = Analysis(study, pg.load_gene_sets({"S": study.features[:100]}))
    assert pg.rank_product_method(analysis).loc["S", "overlap"] <= 3


def test_a_part_left_out_is_the_study_without_those_pairs(flu):
    fdr = pg.leave_one_pair_out(flu, parts=3)
    without = pg.revise(flu.study, dropped=[name for pair in flu.study.pairs[1::3] for name in pair.subjects])
    expected = pg.Analysis(without, flu.gene_sets).against_controls()["specificity_fdr"]
    assert fdr["part 2"].to_numpy() == pytest.approx(expected[fdr.index])
    assert fdr["part 3"].to_numpy() != pytest.approx(expected[fdr.index])
