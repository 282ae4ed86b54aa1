"""The sample sheet, as typed -> subjects, groups and times."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from persgp_core.errors import InputError, counted, listing
from persgp_core.reading.choices import CASE, CONTROL, Choices, TimeUnit
from persgp_core.reading.groups import group_labels, guess_groups, one_spelling
from persgp_core.reading.records import Dataset
from persgp_core.reading.sheet_columns import AGE, ROLES, SEX, Roles, find_roles
from persgp_core.reading.table import MISSING_WORDS, simplified
from persgp_core.reading.times import Times, read_times

FIXED_COLUMNS = ["subject", "group", "time", "event_time"]
ROLE_TITLES = {role: f"{role.removesuffix('_time').capitalize()} column" for role in ROLES}
NO_SUBJECTS = (
    "The sheet has no subject column, so each sample counts as another animal or person. If any was sampled "
    "twice, add that column: the hits are too many without it."
)
_SHARING_NOTES = {
    "same": "Subjects were sampled in both groups, so each counts as one case and one control.",
    "different": "The same subject names occur in both groups, and were taken as different people.",
}


@dataclass(frozen=True)
class Visits:
    samples: pd.DataFrame  # as Study.samples
    pair_labels: dict[str, tuple[str, ...]]  # by subject; empty if the sheet names no pairs
    labels: dict[str, str]
    time_unit: TimeUnit | None
    settled: Choices  # with what was guessed spelt out
    readings: dict[str, str]


def read_visits(dataset: Dataset, notes: list[str]) -> Visits:
    file, choices = dataset.sheet_name, dataset.choices
    roles = find_roles(dataset.sheet, choices.columns)
    columns = roles.columns
    _refuse_missing_roles(dataset, roles)
    notes += roles.notes
    sheet = _only(_measured_rows(dataset, str(columns["sample"]), notes), choices.only, notes)

    def cells(role: str) -> "pd.Series[str]":
        return sheet[column] if (column := columns[role]) else pd.Series("", sheet.index, dtype="str")

    subjects = one_spelling(cells("subject")) if columns["subject"] else cells("sample")
    rows = pd.DataFrame({"sample": cells("sample"), "subject": subjects, "label": group_labels(cells("group"))})
    _refuse_blanks(file, rows, rows["subject"] == "", "subject")
    rows["label"] = _filled_within_subjects(rows["label"], subjects)
    labels = _case_and_control(file, rows, dataset, notes)
    group_of = {label: group for group, label in labels.items()}
    rows["group"] = rows["label"].replace("", None) if choices.all_groups else rows["label"].map(group_of)
    rows = rows.dropna(subset="group")
    sheet = sheet.loc[rows.index]
    covariates = [c for c in sheet.columns if c not in {*columns.values(), "sample", *FIXED_COLUMNS}]

    sharing = choices.shared_subjects or _who_shares_a_name(file, rows, sheet[covariates])
    apart = rows["subject"] + " " + rows["label"]
    times = read_times(
        file, cells("time"), cells("event_time"), apart if sharing == "different" else rows["subject"], choices
    )
    notes.extend(times.notes)
    if times.visits.notna().any():
        times = replace(times, visits=_with_untimed_controls(rows, times.visits, notes))
        _refuse_blanks(file, rows, times.visits.isna(), "time")
        if not columns["subject"]:
            notes.append(NO_SUBJECTS)
    rows = rows.assign(time=times.visits, event_time=times.events, pair=one_spelling(cells("pair"), MISSING_WORDS))
    if sharing and apart.nunique() > rows["subject"].nunique():
        notes.append(_SHARING_NOTES[sharing])
        if sharing == "same" and (rows["pair"] == "").all():
            rows["pair"] = rows["subject"]
        rows["subject"] = apart
    _refuse_conflicts(file, rows, "subject", ["event_time"])
    rows["event_time"] = rows.groupby("subject")["event_time"].transform("first")
    pair_labels = _pair_labels(file, rows)
    _refuse_conflicts(file, rows, "sample", FIXED_COLUMNS)

    samples = pd.concat([rows[["sample", *FIXED_COLUMNS]], sheet[covariates]], axis=1).drop_duplicates("sample")
    samples = samples.sort_values(["subject", "time", "sample"]).set_index("sample")
    unit = times.unit if times.visits.notna().any() else None
    settled = replace(
        choices, columns=columns, case=labels.get(CASE), control=labels.get(CONTROL), shared_subjects=sharing
    )
    readings = _readings(roles, labels, cells("time"), times)
    return Visits(samples, pair_labels, labels, unit, replace(settled, time_unit=unit), readings)


def _refuse_missing_roles(dataset: Dataset, roles: Roles) -> None:
    """All at once."""
    faults = [
        f"{listing(names)} could each be the {role} column. Say which it is (--column {role}=NAME)."
        for role, names in roles.rivals.items()
    ]
    if lacking := [role for role in ("sample", "group") if roles.columns[role] is None and role not in roles.rivals]:
        faults.append(
            f"It has {' and '.join(f'no {role} column' for role in lacking)} among "
            f"{listing(dataset.sheet.columns, 10)}. Add what is missing, or say which it is "
            f"(--column {lacking[0]}=NAME)."
        )
    if faults:
        raise InputError(f"{dataset.sheet_name}: {' '.join(faults)}")


def _only(sheet: pd.DataFrame, wanted: Mapping[str, str | None], notes: list[str]) -> pd.DataFrame:
    for column, value in wanted.items():
        kept = sheet[column].str.casefold() == (value or "").casefold() if column in sheet else None
        if kept is None or not kept.any():
            raise InputError(f"No sample has {value} in a column {column}. Check both names in the sample sheet.")
        notes.append(f"Left out {counted((~kept).sum(), 'sample')} whose {column} is not {value}.")
        sheet = sheet[kept]
    return sheet


def _readings(roles: Roles, labels: dict[str, str], typed: "pd.Series[str]", times: Times) -> dict[str, str]:
    readings = {}
    for role, column in roles.columns.items():
        reason = roles.reasons.get(role)
        readings[ROLE_TITLES[role]] = "none" if column is None else f"{column}, as {reason}" if reason else column
    if len(labels) == 2:
        readings[ROLE_TITLES["group"]] += f"; cases are {labels[CASE]}, and controls are {labels[CONTROL]}"
    if times.visits.notna().any():
        first = pd.DataFrame({"typed": typed, "read": times.visits}).drop_duplicates("typed").head(5)
        examples = ", ".join(f"{cell} → {time:.4g}" for cell, time in first.itertuples(index=False))
        readings["Times"] = f"{examples} ({times.unit or 'unit unknown'})"
    return readings


def _measured_rows(dataset: Dataset, column: str, notes: list[str]) -> pd.DataFrame:
    names = dataset.sheet[column]
    measured = names.isin(dataset.matrix.samples)
    if not measured.any():
        raise InputError(
            f"No name in column {column} of {dataset.sheet_name} ({listing(names, 3)}) is a sample of the matrix "
            f"({listing(dataset.matrix.samples, 3)}). Choose the column that holds the sample names."
        )
    remarks = ((dataset.sheet != "").sum(axis=1) <= 1) | names.str.startswith("#")
    if absent := sorted(set(names[~measured & ~remarks]) - {""}):
        notes.append(
            f"Left out {counted(len(absent), 'sample')} of the sheet that the matrix lacks: {listing(absent)}."
        )
    return dataset.sheet[measured]


def _with_untimed_controls(rows: pd.DataFrame, times: "pd.Series[float]", notes: list[str]) -> "pd.Series[float]":
    untimed = times.isna().groupby(rows["group"]).transform("all") & (rows["group"] != CASE)
    if not untimed.any() or rows["subject"][untimed].duplicated().any():
        return times
    notes.append(f"The group {listing(rows['label'][untimed].unique())} has no times, so it stands at the first.")
    return times.mask(untimed, times.min())


def _refuse_blanks(file: str, rows: pd.DataFrame, blank: "pd.Series[bool]", what: str) -> None:
    if blank.any():
        raise InputError(f"{file} gives no {what} for {listing(rows['sample'][blank])}. Fill it in or remove the row.")


def _refuse_conflicts(file: str, rows: pd.DataFrame, key: str, columns: list[str]) -> None:
    for column, counts in rows.groupby(key)[columns].nunique().items():
        if (counts > 1).any():
            raise InputError(
                f"{file} gives {key} {listing(counts.index[counts > 1])} more than one {column}. Keep one."
            )


def _filled_within_subjects(cells: "pd.Series[str]", subjects: "pd.Series[str]") -> "pd.Series[str]":
    """People often write a subject's group once, on its first row."""
    known = cells.where(cells != "").groupby(subjects)
    return cells.where((cells != "") | (known.transform("nunique") != 1), known.transform("first"))


