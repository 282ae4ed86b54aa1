"""Small inputs that tests build on, and the way to data that is not part of the project."""

import io
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from persgp_core import load_study
from persgp_core.reading.source import File

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
EXTERNAL = Path(os.environ.get("PERSGP_EXTERNAL_DATA", ROOT.parent / "shared"))
INTERFERON = "HALLMARK_INTERFERON_GAMMA_RESPONSE"

MATRIX = "feature,a1,a2,a3,b1,b2,b3\nIRF7,7.5,8.25,9.5,7.25,7.5,7.75\nSTAT1,5.5,6.5,7.5,5.25,5.5,5.75\n"
VALUES = [[7.5, 8.25, 9.5, 7.25, 7.5, 7.75], [5.5, 6.5, 7.5, 5.25, 5.5, 5.75]]
SHEET = """sample,subject,group,time,pair
a1,A,case,0,P1
a2,A,case,2,P1
a3,A,case,10,P1
b1,B,control,0,P1
b2,B,control,2,P1
b3,B,control,10,P1
"""
ROWS = pd.read_csv(io.StringIO(SHEET), dtype=str)


def external(relative):
    path = EXTERNAL / relative
    if not path.exists():
        pytest.skip(f"{relative} may not be redistributed; set PERSGP_EXTERNAL_DATA to a folder that has it")
    return path


def external_study(name, **choices):
    folder = external(f"data/{name}")
    paths = [folder / file for file in ("expression.csv.gz", "samples.csv", "annotation.csv")]
    return load_study(*filter(Path.exists, paths), **choices)


def file(content, name="table.csv"):
    if isinstance(content, str | bytes):
        return File(name, content.encode() if isinstance(content, str) else content)
    return content


def study_of(matrix=MATRIX, sheet=SHEET, annotation=None, **choices):
    return load_study(
        file(matrix, "matrix.csv"), file(sheet, "sheet.csv"), file(annotation, "annotation.csv"), **choices
    )


def noted(study, text):
    return any(text in note for note in study.notes)


def longitudinal(values, times, groups, **choices):
    """A study of `values` (features, subjects, times); subjects are paired in order within their groups."""
    rows = [
        (f"s{index:02d}_{visit:02d}", f"s{index:02d}", group, time, f"P{groups[:index].count(group) + 1}")
        for index, group in enumerate(groups)
        for visit, time in enumerate(times)
    ]
    sheet = pd.DataFrame(rows, columns=["sample", "subject", "group", "time", "pair"])
    names = [f"G{index:04d}" for index in range(len(values))]
    matrix = pd.DataFrame(np.reshape(values, (len(values), -1)), names, sheet["sample"].to_numpy())
    return load_study(matrix, sheet, **{"scale": "log2", **choices})
