import pandas as pd

from persgp_core import Analysis, Tcgsa, load_gene_sets, open_sample, patient_pathways, save_project


def test_both_lists_are_a_click_apart_and_agree_with_the_library(tab):
    flu = open_sample("flu")
    tab.open_sample().shows(f"The paper's test lists {len(flu.hits(test='paper'))}").shows("in 9 of 9")
    assert list(pd.read_csv(tab.click("Hits").download("CSV", "table-pathways"))["pathway"]) == list(flu.hits().index)
    paper = pd.read_csv(tab.click("Paper's test").download("CSV", "table-pathways"), index_col="pathway")
    assert list(paper.index) == list(flu.hits(test="paper").index)
    assert set(paper["status"]) == {"confirmed against controls", "not confirmed"}
    tab.go("Thresholds").shows("two controls").go("Genes").shows("all pooled").shows("beyond the healthy range in 8")


def test_the_personal_page_has_everyone_and_says_when_nothing_stands_out(tab):
    tab.open_sample().go("Personal").shows("In flu001, 769 genes").click_mark("people", "flu004")
    tab.shows("Nothing stands out in flu004")
    table = pd.read_csv(tab.download("CSV", "table-patient_pathways"))
    assert len(table) == len(patient_pathways(open_sample("flu")))


def test_a_study_without_times_or_pairs_has_every_results_page(tab):
    tab.open_sample("tb").shows("Complement (Hallmark)").shows("Each dot is a sample")
    for title in ("Thresholds", "Genes", "Personal", "Compare", "Report"):
        assert tab.go(title).page.get_by_test_id("stAlertContentError").count() == 0


def test_compare_filters_by_bar_and_replicates(tab, tmp_path):
    sample = open_sample("simulated")
    course, window = (set(sample.hits(chosen).index) for chosen in sample.windows.values())
    tab.open_sample("simulated").go("Compare").shows("Overlap of the methods").click("Windows")
    tab.click_mark("by_window", "in11").shows(f"{len(course & window)} pathways in the chosen bar")
    assert set(pd.read_csv(tab.download("CSV", "table-by_window"))["pathway"]) == course & window
    sample.pathways().to_csv(tmp_path / "pathways.csv")
    tab.click("Another study").upload("upload-other_study", tmp_path / "pathways.csv").shows(
        "Replicated in the other study"
    )


def test_robustness_and_a_window_from_the_scan(tab):
    tab.open_sample("simulated").go("Robustness").shows("survive the loss of any one pair")
    tab.click("Thresholds", "page").shows("at every BF threshold").click("Noise").shows("the ranking correlates")
    tab.click("Prediction").shows("90% bands hold").click("When").fill("Windows", 4).fill("Width (weeks)", 45).click(
        "Towards the event"
    )
    tab.shows("one of 4 windows").click_mark("scan", "from the event").shows("Top pathways,").shows("event")
    tab.go("Pairs and windows").shows("in 2 windows")


def test_compare_shows_where_all_five_methods_agree(tab, tmp_path):
    flu = Analysis(open_sample("flu").study, load_gene_sets("hallmark"))
    save_project(tmp_path / "flu.persgp", flu)
    tab.visit("data").upload("project", tmp_path / "flu.persgp").go("Which method?")
    tab.page.get_by_role("link", name="See where they agree").click()
    tab.settle().click("All five").shows("All five methods agree on").shows("Interferon gamma response")
    table = pd.read_csv(tab.download("CSV", "table-by_five"), index_col="pathway")
    assert list(table.columns) == ["Personalised", "PEEP", "FUNNEL", "LMMS", "TcGSA"]
    assert set(table.index[table["TcGSA"] == "hit"]) == set(Tcgsa(flu).hits().index)
