"""Each file in tests/data/faults was once misread. Its relatives stand beside it."""

import io
import json

import numpy as np
import pandas as pd
import pytest

import persgp_core as pg
from persgp_core import Analysis, InputError
from persgp_core.cli import main
from persgp_core.reading.drafting import draft_sheet
from persgp_core.reading.gene_set_files import pasted_sets
from persgp_core.reading.per_sample_files import joined_table
from persgp_core.reading.source import File
from persgp_core.reading.table import table_of_frame
from persgp_core.results.search import matching
from persgp_core.results.sentences import gene_set_notes, gene_set_sentence
from tests.inputs import DATA, MATRIX, ROWS, SHEET, VALUES, file, noted, study_of

FAULTS = DATA / "faults"


def fault(name, matrix="m.csv", annotation=None, sheet=None, **choices):
    folder = FAULTS / name
    sheet = folder / "s.csv" if sheet is None else sheet
    return pg.load_study(folder / matrix, sheet, annotation and folder / annotation, **choices)


def table(name, file="s.csv", **options):
    return pd.read_csv(FAULTS / name / file, **options)


def paper_fdr(study, pathway, sets="hallmark"):
    return Analysis(study, pg.load_gene_sets(sets), pg.Settings(permutations=2000)).enrichment().loc[pathway, "fdr"]


def times_of(study):
    return study.times[study.columns_of["A1"]].round(1).tolist()


def test_technical_replicates_are_averaged():
    study, runs = fault("technical-replicates", time_unit="days"), table("technical-replicates", "m.csv", index_col=0)
    assert noted(study, "merged as technical replicates into 50 samples")
    means = runs.filter(like="A1_0_").mean(axis=1)[study.features]
    np.testing.assert_allclose(study.to_frame()["A1_0_r0 + A1_0_r1 + A1_0_r2"], means)
    assert Analysis(study).de_genes().sum().between(15, 35).all()
    assert paper_fdr(study, "HALLMARK_INTERFERON_ALPHA_RESPONSE") < 0.05
    assert len(pg.revise(study, dropped=("A1_0_r0 + A1_0_r1 + A1_0_r2",)).samples) == 49


def test_replicate_counts_are_summed_and_tissues_are_asked_about():
    random = np.random.default_rng(0)
    counts = pd.DataFrame(random.poisson(random.lognormal(3, 2, (300, 1)), (300, 12))).rename(index="g{}".format)
    runs = pd.concat([ROWS.assign(sample=ROWS["sample"] + lane, lane=lane) for lane in ("L1", "L2")])
    whole = pg.load_study((counts.iloc[:, :6] + counts.iloc[:, 6:].to_numpy()).set_axis(ROWS["sample"], axis=1), ROWS)
    counts.columns = runs["sample"]
    np.testing.assert_allclose(pg.load_study(counts, runs).values, whole.values)
    organs = runs.assign(source=runs["lane"].map({"L1": "blood", "L2": "liver"}))
    with pytest.raises(InputError, match=r"differ in source \(blood, liver\)"):
        pg.load_study(counts, organs)
    assert pg.load_study(counts, organs, only={"source": "Liver"}).samples.index.str.endswith("L2").all()


def test_mixed_units_signs_and_the_choice_of_clock():
    assert times_of(fault("time-M-as-days")) == [0, 7, 28, 91.3, 182.6]
    with pytest.raises(InputError, match="--hyphen minus"):
        fault("time-negative-flipped")
    assert times_of(fault("time-negative-flipped", hyphen="minus")) == [-28, -21, -14, -7, -1]
    study = fault("time-column-visit-number")
    assert times_of(study) == [0, 1, 7, 28, 180]
    assert study.readings["Time column"].startswith("days, as it is a subject's clock, rather than timepoint")


def test_a_clock_keeps_step_with_the_visits_or_is_asked_about():
    sheet = ROWS.rename(columns={"time": "age_months"}).assign(time_to_freezer=["9", "3", "5"] * 2)
    assert study_of(sheet=sheet.assign(visit=["1", "2", "3"] * 2).to_csv(index=False)).times[:3].tolist() == [0, 2, 10]
    with pytest.raises(InputError, match="days, weeks could each be the time column"):
        study_of(sheet=sheet.rename(columns={"age_months": "days", "time_to_freezer": "weeks"}).to_csv(index=False))


