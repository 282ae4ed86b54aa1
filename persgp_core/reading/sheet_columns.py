"""Which column of a sample sheet plays which role. A header suggests a role, and the values must bear it out."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from persgp_core.errors import InputError, listing
from persgp_core.reading.groups import group_labels, is_control_word
from persgp_core.reading.table import MISSING_WORDS, simplified
from persgp_core.reading.times import holds_dates, is_time_label, ordering, states_unit

ROLES = ("sample", "subject", "group", "time", "pair", "event_time")
BATCH = r"(\w*(batch|plate|chip|flowcell|lane|site)|(seq(uencing)?|ms)?run|cent(er|re))(id|no|number|name|code)?"
SEX, AGE = r"(sex|gender)\w*", r"age($|at|in|y|m|w|d)\w*"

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
        r"casecontrol\w*|\w*status|(disease|case)?state|condition|arm|class|disease|diagnosis|phenotype|treatment|cohort|outcome|\w+group",
    ],
    "pair": [f"pairs?{_SUFFIX}", f"(match(ed|ing)?(pair|set|group)?|pairing|stratum){_SUFFIX}"],
    "event_time": ["eventtime", r"\w*event\w*", r"\w*(seroconversion|onset)\w*|\w+diagnosis\w*|diagnosis\w+"],
    "time": [
        f"time(point)?s?(in)?{_UNIT}?",
        f"(study|visit|sampling|sample|collection)?({_UNIT}|time)|{_UNIT}(post|since|after|from)\\w+|time\\w+|dpi|hpi|tp",
        r"\w*date\w*",
        f"age(at\\w+|(in)?{_UNIT})",
        r"visit\w*|age|t",
    ],
}
_ANY_ROLE = re.compile("|".join(f"(?P<{role}>{'|'.join(patterns)})" for role, patterns in _PATTERNS.items()))
_NOT_A_DESIGN = f"{BATCH}|{SEX}|{AGE}|(rep(licate)?|cage|litter|family|tissue|visit)\\w*"
_MOST_COLUMNS = 80  # that are examined for a role which no header names
_MOST_GROUPS = 8


@dataclass
class Roles:
    columns: dict[str, str | None] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)  # by role, where more than its header decided
    rivals: dict[str, list[str]] = field(default_factory=dict)  # by role, where several columns fit as well
    notes: list[str] = field(default_factory=list)


def role_of(column: str) -> str | None:
    return found.lastgroup if (found := _ANY_ROLE.fullmatch(simplified(column))) else None


def role_words(row: Sequence[str]) -> int:
    """How many roles a row's cells name."""
    return len({role_of(cell) for cell in row[:100]} - {None})


def guess_columns(sheet: pd.DataFrame, given: Mapping[str, str | None]) -> dict[str, str | None]:
    return find_roles(sheet, given).columns


def find_roles(sheet: pd.DataFrame, given: Mapping[str, str | None]) -> Roles:
    """What is given stands."""
    finder = _Finder(sheet[(sheet != "").sum(axis=1) > 1] if sheet.shape[1] > 1 else sheet, _as_spelt(sheet, given))
    for role in ("sample", "subject", "pair"):
        finder.take_named(role)
    finder.find_group(by_structure=False)
    finder.find_subject()
    finder.find_time()
    finder.find_group(by_structure=True)
    finder.find_event()
    finder.roles.columns = {role: finder.roles.columns.get(role) for role in ROLES}
    return finder.roles


def _as_spelt(sheet: pd.DataFrame, given: Mapping[str, str | None]) -> dict[str, str | None]:
    by_name = {simplified(column): column for column in sheet.columns}
    for role, name in given.items():
        if role not in ROLES or not (name is None or name in sheet or simplified(name) in by_name):
            raise InputError(
                f"Cannot use column {name} as {role}. The roles are {listing(ROLES)}; "
                f"the sheet's columns are {listing(sheet.columns, 12)}."
            )
    return {role: name if name is None or name in sheet else by_name[simplified(name)] for role, name in given.items()}


