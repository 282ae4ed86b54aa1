import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import persgp_core as pg
from persgp_core import Analysis, InputError, Window
from persgp_core.cli import main
from persgp_core.results.caveats import caveats, warnings
from persgp_core.results.sentences import study_sentence
from persgp_core.sharing.provenance import methods_paragraph
from tests.controls.test_verdicts import analysis_of, in_twenties, noise
from tests.inputs import INTERFERON, MATRIX, external, external_study, longitudinal, noted, study_of


def flu_with(flu, sheet):
    return Analysis(pg.load_study(flu.study.to_frame(), sheet, time_unit="hours"), flu.gene_sets)


def test_two_visits(flu):
    sheet = flu.study.dataset.sheet.drop(columns="pair")
    analysis = flu_with(flu, sheet[sheet["time"].isin(["0", "69"])])
    assert INTERFERON in analysis.hits().index
    assert "at least 3 samples" in caveats(analysis)[-1]


@pytest.mark.parametrize("time", ["0", ""])
def test_controls_sampled_once_with_or_without_a_time(flu, time):
    sheet = flu.study.dataset.sheet.drop(columns="pair")
    sheet = sheet[(sheet["group"] == "case") | ~sheet["subject"].duplicated()]
    analysis = flu_with(flu, sheet.assign(time=sheet["time"].where(sheet["group"] == "case", time)))
    assert INTERFERON in analysis.hits().index[:20]
    assert INTERFERON in analysis.hits(Window(60, 84)).index
    assert analysis.hits(Window(0, 12)).empty


def test_different_animals_at_each_time_in_three_groups(tmp_path):
    folder = external("data/mouse_flu_shoemaker2015")
    probes = pd.read_csv(folder / "expression.csv.gz", usecols=[0]).iloc[:, 0]
    lines = ("\t".join([f"S{start}", "", *probes[start : start + 20]]) for start in range(0, 500, 20))
    (tmp_path / "sets.gmt").write_text("\n".join(lines))
    files = [folder / "expression.csv.gz", folder / "samples.csv", "--gene-sets", tmp_path / "sets.gmt"]
    assert (
        main(["run", *map(str, files), "--case", "K", "--control", "M", "--report", "--out", str(tmp_path / "out")])
        == 0
    )
    assert pd.read_csv(tmp_path / "out" / "groups.csv").groupby("group").size().to_dict() == {"C": 25, "K": 25}
    assert "no subject column" in " ".join(json.loads((tmp_path / "out" / "summary.json").read_text())["notes"])


def test_each_group_is_set_against_the_reference():
    values = noise(400, 18, 3)
    values[:20, :6] += 0.8
    values[20:40, 6:12] -= 0.8
    study = longitudinal(values, [0, 1, 2], ["mild"] * 6 + ["severe"] * 6 + ["healthy"] * 6, case="mild")
    sets = pg.load_gene_sets({name: study.features[list(genes)] for name, genes in in_twenties(400).items()})
    hits = pg.against_reference(Analysis(study, sets)).query("specificity_fdr <= 0.1")["log2_difference"]
    assert hits.to_dict() == pytest.approx({("mild", "S0000"): 0.8, ("severe", "S0020"): -0.8}, abs=0.15)


def test_the_design_is_told_truly(flu):
    assert "9 cases and 8 controls" in study_sentence(flu.study)
    assert "uses only 14 of them, in 7 pairs" in study_sentence(flu.study)
    assert "3 people were in no pair" in methods_paragraph(flu)
    sheet = flu.study.dataset.sheet.drop(columns="pair")
    assert noted(flu_with(flu, sheet.drop(columns=["sex", "age"])).study, "could as well have had another control")
    unlike = flu_with(flu, sheet.assign(sex=sheet["group"].map({"case": "F", "control": "M"}))).study
    assert "8 of them poorly matched" in study_sentence(unlike)


def test_mouse_genes_reach_human_sets_and_keep_their_symbols(flu):
    frame = flu.study.to_frame().rename(index=lambda gene: {"TP53": "Trp53"}.get(gene, gene.capitalize()))
    analysis = Analysis(pg.load_study(frame, flu.study.dataset.sheet), flu.gene_sets)
    assert "mouse" in analysis.study.readings["Genes"]
    assert "Stat2" in analysis.hits().loc[INTERFERON, "leading_genes"].split(";")
    assert "Trp53" in set(pg.patient_grid(analysis, "HALLMARK_P53_PATHWAY")["gene"])
    for ids in (("ENSMUSG00000059552", "ENSMUSG00000026104"), ("22059", "20846")):
        assert set(study_of(MATRIX.replace("IRF7", ids[0]).replace("STAT1", ids[1])).genes) == {"Trp53", "Stat1"}


def test_blood_modules_name_cell_types(flu):
    sets = pg.load_gene_sets("blood_modules")
    assert (len(sets), "CXCL8" in sets["targets of FOSL1/2 (M0)"]) == (263, True)
    assert replace(flu, gene_sets=sets).hits().index.str.contains("T cell").any()