@pytest.mark.parametrize("name", ["event-flag-as-time", "adverse-event-column"])
def test_a_flag_is_no_event_time(name):
    study = fault(name)
    assert study.samples["event_time"].isna().all()
    assert noted(study, "is not used as an event time")


def test_an_age_at_onset_is_an_event_only_on_a_clock_of_ages():
    sheet = ROWS.assign(age_at_onset=["5"] * 3 + [""] * 3)
    beside_days, beside_ages = (
        study_of(sheet=sheet.rename(columns={"time": clock}).to_csv(index=False)) for clock in ("day", "age_years")
    )
    assert beside_days.samples["event_time"].isna().all()
    assert beside_ages.event_of(beside_ages.pairs[0]) == 5


@pytest.mark.parametrize("label", ["ND", "null", "NA"])
def test_a_group_may_sound_like_a_missing_value(label):
    sheet = table("group-ND-dropped").replace("ND", label)
    assert fault("group-ND-dropped", sheet=sheet, all_groups=True).samples["group"].value_counts()[label] == 15
    assert fault("group-ND-dropped", sheet=sheet, control=label).labels == {"case": "HFD", "control": label}


def test_numbers_that_restart_in_each_group_are_different_people_if_sex_or_age_says_so():
    sheet = table("subject-ids-reused")
    for telling in (sheet, sheet.drop(columns="sex"), sheet.drop(columns="age")):
        study = fault("subject-ids-reused", sheet=telling)
        assert noted(study, "different people")
        assert study.matched_on is not None
    assert noted(fault("subject-ids-reused", sheet=sheet.assign(sex="F", age=20)), "sampled in both groups")


def test_subject_and_group_are_found_from_their_structure():
    assert (times_of(fault("id-and-age")), fault("id-and-age").time_unit) == ([0, 1, 2, 4, 7], "months")
    sheet = table("ct-999").rename(columns={"subject": "monkey_id", "group": "clinical_status"})
    sheet = sheet.replace({"case": "SIV", "control": "naive"}).assign(plate_id=["p1", "p2"] * 15)
    for typed in (sheet, sheet.rename(columns={"monkey_id": "tattoo", "clinical_status": "kind"})):
        study = fault("old-symbols", sheet=file("Study,Macaques,Lab 3\n" + typed.to_csv(index=False)), case="SIV")
        assert (study.subjects_in("case"), len(study.subjects)) == (["A1", "A2", "A3"], 6)
    with pytest.raises(InputError, match="kind, diet could each be the group column"):
        fault("old-symbols", sheet=typed.assign(diet=(["lean"] * 5 + ["fat"] * 5) * 3))


def test_too_few_visits_are_named_as_the_cause():
    with pytest.raises(InputError, match="at least 3 samples"):
        Analysis(fault("two-visits-message")).pathways()


@pytest.mark.parametrize(
    ("name", "matrix"),
    [
        ("gene-column-spectronaut", "m.tsv"),
        ("ms-file-names", "pg_matrix.tsv"),
        ("olink-two-panels", "m.csv"),
        ("row-numbers-as-entrez", "m.csv"),
        ("label-rows-as-features", "m.csv"),
    ],
)
def test_genes_come_from_the_column_that_holds_them(name, matrix):
    study, expected = fault(name, matrix), set(table("ct-999", "m.csv")["gene"])
    assert len(study.samples) == 30
    assert len(set(study.genes) & expected) >= 195
    assert len(set(study.genes)) <= 197


def test_row_numbers_alone_are_no_entrez_ids_but_real_ones_are():
    values = table("row-numbers-as-entrez", "m.csv", index_col=0)
    sheet = FAULTS / "row-numbers-as-entrez" / "s.csv"
    assert pg.load_study(values.drop(columns="hgnc"), sheet).genes.str.isdigit().all()
    entrez = pd.read_csv(DATA.parents[1] / "sample_data/gene_sets/id_map.tsv.gz", sep="\t").drop_duplicates("symbol")
    ids = values["hgnc"].map(entrez.set_index("symbol")["entrez"])
    assert set(pg.load_study(values.drop(columns="hgnc").set_axis(ids.to_numpy()), sheet).genes) == set(values["hgnc"])