class _Finder:
    """Each `find_` method settles its role, unless it is settled already."""

    def __init__(self, sheet: pd.DataFrame, given: dict[str, str | None]) -> None:
        self.sheet, self.roles = sheet, Roles(given)

    def take_named(self, role: str) -> None:
        self._settle(role, self._named(role)[:1])

    def find_group(self, by_structure: bool) -> None:
        if "group" in self.roles.columns:
            return
        named, subject = self._named("group"), self.roles.columns.get("subject")
        labels = {name: set(group_labels(self.sheet[name])) - {""} for name in (*named, *self._free())}
        several = [name for name, own in labels.items() if 2 <= len(own) <= max(_MOST_GROUPS, len(self.sheet) / 4)]
        with_controls = [name for name in several if any(map(is_control_word, labels[name]))]
        plain = [name for name in named if re.fullmatch(_PATTERNS["group"][0], simplified(name))]
        suggested = [name for name in named if name in several]
        if plain or with_controls:
            self._settle("group", (plain or with_controls)[:1], "" if plain else "one of its labels means control")
        elif by_structure or len(suggested) == 1:
            steady = [name for name in several if subject is None or self._is_steady(name, subject)]
            unnamed = [name for name in steady if len(labels[name]) <= _MOST_GROUPS and not self._is_ruled_out(name)]
            reason = "" if suggested else "it sorts the subjects into a few groups"
            self._settle("group", self._distinct(suggested or unnamed) or named[:1], reason)

    def find_subject(self) -> None:
        """A column whose repeated labels each stay in one group, and are seen once at each time."""
        if "subject" in self.roles.columns:
            return
        group, clocks, fitting = self.roles.columns.get("group"), self._clocks(), []
        for name in self._free():
            levels, is_id = self.sheet[name].nunique(), re.fullmatch(r"\w*(id|no|number|code|name)", simplified(name))
            if name in clocks or not 2 <= levels < len(self.sheet) or self._is_ruled_out(name):
                continue
            once_each = any(self.sheet.duplicated([name, clock]).mean() < 0.1 for clock in clocks)
            in_one_group = group is None or self._is_steady(group, name)
            is_number = pd.to_numeric(self.sheet[name], errors="coerce").notna().all()
            if (is_id and (in_one_group or once_each)) or (in_one_group and once_each and not is_number):
                fitting.append((bool(is_id), once_each, name))
        best = [name for *merit, name in fitting if merit == list(max(fitting)[:2])]
        self._settle("subject", self._distinct(best), "its labels repeat as a subject's would")

    def find_time(self) -> None:
        """The column that behaves as a subject's clock, and real time rather than a visit number."""
        if "time" in self.roles.columns:
            return
        subject = self.roles.columns.get("subject")
        within = self.sheet[subject] if subject else pd.Series("", self.sheet.index)
        orders = {name: order for name in self._clocks() if (order := ordering(self.sheet[name])) is not None}
        if subject is None:
            orders = {name: own for name, own in orders.items() if not re.match(r"age|\w*date", simplified(name))}
        ranks = {name: order.groupby(within).rank(method="dense") for name, order in orders.items()}
        ranks = {name: rank for name, rank in ranks.items() if rank.max() > 1}
        counters = [name for name in ranks if self._counts_visits(name, orders[name])]

        def merit(name: str) -> tuple[float, bool, bool, int]:
            in_step = not counters or any(_agree(ranks[name], ranks[counter]) for counter in counters)
            moments = ranks[name].groupby(within).max().sum() / len(self.sheet) if subject else 1
            return round(2 * moments), in_step, name not in counters, -_rank("time", name)

        best = [name for name in ranks if merit(name) == max(map(merit, ranks))]
        rivals = best[:1] + [name for name in best[1:] if not _agree(ranks[name], ranks[best[0]])]
        # A column that is plainly meant, but cannot be read, is taken so that the error names its cell.
        plain = [name for name in self._named("time") if simplified(name) == "time" or name not in orders]
        plain = [name for name in plain if _rank("time", name) == 0]
        reason = f"it is a subject's clock, rather than {listing(set(ranks) - set(best[:1]))}" if len(ranks) > 1 else ""
        self._settle("time", rivals or plain[:1], reason)

    def find_event(self) -> None:
        if "event_time" in self.roles.columns or not (time := self.roles.columns.get("time")):
            return
        for name in self._named("event_time"):
            fault = None if _rank("event_time", name) == 0 else self._why_no_event(name, time)
            if fault is None:
                self._settle("event_time", [name])
                return
            self.roles.notes.append(f"The column {name} is not used as an event time: {fault}.")

    def _why_no_event(self, name: str, time: str) -> str | None:
        cells, subject = self._filled(name), self.roles.columns.get("subject")
        if cells.empty or (values := ordering(cells)) is None:
            return "it holds no times"
        if subject and not self._is_steady(name, subject):
            return "it changes between a subject's samples"
        if set(values) <= {0, 1} and not states_unit(cells):
            return "it holds only 0 and 1"
        if holds_dates(cells) != holds_dates(self._filled(time)):
            return f"one of it and {time} holds dates, and the other does not"
        if _is_age(name) and not _is_age(time) and (states_unit(self.sheet[time]) or not self._overlaps(values, time)):
            return f"it is an age, and {time} is not"
        return None

    def _overlaps(self, values: "pd.Series[float]", time: str) -> bool:
        times = ordering(self.sheet[time])
        return times is not None and times.min() > 0 and bool(values.between(times.min(), times.max()).mean() > 0.5)

    def _clocks(self) -> list[str]:
        """By their header, or because they hold labels such as Day 7."""
        labelled = [name for name in self._free() if all(map(is_time_label, self.sheet[name].unique()[:20]))]
        named = [name for name in self._named("time") if role_of(name) != "event_time"]
        return list(dict.fromkeys([*named, *(name for name in labelled if role_of(name) in (None, "event_time"))]))

    def _counts_visits(self, name: str, order: "pd.Series[float]") -> bool:
        numbers = np.unique(order.dropna())
        in_a_row = numbers[0] in (0, 1) and (np.diff(numbers) == 1).all()
        return bool((in_a_row or simplified(name).startswith("visit")) and not states_unit(self.sheet[name]))

    def _named(self, role: str) -> list[str]:
        free = [name for name in self.sheet.columns if name not in self.roles.columns.values()]
        return sorted(
            (name for name in free if _rank(role, name) < len(_PATTERNS[role])), key=lambda own: _rank(role, own)
        )

    def _free(self) -> list[str]:
        return [name for name in self.sheet.columns[:_MOST_COLUMNS] if name not in self.roles.columns.values()]

    def _filled(self, name: str) -> "pd.Series[str]":
        return self.sheet[name][~self.sheet[name].str.lower().isin(MISSING_WORDS)]

    def _is_ruled_out(self, name: str) -> bool:
        sexes = set(self._filled(name).str.lower()) <= {"f", "m", "female", "male"}
        return sexes or bool(re.fullmatch(_NOT_A_DESIGN, simplified(name))) or role_of(name) in ("time", "event_time")

    def _is_steady(self, name: str, within: str) -> bool:
        return bool(self._filled(name).str.casefold().groupby(self.sheet[within]).nunique().max() <= 1)

    def _distinct(self, names: list[str]) -> list[str]:
        """Columns that divide the samples alike are one reading."""
        return list({pd.factorize(self.sheet[name])[0].tobytes(): name for name in reversed(names)}.values())[::-1]

    def _settle(self, role: str, fitting: list[str], reason: str = "") -> None:
        if role in self.roles.columns or not fitting:
            return
        if len(fitting) > 1:
            self.roles.columns[role], self.roles.rivals[role] = None, fitting
        else:
            self.roles.columns[role], self.roles.reasons[role] = fitting[0], reason


def _rank(role: str, name: str) -> int:
    """The first of the role's patterns that the name fits; one past the last if none."""
    patterns = _PATTERNS[role]
    return next((at for at, own in enumerate(patterns) if re.fullmatch(own, simplified(name))), len(patterns))


def _agree(ranks: "pd.Series[float]", others: "pd.Series[float]") -> bool:
    return bool((ranks == others).mean() > 0.8)


def _is_age(name: str) -> bool:
    return re.search(r"(?i:^age|[\W_]age)|Age", name) is not None
