"""Real files, which may not be redistributed, against their known readings."""

import json

import numpy as np
import pandas as pd
import pytest

from persgp_core import InputError, load_gene_sets, load_study
from persgp_core.cli import main
from persgp_core.reading.annotation import annotation_words
from persgp_core.reading.choices import Choices
from persgp_core.reading.datasets import read_dataset
from persgp_core.reading.formats import read_table
from persgp_core.reading.identifiers import identify_genes
from persgp_core.reading.sheet_columns import role_words
from persgp_core.reading.times import read_times
from tests.inputs import SHEET, external, file
from tests.r import run_r
from tests.study.test_scale import EDGER


def genes_of(matrix):
    return identify_genes(matrix, None, None).names


def public(name):
    return external(f"data/formats/{name}")


@pytest.mark.parametrize(
    ("name", "shape", "feature", "sample", "value"),
    [
        ("GSE51280_series_matrix.txt", (123, 24), "20", "GSM1241791", -3.879630853),
        ("leukemia_v1.2.gct", (200, 48), "AFFX-MurIL2_at", "ALL_1", -161.8),
        ("ensembl_versions_v1.3.gct", (10, 6), "ENSMUSG00000027896", "SRR7956038", 6),
        ("featureCounts.txt", (200, 6), "SEPT5", "HBR_1", 454),
        ("salmon.merged.gene_counts.tsv", (125, 5), "YAL026C", "WT_REP1", 180.413),
        ("r_write_table_space.txt", (200, 12), "ENSMUSG00000000001", "sample1", 19.7848),
        ("r_write_table_tab.txt", (50, 12), "Gnai3", "sample1", 19.7848),
        ("proteinGroups.txt", (22, 27), "UBE2C", "12500amol_1", 19153000),
        ("olink_long_npx.csv", (3, 63), "PRCP", "CV21_1", 2.20938),
        ("excel_dates_as_text.csv", (29, 1), "Dec-01", "Value", 0.568879),
    ],
)
def test_matrices(name, shape, feature, sample, value):
    matrix = read_dataset(public(name), None, None, Choices()).matrix
    assert matrix.values.shape == shape
    (row,) = np.flatnonzero(
        (matrix.features.str.replace(r"\.\d+$", "", regex=True) == feature) | (genes_of(matrix) == feature)
    )
    assert matrix.values[row, matrix.samples.get_loc(sample)] == value


def test_geo_files():
    series = public("GSE51280_series_matrix.txt")
    for annotation, gene in ((None, "20"), (public("GPL17590_table.txt"), "ACTR3B")):
        dataset = read_dataset(series, None, annotation, Choices())
        assert genes_of(dataset.matrix)[dataset.matrix.features.get_loc("20")] == gene
    assert (np.isnan(dataset.matrix.values).sum(), dataset.sheet["age"][0]) == (29, "58")
    with pytest.raises(InputError, match="values are not in"):
        load_study(public("GSE99709_series_matrix.txt.gz"))
    platform = read_table(public("GPL96_full_table.txt"), annotation_words)
    values = pd.DataFrame(7.5, pd.Index(platform.text(0), name="id"), ["a1", "b1"])
    study = load_study(values, file(SHEET), public("GPL96_full_table.txt"))
    genes = pd.Series(study.genes, study.features)
    assert (len(genes), genes.str.contains("///").sum(), (genes == "").sum()) == (50, 12, 9)
    assert genes["1598_g_at"] == "GAS6 /// LOC100133684"


def test_a_sheet_with_a_byte_order_mark():
    sheet = read_table(public("samples_bom_crlf.csv"), role_words).to_text_frame()
    times = read_times("", sheet["Timepoint"], sheet["Timepoint"], sheet.iloc[:, 0], Choices())
    assert (len(sheet), sorted(set(times.visits)), times.unit) == (35, [0, 6, 24, 72, 168], "hours")


@pytest.mark.parametrize(
    ("name", "count", "example", "size"),
    [
        ("enrichr_go_bp_2021.gmt", 60, "'de novo' posttranslational protein folding (GO:0051084)", 31),
        ("enrichr_weights_trailing_tab.txt", 8, "Actinic keratosis_GSE2503", 300),
        ("h.all.v7.4.symbols.gmx", 50, "HALLMARK_ANGIOGENESIS", 36),
        ("h.all.v2023.2.Hs.json", 50, "HALLMARK_INTERFERON_ALPHA_RESPONSE", 97),
    ],
)
def test_gene_sets(name, count, example, size):
    sets = load_gene_sets(public(name))
    assert (len(sets), len(sets[example])) == (count, size)


def study_files(name):
    folder = external(f"data/{name}")
    return {path.name.split(".")[0]: path for path in sorted(folder.iterdir())}


def test_the_t_cell_counts_match_edger():
    files = study_files("tcell_activation_rade2023")
    study = load_study(**files)
    counts = pd.read_csv(files["expression"], index_col=0, keep_default_na=False)[study.samples.index]
    expected = run_r("edgeR", EDGER, counts=counts.reset_index(drop=True), samples=study.samples)
    expected = expected.set_axis(counts.index[expected.index]).sort_index()
    np.testing.assert_allclose(study.values, expected, atol=1e-9)


def test_the_t_cell_study_runs_unedited(tmp_path):
    files = study_files("tcell_activation_rade2023")
    assert main(["run", str(files["expression"]), str(files["samples"]), "--out", str(tmp_path)]) == 0
    assert (pd.read_csv(tmp_path / "bf.csv", index_col=0).loc[["IL2", "IFNG", "IL2RA"]] > 4).all(axis=None)
    hallmark = pd.read_csv(tmp_path / "pathways.csv").query("collection == 'Hallmark'")
    leading = set(hallmark.sort_values(["p", "z"], ascending=[True, False])["pathway"][:4])
    assert {"HALLMARK_E2F_TARGETS", "HALLMARK_MYC_TARGETS_V1"} <= leading


def test_the_t1d_study_runs_unedited(tmp_path):
    files = study_files("t1d_plasma_liu2018")
    inputs = [files["expression"], files["samples"], "--annotation", files["annotation"], "--out", tmp_path]
    assert main(["run", *map(str, inputs), "--time-unit", "months", "--before-event", "12"]) == 0
    assert len(pd.read_csv(tmp_path / "pairs.csv")) == 10
    assert json.loads((tmp_path / "summary.json").read_text())["settings"]["scale"] == "log2"
