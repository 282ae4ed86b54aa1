import io
import re
import shlex
from dataclasses import replace
from html import unescape
from itertools import combinations

import numpy as np
import openpyxl
import pandas as pd
import pptx
import pytest
from PIL import Image
from scipy import stats

import persgp_core as pg
from persgp_core.cli import main
from persgp_core.sharing.csv_files import csv_bytes
from persgp_core.sharing.pins import at_threshold
from persgp_core.sharing.provenance import methods_paragraph
from tests.commands.test_cli import command
from tests.inputs import INTERFERON

AWKWARD = ["HLA-A*02", "<b>", "</script>", "$x$", "=SUM(A1)"]
NOTE = " ".join(AWKWARD) + " _y_ a -> b :smile:"


def awkward_analysis(simulation):
    """Its first five genes, one pathway, a pair and a subject have names that tools like to interpret."""
    genes = dict(zip(simulation.annotation["gene"].unique(), AWKWARD, strict=False))
    sheet = simulation.samples.replace({"subject": {"case01": "<b>$x$"}, "pair": {"P1": "=SUM(A1)"}})
    study = pg.load_study(
        simulation.expression, sheet, simulation.annotation.replace(genes), name="</script>*study*", time_unit="weeks"
    )
    return pg.Analysis(
        study, pg.load_gene_sets("hallmark", {"=cmd|<b> </script>": AWKWARD}), pg.Settings(permutations=2000)
    )


@pytest.fixture(scope="module")
def awkward(simulation):
    analysis = awkward_analysis(simulation)
    return analysis, [pg.pin_pathway(analysis, "=cmd|<b> </script>", NOTE), pg.pin_gene(analysis, "$x$", "long " * 900)]


def test_themes_group_sets_that_rest_on_the_same_genes(flu):
    themes = pg.pathway_themes(flu, test="paper")["theme"]
    assert themes["HALLMARK_INTERFERON_ALPHA_RESPONSE"] == INTERFERON
    assert (
        themes["REACTOME_EUKARYOTIC_TRANSLATION_ELONGATION"]
        == themes["REACTOME_EUKARYOTIC_TRANSLATION_INITIATION"]
        != INTERFERON
    )
    weights = flu.de_genes().sum(axis=1)

    def similarity(*names):
        one, other = (weights.index.isin(flu.gene_sets[name]) for name in names)
        shared = weights[one & other].sum()
        return (shared / weights[one | other].sum() + shared / min(weights[one].sum(), weights[other].sum())) / 2

    assert all(similarity(hit, leader) >= 0.375 for hit, leader in themes.items())
    assert all(similarity(*leaders) < 0.375 for leaders in combinations(themes.unique(), 2))


def test_a_pairs_z_is_hypergeometric_within_one_stratum(flu):
    study = pg.load_study(flu.study.to_frame()[:390], flu.study.dataset.sheet)
    analysis = pg.Analysis(study, pg.load_gene_sets({"S": study.features[:40], "T": study.features[40:60]}))
    de = analysis.de_genes()["P2"]
    null = stats.hypergeom(390, de.sum(), 40)
    overlap = de[study.features[:40]].sum()
    profile = pg.pair_profile(analysis, "P2")
    assert profile.pathways.loc["S", "z"] == pytest.approx((overlap - null.mean()) / null.std())
    assert profile.pathways.loc["S", "p"] == pytest.approx(null.sf(overlap - 1), abs=0.06)
    assert profile.genes.index[0] == analysis.scores()["P2"].idxmax()


def test_a_pin_can_be_shown_at_another_threshold(flu):
    pin = pg.pin_pathway(flu, INTERFERON, "note")
    cells = at_threshold(pin, flu.with_settings(baseline=True), 15.0).figure.tables["cells"]
    assert (cells["beyond"] == (cells["score"] > 15)).all()
    both = cells.merge(pin.figure.tables["cells"], on=["gene", "subject"])
    assert len(both) > 50
    assert both["score_x"].equals(both["score_y"])


def test_the_methods_paragraph_follows_the_settings(small):
    paragraph = methods_paragraph(small.with_settings(bf=6.5, null="paper", baseline=True, specificity=False, kl=99.0))
    for phrase in (
        "exceeded 6.5",
        "all feature labels",
        "centred",
        "exploratory",
        "99 (26 weeks before event), set by hand",
        "5,000",
    ):
        assert phrase in paragraph


