import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from persgp_core import Analysis, Priors, Settings, Window, gene_curves, load_study
from persgp_core.gp.curves import predict
from persgp_core.gp.observations import Observations
from persgp_core.gp.posterior import log_evidence
from persgp_core.gp.threshold import derive_kl_threshold
from persgp_core.study.length_scale import length_scale_of
from tests.gp.dense_gp import dense_fit
from tests.inputs import DATA, longitudinal

REFERENCE = json.loads((DATA / "scores.json").read_text())
AUTHORS = json.loads((DATA / "authors_scripts.json").read_text())


def analysis_of(case):
    sides = [(group, time) for group in ("case", "control") for time in case[f"{group}_times"]]
    sheet = pd.DataFrame([(f"s{i}", group, group, time, "P") for i, (group, time) in enumerate(sides)])
    sheet.columns = ["sample", "subject", "group", "time", "pair"]
    rows = {feature["name"]: feature["case"] + feature["control"] for feature in case["features"]}
    study = load_study(pd.DataFrame(rows, index=sheet["sample"].to_numpy()).T, sheet, scale="log2", replicates="keep")
    return Analysis(study, settings=Settings(priors=Priors(case["length_scale"]))), Window(*case["window"])


@pytest.mark.parametrize("case", REFERENCE, ids=lambda case: case["name"])
def test_scores_and_bands_match_the_reference(case):
    analysis, window = analysis_of(case)
    for feature in case["features"]:
        assert analysis.scores().loc[feature["name"], "P"] == pytest.approx(feature["bf"], abs=0.02)
        assert analysis.scores(window).loc[feature["name"], "P"] == pytest.approx(feature["kl"], rel=0.02, abs=0.1)
        row = np.flatnonzero(analysis.study.features == feature["name"])
        sides = analysis.pair_comparison(analysis.study.pairs[0]).sides
        ends = [analysis.scorer.curves(side, np.array([window.end]), row) for side in sides]
        assert [end.mean.item() for end in ends] == pytest.approx(feature["mean_at_window_end"], abs=0.01)
        assert [end.variance.item() for end in ends] == pytest.approx(feature["variance_at_window_end"], rel=0.02)


@pytest.mark.parametrize(("case", "offset"), list(zip(AUTHORS, [2.1, 2.5], strict=True)), ids=["dense", "sparse"])
def test_ranks_agree_with_the_authors_scripts(case, offset):
    analysis, window = analysis_of(case)
    theirs = pd.DataFrame(case["features"]).set_index("name")
    bf, kl = (analysis.scores(chosen)["P"][theirs.index] for chosen in (None, window))
    assert stats.spearmanr(bf, theirs["bf"]).statistic > 0.995
    assert stats.spearmanr(kl, theirs["kl"]).statistic > 0.995
    assert (bf - theirs["bf"]).median() == pytest.approx(offset, abs=0.1)


