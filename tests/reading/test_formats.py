import datetime
import gzip
import io
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from persgp_core import InputError, excel_sheet, load_gene_sets, load_study
from persgp_core.reading import limits
from persgp_core.reading.choices import Choices
from persgp_core.reading.datasets import read_dataset
from persgp_core.reading.gene_set_files import pasted_sets
from tests.inputs import DATA, MATRIX, SHEET, VALUES, file, noted, study_of

FRAME, SAMPLES = pd.read_csv(io.StringIO(MATRIX), index_col=0), pd.read_csv(io.StringIO(SHEET))
LONG = FRAME.melt(var_name="SampleID", value_name="NPX", ignore_index=False).reset_index().assign(Index=range(12))
NAMES, ROWS = "\t".join(FRAME.columns), FRAME.to_csv(sep="\t", header=False)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(saved := io.BytesIO())
    return file(saved.getvalue(), "book.xlsx")


def rows_of(frame):
    return [list(frame.columns), *frame.to_numpy().tolist()]


def series_matrix(preamble=""):
    head = f'!Series_title\t"x"\n!Sample_geo_accession\t{NAMES}\n{preamble}'
    return f'{head}!series_matrix_table_begin\n"ID_REF"\t{NAMES}\n{ROWS}!series_matrix_table_end\n'


FORMATS = {
    "excel": workbook(Notes=[["about", "this"], ["a", "b"]], Data=[["Title"], [], *rows_of(FRAME.reset_index())]),
    "parquet": FRAME.rename_axis(None).to_parquet(),
    "samples in rows": FRAME.T.to_csv(),
    "samples in rows, with their times": SAMPLES.join(FRAME.T, on="sample").to_csv(index=False),
    "long": LONG.to_csv(index=False),
    "long, other names": LONG.drop(columns="Index")
    .set_axis(["what", "who", "level"], axis=1)[::-1]
    .to_csv(index=False),
    "gct 1.2": f"#1.2\n2\t6\nNAME\tDescription\t{NAMES}\n"
    + ROWS.replace("7\t", "7\tna\t", 1).replace("1\t", "1\tna\t", 1),
    "gct 1.3": f"#1.3\n2\t6\t0\t1\nid\t{NAMES}\ndose\t1\t2\t3\t4\t5\t6\n{ROWS}",
    "geo": gzip.compress(series_matrix('!Sample_description\t"one\rtwo"\t"three\r"\n').encode()),
    "featureCounts": "# Program:featureCounts\n"
    + FRAME.rename(columns="/data/{}.bam".format).assign(Length=900).rename_axis("Geneid").to_csv(sep="\t"),
}


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_reads_alike(name):
    study = study_of(FORMATS[name])
    assert list(study.features) == ["IRF7", "STAT1"]
    assert study.values.tolist() == VALUES


def test_one_workbook_can_hold_both_tables_and_a_tie_needs_a_choice():
    book = workbook(
        Raw=rows_of((FRAME + 1).reset_index()), Normalised=rows_of(FRAME.reset_index()), Design=rows_of(SAMPLES)
    )
    with pytest.raises(InputError, match=r"several sheets.*Raw, Normalised"):
        load_study(book, book)
    assert load_study(excel_sheet(book, "Normalised"), book).values.tolist() == VALUES


def test_a_date_cell_among_gene_names_is_repaired():
    rows = rows_of(FRAME.reset_index())
    rows[1][0] = datetime.date(2024, 9, 2)
    assert study_of(workbook(Data=rows)).genes[0] == "SEPTIN2 /// SEPT2"


def test_geo_characteristics_are_split_by_their_own_keys():
    lines = '!Sample_characteristics_ch1\t"age: 5"\t"sex: F"\n!Sample_characteristics_ch1\t"sex: M"\t""\n'
    sheet = read_dataset(file(series_matrix(lines)), None, None, Choices()).sheet
    assert sheet[["sample", "age", "sex"]].head(2).to_numpy().tolist() == [["a1", "5", "M"], ["a2", "", "F"]]


def test_maxquant_drops_flagged_rows_and_zeros():
    table = pd.DataFrame({"Protein IDs": ["P1;P2", "REV__P3"], "Gene names": ["IRF7", ""], "Reverse": ["", "+"]})
    for sample, value in zip(FRAME.columns, [0, 2**24, 2**25, 2**26, 2**24, 2**24], strict=True):
        table[f"Intensity {sample}"], table[f"LFQ intensity {sample}"] = 5, value
    study = study_of(table.to_csv(sep="\t", index=False))
    np.testing.assert_array_equal(study.values, [[np.nan, 24, 25, 26, 24, 24]])
    assert list(study.genes) == ["IRF7"]
    assert noted(study, "1 value of zero or less")


@pytest.mark.parametrize("name", ["dense.h5ad", "sparse.h5ad"])
def test_anndata_brings_its_own_sheet(name):
    """Both were written by anndata 0.12, with X = 0.5, 1.5, ... for four samples of three features."""
    study = load_study(DATA / name, DATA / name, scale="log2")
    np.testing.assert_array_equal(study.values.T, np.arange(12).reshape(4, 3) + 0.5)
    assert (list(study.genes), study.time_unit) == (["STAT1", "IRF7", "MX1"], "days")
    assert study.samples["group"].tolist() == ["case", "case", "control", "control"]


