"""Whole commands: on the real studies, and at ten times paper size."""

import tempfile

from benchmarks.measure import paper_simulation, run_command, show, show_cost, study_arguments, write_study
from tests.inputs import EXTERNAL

STUDIES = {"flu": "flu_huang2011", "T cells": "tcell_activation_rade2023", "T1D": "t1d_plasma_liu2018"}
SIZES = {"paper size": {}, "500,000 features": {"probes": 500_000}, "60 pairs": {"pairs": 60, "samples": 800}}


def files_of(study):
    """Matrix, sheet and any annotation; none if the study is absent."""
    paths = [
        EXTERNAL / "data" / STUDIES[study] / name for name in ("expression.csv.gz", "samples.csv", "annotation.csv")
    ]
    return [path for path in paths if path.exists()]


def real_studies():
    for study in filter(files_of, STUDIES):
        files = files_of(study)
        files[2:2] = ["--annotation"] * (len(files) > 2)
        with tempfile.TemporaryDirectory() as folder:
            times = {
                command: run_command(command, *files, "--out", folder, "--no-cache").seconds
                for command in ("run", "peep", "funnel", "lmms", "tcgsa")
                if study != "flu" or command in ("run", "peep")
            }
        others = ", ".join(f"`{command}` {elapsed:.1f} s" for command, elapsed in times.items() if command != "run")
        show(f"`persgp run`, {study}", times["run"], against=others)


def main():
    show("`persgp --help`", run_command("--help").seconds)
    real_studies()
    for size, options in SIZES.items():
        with tempfile.TemporaryDirectory() as folder:
            paths = write_study(paper_simulation.__wrapped__(**options), folder)
            cost = run_command("run", *study_arguments(paths, folder), "--before-event", 26)
        show_cost(f"`persgp run`, one window, {size}", cost)
