"""Gene names that a spreadsheet turned into dates."""

import re

import pandas as pd

from persgp_core.errors import listing
from persgp_core.reading.records import GENE_SEPARATOR

_MONTHS = {"mar": 3, "mär": 3, "mrz": 3, "sep": 9, "oct": 10, "okt": 10, "dec": 12, "dez": 12}
_DATE_SHAPES = (
    r"(?P<day>\d{1,2})[-./ ] ?(?P<month>mar|mär|mrz|sep|oct|okt|dec|dez)t?(?:[-./ ]\d{2,4})?",
    r"(?P<month>mar|mär|mrz|sep|oct|okt|dec|dez)[-./ ](?P<day>\d{1,2})",
    r"\d{4}-(?P<month>\d\d)-(?P<day>\d\d)(?:[ t]00:00:00)?",
    r"\d{1,2}/\d{1,2}/\d{2,4}",
)
_ANY_DATE = "|".join(re.sub(r"\?P<\w+>", "", shape) for shape in _DATE_SHAPES)


def repair_dates(genes: "pd.Series[str]", notes: list[str]) -> "pd.Series[str]":
    dates = genes[genes.str.lower().str.fullmatch(_ANY_DATE)].unique()
    repairs = {date: gene for date in dates if (gene := _gene_of_date(date))}
    if repairs:
        shown = (f"{date} as {gene.partition(GENE_SEPARATOR)[0]}" for date, gene in repairs.items())
        notes.append(f"Read gene names that a spreadsheet had turned into dates: {listing(shown)}.")
    if unclear := [date for date in dates if date not in repairs]:
        notes.append(f"Gene names that look like dates and are ambiguous, so left as they are: {listing(unclear)}.")
    return genes.replace(repairs) if repairs else genes


def _gene_of_date(cell: str) -> str | None:
    """The current and the former symbol, so that gene sets of either age match."""
    parts = next(found for shape in _DATE_SHAPES if (found := re.fullmatch(shape, cell.lower()))).groupdict()
    # 2006-09-01 may be 'Sep-06' read as a month of 2006, or SEPT1 read in that year.
    if not parts or re.match(r"20(0[1-9]|1[0-5])-\d\d-01", cell):
        return None
    month, day = _MONTHS.get(parts["month"]) or int(parts["month"]), int(parts["day"])
    if month == 9 and 1 <= day <= 14:
        return f"SEPTIN{day}{GENE_SEPARATOR}SEPT{day}"
    if month == 3 and 3 <= day <= 11:  # 1-Mar and 2-Mar may be MARC or MARCH
        return f"MARCHF{day}{GENE_SEPARATOR}MARCH{day}"
    return {(9, 15): f"SELENOF{GENE_SEPARATOR}SEP15", (12, 1): f"DELEC1{GENE_SEPARATOR}DEC1"}.get((month, day))