def test_two_columns_of_different_genes_are_asked_about():
    values = table("ct-999", "m.csv").rename(columns={"gene": "bait"})
    values.insert(1, "prey", values["bait"].to_numpy()[::-1])
    with pytest.raises(InputError, match="bait, prey all name genes"):
        pg.load_study(values, FAULTS / "ct-999" / "s.csv")
    assert (
        pg.load_study(values, FAULTS / "ct-999" / "s.csv", gene_column="prey")
        .readings["Genes"]
        .startswith("column prey")
    )


def test_names_that_a_set_holds_whole_are_not_split():
    sets = pg.load_gene_sets(FAULTS / "metabolite-names-split" / "g.gmt")
    analysis = Analysis(fault("metabolite-names-split"), sets)
    assert analysis.feature_genes.tolist() == list(analysis.study.features)
    assert analysis.enrichment().loc["S1", "size"] == 10


def test_former_symbols_and_accessions_resolve_in_data_sets_and_searches():
    study = fault("old-symbols", time_unit="days")
    assert paper_fdr(study, "HALLMARK_OXIDATIVE_PHOSPHORYLATION") < 0.05
    analysis = Analysis(study)
    assert [analysis.gene_named(name) for name in ("il8", "CXCL8", "P10145", "NM_000584.4", "3576")] == ["IL8"] * 5
    assert "HALLMARK_INFLAMMATORY_RESPONSE" in matching(analysis, analysis.enrichment(), "CXCL8").index
    assert list(study_of(MATRIX.replace("IRF7", "Q92985-2").replace("STAT1", "NM_007315")).genes) == ["STAT1", "IRF7"]
    assert pg.load_gene_sets({"S": ["RIGI", "ATP5A1", "P10145", "STAT1"]})["S"] == [
        "ATP5F1A",
        "CXCL8",
        "DDX58",
        "STAT1",
    ]


def test_features_without_a_gene_are_counted_and_sets_may_name_probes():
    study = fault("annotation-partial", annotation="a.csv")
    assert noted(study, "150 of 197 features have no gene")
    assert "150 of its 197 features have no gene" in gene_set_sentence(Analysis(study))
    probes = pg.load_gene_sets({"probes": [f"p{number}" for number in range(145, 155)]}, "hallmark")
    assert Analysis(study, probes).enrichment().loc["probes", "size"] == 10


def test_codes_and_spikes_far_from_the_other_values_are_missing():
    study, typed = fault("ct-999"), table("ct-999", "m.csv", index_col=0)
    assert study.scale == "log2"
    pd.testing.assert_frame_equal(study.to_frame(), typed.mask(typed == 999).sort_index(), check_names=False)
    zeros = pg.load_study(typed.replace(999, 0), FAULTS / "ct-999" / "s.csv")
    np.testing.assert_array_equal(zeros.values, study.values)
    assert not np.isnan(pg.revise(zeros, missing_values=(), scale="log2").values).any()


def test_whole_number_intensities_are_no_counts():
    study = fault("integer-intensities", time_unit="days")
    assert study.scale == "linear"
    assert Analysis(study).de_genes().sum().between(15, 27).all()
    uneven = table("integer-intensities", "m.csv", index_col=0).replace(0, 900) * np.tile([1, 3], 15)
    with pytest.raises(InputError, match="--scale counts or --scale linear"):
        pg.load_study(uneven, FAULTS / "integer-intensities" / "s.csv")


def test_copies_of_a_sample_are_noted():
    values = table("old-symbols", "m.csv").assign(B1_0=lambda own: own["A1_0"])
    assert noted(pg.load_study(values, FAULTS / "old-symbols" / "s.csv"), "A1_0 = B1_0")


