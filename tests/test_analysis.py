import numpy as np
import pandas as pd
import pytest

from persgp_core import Analysis, InputError, Pair, Window, load_gene_sets, load_study, revise, simulate
from persgp_core.results.caveats import caveats
from tests.inputs import INTERFERON, MATRIX, study_of


def test_the_flu_study_gives_its_known_answers(flu):
    assert flu.de_genes().sum().tolist() == pytest.approx([1335, 1129, 1485, 1803, 2427, 1416, 2109], abs=3)
    assert flu.enrichment().index[0] == INTERFERON
    for window, threshold in ((Window(0, 12), 150), (Window(60, 84), 200)):
        assert flu.threshold(window) == pytest.approx(threshold, rel=0.05)
    assert flu.pathways(Window(60, 84)).loc[INTERFERON, "z"] == pytest.approx(8, abs=0.5)
    assert "flu001, flu013, flu016" in flu.study.notes[0]


def test_the_score_is_the_adjusted_geometric_mean_of_each_genes_best_probe(small, simulation):
    de = small.scores().groupby(simulation.annotation.set_index("feature")["gene"]).max() > 4
    name = simulation.planted[0]
    inside = de[de.index.isin(small.gene_sets[name])]
    row = small.pathways().loc[name]
    assert row["score"] == pytest.approx(np.prod(inside.sum() / de.sum() + 1e-6) ** (1 / 6))
    assert row["size"] == len(inside)
    assert set(row["genes"].split(";")) == set(inside.index[inside.any(axis=1)])


def test_planted_pathways_lead_though_cases_share_few_genes(small, simulation):
    first, second = list(simulation.disturbed.values())[:2]
    assert len(first & second) / len(first | second) < 0.3
    for window in small.windows.values():
        assert set(small.enrichment(window).index[:2]) == set(simulation.planted)


def test_defaults_find_the_planted_answer_at_genome_size():
    simulation = simulate(genes=12_000, probes=25_000, seed=5)
    assert set(simulation.planted) <= set(Analysis(simulation.study()).hits().index)


def test_a_simulation_depends_on_its_seed_alone():
    one, same, other = (simulate(genes=900, seed=seed).expression for seed in (1, 1, 2))
    assert one.equals(same)
    assert not one.equals(other)


def test_a_feature_of_several_genes_goes_to_the_one_in_most_sets():
    study = study_of(annotation="feature,gene\nIRF7,A /// B\nSTAT1,C /// A\n")
    sets = load_gene_sets({"one": ["A", "B"], "two": ["b", "C"]})
    assert Analysis(study, sets).feature_genes.tolist() == ["B", "C"]


def test_a_gene_is_de_in_a_window_only_if_the_curves_part_there(flu):
    values, samples = flu.study.to_frame().copy(), flu.study.samples
    early = samples[samples["time"] <= 24].reset_index().set_index(["subject", "time"])["sample"]
    for pair in flu.study.pairs:
        both = pd.concat([early[pair.case], early[pair.controls[0]]], axis=1).dropna().to_numpy()
        values[both[:, 0]] = values[both[:, 1]].to_numpy()
    alike_at_first = Analysis(load_study(values, flu.study.dataset.sheet), flu.gene_sets)
    assert alike_at_first.de_genes(Window(0, 12)).sum().mean() < 10
    late = Window(60, 84)
    assert flu.de_genes(late).sum().mean() == pytest.approx(1345, abs=15)
    assert (flu.scores(late) > flu.threshold(late)).sum().mean() == pytest.approx(1373, abs=15)


def test_what_is_left_out_is_named(small, simulation):
    sheet = simulation.samples.copy()
    sheet.loc[sheet["pair"] == "P2", "event_time"] = np.nan
    values = simulation.expression.copy()
    values.loc["probe000003", values.columns.str.startswith("case01")] = np.nan
    analysis = Analysis(load_study(values, sheet, simulation.annotation), small.gene_sets, small.settings)
    window = Window.before_event(500)
    assert "P2" not in analysis.scores(window)
    assert analysis.scores().loc["probe000003"].isna().tolist() == [True] + [False] * 5
    notes = " ".join(caveats(analysis, window))
    assert "left out of this window: P2" in notes
    assert "outside the sampled times of P1" in notes
    assert "1 in P1" in notes
    assert "Use more permutations" in " ".join(caveats(analysis.with_settings(permutations=20)))


def test_a_pair_with_no_de_gene_leaves_the_score_alone(small, simulation):
    values = simulation.expression.copy()
    values.loc[:, values.columns.str.match("(case|control)06")] = 7.0
    study = load_study(values, simulation.samples, simulation.annotation, time_unit="weeks")
    flat, five = (Analysis(s, small.gene_sets, small.settings) for s in (study, revise(study, pairs=study.pairs[:5])))
    pd.testing.assert_series_equal(flat.pathways()["score"].sort_index(), five.pathways()["score"].sort_index())
    assert "left out of the pathway score: P6." in " ".join(caveats(flat))


def test_bad_input_says_what_to_do(small):
    assert "Lower the threshold" in caveats(small.with_settings(bf=500))[0]
    with pytest.raises(InputError, match="Lower the threshold"):
        small.with_settings(bf=500).hits(test="paper")
    unmatched = Analysis(study_of(MATRIX.replace("IRF7", "1_at").replace("STAT1", "2_at")))
    with pytest.raises(InputError, match=r"1_at.*annotation"):
        unmatched.pathways()
    assert unmatched.scores().notna().all(axis=None)
    with pytest.raises(InputError, match="control01 is not a case"):
        revise(small.study, pairs=(Pair("X", "control01", ("control02",)),))


def test_a_kl_threshold_set_by_hand_decides_the_papers_calls_and_nothing_else(flu):
    window, strict = Window(60, 84), flu.with_settings(kl=2000)
    expected = flu.de_genes(window) & (flu.scores(window) > 2000).to_numpy()
    assert 0 < expected.sum(axis=None) < flu.de_genes(window).sum(axis=None) / 2
    pd.testing.assert_frame_equal(strict.de_genes(window), expected)
    assert strict.with_settings(bf=9).threshold(window) == 2000
    pd.testing.assert_frame_equal(strict.specificity(window), flu.specificity(window))
