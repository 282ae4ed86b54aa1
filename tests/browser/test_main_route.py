import pandas as pd
import pytest
from playwright.sync_api import expect

import persgp_core as pg
from pages.shared.navigation import TITLES
from persgp_core import Analysis, Window, open_sample, revise
from tests.browser.driver import Server, Tab


def test_from_the_flu_sample_to_a_genes_curves(tab):
    flu = open_sample("flu")
    tab.open_sample().shows(f"{len(flu.hits())} pathways of").shows("Interferon alpha response (Hallmark)")
    tab.go("Thresholds").shows("1,129 to 2,427 DE genes")
    tab.choose("Analysis", "hours 60 to 84").nudge_slider(4)
    stricter, window = flu.with_settings(bf=6.0), Window(60, 84)
    tab.shows(f"KL threshold {stricter.threshold(window):,.0f}, derived from BF 6")
    tab.shows(f"{stricter.calls(window).counts.max():,} DE genes").shows(f"{len(stricter.hits(window))} pathways of")
    tab.shows(f"{len(stricter.hits(window, test='paper'))} pathways by the paper's test")

    tab.go("Pathways").click("Hits").fill("Search", "interferon alpha")
    tab.click_mark("ranked", "REACTOME_INTERFERON_ALPHA_BETA_SIGNALING").shows("of its 56 genes are beyond")
    tab.click_mark("grid", "RSAD2").shows("RSAD2 is DE in 7 of 7 pairs, hours 60 to 84")
    tab.page.reload()
    tab.shows("RSAD2 is DE in 7 of 7 pairs, hours 60 to 84").settle().click("Save", "figure-curves")
    assert tab.download("PDF").read_bytes().startswith(b"%PDF")


def test_from_uploaded_files_through_edited_pairs_and_windows(tab, files, small):
    tab.visit().load_files(**files).choose("Time unit", "weeks").click("Load study")
    tab.shows("2,400 features in 80 samples").go("Pairs and windows")
    tab.fill("Length (weeks)", 20).click("Add window").shows("20 weeks before event")
    editor = tab.page.locator('[data-testid="stDataFrame"] .dvn-scroller').first
    editor.click(position={"x": 15, "y": 50})
    tab.page.get_by_role("button", name="Delete row(s)").click()
    tab.settle().click("Apply pairs").shows("5 pairs compared").shows("case01, control01")

    tab.go("Pathways").click("Paper's test").click("All sets")
    shown = pd.read_csv(tab.download("CSV", "table-pathways"), index_col="pathway")
    expected = Analysis(revise(small.study, pairs=small.study.pairs[1:])).pathways(Window.before_event(20))
    pd.testing.assert_frame_equal(shown[["z", "p", "fdr"]].sort_index(), expected[["z", "p", "fdr"]].sort_index())


def test_bad_input_is_explained_and_the_study_stays(tab, files, tmp_path):
    tab.open_sample("simulated").shows("Simulated study").go("Data").click("Open another")
    (tmp_path / "other.csv").write_text(files["samples"].read_text().replace("_", "-x"))
    tab.load_files(expression=files["expression"], samples=tmp_path / "other.csv").shows(
        "Use the same names in both files"
    )
    tab.load_files(samples=files["samples"]).shows("Add an annotation file")
    tab.go("Thresholds").choose("Analysis", "26 weeks before event").fill("KL threshold", 1e9).shows(
        "Lower the threshold"
    )
    tab.go("Data").click("What is kept on this computer").click("Clear the cache").shows("(0.0 MB)")
    tab.click("This study").shows("Simulated: no real people")


def test_a_page_works_as_the_first_that_a_new_server_sees(browser, tmp_path):
    with Server(tmp_path) as server:
        Tab(browser, server).visit("genes").shows("No study is open yet").go("Data").shows("Try a sample")


@pytest.mark.parametrize("loaded", [False, True])
def test_every_page_opens_from_its_address(tab, loaded):
    if loaded:
        tab.open_sample("simulated")
    for stem, title in TITLES.items():
        tab.visit(stem).shows("Simulated study" if loaded else "No study is open")
        assert tab.page.locator("h1").text_content() == title
        assert tab.page.get_by_test_id("stAlertContentError").count() == 0


def test_a_cohort_is_summarised_until_patients_are_picked(tab, cohort, tmp_path):
    pg.save_project(tmp_path / "cohort.persgp", cohort)
    tab.visit().upload("project", tmp_path / "cohort.persgp").go("Pathways").shows("Cases beyond the range")
    tab.choose("Patients to show", "case21", typed=True)
    expect(tab.page.locator(".st-key-figure-grid")).to_contain_text("case21")
    tab.go("Personal").click("Subtypes").shows("3 subtypes that survive resampling")
    assert len(pd.read_csv(tab.download("CSV", "table-subtypes"))) == 54
    tab.click_row("subtypes", 0).shows("pathways are beyond the healthy range")
