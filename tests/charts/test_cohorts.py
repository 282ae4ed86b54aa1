from dataclasses import replace

import pytest

import persgp_core as pg
from persgp_core.charts import design, peep, subtypes, views
from persgp_core.charts.figure import Recipe
from persgp_core.sharing.pins import default_pins, pin_of
from tests.charts.test_charts import assert_draws

PEOPLE = ("case07", "case21", "control03")


def figures(cohort, people=()):
    pathway, gene = cohort.hits().index[0], cohort.genes()["cases_beyond"].idxmax()
    recipes = {
        "cases": Recipe("pathway", None, pathway, test="controls"),
        "pairs": Recipe("pathway", None, pathway),
        "activity": Recipe("activity", None, pathway),
        "gene": Recipe("gene", None, gene),
        **{kind: Recipe(kind) for kind in ("counts", "overlap", "people", "subtypes", "patient map")},
    }
    drawn = {name: views.draw(cohort, replace(recipe, people=people)) for name, recipe in recipes.items()}
    timeline = design.timeline(cohort.study, [pg.Window(40, 60)], people)
    return drawn | {"timeline": timeline, "peep": peep.personal_profiles(pg.Peep(cohort))}


def test_no_chart_gives_everyone_a_row_a_column_or_a_panel(cohort):
    for name, figure in figures(cohort).items():
        assert_draws(figure)
        marks = [table for key, table in figure.tables.items() if key not in ("events", "patients")]
        for column in ("row", "column", "pair", "header", *["subject"] * (name != "gene")):
            assert all(table[column].nunique() <= 48 for table in marks if column in table), name


def test_the_summary_counts_what_the_grid_holds(cohort):
    grid = pg.patient_grid(cohort, cohort.hits().index[0]).query("subject != 'all cases'")
    shares, drawn = grid.groupby("gene")["beyond"].mean(), figures(cohort)
    summary = drawn["cases"].tables["counts"].groupby("gene")["share"].sum()
    assert summary.to_numpy() == pytest.approx(shares[summary.index])
    assert summary.min() == pytest.approx(shares.nlargest(20).min())
    assert drawn["timeline"].tables["bins"]["count"].sum() == len(cohort.study.samples)


def test_chosen_patients_are_shown_one_by_one_and_pins_keep_them(cohort, tmp_path):
    drawn = figures(cohort, PEOPLE)
    assert set(drawn["cases"].tables["cells"]["subject"]) == {"case07", "case21", "all cases"}
    assert set(drawn["gene"].tables["marks"]["pair"]) == {"P7", "P21", "all pooled"}
    assert set(drawn["activity"].tables["points"]["subject"]) == set(PEOPLE)
    assert set(drawn["people"].tables["cells"]["column"]) == set(PEOPLE)
    assert drawn["timeline"].tables["visits"]["subject"].nunique() == 6
    pg.save_project(tmp_path / "cohort.persgp", cohort, [pin_of(cohort, drawn["cases"])])
    assert pg.open_project(tmp_path / "cohort.persgp").pins[0].figure.recipe.people == PEOPLE


def test_the_default_findings_show_the_subtypes(cohort):
    assert "3 subtypes" in default_pins(cohort)[-1].note


def test_a_pathway_that_no_group_disturbs_takes_no_row(cohort):
    found = pg.patient_subtypes(cohort)
    shares = found.shares.head(3).copy()
    shares.iloc[1] = 0.0
    (cells,) = subtypes.subtype_pathways(replace(found, shares=shares), most=15).tables.values()
    assert set(cells["pathway"]) == set(shares.index[[0, 2]])