def _case_and_control(file: str, rows: pd.DataFrame, dataset: Dataset, notes: list[str]) -> dict[str, str]:
    present = sorted(set(rows["label"]) - {""})
    case, control = guess_groups(present, dataset.choices.case, dataset.choices.control)
    if not present:
        raise InputError(f"{file} gives no sample a group. Fill in the group column, or choose another.")
    labels = {group: label for group, label in ((CASE, case), (CONTROL, control)) if label is not None}
    if dataset.choices.all_groups:
        if len(blank := rows["sample"][rows["label"] == ""]):
            notes.append(f"Left out {counted(len(blank), 'sample')} with no group: {listing(sorted(blank), 3)}.")
        return labels
    if case == control or (len(present) > 1 and None in (case, control)):
        raise InputError(
            f"{file} has the groups {listing(present)}. Say which is the case and which, a different "
            "one, is the control (--case LABEL --control LABEL)."
        )
    if len(labels) == 2 and any(group != label.lower() for group, label in labels.items()):
        notes.append(f"The cases are the group {case}, and the controls are {control}.")
    for label, others in rows[~rows["label"].isin(labels.values())].groupby("label"):
        reason = f"of the group {label!s}" if label else "with no group"
        notes.append(f"Left out {counted(len(others), 'sample')} {reason}: {listing(sorted(others['sample']), 3)}.")
    return labels


