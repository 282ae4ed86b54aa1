"""Which column of a sample sheet plays which role, and which group is the case."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

import pandas as pd

from persgp_core.errors import InputError, listing
from persgp_core.reading.table import MISSING_WORDS, simplified

_UNIT = r"(hours?|hrs?|h|days?|d|weeks?|wks?|w|months?|mo|years?|yrs?|y|minutes?|mins?)"
_SUFFIX = r"(id|name|no|number|code|label|identifier)?"
# Per role, patterns of simplified column names, the surest first.
_PATTERNS = {
    "sample": [f"samples?{_SUFFIX}", f"(gsm|geoaccession|accession|run|library|array|specimen|file){_SUFFIX}"],
    "subject": [
        f"subjects?{_SUFFIX}",
        f"(patient|participant|individual|donor|person|child|animal|mouse|subj|volunteer){_SUFFIX}|pid",
    ],
    "group": [
        f"groups?{_SUFFIX}",
        r"casecontrol\w*|(disease|case)?(status|state)|condition|arm|class|disease|diagnosis|phenotype|treatment|cohort|outcome|\w+group",
    ],
    "pair": [f"pairs?{_SUFFIX}", f"(match(ed|ing)?(pair|set|group)?|pairing|stratum){_SUFFIX}"],
    "event_time": [r"event\w*|\w+event\w*", r"\w*(seroconversion|onset)\w*|\w+diagnosis\w*|diagnosis\w+"],
    "time": [
        f"time(point)?s?(in)?{_UNIT}?",
        f"(study|visit|sampling|sample|collection)?({_UNIT}|time)|{_UNIT}(post|since|after|from)\\w+|time\\w+|dpi|hpi|tp",
        r"\w*date\w*",
        f"age(at\\w+|(in)?{_UNIT})",
        r"visit\w*|age|t",
    ],
}
_ANY_ROLE = re.compile("|".join(f"(?P<{role}>{'|'.join(patterns)})" for role, patterns in _PATTERNS.items()))
ROLES = ("sample", "subject", "group", "time", "pair", "event_time")

_CONTROL_WORDS = (
    r"controls?|ctrl|ctr|ctl|healthy(controls?)?|hc|normal|mock|untreated|placebo|vehicle|sham|uninfected|"
    r"asymptomatic|asx|unaffected|wt|wildtype"
)
_CASE_WORDS = r"cases?|patients?|diseased?|affected"


def role_of(column: str) -> str | None:
    return found.lastgroup if (found := _ANY_ROLE.fullmatch(simplified(column))) else None


def role_words(row: Sequence[str]) -> int:
    """How many roles a row's cells name."""
    return len({role_of(cell) for cell in row[:100]} - {None})


def is_control_word(label: str) -> bool:
    return re.fullmatch(_CONTROL_WORDS, simplified(label)) is not None


def guess_columns(sheet: pd.DataFrame, given: Mapping[str, str | None]) -> dict[str, str | None]:
    """Role -> column. What is given stands; the rest is guessed from the column names."""
    by_name = {simplified(column): column for column in sheet.columns}
    columns: dict[str, str | None] = {}
    for role, name in given.items():
        if role not in ROLES or not (name is None or name in sheet or simplified(name) in by_name):
            raise InputError(
                f"Cannot use column {name} as {role}. The roles are {listing(ROLES)}; "
                f"the sheet's columns are {listing(sheet.columns, 12)}."
            )
        columns[role] = name if name is None or name in sheet else by_name[simplified(name)]
    for role, patterns in _PATTERNS.items():
        named = [c for pattern in patterns for c in sheet.columns if re.fullmatch(pattern, simplified(c))]
        free = [column for column in named if column not in columns.values()]
        if role == "time":
            free = [c for c in free if simplified(c) == "time" or _varies(sheet, c, columns.get("subject"))]
        columns.setdefault(role, next(iter(free), None))
    unused = [column for column in sheet.columns if column not in columns.values()]
    if columns["subject"] is None and "subject" not in given:
        ids = (column for column in unused if simplified(column) == "id" and sheet[column].duplicated().any())
        columns["subject"] = next(ids, None)
    if columns["group"] is None and "group" not in given:
        with_controls = (column for column in unused if any(map(is_control_word, sheet[column].unique())))
        columns["group"] = next(with_controls, None)
    return {role: columns[role] for role in ROLES}


def _varies(sheet: pd.DataFrame, column: str, subject: str | None) -> bool:
    """An age or a date is a time axis only if it changes between a subject's samples."""
    if subject is None:
        return not re.match(r"age|\w*date", simplified(column))
    return bool(sheet.groupby(subject)[column].nunique().max() > 1)


def one_spelling(cells: "pd.Series[str]", missing: frozenset[str] = frozenset([""])) -> "pd.Series[str]":
    """Labels that differ only in letter case, spacing or a full stop become their commonest spelling."""
    keys = cells.str.normalize("NFKC").str.casefold().str.replace(r"\s+", " ", regex=True)
    keys = keys.str.replace(r"([^\d.])\.$", r"\1", regex=True)
    ranked = sorted(Counter(zip(keys, cells, strict=True)).items(), key=lambda entry: (-entry[1], entry[0]))
    commonest = dict(spelling for spelling, _ in reversed(ranked))
    return keys.map(commonest).where(~keys.isin(missing), "").astype("str")


def group_labels(cells: "pd.Series[str]") -> "pd.Series[str]":
    # 'none' and '-' can be real treatments.
    return one_spelling(cells, MISSING_WORDS - {"none", "-"})


def guess_groups(labels: Sequence[str], case: str | None, control: str | None) -> tuple[str | None, str | None]:
    """From the labels' meaning, never from their order."""

    def chosen(given: str | None, words: str) -> str | None:
        if given is None:
            found = [label for label in labels if re.fullmatch(words, simplified(label))]
            found = [
                label for label in found if label.casefold() not in {str(case).casefold(), str(control).casefold()}
            ]
            return found[0] if len(found) == 1 else None
        if match := [label for label in labels if label.casefold() == given.strip().casefold()]:
            return match[0]
        raise InputError(f"There is no group {given!r} in the sample sheet. Its groups are {listing(labels)}.")

    case, control = chosen(case, _CASE_WORDS), chosen(control, _CONTROL_WORDS)
    if len(labels) == 2 and (case is None) != (control is None):
        other = next(label for label in labels if label not in (case, control))
        return case or other, control or other
    if len(labels) == 1 and control is None:
        return labels[0], None
    return case, control