def test_a_theme_of_genotype_genes_is_flagged_and_they_can_be_left_out():
    values = noise(400, 14)
    values[:8, :7] += 1
    plain = analysis_of(values, 7, {"S": range(9)}).study
    genotype = ["HLA-DRB5", "HLA-DQA1", "IGHV3-23", "IGKC", "TRBV9", "RPS4Y1", "DDX3Y", "IGHG1"]
    usual = ["IGF1", "TRAF6", "IGHMBP2", "TRADD", "DDX3X"]
    frame = plain.to_frame().set_axis([*genotype, *usual, *plain.features[13:]])
    study = pg.load_study(frame, plain.dataset.sheet)
    analysis = Analysis(study, pg.load_gene_sets({"Mine": genotype, "Other": usual}))
    assert "differ by genotype: Mine." in warnings(analysis)[-1]
    assert set(study.features) - set(pg.revise(study, genotype_genes=False).features) == set(genotype)


@pytest.mark.parametrize(("shift", "verdict"), [(0.03, "replicates"), (0.5, "opposite direction")])
def test_genes_that_move_either_way_have_a_direction_only_if_their_mean_shifts(shift, verdict):
    mine = pd.DataFrame({"p": 1e-4, "pattern": "same genes", "log2_difference": shift}, list("ABCDE"))
    assert set(pg.replication(mine, mine.assign(log2_difference=-shift)).themes["verdict"]) == {verdict}


def test_replication_can_fail(flu):
    mine, themes = flu.pathways(), pg.pathway_themes(flu)["theme"]
    assert set(pg.replication(mine, mine, themes).themes["verdict"]) == {"replicates"}
    swapped = replace(flu, study=pg.revise(flu.study, case="control", control="case")).pathways()
    verdicts = pg.replication(mine, swapped, themes).themes["verdict"]
    assert verdicts[themes[INTERFERON]] == "opposite direction"
    unrelated = pg.replication(
        mine, Analysis(external_study("t1d_plasma_liu2018", time_unit="months")).pathways(), themes
    )
    assert "replicates" not in set(unrelated.themes["verdict"])
    assert unrelated.p > 0.05


def held_out(flu, subject):
    sheet = flu.study.dataset.sheet
    own = sheet[sheet["subject"] == subject][["sample", "subject", "time"]]
    return replace(flu, study=pg.revise(flu.study, dropped=(subject,))), flu.study.to_frame()[own["sample"]], own


def test_a_held_out_subject_stands_where_it_stood_in_the_study(flu):
    case, control = (flu.study.subjects_in(group)[0] for group in ("case", "control"))
    for subject in (case, control):
        scored, inside = pg.score_subjects(*held_out(flu, subject)), pg.patient_profile(flu, subject)
        assert set(scored.genes.index.get_level_values("gene")) == set(inside.genes.index)
        if subject == case:  # a control that leaves also changes the other controls' scores
            z = scored.pathways.loc[subject].loc[inside.pathways.index, "z"]
            assert z.to_numpy() == pytest.approx(inside.pathways["z"].to_numpy(), rel=1e-4)


def test_new_samples_on_another_scale_or_platform_are_refused(flu):
    rest, values, sheet = held_out(flu, flu.study.subjects_in("case")[0])
    for changed, cause in (
        (2**values, "another scale"),
        (values + 1.5, "the median gene lies \\+1"),
        (values.rename(index="{}_at".format), "another platform"),
        (values.add(np.random.default_rng(0).normal(0, 1, len(values)), axis=0), "another platform"),
    ):
        with pytest.raises(InputError, match=cause):
            pg.score_subjects(rest, changed, sheet)


def test_new_counts_are_scaled_like_the_studys():
    random = np.random.default_rng(0)
    means = 2 ** (noise(600, 13, 3) + 1) * random.uniform(0.5, 2, (13, 3))
    means[:20, 12] *= 8
    means[:, 12] *= 5
    everyone = longitudinal(random.poisson(means), [0, 1, 2], ["case"] * 4 + ["control"] * 8 + ["case"], scale="counts")
    counts, sheet = everyone.dataset.matrix, everyone.dataset.sheet
    frame = pd.DataFrame(counts.values, counts.features, counts.samples)
    study = pg.load_study(frame.iloc[:, :36], sheet[:36], scale="counts")
    sets = pg.load_gene_sets({name: study.features[list(genes)] for name, genes in in_twenties(600).items()})
    scored = pg.score_subjects(Analysis(study, sets), frame.iloc[:, 36:], sheet[36:].drop(columns="group"))
    assert list(scored.profiles["s12"].pathways.index) == ["S0000"]
    assert scored.genes["difference"][:20].median() == pytest.approx(3, abs=0.4)


def test_the_score_command_takes_a_single_sample_under_a_controls_name(flu, tmp_path):
    rest, values, sheet = held_out(flu, "flu010")
    pg.save_project(project := tmp_path / "flu.persgp", rest)
    before, name = project.read_bytes(), flu.study.subjects_in("control")[0]
    sheet = sheet[sheet["time"] == "108"].assign(subject=name)
    values[sheet["sample"]].to_csv(tmp_path / "new.csv")
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    assert (
        main(["score", *map(str, [project, tmp_path / "new.csv", tmp_path / "sheet.csv", "--out", tmp_path / "out"])])
        == 0
    )
    table = pd.read_csv(tmp_path / "out" / "patient_pathways.csv", index_col=["subject", "pathway"])
    assert (name, INTERFERON) in table.index
    assert pd.read_csv(tmp_path / "out" / "patient_genes.csv")["gene"].str.match("IFI").any()
    assert "For research use only" in (tmp_path / "out" / f"report-{name}.html").read_text()
    assert project.read_bytes() == before
