"""Who takes part in the test against controls, with which samples and genes."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from persgp_core.controls.visits import Visits
from persgp_core.errors import InputError
from persgp_core.reading.choices import CASE, CONTROL
from persgp_core.runtime.arrays import Bools, Floats, Ints, sample_summary
from persgp_core.runtime.cache import Cache
from persgp_core.runtime.digest import digest
from persgp_core.runtime.memory import BORROWED
from persgp_core.runtime.steps import step
from persgp_core.settings import Window
from persgp_core.study.batches import confounding_columns
from persgp_core.study.genes import GeneMap, brightest_features
from persgp_core.study.records import Measurements, Study
from persgp_core.study.windows import check_window, inside, origins_in


def timeless_controls(study: Measurements) -> list[str]:
    """Controls who were all sampled once, at one time, stand for health at every time of the cases."""
    is_control = (study.samples["group"] == CONTROL).to_numpy()
    controls = study.samples["subject"][is_control]
    once = study.has_time and controls.is_unique and len(np.unique(study.times[is_control])) == 1
    return list(controls) if once and len(np.unique(study.times[~is_control])) > 1 else []


@dataclass(frozen=True, eq=False)
class People:
    """n subjects with up to V visits each."""

    names: tuple[str, ...]
    is_case: Bools
    columns: Ints  # (n, V): each visit's sample in the study; -1 pads
    times: Floats  # (n, V), on the window's clock; NaN pads, and 0 throughout with no time axis
    length_scale: float

    @classmethod
    def of(cls, study: Study, window: Window | None, length_scale: float) -> "People":
        """Everyone with a sample in the window."""
        origins = origins_in(study, window)
        visits, timeless = {}, timeless_controls(study)
        for name, columns in study.columns_of.items():
            if name in timeless:
                continue
            times = np.nan_to_num(study.times[columns]) - (0 if origins is None else origins.get(name, np.nan))
            held = np.ones(len(times), dtype=bool) if window is None else inside(window, times)
            if held.any():
                visits[name] = columns[held], times[held]
        if timeless and visits:
            # They show no course, so a person's level is all that can be compared.
            first, length_scale = np.array([min(times[0] for _, times in visits.values())]), np.inf
            visits = dict(sorted((visits | {name: (study.columns_of[name], first) for name in timeless}).items()))
        shape = len(visits), max((len(own) for own, _ in visits.values()), default=0)
        all_columns, all_times = np.full(shape, -1), np.full(shape, np.nan)
        for row, (columns, times) in enumerate(visits.values()):
            all_columns[row, : len(columns)], all_times[row, : len(times)] = columns, times
        is_case = (study.subjects["group"][list(visits)] == CASE).to_numpy()
        return cls(tuple(visits), is_case, all_columns, all_times, length_scale)

    @cached_property
    def digest(self) -> str:
        return digest(self.names, self.is_case, self.columns, self.times, self.length_scale)

    @property
    def cases(self) -> int:
        return int(self.is_case.sum())

    @property
    def controls(self) -> int:
        return len(self.names) - self.cases

    @cached_property
    def visits(self) -> Visits:
        return Visits.at(self.times, self.length_scale)

    @property
    def samples(self) -> Ints:
        """The study's columns, subject by subject."""
        return np.asarray(self.columns[self.columns >= 0])

    @property
    def sample_times(self) -> Floats:
        return np.asarray(self.times[self.columns >= 0])

    def without(self, names: set[str]) -> "People":
        kept = np.array([name not in names for name in self.names])
        left = tuple(name for name in self.names if name not in names)
        return People(left, self.is_case[kept], self.columns[kept], self.times[kept], self.length_scale)


@dataclass(frozen=True, eq=False)
class Participants:
    """The people, and their genes: each is its brightest feature, and constant ones are left out."""

    study: Measurements = field(metadata=BORROWED)
    people: People
    genes: GeneMap

    @cached_property
    def digest(self) -> str:
        return digest(self.study, self.people, self.genes)

    @cached_property
    def confounded_by(self) -> list[str]:
        """The batches that cannot be told from the groups."""
        samples = self.study.samples.iloc[self.people.samples]
        return confounding_columns(samples, self.study.adjusted_for)

    def values(self, genes: Ints | slice = slice(None), subjects: Bools | slice = slice(None)) -> Floats:
        """(samples, genes), as `Visits` describes."""
        columns, features = self.people.columns[subjects], self.genes.features[genes]
        values = np.empty((np.count_nonzero(columns >= 0), len(features)), dtype=np.float32)
        for row, column in zip(values, columns[columns >= 0], strict=True):
            row[:] = self.study.values[:, column].take(features)
        return values


@step
def people_of(cache: Cache, study: Study, window: Window | None, length_scale: float) -> People:
    check_window(study, window)
    return People.of(study, window, length_scale)


@step
def participants(cache: Cache, study: Measurements, people: People, genes: GeneMap) -> Participants:
    """`genes` maps all the study's features. Only the people's own samples decide, and none of their labels."""
    if not (people.cases and people.controls):
        raise InputError("This window needs a sample of a case and of a control. Widen it.")
    lowest, means, highest = sample_summary(study.values.T, people.samples)
    varying = highest - lowest > 1e-9
    chosen = brightest_features(genes, np.where(varying, means, np.nan)) & varying
    if not chosen.any():
        raise InputError("No gene varies between the samples. Check the matrix.")
    names = pd.Series("", range(len(chosen)), dtype="str")
    names.iloc[genes.features] = genes.names.repeat(genes.feature_counts)
    return Participants(study, people, GeneMap.of(names, chosen))
