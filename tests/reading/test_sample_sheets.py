import io
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import persgp_core as pg
from persgp_core import Analysis, InputError, Pair, load_study, pathway_grid, revise, sample_quality
from persgp_core.sharing.tables import pair_table
from tests.inputs import MATRIX, SHEET, longitudinal, noted, study_of

ROWS = pd.read_csv(io.StringIO(SHEET), dtype=str)


def with_times(times, header="time", **choices):
    return study_of(
        sheet=ROWS.assign(time=times * (6 // len(times))).rename(columns={"time": header}).to_csv(index=False),
        **choices,
    )


@pytest.mark.parametrize(
    ("times", "header", "expected", "unit"),
    [
        (["0", "2", "10"], "time", [0, 2, 10], None),
        (["Day 0", "day 7", "D14"], "Timepoint", [0, 7, 14], "days"),
        (["000hr", "006hr", "168hr"], "Timepoint", [0, 6, 168], "hours"),
        (["-12", "−0,5", "3"], "Time (h)", [-12, -0.5, 3], "hours"),
        (["baseline", "12 h", "2 days"], "visit", [0, 12, 48], "hours"),
        (["Day -1", "Day 0", "Day 1"], "time", [-1, 0, 1], "days"),
        (["day-0", "day-3", "day-7"], "time", [0, 3, 7], "days"),
        (["Day-7", "Day-1", "Day1"], "time", [-7, -1, 1], "days"),
        (["M0", "M3", "M12"], "time", [0, 3, 12], "months"),
        (["0h", "30m", "2h"], "time", [0, 0.5, 2], "hours"),
        (["2 weeks pre", "0 weeks", "3 weeks post-dose"], "time", [-2, 0, 3], "weeks"),
        (["2024 01 02", "2024 01 30", "2024 03 01"], "date", [0, 28, 59], "days"),
        (["0 min", "30 min", "2 h"], "time", [0, 0.5, 2], "hours"),
        (["3", "6", "12"], "age_months", [3, 6, 12], "months"),
        (["2024-01-02", "2024-01-30", "2024-03-01"], "Visit date", [0, 28, 59], "days"),
        (["02/01/2024", "30/01/2024", "01/03/2024"], "date", [0, 28, 59], "days"),
        (["1/2/2024", "1/30/2024", "3/1/2024"], "date", [0, 28, 59], "days"),
        (["02.01.2024", "03.01.2024", "01.03.2024"], "date", [0, 1, 59], "days"),
        (["2 Jan 2024", "30-Jan-24", "March 1, 2024"], "date", [0, 28, 59], "days"),
        (["45293", "45321", "45352"], "date", [0, 28, 59], "days"),
    ],
)
def test_times(times, header, expected, unit):
    study = with_times(times, header)
    assert (study.times[:3].tolist(), study.time_unit) == (expected, unit)


def test_stated_units_are_converted_to_the_chosen_one():
    assert with_times(["Day 0", "Day 7", "Day 14"], time_unit="weeks").times[:3].tolist() == [0, 1, 2]


def test_an_event_date_is_on_the_visits_clock():
    sheet = ROWS.assign(time=["2024-01-01", "2024-01-08", "2024-02-01"] * 2, diagnosis_date=["2024-01-21"] + [""] * 5)
    study = study_of(sheet=sheet.to_csv(index=False))
    assert study.event_of(study.pairs[0]) == 20


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        (ROWS.assign(time=["01/02/2024", "03/04/2024", "05/06/2024"] * 2), "day or the month"),
        (ROWS.assign(time=["0m", "3m", "6m"] * 2), "minutes or months"),
        (ROWS.assign(time=["D0", "D7", "V3"] * 2), "'V3' has no unit"),
        (ROWS.assign(time=["0", "soon", "3"] * 2), "'soon' in column time"),
        (ROWS.assign(time=["0", "", "3", "0", "1", "3"]), "no time for a2"),
        (ROWS.assign(group=["A"] * 3 + ["B"] * 3), "Say which is the case"),
        (ROWS.assign(group=["case", "control", "case"] + ["control"] * 3), "subject A in both groups"),
        (ROWS.assign(pair=["P1", "P2", "P1"] * 2), "more than one pair"),
        (ROWS.drop(columns=["subject", "group"]), "no group column"),
    ],
)
def test_a_bad_or_ambiguous_sheet_is_refused_with_the_cause(sheet, message):
    with pytest.raises(InputError, match=message):
        study_of(sheet=sheet.to_csv(index=False))


def test_any_column_names_stray_spaces_and_letter_case():
    typed = "Cohort 2026\n\nPatient ID;Sample Name;Condition;Day;Match\nA;a1; Case;0;P1\na ;a2;;2;\nA;a3;CASE;10;p1\n"
    study = study_of(sheet=typed + "B;b3;Control;10;P1\nB;b1;control;0;P1\nB;b2;control ;2;P1\n")
    assert study.samples.iloc[:, :3].equals(study_of().samples.iloc[:, :3])
    assert study.pairs == (Pair("P1", "A", ("B",)),)


def test_renaming_groups_never_flips_a_sign():
    for case, control in (("IR", "mock"), ("a", "z"), ("z", "a")):
        study = study_of(sheet=SHEET.replace("case", case).replace("control", control), case=case)
        analysis = Analysis(study).with_settings(min_size=1)
        assert (pathway_grid(analysis, "HALLMARK_INTERFERON_GAMMA_RESPONSE")["difference"] > 0).all()


