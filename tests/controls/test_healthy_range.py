import numpy as np
import pytest

import persgp_core as pg
from persgp_core import Analysis
from persgp_core.results.sentences import patient_sentence
from tests.controls.test_verdicts import analysis_of, in_twenties, noise
from tests.inputs import INTERFERON


def test_flu_cases_lie_beyond_the_range_and_held_out_controls_hardly(flu):
    genes = {name: len(pg.patient_profile(flu, name).genes) for name in flu.study.columns_of}
    assert all(300 <= genes[name] <= 1900 for name in flu.study.subjects_in("case"))
    assert max(genes[name] for name in flu.study.subjects_in("control")) == pytest.approx(65, abs=3)
    table = pg.patient_pathways(flu)
    assert (table["group"] == "control").sum() <= 0.01 * 8 * len(flu.pathways())
    interferon = table.xs(INTERFERON, level="pathway")
    assert (interferon["group"] == "case").sum() == flu.pathways().loc[INTERFERON, "cases"] == 9
    assert not interferon["only_here"].any()


def test_the_band_covers_nine_tenths_of_a_held_out_controls_samples(flu):
    sheet, inside = flu.study.dataset.sheet, []
    for control in flu.study.subjects_in("control"):
        relabelled = sheet.assign(group=sheet["group"].mask(sheet["subject"] == control, "case"))
        held_out = Analysis(pg.load_study(flu.study.to_frame()[::4], relabelled), flu.gene_sets)
        for gene in held_out.study.features[::80]:
            course = pg.gene_band(held_out, gene)
            points = course.points[course.points["subject"] == control].merge(course.band, on="time")
            inside += list(points["value"].between(points["low"], points["high"]))
    assert np.mean(inside) == pytest.approx(0.9, abs=0.03)


def test_only_what_one_patient_has_is_marked_as_theirs_alone():
    values = noise(600, 14)
    values[:10, 0, 2:] -= 2.5
    values[20:30, :4, 2:] += 2.5
    analysis = analysis_of(values, 7, in_twenties(600))
    profile = pg.patient_profile(analysis, "s00")
    assert profile.pathways["only_here"].to_dict() == {"S0000": True, "S0020": False}
    assert profile.pathways.loc["S0020", "other_cases"] == 3
    assert profile.genes.loc["G0003", "difference"] == pytest.approx(-2.5, abs=0.7)
    assert "Only in this person: S0000." in patient_sentence("s00", profile)
    assert patient_sentence("s06", pg.patient_profile(analysis, "s06")).startswith("Nothing stands out")


def test_arrows_point_where_the_curves_differ_most_or_say_mixed(flu):
    by_pair = pg.pathway_grid(flu, INTERFERON).set_index(["gene", "pair"]).loc["IFI44L"]
    # In P1 the case starts over 2 below its control, and ends as far above.
    assert by_pair["direction"][["P1", "P2"]].tolist() == ["mixed", "up"]
    by_patient = pg.patient_grid(flu, INTERFERON).set_index(["gene", "subject"]).loc["IFI44L"]
    assert (by_patient["difference"] > 2).all()


def test_a_pathways_activity_is_in_log2_units():
    values = noise(400, 12)
    values[:20, :6, 3:] += 1
    course = pg.pathway_activity(analysis_of(values, 6, in_twenties(400)), "S0000")
    means = course.points.pivot_table("value", "group", "time")
    np.testing.assert_allclose(means, [[0, 0, 0, 1, 1], [0] * 5], atol=0.08)