def test_lists_tables_and_sheets_given_as_gene_sets():
    genes = "IL2, IL8, IFNG, IL2RA, TNF, CD69, GZMB, IL21"
    assert pasted_sets(genes, "Mine")["Mine"] == sorted(genes.replace("IL8", "CXCL8").split(", "))
    assert pasted_sets("gene,logFC\nIRF7,2.5\nSTAT1,1\nMX1,3", "Mine")["Mine"] == ["IRF7", "MX1", "STAT1"]
    assert pg.load_gene_sets(file("IL2\tTNF\tIFNG\tGZMB\n", "one.gmt"))["IL2"] == ["GZMB", "IFNG"]
    for name in ("s.csv", "s.gmt"):
        with pytest.raises(InputError, match="looks like a sample sheet"):
            pg.load_gene_sets(file(SHEET, name))
    (note,) = gene_set_notes(Analysis(study_of(), pg.load_gene_sets({"Mine": ["IRF7", "STAT1", "STAAT2"]})))
    assert note == "The set Mine is not tested: it has 2 genes of the study, and needs 5. Not in the study: STAAT2."


COUNTS = pd.DataFrame(np.arange(12).reshape(2, 6) * 50 + 500, ["IRF7", "STAT1"], ROWS["sample"])
PER_SAMPLE = {
    "{}.htseq.counts": "IRF7\t{0}\nSTAT1\t{1}\n__no_feature\t7\n",
    "{}_ReadsPerGene.out.tab": "N_unmapped\t9\t9\t9\nIRF7\t999\t3\t{0}\nSTAT1\t999\t2\t{1}\n",
    "{}/quant.sf": "Name\tLength\tEffectiveLength\tTPM\tNumReads\nSTAT1\t9\t8\t1.5\t{1}\nIRF7\t9\t8\t2.5\t{0}\n",
}


@pytest.mark.parametrize("pattern", PER_SAMPLE)
def test_one_count_file_per_sample(pattern, tmp_path):
    for sample, counts in COUNTS.items():
        (path := tmp_path / pattern.format(sample)).parent.mkdir(exist_ok=True)
        path.write_text(PER_SAMPLE[pattern].format(*counts))
    (tmp_path / "sheet.csv").write_text(SHEET)
    for given in (tmp_path, sorted(tmp_path.glob(pattern.format("*")))):
        matrix = pg.load_study(given, tmp_path / "sheet.csv").dataset.matrix
        assert (list(matrix.samples), matrix.values.tolist()) == (list(COUNTS.columns), COUNTS.to_numpy().tolist())


@pytest.mark.parametrize(
    ("first", "pattern"),
    [
        ("Geneid", "/data/{}/star/Aligned.sortedByCoord.out.bam"),
        ("PG.ProteinGroups", "[1] {}.htrms.PG.Quantity"),
        ("Protein ID", "{} MaxLFQ Intensity"),
        ("Protein IDs", "Reporter intensity corrected {}"),
        ("Protein.Group", "D:\\runs\\{}.d"),
    ],
)
def test_the_columns_of_other_tools(first, pattern):
    values = pd.DataFrame(
        VALUES, pd.Index(["IRF7", "STAT1"], name=first), [pattern.format(own) for own in ROWS["sample"]]
    )
    matrix = study_of(values.to_csv(sep="\t")).dataset.matrix
    assert (list(matrix.samples), matrix.values.tolist()) == (list(ROWS["sample"]), VALUES)


def test_decoys_and_contaminants_leave_a_tmt_table():
    header = "Protein IDs,Decoy,Potential contaminant," + ",".join(
        f"Reporter intensity corrected {n}" for n in range(1, 7)
    )
    rows = [f"{protein},{flags},1,2,3,4,5,6" for protein, flags in (("A", ","), ("B", "+,"), ("C", ",+"))]
    assert list(study_of("\n".join([header, *rows]), ROWS.assign(sample=range(1, 7))).features) == ["A"]


def test_a_report_of_peptides_gives_each_protein_once():
    long = pd.read_csv(io.StringIO(MATRIX)).melt("feature", var_name="Run", value_name="PG.MaxLFQ")
    peptides = pd.concat([long.assign(Precursor=own) for own in ("AAK", "GGR")]).rename(
        columns={"feature": "Protein.Group"}
    )
    assert study_of(peptides.to_csv(index=False)).values.tolist() == VALUES


