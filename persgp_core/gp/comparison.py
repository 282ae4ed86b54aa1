"""A comparison is one set of samples against another; pairs and pooled groups are all comparisons."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from persgp_core.runtime.arrays import Floats, Ints, observed_mean
from persgp_core.runtime.digest import digest
from persgp_core.study.records import Measurements, Study


@dataclass(frozen=True)
class Side:
    """The samples that one curve is fitted to."""

    _study: Measurements  # only the samples in `columns` are read, so that only they are in the digest
    columns: Ints
    times: Floats
    subjects: Ints  # equal for samples of one subject
    parts: tuple["Side", ...] = ()  # if it pools two

    @classmethod
    def of(cls, study: Study, subjects: Sequence[str], origins: Mapping[str, float] | None = None) -> "Side":
        """With `origins`, each subject's time counts from its own origin."""
        visits = [study.columns_of[subject] for subject in subjects]
        columns = np.concatenate(visits)
        subject_of = np.repeat(np.arange(len(visits)), [len(own) for own in visits])
        origin = np.array([origins[subject] if origins else 0.0 for subject in subjects])
        return cls(study.measurements, columns, study.times[columns] - origin[subject_of], subject_of)

    def values(self, baseline: bool, features: Ints | None = None) -> Floats:
        """(samples, features). With `baseline`, each subject is centred, so only shapes remain."""
        by_sample = self._study.values.T
        values = by_sample[self.columns] if features is None else by_sample[np.ix_(self.columns, features)]
        if baseline:
            for own in np.split(values, np.flatnonzero(np.diff(self.subjects)) + 1):
                own -= observed_mean(own, axis=0)
        return values

    @property
    def feature_count(self) -> int:
        return len(self._study.features)

    @cached_property
    def digest(self) -> str:
        return digest([self._study.sample_digests[column] for column in self.columns], self.times, self.subjects)


@dataclass(frozen=True)
class Comparison:
    first: Side
    second: Side

    @property
    def pooled(self) -> Side:
        """Both sides, in an order that does not depend on which is first."""
        one, other = sorted((self.first, self.second), key=lambda side: int(side.columns[0]))
        return Side(
            one._study,
            np.concatenate([one.columns, other.columns]),
            np.concatenate([one.times, other.times]),
            np.concatenate([one.subjects, other.subjects + one.subjects.max() + 1]),
            (one, other),
        )

    @property
    def sides(self) -> tuple[Side, Side, Side]:
        return self.first, self.second, self.pooled
