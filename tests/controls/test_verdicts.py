from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import persgp_core as pg
from persgp_core import Analysis, InputError, Window
from persgp_core.controls.labellings import labellings_of
from persgp_core.controls.verdicts import verdicts
from persgp_core.results.caveats import caveats, warnings
from persgp_core.results.sentences import hits_sentence
from tests.controls.plain import panel_test
from tests.inputs import DATA, INTERFERON, external_study, longitudinal
from tests.real_noise import gene_sets, real_noise_study

INTERFERONS = {INTERFERON, "HALLMARK_INTERFERON_ALPHA_RESPONSE"}


def noise(genes, people, visits=5, seed=0):
    random = np.random.default_rng(seed)
    levels = random.normal(8, 1, (genes, 1, 1)) + random.normal(0, 0.2, (genes, people, 1))
    return levels + random.normal(0, 0.2, (genes, people, visits))


def analysis_of(values, cases, sets):
    """The first `cases` subjects are cases; `sets` gives each set's genes by position."""
    groups = ["case"] * cases + ["control"] * (values.shape[1] - cases)
    study = longitudinal(values, range(values.shape[2]), groups)
    return Analysis(study, pg.load_gene_sets({name: study.features[list(genes)] for name, genes in sets.items()}))


def in_twenties(genes):
    return {f"S{start:04d}": range(start, start + 20) for start in range(0, genes, 20)}


def test_a_panel_matches_the_plain_version():
    values, sets = noise(20, 8, 3), [np.arange(start, start + 5) for start in range(0, 16, 3)]
    values[:5, :4, 1:] += 0.5
    values[[12, 13, 14, 15], [0, 1, 2, 3], 2] += 3
    analysis = analysis_of(values, 4, {f"S{at}": genes for at, genes in enumerate(sets)})
    labellings = labellings_of(np.arange(8) < 4, 0)
    expected = panel_test(values.reshape(20, -1), np.repeat(range(8), 3), np.tile(range(3), 8), 0.5, sets, labellings)
    taking_part = analysis.participants()
    found = verdicts(analysis.cache, taking_part, analysis.sets_within(taking_part.genes), 4, 0)
    # Statistics are rounded before they are counted, so near neighbours can change places.
    np.testing.assert_allclose(found.pattern_p, expected[:, :, 0].T, rtol=0.1)
    least = expected.min(axis=0)
    np.testing.assert_allclose(found.p, (least <= least[:, :1]).mean(axis=1), atol=0.045)


def test_flu_has_the_prototypes_leaders_and_the_known_answers(flu):
    expected, table = pd.read_csv(DATA / "controls_flu_pathways.csv", index_col=0), flu.pathways()
    assert set(table.index[:4]) >= INTERFERONS
    assert len(flu.hits()) == pytest.approx(110, abs=15)
    as_typed = replace(flu, study=pg.revise(flu.study, gene_ids="typed"))  # the prototype knew no former symbols
    assert expected.index[:30].isin(as_typed.hits().index).all()
    assert np.median(np.abs(np.log(table["pattern_p"][expected.index] / expected["p_pooled"]))) < np.log(1.5)
    assert flu.hits(Window(0, 12)).empty
    assert flu.hits(Window(0, 24)).empty
    assert len(flu.hits(Window(60, 84))) == pytest.approx(90, abs=15)


