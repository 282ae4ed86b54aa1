"""People type and click without Enter, double-click, and open second tabs."""

import subprocess
import sys
from dataclasses import replace
from itertools import cycle

import pandas as pd
import pptx
from playwright.sync_api import expect

import persgp_core as pg
from persgp_core.sharing.pins import pin_of
from tests.browser.driver import Server, Tab
from tests.charts.test_charts import FIGURES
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
    tab.settle().page.evaluate("() => { WebSocket.prototype.send = () => {}; }")  # a server too busy to hear it
    type_into(tab, "Title 2", "nor this")
    type_into(tab, "Note 2", "never left")
    tab.page.reload()
    tab.shows("pinned findings")
    expect(tab.settle().page.get_by_label("Note 2")).to_have_value("never left")
    expect(tab.page.locator("p.received").nth(1)).to_have_text("nor thisnever left")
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


def test_every_kind_of_chart_is_drawn_large_and_the_keys_turn_pages(tab, small, tmp_path):
    def assert_drawn(box, least, name):
        drawn = box.locator(".marks > g").bounding_box()
        assert max(drawn["width"] / 1280, drawn["height"] / 720) > least, name
        marks = box.locator(".role-mark").evaluate_all("all => all.map(own => own.getBoundingClientRect().width)")
        assert max(marks) > 0.15 * drawn["width"], name

    pins = [pin_of(small, draw(small), "A long note. " * 40 * (name == "people")) for name, draw in FIGURES.items()]
    pins = [replace(pin, title=name, figure=pin.figure.pages()[0]) for pin, name in zip(pins, FIGURES, strict=True)]
    pg.save_project(tmp_path / "all.persgp", small, pins)
    tab.visit().upload("project", tmp_path / "all.persgp").go("Report")
    for place, name in enumerate(FIGURES):
        if place and place % 12 == 0:
            tab.choose("Findings shown", f"Findings {place + 1} to {min(place + 12, len(pins))}")
        assert_drawn(tab.page.locator(f".st-key-thumbnail-{place}"), 0.25, name)
    tab.click("Present")
    for name, key in zip(FIGURES, cycle(["ArrowRight", "PageDown", " "])):
        expect(tab.page.locator("p.slide-title")).to_have_text(name)
        assert_drawn(tab.settle().page.locator(".st-key-slide"), 0.55, name)
        if name == "themes, paper":
            tab.page.get_by_test_id("stSlider").last.click()
            tab.settle()
        tab.page.keyboard.press(key)
    tab.page.keyboard.press("Home")
    tab.shows(f"1 of {len(pins)}").page.keyboard.press("Escape")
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
        return tab.click_row("pathways", 1).page.locator(".st-key-figure-activity p.label").inner_text()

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


def test_own_gene_sets_keep_their_names_and_a_bad_file_blocks_nothing(tab, tmp_path):
    def chosen():
        return tab.page.locator(".st-key-open-collections [data-tag]").all_inner_texts()

    genes = "\t".join(pg.open_sample("simulated").study.genes.unique()[:9])
    (tmp_path / "Reactome.gmt").write_text(f"MINE\tna\t{genes}\n")
    (tmp_path / "Other.gmt").write_text(f"OTHER\tna\t{genes}\n")
    (tmp_path / "bad.json").write_text("[1, 2]")
    tab.open_sample("simulated").go("Data").click("Add your own").upload("open-files", tmp_path / "bad.json")
    tab.shows("bad.json").upload("open-files", tmp_path / "Reactome.gmt")
    assert chosen() == ["Hallmark", "Reactome", "Reactome (2)"]
    tab.page.keyboard.press("Escape")
    tab.page.get_by_label("Remove Reactome (2)").click()
    tab.settle().click("Add your own").upload("open-files", tmp_path / "Other.gmt")
    assert chosen() == ["Hallmark", "Other", "Reactome"]


def test_edited_and_left_out_pairs_outlast_other_choices(tab):
    def pairs():
        return list(pd.read_csv(tab.download("CSV", "table-matches"))["pair"])

    tab.open_sample("simulated").go("Pairs and windows").choose("Leave out", "P6", typed=True)
    tab.shows("5 pairs compared").settle().page.keyboard.press("Escape")
    grid = tab.page.locator(".dvn-scroller").first
    grid.dblclick(position={"x": 80, "y": 52})
    tab.page.locator("#portal textarea").fill("First")
    tab.page.keyboard.press("Enter")
    tab.settle().click("Apply pairs")
    for design in ("All controls", "Its matched controls"):
        tab.choose("Compare each case with", design)
    tab.page.get_by_label("Remove P6").click()
    tab.settle()
    assert sorted(pairs()) == ["First", "P2", "P3", "P4", "P5", "P6"]


def test_deleting_a_kept_study_leaves_the_open_one(tab):
    def row(name):
        return tab.page.get_by_test_id("stHorizontalBlock").filter(has_text=f"{name}, 0 pins")

    tab.open_sample("simulated").go("Data").click("Open another").click("Open tuberculosis study")
    tab.go("Data").click("What is kept on this computer")
    row("Simulated study").get_by_role("button", name="Open").click()
    tab.settle()
    expect(row("Simulated study")).to_contain_text("open here")
    row("Gambian TB study").get_by_role("button", name="Delete").click()
    tab.click("Yes, delete it")
    expect(row("Gambian TB study")).to_have_count(0)
    expect(tab.page.locator(".st-key-study")).to_contain_text("Simulated study")
