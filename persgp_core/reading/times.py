"""Sampling times as people write them: numbers, 'Day 7', '006hr' or calendar dates."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from persgp_core.errors import InputError
from persgp_core.reading.choices import DateOrigin, TimeUnit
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
_UNITLESS = {"", "t", "tp", "time", "timepoint", "v", "visit", "m"}  # 'm' may be minutes or months
_TIME = re.compile(r"([a-z]*)[ _.]*([-+]?) ?(\d+(?:[.,]\d*)?(?:e[-+]?\d+)?|[.,]\d+)[ _]*([a-z]*)\.?")
_DATE = r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}\b.*|(?=.*\d.*\d)(.*[^a-z])?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec).*"


def weeks_in(unit: TimeUnit, weeks: float) -> float:
    return weeks * HOURS["weeks"] / HOURS[unit]


def is_time_label(cell: str) -> bool:
    """A number that comes with a word for time, as in 'D7', '6h' or 'T2'."""
    found = _TIME.fullmatch(cell.lower())
    return bool(found and (found[1] or found[4]) in {*_HOURS_OF_WORD, "t", "tp", "v", "visit"})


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
    unit: TimeUnit | None,
    origin: DateOrigin,
) -> Times:
    """Both columns on one clock. A unit in the cells or header is converted to `unit`, if that is given."""
    visits, events = (cells.where(~cells.str.lower().isin(MISSING_WORDS), "") for cells in (visits, events))
    if _holds_dates(visits):
        dates = _read_dates(file, pd.concat([visits, events], keys=["visit", "event"])).unstack(level=0)
        first = dates["visit"].groupby(subjects).transform("min") if origin == "subject" else dates["visit"].min()
        unit = unit or "days"
        visit_times, event_times = (
            (dates[key] - first).dt.total_seconds() / 3600 / HOURS[unit] for key in ("visit", "event")
        )
        since = "each subject's first sample" if origin == "subject" else "the study's first sample"
        note = f"Calendar dates were turned into {unit} since {since}."
        return Times(visit_times, event_times, unit, (note,))

    visit, event = _read_durations(file, visits), _read_durations(file, events)
    stated = visit["hours"].dropna().unique()
    if len(stated) > 1 and (bare := visit["hours"].isna() & (visit["number"].abs() > 0)).any():
        raise InputError(f"{file}: the time {visits[bare].iloc[0]!r} has no unit, and the others have several. Add it.")
    if unit is None and len(stated):
        unit = next(name for name, hours in HOURS.items() if hours >= stated.min())
    own = HOURS[unit] if unit else 1.0
    bare_hours = stated.min() if len(stated) else own

    def converted(durations: pd.DataFrame) -> "pd.Series[float]":
        return durations["number"] * (durations["hours"].fillna(bare_hours) / own) if unit else durations["number"]

    return Times(converted(visit), converted(event), unit)


def _read_durations(file: str, cells: "pd.Series[str]") -> pd.DataFrame:
    """Columns number and hours (per unit; NaN if neither the cell nor the header has a unit)."""
    header_words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+", str(cells.name))
    header_hours = next(
        (_HOURS_OF_WORD[w.lower()] for w in reversed(header_words) if w.lower() in _HOURS_OF_WORD), np.nan
    )
    texts = cells.str.normalize("NFKC").str.lower().str.replace("[−–]", "-", regex=True).replace("baseline", "0")
    # In 'day-1, day-7' the hyphen joins; in 'day-1, day7' it is a minus.
    if texts[texts != ""].str.match(r"[a-z]+-\d").all():
        texts = texts.str.replace("-", " ")
    found = {text: _TIME.fullmatch(text) for text in texts.unique() if text}
    for text, parts in found.items():
        if not parts or not {parts[1], parts[4]} <= {*_HOURS_OF_WORD, *_UNITLESS}:
            raise InputError(
                f"{file}: {cells[texts == text].iloc[0]!r} in column {cells.name} is not a time. "
                "Write numbers, such as 7 or 'Day 7', or dates throughout."
            )
    decimal = decimal_mark(file, pa.array([parts[3] for parts in found.values() if parts], pa.string()), "")

    def read(text: str) -> tuple[float, float]:
        if not (parts := found.get(text)):
            return np.nan, np.nan
        digits = parts[3].replace(",", "") if decimal == "." and re.search(r",\d{3}$", parts[3]) else parts[3]
        number = float(parts[2] + digits.replace(",", "."))
        if abs(number) > 1e12:
            raise InputError(f"{file}: the time {text!r} in column {cells.name} is too large. Correct it.")
        return number, _HOURS_OF_WORD.get(parts[1]) or _HOURS_OF_WORD.get(parts[4]) or header_hours

    return pd.DataFrame([read(text) for text in texts], cells.index, ["number", "hours"], dtype=float)


def _holds_dates(cells: "pd.Series[str]") -> bool:
    filled = cells[cells != ""]
    serial = "date" in str(cells.name).lower() and filled.str.fullmatch(r"[2-5]\d{4}(\.\d+)?").all()
    written = [bool(re.fullmatch(_DATE + r"|(19|20)\d\d[01]\d[0-3]\d", cell.lower())) for cell in filled]
    return len(filled) > 0 and bool(serial or np.mean(written) > 0.5)


def _read_dates(file: str, cells: "pd.Series[str]") -> "pd.Series[pd.Timestamp]":
    filled = cells[cells != ""]
    if filled.str.fullmatch(r"\d{5}(\.\d+)?").all():  # a spreadsheet's day numbers
        return pd.to_datetime(pd.to_numeric(cells), unit="D", origin="1899-12-30")
    leading = filled.str.extract(r"^(\d{1,2})([-/.])(\d{1,2})[-/.]\d").dropna()
    first, second = leading[0].astype(int), leading[2].astype(int)
    day_first, month_first = bool((first > 12).any() or (leading[1] == ".").any()), bool((second > 12).any())
    if day_first == month_first and (first != second).any():
        raise InputError(
            f"{file}: it is ambiguous whether the date {filled[leading.index[first != second][0]]!r} starts with "
            "the day or the month. Write dates as YYYY-MM-DD."
        )

    def read(chosen: "pd.Series[str]", day_first: bool) -> "pd.Series[pd.Timestamp]":
        return pd.to_datetime(chosen, format="mixed", dayfirst=day_first, errors="coerce", utc=True)

    # With dayfirst, pandas would also swap day and month in 2024-01-02.
    dates = pd.concat([read(filled[leading.index], day_first), read(filled.drop(leading.index), False)])
    dates = dates.reindex(cells.index)
    if (unread := ~(dates.dt.year > 1800) & (cells != "")).any():
        raise InputError(f"{file}: {cells[unread].iloc[0]!r} is not a date, but the other times are. Write YYYY-MM-DD.")
    return dates