def test_further_groups_and_short_series_are_named():
    study = study_of(sheet=SHEET.replace("b3,B,control", "b3,C,baseline"))
    assert noted(study, "1 sample of the group baseline: b3")
    assert noted(study, "too few for a curve of their own: B")


def test_a_study_needs_no_time_axis():
    study = study_of(sheet=ROWS[["sample", "group"]].to_csv(index=False))
    assert (study.has_time, len(study.subjects), study.pairs) == (False, 6, ())


@pytest.mark.parametrize(
    "pattern", ["{group}_{number}_{time}h", "{group}{number}-D{time}", "run{unique}_{time}hr_{group}_M{number}"]
)
def test_a_sheet_is_drafted_from_sample_names(pattern):
    design = [(g, n + 2 * (g == "ctrl"), t) for g in ("sick", "ctrl") for n in (1, 2) for t in (0, 6, 24)]
    names = [pattern.format(group=g, number=n, time=t, unique=i) for i, (g, n, t) in enumerate(design)]
    samples = load_study(pd.DataFrame(np.full((1, 12), 7.5), ["G"], names)).samples.loc[names]
    assert samples["group"].tolist() == ["case"] * 6 + ["control"] * 6
    assert samples["time"].tolist() == [0, 6, 24] * 4
    assert pd.factorize(samples["subject"])[0].tolist() == np.repeat(range(4), 3).tolist()


def unpaired(people, **choices):
    """People are (group, sex, age, first time)."""
    rows = [
        (f"s{i}_{t}", f"s{i}", group, start + t, sex, age)
        for i, (group, sex, age, start) in enumerate(people)
        for t in (0, 5, 10)
    ]
    sheet = pd.DataFrame(rows, columns=["sample", "subject", "group", "time", "sex", "age"])
    return load_study(pd.DataFrame(7.5, ["G"], sheet["sample"].to_numpy()), sheet, **choices)


def test_the_proposed_matching_is_the_best_of_all():
    ages = np.random.default_rng(3).uniform(20, 60, 9).round(1)
    study = unpaired([("case" if i < 4 else "control", "F", age, 0) for i, age in enumerate(ages)])
    best = min(np.abs(ages[:4] - ages[list(order)]).sum() for order in permutations(range(4, 9), 4))
    assert sum(abs(ages[int(p.case[1])] - ages[int(p.controls[0][1])]) for p in study.pairs) == pytest.approx(best)


def test_matching_weighs_sex_and_overlap_and_reports_its_quality():
    people = [
        ("case", "F", 30, 0),
        ("case", "M", 30, 0),
        ("control", "M", 30, 7),
        ("control", "F", 30, 50),
        ("control", "f", 30, 0),
    ]
    quality = pair_table(Analysis(unpaired(people)))
    assert quality[["case", "control", "match"]].to_numpy().tolist() == [["s0", "s4", "good"], ["s1", "s2", "poor"]]
    assert quality["time_overlap"].tolist() == pytest.approx([1, 3 / 17])
    assert [pair.controls for pair in unpaired(people, controls_per_case=2).pairs] == [("s3", "s4"), ("s2",)]


def test_each_case_against_all_controls(small):
    study = revise(small.study, design="all-controls")
    assert [len(pair.controls) for pair in study.pairs] == [6] * 6
    assert noted(study, "not independent")
    scores = Analysis(study, small.gene_sets).scores()
    assert scores.notna().all(axis=None)


def test_samples_subjects_and_pairs_can_be_dropped(small):
    study = revise(small.study, dropped=("P1", "control02", "case03_01"))
    assert [pair.name for pair in study.pairs] == ["P3", "P4", "P5", "P6"]
    assert not {"case03_01", "control02_01"} & set(study.samples.index)
    with pytest.raises(InputError, match="Cannot drop P9"):
        study_of(MATRIX, dropped=("P9",))


def test_quality_flags_the_spoilt_samples_and_matches_an_svd():
    random = np.random.default_rng(0)
    values = random.normal(8, 2, (500, 1, 1)) + random.normal(0, 0.3, (500, 4, 6))
    values[:, 0, 1] = random.permutation(values[:, 0, 1])
    values[:, 1, 2] += 2
    complete = longitudinal(values, range(6), ["case", "control"] * 2)
    _, singular, _ = np.linalg.svd(complete.values - complete.values.mean(axis=1, keepdims=True), full_matrices=False)
    assert sample_quality(complete).explained == pytest.approx((singular**2 / (singular**2).sum())[:2])
    values[:300, 2, 3] = np.nan
    flags = sample_quality(longitudinal(values, range(6), ["case", "control"] * 2)).samples["outlier"]
    assert flags[flags != ""].to_dict() == {
        "s00_01": "unlike any other sample",
        "s01_02": "shifted level",
        "s02_03": "many missing values",
    }


@pytest.mark.parametrize(
    ("name", "subjects", "pairs"), [("1", ["2", "3", "4"], ["1"]), ("pair 1", list("1234"), ["2"])]
)
def test_a_name_that_a_subject_and_a_pair_share_drops_one_of_them(name, subjects, pairs):
    study = longitudinal(np.random.default_rng(0).normal(8, 1, (3, 4, 3)), range(3), ["case", "control"] * 2)
    sheet = study.dataset.sheet.assign(subject=np.repeat(list("1234"), 3), pair=np.repeat(list("2211"), 3))
    dropped = pg.load_study(study.to_frame(), sheet, dropped=(name,))
    assert (list(dropped.columns_of), [pair.name for pair in dropped.pairs]) == (subjects, pairs)
