"""Sampling times as people write them: numbers, 'Day 7', '006hr' or calendar dates."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from persgp_core.errors import InputError
from persgp_core.reading.choices import Choices, TimeUnit
from persgp_core.reading.numbers import decimal_mark
from persgp_core.reading.table import MISSING_WORDS

HOURS: dict[TimeUnit, float] = {"hours": 1, "days": 24, "weeks": 168, "months": 730.5, "years": 8766}
_WORDS = {
    1 / 60: "min mins minute minutes",
    HOURS["hours"]: "h hr hrs hour hours hpi",
    HOURS["days"]: "d day days dpi",
    HOURS["weeks"]: "w wk wks week weeks",
    HOURS["months"]: "mo mos mon mth mths month months",
    HOURS["years"]: "y yr yrs year years",
}
_HOURS_OF_WORD = {word: hours for hours, words in _WORDS.items() for word in words.split()}
_UNITLESS = {"", "t", "tp", "time", "timepoint", "v", "visit"}
_TIME = re.compile(
    r"(?P<before>[a-z]*)(?P<gap>[ _.]*)(?P<sign>[-+]?) ?(?P<digits>\d+(?:[.,]\d*)?(?:e[-+]?\d+)?|[.,]\d+)[ _]*"
    r"(?P<after>[a-z]*)\.?(?:[ _-]+(?P<side>pre|before|prior|post|after)[a-z _-]*)?"
)
_EARLIER = ("pre", "before", "prior")
_DATE = (
    r"\d{1,4}([-/. ])\d{1,2}\1\d{1,4}\b.*|(?=.*\d.*\d)(.*[^a-z])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).*"
)


def weeks_in(unit: TimeUnit, weeks: float) -> float:
    return weeks * HOURS["weeks"] / HOURS[unit]


def is_time_label(cell: str) -> bool:
    """A number that comes with a word for time, as in 'D7', '6h' or 'T2'."""
    found = _TIME.fullmatch(cell.lower())
    return bool(found and (found["before"] or found["after"]) in {*_HOURS_OF_WORD, "t", "tp", "v", "visit"})


def states_unit(cells: "pd.Series[str]") -> bool:
    """In the header or in the cells, or by being dates."""
    parts = (_TIME.fullmatch(cell.lower()) for cell in cells.unique())
    in_cells = any({own["before"], own["after"]} & {*_HOURS_OF_WORD, "m"} for own in parts if own)
    return in_cells or not np.isnan(_header_hours(cells)) or holds_dates(cells)


def ordering(cells: "pd.Series[str]") -> "pd.Series[float] | None":
    """Numbers in the order of the times, under any answer to what is ambiguous; None if the cells are not times."""
    lenient = Choices(time_unit="days", hyphen="minus", date_origin="study")
    for order in ("day-first", "month-first"):
        with suppress(InputError):
            if holds_dates(cells):
                return read_times("", cells, cells.str[:0], cells, replace(lenient, date_order=order)).visits
            durations = _read_durations("", _blanked(cells), lenient)
            return durations["number"] * durations["hours"].fillna(1) if durations["number"].count() else None
    return None


@dataclass(frozen=True)
class Times:
    visits: "pd.Series[float]"
    events: "pd.Series[float]"
    unit: TimeUnit | None
    notes: tuple[str, ...] = ()


def read_times(
    file: str,
    visits: "pd.Series[str]",
    events: "pd.Series[str]",
    subjects: "pd.Series[str]",
    choices: Choices,
) -> Times:
    """Both columns on one clock. A unit in the cells or header is converted to the chosen one, if there is one."""
    visits, events, unit, origin = _blanked(visits), _blanked(events), choices.time_unit, choices.date_origin
    if holds_dates(visits):
        both = _read_dates(file, pd.concat([visits, events], keys=["visit", "event"]), choices.date_order)
        dates = both.unstack(level=0)
        first = dates["visit"].groupby(subjects).transform("min") if origin == "subject" else dates["visit"].min()
        unit = unit or "days"
        visit_times, event_times = (
            (dates[key] - first).dt.total_seconds() / 3600 / HOURS[unit] for key in ("visit", "event")
        )
        since = "each subject's first sample" if origin == "subject" else "the study's first sample"
        note = f"Calendar dates were turned into {unit} since {since}."
        return Times(visit_times, event_times, unit, (note,))

    visit, event = _read_durations(file, visits, choices), _read_durations(file, events, choices)
    stated = visit["hours"].dropna().unique()
    bare = visit["hours"].isna() & (visit["number"].abs() > 0)
    if len(stated) and (doubtful := bare & ((len(stated) > 1) | visits.str.contains("[A-Za-z]"))).any():
        raise InputError(f"{file}: the time {visits[doubtful].iloc[0]!r} has no unit, unlike others. Add it.")
    if unit is None and len(stated):
        unit = next(name for name, hours in HOURS.items() if hours >= stated.min())
    own = HOURS[unit] if unit else 1.0
    bare_hours = stated.min() if len(stated) else own

    def converted(durations: pd.DataFrame) -> "pd.Series[float]":
        return durations["number"] * (durations["hours"].fillna(bare_hours) / own) if unit else durations["number"]

    return Times(converted(visit), converted(event), unit)


def _blanked(cells: "pd.Series[str]") -> "pd.Series[str]":
    return cells.where(~cells.str.lower().isin(MISSING_WORDS), "")


def _header_hours(cells: "pd.Series[str]") -> float:
    words = [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", str(cells.name))]
    return next((_HOURS_OF_WORD[word] for word in reversed(words) if word in _HOURS_OF_WORD), np.nan)


def _read_durations(file: str, cells: "pd.Series[str]", choices: Choices) -> pd.DataFrame:
    """Columns number and hours (per unit; NaN if neither the cell nor the header has a unit)."""
    texts = cells.str.normalize("NFKC").str.lower().str.replace("[−–]", "-", regex=True).replace("baseline", "0")
    found = {}
    for text in filter(None, texts.unique()):
        parts = _TIME.fullmatch(text)
        if not parts or not {parts["before"], parts["after"]} <= {*_HOURS_OF_WORD, *_UNITLESS, "m"}:
            raise InputError(
                f"{file}: {cells[texts == text].iloc[0]!r} in column {cells.name} is not a time. "
                "Write numbers, such as 7 or 'Day 7', or dates throughout."
            )
        found[text] = parts
    decimal = decimal_mark(file, pa.array([parts["digits"] for parts in found.values()], pa.string()), "")
    header_hours, is_dash = _header_hours(cells), _hyphen_is_a_dash(file, list(found.values()), choices)
    hours_of = _HOURS_OF_WORD | {"m": _hours_of_m(file, list(found.values()), header_hours, choices)}
    read = {"": (np.nan, np.nan)}
    for text, parts in found.items():
        digits = parts["digits"]
        number = float(digits.replace(",", "" if decimal == "." and re.search(r",\d{3}$", digits) else "."))
        if number > 1e12:
            raise InputError(f"{file}: the time {text!r} in column {cells.name} is too large. Correct it.")
        if parts["side"] in _EARLIER or (parts["sign"] == "-" and not (is_dash and _has_hyphen(parts))):
            number = 0.0 - number
        read[text] = number, hours_of.get(parts["before"]) or hours_of.get(parts["after"]) or header_hours
    return pd.DataFrame([read[text] for text in texts], cells.index, ["number", "hours"], dtype=float)


def _has_hyphen(parts: re.Match[str]) -> bool:
    return bool(parts["before"]) and not parts["gap"] and parts["sign"] == "-"


def _hyphen_is_a_dash(file: str, times: list[re.Match[str]], choices: Choices) -> bool:
    """Day-7 beside Day7 is a minus, and beside Day-0 a dash. Alone it could be either."""
    hyphened = [parts for parts in times if _has_hyphen(parts)]
    if choices.hyphen or not hyphened:
        return choices.hyphen == "dash"
    if any(parts["before"] for parts in times if not _has_hyphen(parts)):
        return False
    if all(parts["before"] in ("v", "visit") for parts in hyphened) or any(own["digits"] == "0" for own in hyphened):
        return True
    raise InputError(
        f"{file}: is the hyphen in the time {hyphened[0][0]!r} a minus? Say so (--hyphen minus), or that it is only "
        "a dash (--hyphen dash)."
    )


def _hours_of_m(file: str, times: list[re.Match[str]], header_hours: float, choices: Choices) -> float:
    """Months beside days or longer units, and minutes beside hours. Alone, M3 is a month and 3m could be either."""
    words = {word for parts in times for word in (parts["before"], parts["after"])}
    if "m" not in words:
        return np.nan
    beside = [_HOURS_OF_WORD[word] for word in words if word in _HOURS_OF_WORD]
    beside = beside or [hours for hours in (header_hours, HOURS.get(choices.time_unit)) if hours and hours > 0]  # type: ignore[arg-type]
    in_front = any(parts["before"] == "m" for parts in times)
    if in_front or (beside and min(beside) > HOURS["hours"]):
        return HOURS["months"]
    if beside and max(beside) <= HOURS["hours"]:
        return _HOURS_OF_WORD["min"]
    raise InputError(f"{file}: does m in the times mean minutes or months? Write min or mo.")


def holds_dates(cells: "pd.Series[str]") -> bool:
    filled = cells[cells != ""]
    serial = "date" in str(cells.name).lower() and filled.str.fullmatch(r"[2-5]\d{4}(\.\d+)?").all()
    written = [bool(re.fullmatch(_DATE + r"|(19|20)\d\d[01]\d[0-3]\d", cell.lower())) for cell in filled]
    return len(filled) > 0 and bool(serial or np.mean(written) > 0.5)


def _read_dates(file: str, cells: "pd.Series[str]", order: str | None) -> "pd.Series[pd.Timestamp]":
    filled = cells[cells != ""]
    if filled.str.fullmatch(r"\d{5}(\.\d+)?").all():  # a spreadsheet's day numbers
        return pd.to_datetime(pd.to_numeric(cells), unit="D", origin="1899-12-30")
    leading = filled.str.extract(r"^(?P<first>\d{1,2})(?P<mark>[-/. ])(?P<second>\d{1,2})[-/. ](?P<year>\d+)").dropna()
    first, second = leading["first"].astype(int), leading["second"].astype(int)
    day_first, month_first = bool((first > 12).any() or (leading["mark"] == ".").any()), bool((second > 12).any())
    if order is not None:
        day_first = order == "day-first"
    elif day_first == month_first and (first != second).any():
        raise InputError(
            f"{file}: it is ambiguous whether the date {filled[leading.index[first != second][0]]!r} starts with "
            "the day or the month. Say which (--date-order day-first or month-first), or write YYYY-MM-DD."
        )
    elif (leading["year"].str.len() == 2).any() and first.nunique() <= 2 < leading["year"].nunique():
        raise InputError(f"{file}: the date {filled[leading.index[0]]!r} may start with its year. Write YYYY-MM-DD.")

    def read(chosen: "pd.Series[str]", day_first: bool) -> "pd.Series[pd.Timestamp]":
        return pd.to_datetime(chosen, format="mixed", dayfirst=day_first, errors="coerce", utc=True)

    # With dayfirst, pandas would also swap day and month in 2024-01-02.
    dates = pd.concat([read(filled[leading.index], day_first), read(filled.drop(leading.index), False)])
    dates = dates.reindex(cells.index)
    if (unread := ~(dates.dt.year > 1800) & (cells != "")).any():
        raise InputError(f"{file}: {cells[unread].iloc[0]!r} is not a date, but the other times are. Write YYYY-MM-DD.")
    return dates