@pytest.mark.parametrize(
    ("count", "priors"),
    [
        (240, Priors(27)),
        (60, Priors(5)),
        (14, Priors(30, length_spread=0.2, signal_scale=3, noise_scale=0.2)),
        (9, Priors(200, signal_scale=0.1, noise_scale=0.0005)),
    ],
)
@pytest.mark.parametrize("pooled", [False, True])
def test_large_samples_other_priors_and_missing_values_match_dense_quadrature(count, priors, pooled):
    random = np.random.default_rng(count)
    times, new_times = np.sort(random.uniform(0, 108, count)), np.array([20.0, 120.0])
    values = 8 + np.outer(np.sin(times / 20), [0, 0.4, 2]) + random.normal(0, 0.25, (count, 3))
    values[random.permutation(count)[: count // 5], 1] = np.nan
    seen = Observations.of(times, values, priors)
    if pooled:
        one, other = (
            Observations.of(times[own], values[own], priors) for own in np.split(random.permutation(count), [4])
        )
        seen = one.pooled_with(other)
    evidence, curves = log_evidence(seen, priors), predict(seen, priors, new_times)
    for feature in range(3):
        expected, mean, variance = dense_fit(times, values[:, feature], priors, new_times)
        assert evidence[feature] == pytest.approx(expected, abs=0.015)
        assert curves.mean[:, feature] == pytest.approx(mean, abs=0.01)
        assert curves.variance[:, feature] == pytest.approx(variance, rel=0.02)


@given(st.integers(0, 10**6), st.floats(0.02, 0.6))
def test_a_missing_value_is_a_sample_left_out(seed, share):
    random = np.random.default_rng(seed)
    times, values = np.sort(random.uniform(0, 100, 8)), random.normal(5, 0.5, (8, 1500))
    values[random.random(values.shape) < share] = np.nan
    evidence = log_evidence(Observations.of(times, values, Priors(25)), Priors(25))
    assert (np.isnan(evidence) == ((~np.isnan(values)).sum(axis=0) < 3)).all()
    for feature in random.choice(np.flatnonzero(~np.isnan(evidence)), 4):
        seen = ~np.isnan(values[:, feature])
        alone = log_evidence(Observations.of(times[seen], values[seen][:, [feature]], Priors(25)), Priors(25))
        assert evidence[feature] == pytest.approx(alone[0], abs=0.005)


def test_few_null_features_pass_bf_4():
    values = np.random.default_rng(0).normal(7, 0.3, (5000, 2, 7))
    scores = Analysis(longitudinal(values, np.arange(7) * 20, ["case", "control"])).scores()
    assert (scores > 4).to_numpy().mean() < 0.02


def test_the_baseline_option_ignores_a_lasting_difference():
    values = np.random.default_rng(0).normal(7, 0.2, (50, 2, 7))
    shifted = values + np.array([3, 0])[:, None]
    plain, moved = (Analysis(longitudinal(v, np.arange(7), ["case", "control"])) for v in (values, shifted))
    assert (moved.scores() > 10).all(axis=None)
    centred = [analysis.with_settings(baseline=True).scores() for analysis in (plain, moved)]
    np.testing.assert_allclose(*centred, atol=1e-3)


@pytest.mark.parametrize(
    ("times", "unit", "expected"),
    [
        ([0, 26, 52, 78], "weeks", 30),
        ([0, 182, 364, 546], "days", 210),
        ([0, 26, 52, 78], None, 19.5),
        ([0, 40, 80, 120], "weeks", 30),
        ([0, 50, 100, 200], "weeks", 50),
        ([0, 12, 48, 108], "hours", 27),
    ],
)
def test_study_length_scale(times, unit, expected):
    study = longitudinal(np.ones((1, 2, 4)), times, ["case", "control"], time_unit=unit)
    assert length_scale_of(study.samples, study.time_unit)[0] == pytest.approx(expected)


def test_the_kl_threshold_is_the_mode_of_scipys_density_on_a_log_axis():
    random = np.random.default_rng(0)
    bf, kl = random.normal(2, 4, 5000), random.gamma(3, 60, 5000)
    logs = np.log(kl[np.abs(bf - 4) <= 1])
    grid = np.linspace(logs.min(), logs.max(), 4000)
    expected = np.exp(grid[stats.gaussian_kde(logs)(grid).argmax()])
    assert derive_kl_threshold(bf, kl, 4).value == pytest.approx(expected, rel=0.01)
    widened = derive_kl_threshold(bf, kl, 40)
    assert (widened.count, widened.bf_margin > 1) == (30, True)


def test_bands_are_90_percent_intervals(flu):
    shown = gene_curves(flu, "ifi27")
    points = shown.points.query("pair == 'P1' and group == 'case'")
    curve = shown.curves.query("pair == 'P1' and group == 'case'").iloc[20]
    _, mean, variance = dense_fit(points["time"], points["value"].to_numpy(), Priors(27), np.array([curve["time"]]))
    assert [curve["low"], curve["high"]] == pytest.approx(
        stats.norm.interval(0.9, mean[0], variance[0] ** 0.5), abs=0.005
    )
