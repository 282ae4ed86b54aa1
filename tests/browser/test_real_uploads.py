from tests.reading.test_formats import FRAME, rows_of, workbook
from tests.reading.test_public_files import study_files


def test_counts_with_a_third_group(tab):
    tab.visit().load_files(**study_files("tcell_activation_rade2023"))
    tab.shows("taken as read counts").shows("4 samples of the group baseline").shows("genes are in the gene sets")
    tab.choose("Time unit", "hours").click("Load study").go("Pathways").shows("E2F targets (Hallmark)")


def test_unpaired_proteins_with_missing_values(tab):
    tab.visit().load_files(**study_files("t1d_plasma_liu2018")).shows("does not say what unit")
    tab.choose("Time unit", "months").click("Load study").click("Quality").shows("9.7% of the values are missing")
    tab.go("Pairs and windows").shows("10 pairs compared").shows("How well the pairs match")
    tab.choose("Compare each case with", "All controls").shows("11 pairs compared").shows("not independent")
    tab.go("Pathways").shows("at FDR 0.1")


def test_a_drafted_sheet_can_be_edited_and_samples_dropped(tab, files):
    tab.visit().load_files(expression=files["expression"], annotation=files["annotation"])
    tab.shows("Check this draft").shows("from 6 cases and 6 controls").click("Add your own")
    tab.fill("Or paste genes", "IRF7, STAT1").click("Add list").shows("My genes").page.keyboard.press("Escape")
    tab.click("Load study").click("Sample sheet")
    tab.page.locator('[data-testid="stDataFrame"] .dvn-scroller').dblclick(position={"x": 470, "y": 50})
    tab.page.locator("#portal textarea").press_sequentially("?!", delay=100)
    tab.page.wait_for_timeout(300)
    tab.page.keyboard.press("Enter")
    tab.settle().click("Apply changes").shows("?!")
    tab.choose("Leave out", "case01").click("This study").shows("from 5 cases and 6 controls")


def test_an_excel_sheet_is_chosen(tab, tmp_path):
    book = workbook(First=rows_of(FRAME.reset_index()), Second=rows_of((2**FRAME).reset_index()))
    (tmp_path / "book.xlsx").write_bytes(book.data)
    tab.visit().load_files(expression=tmp_path / "book.xlsx").shows("several sheets that could be meant")
    tab.choose("Sheet", "Second").shows("far beyond any logarithm")
