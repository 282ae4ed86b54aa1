"""People type and click without Enter, double-click, and open second tabs."""

import subprocess
import sys

import pandas as pd
import pptx
from playwright.sync_api import expect

import persgp_core as pg
from tests.browser.driver import Server, Tab
from tests.study.test_adjustment import batched


def type_into(tab, label, text):
    field = tab.page.locator(f'input[aria-label="{label}"], textarea[aria-label="{label}"]').first
    field.click()
    field.press("ControlOrMeta+a")
    field.press_sequentially(text)


def test_a_click_takes_the_text_just_typed_and_can_be_undone(tab):
    tab.open_sample("simulated").go("Pairs and windows")
    type_into(tab, "Name", "Late")
    type_into(tab, "Length (weeks)", "14")
    tab.click("Add window").shows("Late (14 weeks before event)")
    tab.click("Undo").shows("and in 1 window.").click("Redo").shows("and in 2 windows.")
    tab.go("Report")
    type_into(tab, "Note 1", "typed in a hurry")
    assert "typed in a hurry" in pptx.Presentation(tab.download("Slides")).slides[1].notes_slide.notes_text_frame.text
    type_into(tab, "Note 2", "never left")
    tab.page.wait_for_timeout(1500)
    tab.page.reload()
    expect(tab.settle().page.get_by_label("Note 2")).to_have_value("never left")
    pins = tab.page.locator("textarea").count()
    tab.control("Remove").dblclick(delay=150)
    tab.settle().shows(f"{pins - 1} pinned findings").click("Undo").shows(f"{pins} pinned findings")


def test_a_second_tab_has_its_own_work_and_a_second_list_its_own_name(tab):
    tab.open_sample("simulated").go("Data").click("Add your own")
    for genes, name in (("IRF7, STAT1", "My genes"), ("MX1, OAS1", "My genes (2)")):
        type_into(tab, "Or paste genes", genes)
        tab.click("Add list").shows(f"The set {name} is not tested")
    tab.page.keyboard.press("Escape")
    first, tab.page = tab.page, tab.context.new_page()
    tab.page.goto(first.url)
    tab.shows("My genes (2)").settle().click("Open another").click("Open tuberculosis study").shows("Gambian TB study")
    tab.page = first
    tab.go("Pathways").shows("Simulated")


def test_every_default_slide_is_drawn_large_and_the_keys_turn_pages(tab):
    tab.open_sample().go("Report")
    for mark in tab.page.locator(".marks").all():
        assert mark.bounding_box()["width"] > 200
    count = tab.page.locator("textarea").count()
    tab.click("Present")
    for slide, key in zip(range(1, count + 1), ["ArrowRight", "PageDown", " "] * count, strict=False):
        tab.shows(f"{slide} of {count}").settle()
        drawn = tab.page.locator(".st-key-slide .marks > g").bounding_box()
        assert max(drawn["width"] / 1280, drawn["height"] / 720) > 0.55, slide
        for cells in tab.page.locator(".st-key-slide .role-mark.mark-rect").all()[:1]:
            assert cells.bounding_box()["width"] > 50, slide
        if slide == 2:
            tab.page.get_by_test_id("stSlider").last.click()
        tab.settle().page.keyboard.press(key)
    tab.page.keyboard.press("Home")
    tab.shows(f"1 of {count}").page.keyboard.press("Escape")
    expect(tab.page.locator("h1")).to_have_text("Report")


def test_the_first_edit_after_a_restart_counts(browser, tmp_path):
    with Server(tmp_path) as server:
        tab = Tab(browser, server).open_sample("tb")
        tab.page.wait_for_timeout(500)
    with server:
        tab.page.wait_for_event("load")
        tab.shows("at FDR 0.1").settle().fill("FDR cut-off", 0.05).shows("at FDR 0.05")
        assert "content-security-policy" in tab.page.reload().headers


def test_a_batch_is_offered_for_adjustment_and_new_subjects_are_scored(tab, tmp_path):
    analysis = batched([1] * 7 + [0] * 6 + [1], adjust_batches=False)
    pg.save_project(tmp_path / "study.persgp", analysis)
    tab.visit().upload("project", tmp_path / "study.persgp").go("Pathways").shows("also differ in batch")
    tab.click("Adjust for batch").shows("No pathway of 20").go("Data").click("Quality").shows("before adjusting")
    sheet = analysis.study.dataset.sheet[:5].drop(columns=["group", "pair"]).assign(subject="next")
    values = analysis.study.to_frame()[sheet["sample"]].copy()
    values.iloc[40:50, 2:] += 3
    values.to_csv(tmp_path / "new.csv")
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    tab.go("Personal").click("New subjects").load_files(
        new_expression=tmp_path / "new.csv", new_samples=tmp_path / "sheet.csv"
    )
    tab.shows("Only in this person: S0040")
    assert pd.read_csv(tab.download("CSV", "table-patient_pathways"))["pathway"][0] == "S0040"
    assert "For research use only" in tab.download("One-page report").read_text()


def test_the_same_row_can_be_clicked_again_and_funnel_leads_to_genes(tab):
    def click_second_row():
        tab.page.locator(".st-key-table-pathways .dvn-scroller").click(position={"x": 60, "y": 88})
        return tab.settle().page.locator(".st-key-figure-activity p.label").inner_text()

    tab.open_sample("simulated")
    second = click_second_row()
    tab.settle().page.locator(".st-key-figure-ranked .role-mark.mark-rect").last.locator("path").first.click(force=True)
    assert tab.settle().page.locator(".st-key-figure-activity p.label").inner_text() != second
    assert click_second_row() == second
    tab.go("Genes").shows("Back to the pathway").go("FUNNEL").shows("Genes of ")


def test_a_busy_server_changes_no_setting(browser, server, tab):
    tab.open_sample("tb")
    hogs = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(4)]
    try:
        for _ in range(2):
            fresh = Tab(browser, server).open_sample("tb").click("Hits").shows("at FDR 0.1 ")
            assert fresh.page.get_by_label("FDR cut-off").last.input_value() == "0.1"
            fresh.context.close()
    finally:
        for hog in hogs:
            hog.kill()
            hog.wait()
