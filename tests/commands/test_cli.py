import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pptx
import pytest

import persgp_core as pg
from persgp_core.cli import main
from tests.inputs import MATRIX, SHEET


def command(files, out, *more, name="run"):
    inputs = [files["expression"], files["samples"], "--annotation", files["annotation"], "--out", out]
    return [name, *map(str, inputs), "--gene-sets", "hallmark", "--time-unit", "weeks", *more]


def test_run_writes_the_numbers_of_the_python_api(files, small, tmp_path, capsys):
    assert main(command(files, tmp_path, "--before-event", "26", "--window=-5:40", "--permutations", "5000")) == 0
    assert "Scoring genes" in capsys.readouterr().err
    np.testing.assert_allclose(pd.read_csv(tmp_path / "bf.csv", index_col="feature"), small.scores(), rtol=1e-6)
    kl = pd.read_csv(tmp_path / "kl.csv", index_col=["analysis", "feature"])
    pathways = pd.read_csv(tmp_path / "pathways.csv")
    assert list(pathways.columns[:9]) == [
        "analysis",
        "pathway",
        "size",
        "score",
        "z",
        "p",
        "fdr",
        "specificity_p",
        "genes",
    ]
    assert list(pathways["analysis"].unique()) == ["time-course", "weeks -5 to 40", "26 weeks before event"]
    for name, window in small.windows.items():
        written = pathways[pathways["analysis"] == name].set_index("pathway")[
            ["score", "z", "p", "fdr", "specificity_p", "specificity_fdr", "log2_difference", "status"]
        ]
        pd.testing.assert_frame_equal(written, small.pathways(window)[written.columns])
    np.testing.assert_allclose(kl.loc[name], small.scores(window), rtol=1e-6)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert summary["settings"]["length_scale"] == 30
    assert {"read", "score", "enrich", "specificity"} <= set(summary["seconds"])


@pytest.mark.parametrize(
    ("matrix", "sheet", "options", "message"),
    [
        (MATRIX.replace("a", "x").replace("b", "y"), SHEET, [], "same names in both files"),
        (MATRIX, SHEET.replace("control", "case"), [], "only one group"),
        (MATRIX.replace("8.25", "high"), SHEET, [], "matrix.csv: 'high' in row IRF7, column a2"),
        (MATRIX, SHEET, ["--window=500:600"], "lies outside the study"),
        (MATRIX, SHEET, ["--bf", "99", "--min-size", "1"], "Lower the threshold"),
        (MATRIX, SHEET, ["--window=5:1"], "must end after it starts"),
        (MATRIX, SHEET, ["--before-event", "3"], "event_time"),
        (MATRIX, SHEET, ["--gene-sets", "absent.gmt"], "Cannot read absent.gmt"),
        ("", SHEET, [], "is empty"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(tmp_path, capsys, matrix, sheet, options, message):
    (tmp_path / "matrix.csv").write_text(matrix)
    (tmp_path / "sheet.csv").write_text(sheet)
    assert (
        main(
            ["run", str(tmp_path / "matrix.csv"), str(tmp_path / "sheet.csv"), "--out", str(tmp_path / "out"), *options]
        )
        == 2
    )
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_gene_tables_are_written_when_no_gene_matches_a_set(files, tmp_path, capsys):
    assert main(["run", str(files["expression"]), str(files["samples"]), "--window=60:60", "--out", str(tmp_path)]) == 0
    assert "No pathway was tested" in capsys.readouterr().out
    genes = pd.read_csv(tmp_path / "genes.csv")
    assert list(genes.columns) == ["analysis", "feature", "gene", "shared_bf", "log2_difference", "cases_beyond"]
    assert len(genes) == len(pd.read_csv(tmp_path / "bf.csv")) == 2400
    assert not (tmp_path / "pathways.csv").exists()


def test_without_the_test_against_controls_the_terminal_and_every_slide_say_exploratory(files, tmp_path, capsys):
    assert main(command(files, tmp_path, "--no-specificity", "--report")) == 0
    assert "exploratory and may hold between any two people" in capsys.readouterr().out
    for slide in pptx.Presentation(tmp_path / "slides.pptx").slides:
        assert "exploratory and may hold" in " ".join(shape.text for shape in slide.shapes if shape.has_text_frame)


def test_no_cache_leaves_no_trace(files, tmp_path):
    assert main(command(files, tmp_path / "out", "--no-cache")) == 0
    assert not (tmp_path / "cache").exists()


def test_help_imports_nothing_heavy():
    trace = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "persgp_core", "--help"], capture_output=True, text=True
    )
    assert "dashboard" in trace.stdout
    assert "numpy" not in trace.stderr


def test_a_cohorts_subtypes_are_written(cohort, tmp_path, capsys):
    pg.save_project(tmp_path / "cohort.persgp", cohort)
    assert main(["run", str(tmp_path / "cohort.persgp"), "--out", str(tmp_path / "results")]) == 0
    assert "3 subtypes" in capsys.readouterr().out
    assert pd.read_csv(tmp_path / "results" / "subtypes.csv")["subtype"].value_counts().tolist() == [18] * 3
