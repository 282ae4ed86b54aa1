"""What must cost no more than it has to."""

import shutil
import stat
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

import persgp_core as pg
from persgp_core import InputError
from persgp_core.charts.design import timeline
from persgp_core.cli import main
from persgp_core.reading.formats.parquet import read_arrow
from persgp_core.sharing.autosave import Shelf
from persgp_core.sharing.project_contents import Project
from persgp_core.sharing.workbook import _within_a_cell
from tests.commands.test_cli import command
from tests.inputs import SHEET, file, study_of


def test_a_control_character_in_a_name_is_drawn_as_a_space():
    assert b"P 1: A" in timeline(study_of(sheet=SHEET.replace("P1", "P\x1b1")), ()).image("svg")


def test_when_the_renderer_dies_the_tables_are_still_written(files, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "executable", shutil.which("false"))
    assert main(command(files, tmp_path, "--permutations", "100", "--report")) == 0
    assert {"pathways.csv", "results.xlsx"} <= {path.name for path in tmp_path.iterdir()}
    assert "slides.pptx was not written" in capsys.readouterr().out


def test_a_cell_that_excel_cannot_hold_says_so():
    long, short = _within_a_cell(pd.Series(["G;" * 20_000, "G"]))
    assert (len(long), long.endswith("the CSV has all)"), short) == (32_767, True, "G")


def test_a_deleted_cache_comes_back_private(tmp_path):
    cache = pg.Cache(tmp_path / "cache")
    shutil.rmtree(tmp_path / "cache")
    cache.store("key", lambda: {"values": np.zeros(100_000)})
    assert stat.S_IMODE((tmp_path / "cache").stat().st_mode) == 0o700
    assert cache.disk_bytes() > 800_000


def test_one_long_string_for_every_row_is_refused_before_it_is_expanded():
    names = pa.DictionaryArray.from_arrays(np.zeros(5000, np.int32), ["x" * 100_000])
    parquet.write_table(pa.table({"name": names}), written := pa.BufferOutputStream(), store_schema=False)
    with pytest.raises(InputError, match="expand"):
        read_arrow(file(bytes(written.getvalue()), "bomb.parquet"))


def test_no_flipped_bit_in_an_autosave_raises_anything_but_a_message(tmp_path, monkeypatch):
    monkeypatch.setenv("PERSGP_DATA_DIR", str(tmp_path))
    shelf = Shelf("browser")
    shelf.save("tab", Project(pg.Analysis(study_of(), pg.load_gene_sets({"S": ["IRF7"]}))), {})
    path, set_aside = shelf.folder / "tab.tab", 0
    sound = path.read_bytes()
    for at in range(0, len(sound), 7):
        path.write_bytes(sound[:at] + bytes([sound[at] ^ 4]) + sound[at + 1 :])
        set_aside += shelf.set_aside_damaged()
        assert len(shelf.kept()) == path.exists()
    assert set_aside
