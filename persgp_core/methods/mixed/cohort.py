"""The samples that a mixed model sees: any number of groups, and no pairs."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.errors import InputError, listing
from persgp_core.reading.choices import CASE, CONTROL
from persgp_core.runtime.arrays import Bools, Floats, Ints
from persgp_core.runtime.cache import Cache
from persgp_core.runtime.steps import step
from persgp_core.study.build import revise
from persgp_core.study.records import Measurements, Study

_MOST_TIMES = 25


@dataclass(frozen=True, eq=False)
class Cohort:
    study: Measurements  # with every group, under the sheet's own labels
    groups: tuple[str, ...]  # the case's first, and the control's last
    notes: tuple[str, ...] = ()

    @cached_property
    def columns(self) -> Ints:
        """By subject, then time."""
        return np.flatnonzero(self.study.samples["group"].isin(self.groups))

    @cached_property
    def samples(self) -> pd.DataFrame:
        return self.study.samples.iloc[self.columns]

    @property
    def times(self) -> Floats:
        return self.study.times[self.columns]

    @cached_property
    def subject_of(self) -> Ints:
        return pd.factorize(self.samples["subject"])[0]

    @property
    def segments(self) -> Ints:
        return np.append(0, np.cumsum(np.bincount(self.subject_of)))

    @cached_property
    def in_group(self) -> Bools:
        """(samples, groups)."""
        return np.asarray(self.samples["group"].to_numpy()[:, None] == np.array(self.groups, dtype=object))

    @property
    def grid(self) -> Floats:
        """The sampling times, or an even grid if there are many."""
        distinct = np.unique(self.times)
        return distinct if len(distinct) <= _MOST_TIMES else np.linspace(distinct[0], distinct[-1], _MOST_TIMES)

    def values(self, features: Ints | slice = slice(None)) -> Floats:
        """(features, samples)."""
        return np.ascontiguousarray(self.study.values[features][:, self.columns])

    def only(self, group: str) -> "Cohort":
        return Cohort(self.study, (group,))

    def refuse_lone_subjects(self, remedy: str) -> None:
        counts = self.samples.groupby("group")["subject"].nunique()
        if (counts < 2).any():
            raise InputError(
                f"The group {listing(counts.index[counts < 2])} has only one subject, "
                f"so groups cannot be compared. {remedy}"
            )


def with_all_groups(analysis: Analysis) -> Analysis:
    """The same analysis on a study that also keeps the groups beyond case and control."""
    study = analysis.study
    if study.dataset.choices.all_groups:
        return analysis
    return replace(analysis, study=_wider(analysis.cache, study))


@step
def _wider(cache: Cache, study: Study) -> Study:
    return revise(study, all_groups=True)


def cohort_of(study: Study, chosen: tuple[str, ...]) -> Cohort:
    if not study.has_time:
        raise InputError(
            f"{study.dataset.sheet_name} has no times, so no trend can be fitted. PEEP works without them."
        )
    times = study.samples.groupby("group")["time"].nunique()
    by_case = {str(label).casefold(): str(label) for label in times.index}
    if unknown := [label for label in chosen if label.casefold() not in by_case]:
        raise InputError(f"There is no group {listing(unknown)}. The study has {listing(times.index)}.")
    wanted = {by_case[label.casefold()] for label in chosen} or set(by_case.values())
    still = sorted(label for label in wanted if times[label] < 2)
    if len(still) == len(wanted):
        raise InputError(
            f"The group {listing(still)} was sampled at one time only, so no trend can be fitted. PEEP needs none."
        )
    places = {study.labels.get(CASE): 0, study.labels.get(CONTROL): 2}
    groups = sorted(wanted - set(still), key=lambda label: (places.get(label, 1), label))
    notes = (f"Sampled at one time only, so left out: the group {listing(still)}.",) if still else ()
    return Cohort(study.measurements, tuple(groups), notes)
