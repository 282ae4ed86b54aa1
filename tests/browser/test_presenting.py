import shutil
import sys
from functools import cache, partial

import pptx
from playwright.sync_api import expect

import persgp_core as pg
from tests.browser.driver import Server, Tab
from tests.inputs import INTERFERON
from tests.sharing.test_reports import AWKWARD, NOTE, awkward_analysis


def pin(tab, figure, note):
    return tab.click("Pin", f"figure-{figure}").fill("Note", note).click("Pin it")


sample = cache(partial(pg.open_sample, "flu"))


def de_genes_at(bf):
    """Of the leading pathway, as the library counts them."""
    row = sample().with_settings(bf=bf).enrichment().loc[INTERFERON]
    return f"{len(row['genes'].split(';'))} of its {row['size']} genes"


def notes(tab):
    return [field.input_value() for field in tab.page.locator("textarea").all()]


def test_pin_present_export_save_restart_and_reopen(browser, tmp_path):
    with Server(tmp_path) as server:
        tab = Tab(browser, server).open_sample().click("Paper's test")
        pin(tab, "grid", "Interferon leads").click("Map").click_mark(
            "ranked", "Pathway: Innate immune response", "symbol"
        )
        pin(tab, "grid", "A second theme").click("Copy its genes").shows("RSAD2\nISG15").page.keyboard.press("Escape")
        tab.click_mark("grid", "RSAD2")
        pin(tab, "curves", "One gene").nudge_slider(2)
        tab.settle().go("Report").shows("3 pinned findings").shows("BF threshold 4 → 5")
        tab.click("Up", "finding-2").fill("Title 1", "Our main result")

        tab.click("Present").shows("Our main result").shows(de_genes_at(4))
        expect(tab.page.get_by_test_id("stSidebar")).to_be_hidden()
        tab.nudge_slider(8)
        tab.shows(de_genes_at(8)).click("Next").shows("One gene").click("Next").shows("Innate immune response")
        tab.page.get_by_role("link", name="Leave").click()
        tab.settle()
        slides = pptx.Presentation(tab.download("Slides")).slides
        assert [slide.shapes.title.text[:15] for slide in slides][1:4] == [
            "Our main result",
            "RSAD2 is DE in ",
            "Innate immune r",
        ]
        assert "Interferon leads" in tab.download("Report", "report").read_text()
        shutil.copy(tab.download("Save project"), tmp_path / "flu.persgp")
        hits = tab.go("Pathways").page.locator("p.headline").inner_text()

    def finds_everything(tab):
        tab.go("Report").shows("BF threshold 4 → 5")
        assert notes(tab) == ["Interferon leads", "One gene", "A second theme"]
        tab.go("Pathways").shows(hits).shows(
            f"of its {sample().pathways().loc['GOBP_INNATE_IMMUNE_RESPONSE', 'size']} genes"
        ).go("Genes").shows("RSAD2 is DE")

    shutil.rmtree(tmp_path / "cache")
    with server:
        tab.page.reload()
        finds_everything(tab.shows("3 pinned").settle())

        colleague = Tab(browser, server).visit("data?" + tab.page.url.partition("?")[2]).shows("No study is open")
        colleague.click("What is kept on this computer")
        assert "Flu challenge," not in colleague.page.inner_text("body")
        finds_everything(colleague.upload("project", tmp_path / "flu.persgp"))
        (tmp_path / "bad.persgp").write_bytes((tmp_path / "flu.persgp").read_bytes()[:-99])
        colleague.go("Data").click("Open another").upload("project", tmp_path / "bad.persgp").shows("is damaged").shows(
            "3 pinned"
        )

        tab.go("Data").click("What is kept on this computer").shows("Flu challenge, 3 pins").click("Delete everything")
        tab.click("Yes, delete it all").visit("data").shows("No study is open")
        assert len(list((tmp_path / "data" / "tabs").iterdir())) == 1


def test_awkward_text_stays_as_typed_in_pages_and_the_report(browser, simulation, tmp_path):
    analysis, pathway = awkward_analysis(simulation), "=cmd|<b> </script>"
    pg.save_project(tmp_path / "odd.persgp", analysis, [pg.pin_pathway(analysis, pathway, NOTE)])
    with Server(
        tmp_path, (sys.executable, "-m", "persgp_core", tmp_path / "odd.persgp", "--no-browser", "--port")
    ) as server:
        tab = Tab(browser, server).visit().shows("</script>*study*").go("Personal").shows("In <b>$x$,")
        tab.go("Genes").fill("Gene", "$x$").shows("$x$ is DE").fill("Gene", "_<b>*x*_").shows(
            "_<b>*x*_ was not measured"
        )
        tab.go("Present").shows(NOTE).shows(pathway)
        assert set(AWKWARD) <= set(tab.page.locator("svg text").all_text_contents())
        shutil.copy(tab.visit("report").download("Report", "report"), tmp_path / "report.html")

    tab.requests.clear()
    tab.page.goto((tmp_path / "report.html").as_uri())
    tab.shows(NOTE).shows("=SUM(A1)").page.locator("svg path[aria-label*='HLA-A*02']").last.hover(force=True)
    expect(tab.page.locator("#vg-tooltip-element")).to_contain_text("HLA-A*02")
    assert set(AWKWARD) <= set(tab.page.locator("svg text").all_text_contents())
    assert tab.requests == [(tmp_path / "report.html").as_uri()]