def test_an_unusable_window_costs_the_methods_paragraph_one_sentence(small):
    paragraph = methods_paragraph(small.with_settings(windows=(pg.Window(900, 999), *small.settings.windows)))
    assert "weeks 900 to 999 could not be used" in paragraph
    assert all(part in paragraph for part in ("26 weeks before event", "Gaussian process regression", "permutations"))


def test_the_workbook_holds_every_method_that_the_report_shows():
    book = openpyxl.load_workbook(io.BytesIO(pg.excel_workbook(pg.open_sample("tb"))), read_only=True)
    assert {"pathways", "genes", "peep pool", "peep roc"} <= set(book.sheetnames)


def test_the_reports_command_reproduces_it(files, tmp_path, monkeypatch):
    options = (
        "--report --bf 5.5 --window=-3:50 --before-event 20 --baseline --permutations 900 --drop P2 --noise-scale 0.01"
    )
    assert main(command(files, tmp_path / "first", *options.split())) == 0
    assert {"pathways", "bf", "kl", "combined", "settings"} <= set(
        openpyxl.load_workbook(tmp_path / "first/results.xlsx", read_only=True).sheetnames
    )
    assert len(pptx.Presentation(tmp_path / "first/slides.pptx").slides) > 5
    report = (tmp_path / "first/report.html").read_text()
    monkeypatch.chdir(tmp_path)
    assert main(shlex.split(unescape(re.search("<pre>persgp (.*?)</pre>", report)[1]))) == 0
    assert (tmp_path / "results/pathways.csv").read_bytes() == (tmp_path / "first/pathways.csv").read_bytes()


def test_slides_keep_text_as_typed_and_nothing_overlaps(awkward):
    deck = pptx.Presentation(io.BytesIO(pg.slide_deck(*awkward)))
    assert deck.slide_width / deck.slide_height == pytest.approx(16 / 9)
    assert [slide.shapes.title.text for slide in deck.slides][:2] == ["</script>*study*", "=cmd|<b> </script>: genes"]
    assert NOTE in [shape.text for shape in deck.slides[1].shapes if shape.has_text_frame]
    assert ("long " * 900) in deck.slides[2].notes_slide.notes_text_frame.text
    for slide in deck.slides:
        boxes = [np.array([[s.left, s.top], [s.left + s.width, s.top + s.height]]) for s in slide.shapes]
        assert all((box[0] >= 0).all() and (box[1] <= [deck.slide_width, deck.slide_height]).all() for box in boxes)
        assert not any((np.maximum(a[0], b[0]) + 9 < np.minimum(a[1], b[1])).all() for a, b in combinations(boxes, 2))


def test_no_text_becomes_a_formula(awkward):
    book = openpyxl.load_workbook(io.BytesIO(pg.excel_workbook(awkward[0])))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells} == {"s", "n"}
    assert {*AWKWARD, "=cmd|<b> </script>"} <= {cell.value for cell in cells}
    table = pd.DataFrame({"=a": ["=SUM(A1)", "@x", "-12", "+cmd", "HLA-A*02"], "n": -1.5})
    read = pd.read_csv(io.BytesIO(csv_bytes(table)))
    assert read.to_dict("list") == {"'=a": ["'=SUM(A1)", "'@x", "-12", "'+cmd", "HLA-A*02"], "n": [-1.5] * 5}


def test_chart_files(awkward):
    figure = awkward[1][0].figure
    assert Image.open(io.BytesIO(figure.image("png"))).info["dpi"] == pytest.approx((300, 300), abs=0.1)
    assert figure.image("pdf").startswith(b"%PDF")
    assert all(f">{name}<" in unescape(figure.image("svg").decode()) for name in AWKWARD)


def test_a_study_without_times_still_gets_a_report(small, simulation):
    timeless = replace(
        small,
        study=pg.load_study(simulation.expression, simulation.samples[["sample", "group"]]),
        settings=pg.Settings(),
    )
    assert b"with no time axis" in pg.html_report(timeless)
    assert len(pptx.Presentation(io.BytesIO(pg.slide_deck(timeless))).slides) >= 3


def test_a_csv_written_in_blocks_has_one_header_and_every_row(monkeypatch):
    monkeypatch.setattr("persgp_core.sharing.csv_files._ROWS_AT_ONCE", 2)
    table = pd.DataFrame({"p": [0.5, 0.25, 1.5]}, pd.Index(["A", "B", "=C"], name="gene"))
    assert csv_bytes(table) == b'"gene","p"\n"A",0.5\n"B",0.25\n"\'=C",1.5\n'
