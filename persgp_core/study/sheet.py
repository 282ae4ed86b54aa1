"""The sample sheet, as typed -> subjects, groups and times."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from persgp_core.errors import InputError, counted, listing
from persgp_core.reading.choices import CASE, CONTROL, TimeUnit
from persgp_core.reading.records import Dataset
from persgp_core.reading.sheet_columns import group_labels, guess_columns, guess_groups, one_spelling
from persgp_core.reading.table import MISSING_WORDS
from persgp_core.reading.times import read_times

FIXED_COLUMNS = ["subject", "group", "time", "event_time"]


@dataclass(frozen=True)
class Visits:
    samples: pd.DataFrame  # as Study.samples
    pair_labels: dict[str, tuple[str, ...]]  # by subject; empty if the sheet names no pairs
    labels: dict[str, str]
    time_unit: TimeUnit | None


def read_visits(dataset: Dataset, notes: list[str]) -> Visits:
    file, choices = dataset.sheet_name, dataset.choices
    columns = guess_columns(dataset.sheet, choices.columns)
    for role in ("sample", "group"):
        if columns[role] is None:
            raise InputError(
                f"{file} has no {role} column among {listing(dataset.sheet.columns, 10)}. "
                f"Name it {role}, or say which it is (--column {role}=NAME)."
            )
    sheet = _measured_rows(dataset, str(columns["sample"]), notes)

    def cells(role: str) -> "pd.Series[str]":
        return sheet[column] if (column := columns[role]) else pd.Series("", sheet.index, dtype="str")

    if columns["time"] and not columns["subject"]:
        raise InputError(
            f"{file} has times but no subject column among {listing(sheet.columns, 10)}. "
            "Add one, or say which it is (--column subject=NAME)."
        )
    subjects = one_spelling(cells("subject")) if columns["subject"] else cells("sample")
    rows = pd.DataFrame({"sample": cells("sample"), "subject": subjects, "label": group_labels(cells("group"))})
    _refuse_blanks(file, rows, rows["subject"] == "", "subject")
    rows["label"] = _filled_within_subjects(rows["label"], subjects)
    labels = _case_and_control(file, rows, dataset, notes)
    roles = {label: group for group, label in labels.items()}
    rows["group"] = rows["label"].replace("", None) if choices.all_groups else rows["label"].map(roles)
    rows = rows.dropna(subset="group")
    sheet = sheet.loc[rows.index]

    times = read_times(
        file, cells("time"), cells("event_time"), rows["subject"], choices.time_unit, choices.date_origin
    )
    notes.extend(times.notes)
    if times.visits.notna().any():
        _refuse_blanks(file, rows, times.visits.isna(), "time")
    rows = rows.assign(time=times.visits, event_time=times.events, pair=one_spelling(cells("pair"), MISSING_WORDS))
    rows = _separate_groups(file, rows, notes)
    _refuse_conflicts(file, rows, "subject", ["event_time"])
    rows["event_time"] = rows.groupby("subject")["event_time"].transform("first")
    pair_labels = _pair_labels(file, rows)

    _refuse_conflicts(file, rows, "sample", FIXED_COLUMNS)
    covariates = [c for c in sheet.columns if c not in {*columns.values(), "sample", *FIXED_COLUMNS}]
    samples = pd.concat([rows[["sample", *FIXED_COLUMNS]], sheet[covariates]], axis=1).drop_duplicates("sample")
    samples = samples.sort_values(["subject", "time", "sample"]).set_index("sample")
    return Visits(samples, pair_labels, labels, times.unit if times.visits.notna().any() else None)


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


def _separate_groups(file: str, rows: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Where most donors serve in both groups, each becomes a pair of series. Where few do, it is a slip."""
    in_both = rows.groupby("subject")["group"].nunique() > 1
    if not in_both.any():
        return rows
    smallest_series = rows.groupby(["subject", "group"]).size().groupby("subject").agg(["min", "max"])[in_both]
    if in_both.mean() <= 0.5 or np.median(smallest_series["min"] / smallest_series["max"]) < 0.5:
        raise InputError(
            f"{file} puts subject {listing(in_both.index[in_both])} in both groups. Give each subject one group."
        )
    notes.append("Subjects were sampled in both groups, so each counts as one case and one control.")
    pairs = rows["pair"] if (rows["pair"] != "").any() else rows["subject"]
    return rows.assign(pair=pairs, subject=rows["subject"] + " " + rows["label"])


def _pair_labels(file: str, rows: pd.DataFrame) -> dict[str, tuple[str, ...]]:
    """A control in several pairs has them in one cell ('P1;P2'), or has its rows repeated."""
    named = rows[rows["pair"] != ""]
    per_sample = named.groupby(["subject", "sample"])["pair"].agg(
        lambda cells: ";".join(sorted({label.strip() for cell in cells for label in cell.split(";")} - {""}))
    )
    _refuse_conflicts(file, per_sample.reset_index(), "subject", ["pair"])
    return {str(subject): tuple(labels.split(";")) for subject, labels in per_sample.groupby("subject").first().items()}
