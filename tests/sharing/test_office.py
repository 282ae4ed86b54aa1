"""The deck and the workbook, opened by LibreOffice."""

import shutil
import subprocess

import pandas as pd
import pytest

import persgp_core as pg
from persgp_core.charts.figure import Recipe
from persgp_core.charts.views import draw
from persgp_core.sharing.pins import pin_of
from tests.inputs import INTERFERON

pytestmark = pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")


def converted(folder, name, data, kind):
    (folder / name).write_bytes(data)
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", kind, name], cwd=folder, check=True, timeout=120)


def test_a_long_grid_takes_several_slides(flu, tmp_path):
    pin = pin_of(flu, draw(flu, Recipe("pathway", None, INTERFERON, 50)), "A note\x0bwith a vertical tab")
    converted(tmp_path, "deck.pptx", pg.slide_deck(flu, [pin]), "fodp")
    text = (tmp_path / "deck.fodp").read_text()
    assert text.count("<draw:page ") == 5
    assert "Interferon gamma response (Hallmark) (3 of 3)" in text


def test_the_workbook_holds_the_pathways(small, tmp_path):
    every_sheet = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,false,false,false,false,-1"
    converted(tmp_path, "book.xlsx", pg.excel_workbook(small), every_sheet)
    (path,) = (path for path in tmp_path.glob("*.csv") if path.stem.lower() == "book-pathways")
    assert list(pd.read_csv(path)["pathway"][:20]) == list(small.pathways().index[:20])