def test_flu_has_next_to_no_hit_among_random_sets_of_like_expression(flu):
    random, by_level = np.random.default_rng(0), flu.study.to_frame().mean(axis=1).sort_values().index
    fifth = pd.Series(np.arange(len(by_level)) * 5 // len(by_level), by_level)
    real = [fifth[fifth.index.isin(flu.gene_sets[name])] for name in flu.pathways().index[:600]]
    sets = {
        f"R{number}": [
            g for at, n in own.value_counts().items() for g in random.choice(by_level[fifth == at], n, False)
        ]
        for number, own in enumerate(real)
    }
    # The response is real, so by chance a random set can hold enough of it. Of the 600 real ones, over 100 are hits.
    assert (Analysis(flu.study, pg.load_gene_sets(sets)).specificity()["fdr"] <= 0.1).sum() <= 1


def test_tuberculosis_needs_neither_times_nor_pairs():
    hits = pg.open_sample("tb").hits()
    assert set(hits.index[:2]) == {"HALLMARK_COMPLEMENT", INTERFERON}
    assert hits["fdr"].isna().all()


def test_the_known_answers_of_t_cells_and_type_1_diabetes():
    t_cells = Analysis(external_study("tcell_activation_rade2023"))
    assert list(t_cells.hits()[:6].query("collection == 'Hallmark'").index) == ["HALLMARK_E2F_TARGETS"]
    assert "out of reach" in warnings(t_cells.with_settings(fdr=0.05))[0]
    assert Analysis(external_study("t1d_plasma_liu2018", time_unit="months")).hits().empty


def test_real_people_with_random_labels_rarely_give_a_hit():
    tables = [
        Analysis(real_noise_study("flu", "null", seed, control_visits=7 - 4 * (seed % 2))[0], gene_sets()).specificity()
        for seed in range(16)
    ]
    assert sum((table["fdr"] <= 0.1).any() for table in tables) <= 2
    assert np.mean([(table["p"] <= 0.05).mean() for table in tables]) <= 0.065


@pytest.mark.parametrize(("kind", "pattern"), [("own", "own genes"), ("same", "same genes"), ("whole", "up")])
def test_pathways_planted_in_real_noise_are_found_with_their_pattern(kind, pattern):
    studies = [real_noise_study("flu", kind, seed) for seed in range(2)]
    planted = pd.concat(Analysis(study, gene_sets()).against_controls().loc[names] for study, names in studies)
    assert (planted["specificity_fdr"] <= 0.1).sum() >= 7
    assert pattern in set(planted["pattern"])
    assert planted["pattern"].isin([pattern, "same genes"]).sum() >= 7


def test_a_set_does_not_pass_because_the_controls_calls_lie_elsewhere():
    leaders = pg.open_sample("flu").hits().index[:40]
    assert "GOBP_RESPONSE_TO_VIRUS" in leaders
    assert not leaders.str.contains("NEURON|MORPHOGENESIS").any()


def test_a_broad_one_way_response_leaves_untouched_sets_alone():
    values = noise(2000, 14)
    values[:300, :7, 2:] += 0.6
    analysis = analysis_of(values, 7, in_twenties(2000))
    hits, p = analysis.hits(), analysis.specificity()["p"]
    assert (p.drop(hits.index) <= 0.05).mean() < 0.15
    assert set(hits.index) == set(in_twenties(300))
    assert hits["log2_difference"].to_numpy() == pytest.approx(0.6, abs=0.15)


def test_a_panel_of_40_proteins_finds_the_sets_that_moved():
    values = noise(40, 14)
    values[:30, :7] -= 0.8
    hits = analysis_of(values, 7, {f"S{at}": range(10 * at, 10 * at + 10) for at in range(4)}).hits()
    assert set(hits.index) == {"S0", "S1", "S2"}
    assert (hits["log2_difference"] < -0.6).all()


@pytest.mark.parametrize(("cases", "controls"), [(6, 6), (4, 13), (13, 4)])
def test_a_single_set_in_equal_and_unequal_groups(cases, controls):
    values, sets = noise(400, cases + controls), {"S": range(20)}
    assert analysis_of(values, cases, sets).hits().empty
    values[:20, :cases, 2:] += 0.5
    assert list(analysis_of(values, cases, sets).hits().index) == ["S"]


def test_constant_genes_change_nothing():
    values = noise(400, 10)
    values[:20, :5] += 0.6
    padded = np.concatenate([values, np.full((500, 10, 5), 3.0)])
    sets = in_twenties(400)
    with_constants = analysis_of(padded, 5, sets | {"S0000": [*range(20), 500, 501], "constant": range(600, 620)})
    pd.testing.assert_frame_equal(with_constants.against_controls(), analysis_of(values, 5, sets).against_controls())
    assert not with_constants.de_genes(Window(1, 3))[400:].any(axis=None)


def test_a_window_sees_nothing_outside_it():
    values = noise(400, 10)
    changed = values.copy()
    changed[:100, :5, 3:] += 5
    before, after = (analysis_of(own, 5, in_twenties(400)) for own in (values, changed))
    pd.testing.assert_frame_equal(before.against_controls(Window(0, 2)), after.against_controls(Window(0, 2)))
    assert set(after.hits(Window(4, 4)).index[:5]) == set(in_twenties(100))
    with pytest.raises(InputError, match="outside the study, whose samples span 0 to 4"):
        after.hits(Window(500, 600))


def test_in_a_window_at_the_event_each_counts_from_their_pairs(small, simulation):
    sheet, window = simulation.samples, Window.before_event(60)
    aligned = sheet.assign(time=sheet["time"] - sheet.groupby("pair")["event_time"].transform("first"))
    study = pg.load_study(simulation.expression, aligned.drop(columns="event_time"), simulation.annotation)
    fixed = Analysis(study, small.gene_sets, pg.Settings(priors=pg.Priors(30)))
    pd.testing.assert_frame_equal(small.genes(window), fixed.genes(Window(-60, 0)), atol=1e-3)
    narrow = Window(-12, 12, from_event=True)
    absent = set(sheet["subject"]) - set(aligned.loc[aligned["time"].abs() <= 12, "subject"])
    assert absent
    assert ", ".join(sorted(absent)) in caveats(small, narrow)[0]


def test_the_status_is_confirmed_exactly_for_hits_and_the_papers_list_stays(flu):
    table, paper = flu.pathways(), flu.hits(test="paper")
    assert list(table.index[table["status"] == "confirmed against controls"]) == list(flu.hits().index)
    pd.testing.assert_series_equal(paper["fdr"], flu.enrichment().query("fdr <= 0.1")["fdr"])
    assert set(table.index[table["status"] == "not confirmed"]) == set(paper.index) - set(flu.hits().index)
    assert f"{len(flu.hits())} pathways of {table['specificity_fdr'].count():,}" in hits_sentence(flu, None, table)
    assert "paper's test lists 27" in hits_sentence(flu, None, table)
    assert len(flu.with_settings(bf=12).hits()) != len(flu.hits())


def test_with_too_few_people_or_turned_off_the_papers_list_is_exploratory(small):
    few = Analysis(pg.revise(small.study, dropped=("P4", "P5", "P6")), small.gene_sets, small.settings)
    assert few.why_exploratory() is None  # unpaired people still count
    lost = [f"{group}0{number}" for group in ("case", "control") for number in (4, 5, 6)]
    few = Analysis(pg.revise(small.study, dropped=tuple(lost)), small.gene_sets, small.settings)
    for analysis in (few, small.with_settings(specificity=False)):
        assert set(analysis.hits()["status"]) == {"not checked"}
        assert "exploratory and may hold between any two people" in hits_sentence(analysis, None, analysis.pathways())
    with pytest.raises(InputError, match="has 3 cases and 3 controls"):
        few.hits(test="controls")


def test_a_slider_move_fits_nothing_and_needs_no_permutations(small, monkeypatch):
    small.against_controls()
    monkeypatch.setattr("persgp_core.controls.variation._add_up", None)
    monkeypatch.setattr("persgp_core.controls.shared._terms", None)
    monkeypatch.setattr("persgp_core.pathways.permutation._Shuffler", None)
    assert len(small.with_settings(bf=7.25).against_controls()) == len(small.against_controls())


def test_groups_that_were_not_measured_alike_are_named():
    values = noise(400, 14)
    alike = analysis_of(values, 7, in_twenties(400))
    assert warnings(alike) == []
    random = np.random.default_rng(1)
    values[:, :7] += random.normal(0, 0.3, (400, 7, 5))
    values[:, 7:][random.random((400, 7, 5)) < 0.1] = np.nan
    sheet = alike.study.dataset.sheet
    sheet = sheet.assign(years_frozen=sheet["subject"].str[1:], sex=["F", "M"] * 35)
    study = pg.load_study(analysis_of(values, 7, {"S": range(9)}).study.to_frame(), sheet)
    (warning,) = warnings(Analysis(study, alike.gene_sets))
    assert all(part in warning for part in ("noise", "0% in cases, 10% in controls", "years_frozen (median 3 in"))
    assert "sex" not in warning