@pytest.mark.parametrize(
    ("ids", "annotation", "genes"),
    [
        (("ENSG00000115415.20", "ENSG00000185507"), None, ["STAT1", "IRF7"]),
        (("3665", "6772"), None, ["IRF7", "STAT1"]),
        (("19", "20"), None, ["19", "20"]),
        (("1-Mar", "2-Sep"), None, ["1-Mar", "SEPTIN2 /// SEPT2"]),
        (("20", "21"), "#ID = x\nID\tGene Symbol\n20\tA /// B\n21\t---\n", ["A /// B", ""]),
        (
            ("p1", "p2"),
            "^Annotation\n!platform_table_begin\nID\tGene title\tGene "
            "symbol\np1\tx\tA///B\np2\t\tC\n!platform_table_end\n",
            ["A /// B", "C"],
        ),
        (("p1", "p2"), "feature,gene\np1,B\np1,A\nP2,6772\np3,3665\n", ["A /// B", "STAT1"]),
    ],
)
def test_identifiers(ids, annotation, genes):
    assert list(study_of(MATRIX.replace("IRF7", ids[0]).replace("STAT1", ids[1]), annotation=annotation).genes) == genes


def test_an_ambiguous_date_is_reported():
    assert noted(study_of(MATRIX.replace("IRF7", "1-Mar")), "ambiguous, so left as they are: 1-Mar")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("s.gmt", "one\tna\tIrf7\tStat1\t\ntwo\t\tMX1,0.8\n"),
        ("s.gmt", "one,about,3665,6772\r\ntwo,about,4599,\r\n"),
        ("s.gmt.gz", gzip.compress(b"one\tCD4\tIRF7\tSTAT1\ntwo\tMX1\tMX1\n", mtime=0)),
        ("s.gmx", "one\ttwo\t\nna\tna\t\nIRF7\tMX1\t\nSTAT1\t\t\n"),
        ("s.json", '{"one": {"geneSymbols": ["IRF7", "STAT1"]}, "two": ["MX1"]}'),
        ("s.txt", "one\tIRF7\tSTAT1\ntwo\tMX1\tMX1\n"),
        ("s.gmx", "one\ttwo\n\nIRF7\tMX1\nSTAT1\t\n"),
        ("s.csv", "Symbol,Type\nIRF7,one\nSTAT1,one\nMX1,two\n"),
        ("s.csv", "one,two\nIRF7,MX1\nSTAT1,\n"),
        ("s.txt", "one: IRF7, STAT1\ntwo: MX1\n"),
    ],
)
def test_gene_set_formats(name, content):
    sets = load_gene_sets(file(content, name))
    assert {name: sets[name] for name in sets.names} == {"one": ["IRF7", "STAT1"], "two": ["MX1"]}


@pytest.mark.parametrize("text", ["IRF7\nstat1\nMX1", "IRF7, STAT1, MX1", "IRF7 STAT1\tMX1"])
def test_a_pasted_list_is_one_set(text):
    assert pasted_sets(text, "Mine")["Mine"] == ["IRF7", "MX1", "STAT1"]


def test_repeated_set_names_are_merged_or_numbered():
    sets = load_gene_sets(file("S\t\tA\tB\nS\t\tB\tA\nS\t\tC\n", "s.gmt"))
    assert sorted(sets[name] for name in ("S", "S (2)")) == [["A", "B"], ["C"]]
    assert "S" in sets.notes[0]


def test_a_small_file_that_expands_enormously_is_refused_in_little_memory():
    bomb = gzip.compress(b"feature,a1\n") + gzip.compress(b"0," * 2**23) * 600
    tracemalloc.start()
    with pytest.raises(InputError, match="limit"):
        study_of(bomb[: 300 * len(bomb) // 600])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6


def test_a_workbook_with_a_cell_in_the_far_corner_or_a_zip_bomb_is_refused():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = 1, 1
    book.save(corner := io.BytesIO())
    with zipfile.ZipFile(bomb := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(100_000_000))
    for saved in (corner, bomb):
        with pytest.raises(InputError, match="limit"):
            study_of(saved.getvalue())


def test_the_limits_on_samples_values_and_sets(monkeypatch):
    names = [f"s{index}" for index in range(5001)]
    with pytest.raises(InputError, match="5,001 samples"):
        study_of(
            f"id,{','.join(names)}\nA{',1' * 5001}\n", "sample,group\n" + "".join(f"{name},case\n" for name in names)
        )
    with pytest.raises(InputError, match="100,001 gene sets"):
        load_gene_sets(file("".join(f"S{index}\tna\tA\n" for index in range(100_001)), "s.gmt"))
    monkeypatch.setattr(limits, "MOST_VALUES", 11)
    for matrix in (MATRIX, FORMATS["parquet"]):
        with pytest.raises(InputError, match="over 11 values"):
            study_of(matrix, SAMPLES)
