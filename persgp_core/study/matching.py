"""Proposing pairs where the sheet names none, and judging any pairs."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from persgp_core.errors import InputError, listing
from persgp_core.reading.choices import CASE, CONTROL, Pair
from persgp_core.reading.sheet_columns import AGE, SEX
from persgp_core.reading.table import MISSING_WORDS, simplified
from persgp_core.runtime.arrays import Floats
from persgp_core.study.sheet import FIXED_COLUMNS

_MISMATCH = 2.0  # the cost of another category; a numeric covariate costs its difference in standard deviations
_UNKNOWN = 1.0
_OVERLAP_WEIGHT = 2.0
_TIE = 0.02  # matches whose costs are this close are as good as each other


def covariates_of(samples: pd.DataFrame) -> list[str]:
    """The sheet's further columns that describe a subject, not a visit."""
    return [
        str(column)
        for column, cells in samples.drop(columns=FIXED_COLUMNS).items()
        if cells.where(cells != "").str.casefold().groupby(samples["subject"]).nunique().max() == 1
    ]


def chosen_covariates(samples: pd.DataFrame, given: Sequence[str] | None) -> list[str]:
    """By default, sex and age."""
    available = covariates_of(samples)
    if given is None:
        return [column for column in available if re.fullmatch(f"{SEX}|{AGE}", simplified(column))]
    if unknown := [name for name in given if name not in available]:
        raise InputError(
            f"Cannot match on {listing(unknown)}. The columns with one value per subject are: "
            f"{listing(available) or 'none'}."
        )
    return list(given)


def _values(samples: pd.DataFrame, covariate: str) -> "pd.Series[str]":
    cells = samples[covariate]
    return cells.where(~cells.str.lower().isin(MISSING_WORDS)).groupby(samples["subject"]).first()


def _distances(values: "pd.Series[str]", cases: Sequence[str], controls: Sequence[str]) -> Floats:
    numbers = pd.to_numeric(values.str.replace(",", "."), errors="coerce").replace([np.inf, -np.inf], np.nan)
    continuous = numbers.count() == values.count() and numbers.nunique() > 2
    codes = (
        numbers / numbers.std()
        if continuous
        else pd.Series(pd.factorize(values.str.casefold())[0], values.index).where(values.notna())
    )
    difference = np.abs(np.subtract.outer(codes[list(cases)].to_numpy(float), codes[list(controls)].to_numpy(float)))
    return np.asarray(np.nan_to_num(difference if continuous else np.sign(difference) * _MISMATCH, nan=_UNKNOWN))


def _overlaps(samples: pd.DataFrame, cases: Sequence[str], controls: Sequence[str]) -> Floats:
    """The time during which both were followed, over the time during which either was."""
    spans = samples.groupby("subject")["time"].agg(["min", "max"])
    (start, end), (other_start, other_end) = (spans.loc[list(side)].to_numpy().T for side in (cases, controls))
    both = np.minimum.outer(end, other_end) - np.maximum.outer(start, other_start)
    either = np.maximum.outer(end, other_end) - np.minimum.outer(start, other_start)
    overlaps: Floats = np.maximum(both, 0) / np.where(either > 0, either, 1)
    return overlaps


def proposed_pairs(
    samples: pd.DataFrame, covariates: Sequence[str], controls_per_case: int, rather_than: Sequence[Pair] = ()
) -> list[Pair]:
    """The matching of least total cost, in which no control serves twice. Each pair has its case's name."""
    from scipy.optimize import linear_sum_assignment

    visits = samples.groupby(["group", "subject"]).size()
    cases, controls = (
        [subject for own, subject in visits.index[visits >= 3] if own == group] for group in (CASE, CONTROL)
    )
    if not cases or not controls:
        return []
    costs = _OVERLAP_WEIGHT * (1 - _overlaps(samples, cases, controls))
    for covariate in covariates:
        costs += _distances(_values(samples, covariate), cases, controls)
    for pair in rather_than:
        costs[cases.index(pair.case), np.isin(controls, pair.controls)] += _TIE
    # A surcharge on each further round gives every case one control before any gets a second.
    surcharge = (costs.max() + 1) * len(controls)
    rounds = range(min(controls_per_case, len(controls)))
    rows, columns = linear_sum_assignment(np.vstack([costs.round(9) + turn * surcharge for turn in rounds]))
    return [
        Pair(case, case, tuple(controls[column] for column in columns[rows % len(cases) == index]))
        for index, case in enumerate(cases)
    ]


def matching_doubts(
    samples: pd.DataFrame, pairs: Sequence[Pair], covariates: Sequence[str], controls_per_case: int
) -> list[str]:
    """Of proposed pairs that are tied or poor."""
    made, doubts = [pair for pair in pairs if pair.controls], []
    if tied := len(set(made) - set(proposed_pairs(samples, covariates, controls_per_case, pairs))):
        doubts.append(f"{tied} could as well have had another control")
    if poor := count_poor(samples, made, covariates):
        doubts.append(f"{poor} match poorly")
    if not doubts:
        return []
    return [
        f"Of the {len(made)} proposed pairs, {' and '.join(doubts)}. The paper's list can change a lot with the "
        "pairing; the test against controls needs none."
    ]


def count_poor(samples: pd.DataFrame, pairs: Sequence[Pair], covariates: Sequence[str]) -> int:
    quality = match_quality(samples, pairs, covariates)
    return int(quality["pair"][quality["match"] == "poor"].nunique())


def match_quality(samples: pd.DataFrame, pairs: Sequence[Pair], covariates: Sequence[str]) -> pd.DataFrame:
    """Per case and control: the overlap of their times, both values of each covariate, and a verdict."""
    rows = pd.DataFrame(
        [(p.name, p.case, control) for p in pairs for control in p.controls], columns=["pair", "case", "control"]
    )
    (case_of, cases), (control_of, controls) = pd.factorize(rows["case"]), pd.factorize(rows["control"])
    overlap = _overlaps(samples, list(cases), list(controls))[case_of, control_of]
    worst = 2 * (1 - overlap)
    shown = {}
    for covariate in covariates:
        values = _values(samples, covariate)
        worst = np.maximum(worst, _distances(values, list(cases), list(controls))[case_of, control_of])
        shown[f"{covariate} (case / control)"] = (
            rows["case"].map(values.fillna("?")) + " / " + rows["control"].map(values.fillna("?"))
        )
    return rows.assign(
        match=np.select([worst <= 0.5, worst <= 1], ["good", "fair"], "poor"), time_overlap=overlap, **shown
    )