def _who_shares_a_name(file: str, rows: pd.DataFrame, covariates: pd.DataFrame) -> Literal["same", "different", None]:
    """A subject in both groups is two people if sex or age says so, and one if most donors serve in both."""
    in_both = rows.groupby("subject")["group"].nunique() > 1
    if not in_both.any():
        return None
    series = [rows["subject"], rows["group"]]
    for name, cells in covariates.items():
        is_sex, is_age = (re.fullmatch(pattern, simplified(str(name))) for pattern in (SEX, AGE))
        known = cells.str.casefold().where(~cells.str.lower().isin(MISSING_WORDS))
        if is_sex and known.str[0].groupby(series).first().groupby("subject").nunique().gt(1).any():
            return "different"
        if is_age:
            ages = pd.to_numeric(known, errors="coerce").groupby(series).min().groupby("subject").agg(["min", "max"])
            if (ages["max"] - ages["min"] > 1)[in_both].mean() > 0.5:
                return "different"
    sizes = rows.groupby(series).size().groupby("subject").agg(["min", "max"])[in_both]
    if in_both.mean() > 0.5 and np.median(sizes["min"] / sizes["max"]) >= 0.5:
        return "same"
    raise InputError(
        f"{file} puts subject {listing(in_both.index[in_both])} in both groups. Give each subject one group, or say "
        "that these are different people (--shared-subjects different) or the same (--shared-subjects same)."
    )


def _pair_labels(file: str, rows: pd.DataFrame) -> dict[str, tuple[str, ...]]:
    """A control in several pairs has them in one cell ('P1;P2'), or has its rows repeated."""
    named = rows[rows["pair"] != ""]
    per_sample = named.groupby(["subject", "sample"])["pair"].agg(
        lambda cells: ";".join(sorted({label.strip() for cell in cells for label in cell.split(";")} - {""}))
    )
    _refuse_conflicts(file, per_sample.reset_index(), "subject", ["pair"])
    return {str(subject): tuple(labels.split(";")) for subject, labels in per_sample.groupby("subject").first().items()}
