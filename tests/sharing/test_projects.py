import io
import json
import os
import stat
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import persgp_core as pg
from persgp_core import InputError, Pair, Window
from persgp_core.cli import main
from persgp_core.sharing import project_contents as contents
from persgp_core.sharing.autosave import Shelf
from persgp_core.sharing.project_contents import Project
from persgp_core.sharing.project_files import project_bytes, unzipped, zipped
from persgp_core.study import build
from tests.inputs import DATA, INTERFERON, file


@pytest.fixture(scope="module")
def project(small):
    study = pg.revise(
        small.study, dropped=("case01_01",), pairs=(*small.study.pairs[:5], Pair("é <b>", "case06", ("control06",)))
    )
    analysis = replace(small, study=study).with_settings(bf=5.5, seed=7, priors=pg.Priors(25), baseline=True)
    pins = (pg.pin_pathway(analysis, INTERFERON, "a note"), pg.pin_gene(analysis.with_settings(bf=2.0), study.genes[0]))
    return Project(analysis, pins, {"gene": "IRF7"})


def test_a_project_reopens_with_identical_numbers_and_pins(project):
    opened = pg.open_project(file(project_bytes(project)))
    assert (opened.analysis.settings, opened.analysis.study.pairs) == (
        project.analysis.settings,
        project.analysis.study.pairs,
    )
    assert (opened.analysis.study.notes, opened.selected) == (project.analysis.study.notes, project.selected)
    for window in project.analysis.windows.values():
        pd.testing.assert_frame_equal(
            opened.analysis.pathways(window), project.analysis.pathways(window), check_exact=True
        )
    for pin, original in zip(opened.pins, project.pins, strict=True):
        assert (pin.note, pin.figure.standalone(), pin.figure.recipe) == (
            original.note,
            original.figure.standalone(),
            original.figure.recipe,
        )
    assert [pin.changes_since(opened.analysis) for pin in opened.pins] == [[], ["BF threshold 2 → 5.5"]]
    assert opened.pins[0].changes_since(replace(opened.analysis, gene_sets=pg.load_gene_sets())) == [
        "the study, its pairs or the gene sets"
    ]


def test_a_project_is_json_and_parquet(project):
    assert {name.rpartition(".")[2] for name in unzipped(file(project_bytes(project)))} == {"json", "parquet"}


def test_the_version_1_fixture_opens_whole():
    """Saved from the flu study's first 600 genes, whose values are checked against the bundled file."""
    project = pg.open_project(DATA / "version1.persgp")
    analysis, flu = project.analysis, pg.open_sample("flu").study
    np.testing.assert_array_equal(
        analysis.study.values, flu.to_frame().loc[analysis.study.features, analysis.study.samples.index]
    )
    assert (len(analysis.study.features), analysis.study.dropped, analysis.study.pairs) == (600, ("P7",), flu.pairs[:6])
    assert (analysis.settings.bf, analysis.settings.seed, analysis.settings.windows) == (5, 3, (Window(60, 84),))
    assert (len(analysis.gene_sets), [pin.note for pin in project.pins]) == (50, ["first", "second"])
    pinned = project.pins[0].figure.tables["cells"].merge(pg.pathway_grid(analysis, INTERFERON), on=["gene", "pair"])
    assert len(pinned) > 50
    np.testing.assert_allclose(pinned["score_x"], pinned["score_y"], atol=0.02)
    assert b"<svg" in project.pins[1].figure.image("svg")


def test_a_project_of_format_2_opens_whole():
    project, flu = pg.open_project(DATA / "version2.persgp"), pg.open_sample("flu").study
    study, settings = project.analysis.study, project.analysis.settings
    np.testing.assert_array_equal(pg.revise(study, adjust_for=()).values, flu.values[:600])
    assert (study.adjusted_for, study.pairs) == (("sex",), flu.pairs[:6])
    assert (settings.bf, settings.seed, list(project.analysis.windows)) == (5, 3, ["time-course", "Peak"])
    assert [pin.note for pin in project.pins] == ["first"]
    assert b"<svg" in project.pins[0].figure.image("svg")


def test_a_later_release_that_guesses_otherwise_opens_the_same_study(monkeypatch):
    monkeypatch.setattr(build, "guess_scale", lambda _: ("linear", "a new rule"))
    assert pg.open_project(DATA / "version1.persgp").analysis.study.scale == "log2"


def edited(project, change):
    members = dict(unzipped(file(project_bytes(project))))
    manifest = json.loads(members[contents.MANIFEST])
    change(manifest)
    return zipped(members | {contents.MANIFEST: json.dumps(manifest).encode()})


def test_damaged_newer_and_tampered_files_are_refused(project):
    data = project_bytes(project)
    middle = len(data) // 2
    for damaged in (
        data[:middle],
        data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :],
        b"not a zip",
        edited(project, lambda manifest: manifest["settings"].update(bf="high")),
        edited(project, lambda manifest: manifest["pins"][0]["spec"].update(data={"url": "file.csv"})),
    ):
        with pytest.raises(InputError, match="damaged"):
            pg.open_project(file(damaged))
    with pytest.raises(InputError, match="newer PersGP"):
        pg.open_project(
            file(
                edited(
                    project, lambda manifest: manifest.update(format_version=contents.FORMAT_VERSION + 1, settings=None)
                )
            )
        )


def test_a_failed_save_leaves_the_old_file(project, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "old.persgp").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        pg.save_project(tmp_path / "old.persgp", project.analysis)
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("old.persgp", b"old")]


def test_the_command_line_runs_a_project_and_refuses_a_damaged_one(project, tmp_path, capsys):
    pg.save_project(path := tmp_path / "study.persgp", project.analysis, project.pins)
    assert main(["run", str(path), "--out", str(tmp_path)]) == 0
    written = pd.read_csv(tmp_path / "pathways.csv").query("analysis == 'time-course'")
    np.testing.assert_allclose(written["p"], project.analysis.pathways()["p"])
    with zipfile.ZipFile(empty := io.BytesIO(), "w"):
        pass
    path.write_bytes(empty.getvalue())
    assert main([str(path), "--no-browser"]) == 2
    assert "damaged" in capsys.readouterr().err


def test_a_projects_settings_are_overridden_by_exactly_what_was_typed(project, tmp_path):
    pg.save_project(path := tmp_path / "study.persgp", project.analysis.with_settings(peep=pg.PeepSettings(3, 60, 99)))

    def summary(command, *options):
        assert main([command, str(path), "--out", str(tmp_path / command), *options]) == 0
        return json.loads((tmp_path / command / "summary.json").read_text())

    peep = summary("peep", "--at", "80")["settings"]
    assert (peep["threshold"], peep["start"], peep["end"], peep["seed"]) == (3, 80, None, 7)
    run = summary("run", "--bf", "4", "--name", "X", "--no-baseline", "--drop", "case02_01")
    assert (run["study"]["name"], run["study"]["samples"]) == ("X", 78)
    assert [run["settings"][name] for name in ("bf", "seed", "baseline", "length_scale")] == [4, 7, False, 25]


def test_a_shelf_is_private_to_its_browser_and_can_be_emptied(project):
    mine = Shelf("a" * 32)
    mine.save("tab1", project, {"query": "x"})
    mine.save("tab2", project, {})
    assert mine.load("tab1")[1] == {"query": "x"}
    assert Shelf("b" * 32).kept() == []
    assert stat.S_IMODE(mine.folder.stat().st_mode) == 0o700
    mine.delete(["tab1"])
    assert len(mine.load("tab2")[0].pins) == 2
    mine.delete(["tab2"])
    assert list(mine.folder.iterdir()) == []
