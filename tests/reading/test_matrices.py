import gzip

import numpy as np
import pytest

from persgp_core import InputError
from tests.inputs import MATRIX, ROWS, SHEET, VALUES, noted, study_of

HEADER, FIRST, SECOND = MATRIX.splitlines()
SPELLINGS = {
    "tabs": MATRIX.replace(",", "\t"),
    "gzip": gzip.compress(MATRIX.encode(), mtime=0),
    "decimal commas": MATRIX.replace(",", ";").replace(".", ","),
    "write.table": MATRIX.removeprefix("feature,").replace(",", " ").replace("IRF7", '"IRF7"'),
    "write.csv": MATRIX.replace("feature", '""'),
    "byte-order mark and CRLF": "\ufeff" + MATRIX.replace("\n", "\r\n"),
    "old Mac line ends": MATRIX.replace("\n", "\r"),
    "UTF-16": MATRIX.replace(",", "\t").encode("utf-16"),
    "Windows-1252 title": ("Größe in µg,,,,,,\n,,,,,,\n" + MATRIX).encode("cp1252"),
    "comments and blank rows": (
        f"# made today, by hand\n{HEADER}\n\n{FIRST}\n# note\n,,,,,,\n{SECOND}\nSource: our lab\n"
    ),
    "stray spaces": MATRIX.replace(",", " , "),
    "trailing separators": f"{HEADER}\n{FIRST},\n{SECOND},\n",
    "rows reversed": f"{HEADER}\n{SECOND}\n{FIRST}\n",
    "columns reversed": "\n".join(",".join(line.split(",")[::-1]) for line in MATRIX.splitlines()),
    "row numbers": f",{HEADER}\n0,{FIRST}\n1,{SECOND}\n",
    "groups above the names": ",case,case,case,control,control,control\n" + MATRIX,
    "a total": MATRIX + "Total,13,14.75,17,12.5,13,13.5\n",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_reads_alike(spelling):
    study = study_of(SPELLINGS[spelling])
    assert list(study.features) == ["IRF7", "STAT1"]
    assert study.values.tolist() == VALUES


@pytest.mark.parametrize("missing", ["", "NA", "NaN", "#N/A", "null", " ", "-Inf"])
def test_a_missing_value_is_kept_as_missing(missing):
    study = study_of(MATRIX.replace("8.25", missing))
    assert np.argwhere(np.isnan(study.values)).tolist() == [[0, 1]]


def test_identifiers_stay_text():
    assert list(study_of(MATRIX.replace("IRF7", "007").replace("STAT1", "NA")).features) == ["007", "NA"]


def test_only_the_sheets_columns_are_samples():
    study = study_of(f"symbol,mean{HEADER[7:]}\nIRF7,7.5{FIRST[4:]}\nSTAT1,6.5{SECOND[5:]}\n")
    assert study.values.tolist() == VALUES
    assert noted(study, "1 column (mean)")


def test_counts_are_not_the_header_of_numbered_samples():
    study = study_of(
        "gene,X1,X2,X3,X4,X5,X6\nIRF7,1,2,3,4,0,9\nSTAT1,50,60,70,80,90,90\n", ROWS.assign(sample=range(1, 7))
    )
    assert list(study.dataset.matrix.features) == ["IRF7", "STAT1"]


def test_names_that_r_rewrote_are_matched_and_reported():
    sheet = SHEET.replace("a1", "2day").replace("a2", "01").replace("a3", "A-1")
    study = study_of(MATRIX.replace("a1", "X2day").replace("a2", "X01").replace("a3", "A.1"), sheet)
    assert list(study.samples.index[:3]) == ["2day", "01", "A-1"]
    assert noted(study, "X2day as 2day")


def test_a_repeated_id_keeps_both_rows_in_a_fixed_order():
    for rows in ([FIRST, SECOND], [SECOND, FIRST]):
        study = study_of("\n".join([HEADER, *rows]).replace("IRF7", "Y_RNA").replace("STAT1", "Y_RNA"))
        assert (list(study.features), list(study.genes)) == (["Y_RNA", "Y_RNA (2)"], ["Y_RNA", "Y_RNA"])
        assert study.values.tolist() == VALUES
        assert noted(study, "Y_RNA")


@pytest.mark.parametrize(
    ("cell", "delimiter"), [('"1,234.5"', ","), ("1.234,5", ";"), ("1 234,5", ";"), ("1'234.5", ",")]
)
def test_thousands_separators(cell, delimiter):
    matrix = MATRIX if delimiter == "," else SPELLINGS["decimal commas"]
    assert study_of(matrix.replace("9.5" if delimiter == "," else "9,5", cell), scale="log2").values[0, 2] == 1234.5


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (MATRIX.replace("8.25", "<LOD"), "'<LOD' in row IRF7, column a2"),
        (MATRIX.replace("b3", "b2"), "b2 more than once"),
        (MATRIX[:-11], "'STAT1' has 5 cells"),
        (HEADER + '\nIRF7,"1,234",5,6,7,8,9\n', "decimal mark or a thousands separator"),
        (HEADER.replace(",", ";") + "\nIRF7;1.234;5;6;7;8;9\n", "decimal mark or a thousands separator"),
        (HEADER, "no rows of data"),
        (gzip.compress(MATRIX.encode(), mtime=0)[:-9], "damaged or incomplete"),
        (bytes(range(256)), "not a text file"),
    ],
)
def test_a_bad_or_ambiguous_matrix_is_refused_with_the_cause(matrix, message):
    with pytest.raises(InputError, match=message):
        study_of(matrix)