def test_parquet_with_an_index_behind_many_unused_columns():
    values = pd.read_csv(io.StringIO(MATRIX), index_col=0).rename_axis("name")
    unused = pd.DataFrame(1.5, values.index, [f"x{number}" for number in range(300)])
    assert list(study_of(pd.concat([unused, values], axis=1).to_parquet()).features) == ["IRF7", "STAT1"]


def test_anndata_with_natural_logs_layers_and_a_sample_column(tmp_path):
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "a.h5ad", "w") as stored:
        stored["X"] = stored["layers/counts"] = np.transpose(VALUES) * np.log(2)
        stored.create_group("uns/log1p")
        frames = {
            "obs": {"_index": list("012345"), "sample": list(ROWS["sample"])},
            "var": {"_index": ["IRF7", "STAT1"]},
        }
        for name, columns in frames.items():
            for title, cells in columns.items():
                stored[f"{name}/{title}"] = cells
            stored[name].attrs.update({"_index": "_index", "column-order": list(columns)[1:]})
    study = study_of(tmp_path / "a.h5ad")
    np.testing.assert_allclose(study.values, VALUES)
    assert noted(study, "the layer counts")


def test_a_stray_quote_swallows_no_row_of_a_platform_table():
    rows = 'ID\tTitle\tGene Symbol\np0\t"5 prime\tCD4\nIRF7\tx\tMX1\np2\tends"\tCD8A\nSTAT1\tx\tOAS1\n'
    platform = f"^PLATFORM = GPL1\n!platform_table_begin\n{rows}!platform_table_end\n"
    assert list(study_of(annotation=platform).genes) == ["MX1", "OAS1"]


def test_the_second_channel_describes_the_samples_where_the_first_is_a_reference():
    lines = {
        "!Sample_geo_accession": ROWS["sample"],
        "!Sample_characteristics_ch1": ["group: reference"] * 6,
        "!Sample_characteristics_ch2": "group: " + ROWS["group"],
    }
    preamble = "".join("\t".join([field, *cells]) + "\n" for field, cells in lines.items())
    matrix = MATRIX.replace(",", "\t")
    study = pg.load_study(file(f"{preamble}!series_matrix_table_begin\n{matrix}!series_matrix_table_end\n"))
    assert study.samples["group"].tolist() == ROWS["group"].tolist()


def test_the_readings_stand_in_the_terminal_and_the_summary(tmp_path, capsys):
    files = [str(FAULTS / "time-M-as-days" / name) for name in ("m.csv", "s.csv")]
    assert main(["run", *files, "--out", str(tmp_path)]) == 0
    readings = json.loads((tmp_path / "summary.json").read_text())["readings"]
    assert readings["Times"] == "D0 → 0, D7 → 7, D28 → 28, M3 → 91.31, M6 → 182.6 (days)"
    assert readings["Genes"] == "column gene, read as gene symbols; 100% of the features name a known gene"
    assert f"Values: {readings['Values']}" in capsys.readouterr().err.partition("How I read your files")[2]


@pytest.mark.parametrize(
    ("above", "below"), [("My report\t\n\t\n", ""), ("# Made on Monday\n", ""), ("", "Total\t99\n")]
)
def test_titles_and_totals_in_count_files_cost_no_gene(above, below):
    counts = "IRF7\t5\nSTAT1\t7\nMX1\t9\n"
    texts = {"a.tsv": above + counts + below, "b.tsv": above + counts}
    table = joined_table([File(name, text.encode()) for name, text in texts.items()], "counts")
    assert list(table.text(0)) == ["IRF7", "STAT1", "MX1"]


def test_a_total_is_not_drafted_as_a_sample():
    table = table_of_frame(pd.DataFrame({"gene": ["IRF7", "MX1"], "a1": 1.5, "b1": 2.5, "Total": 4.0}), "matrix")
    assert list(draft_sheet(table)["sample"]) == ["a1", "b1"]
