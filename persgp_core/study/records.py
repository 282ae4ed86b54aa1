"""The `Study` that is built from what was read."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import pandas as pd

from persgp_core.reading.choices import Choices, Pair, Scale, TimeUnit
from persgp_core.reading.records import Dataset
from persgp_core.runtime.arrays import Floats, Ints
from persgp_core.runtime.digest import digest
from persgp_core.study.adjustment import Adjustment


@dataclass(frozen=True, eq=False)
class Measurements:
    """Log2 values and visits. A step that takes only these is not outdated by a change of pairs."""

    features: pd.Index
    genes: pd.Index  # per feature: '', a gene, or several joined by GENE_SEPARATOR
    current_symbols: Mapping[str, str]  # of the genes that go by a former name, in upper case
    descriptions: pd.DataFrame  # per feature, the names that the files give it
    values: Floats  # (features, samples), each sample contiguous
    samples: pd.DataFrame  # by sample: subject, group, time, event_time, then covariates as text
    labels: Mapping[str, str]  # CASE and CONTROL -> the sheet's own words
    time_unit: TimeUnit | None
    adjusted_for: tuple[str, ...]

    @cached_property
    def times(self) -> Floats:
        return self.samples["time"].to_numpy(dtype=float)

    @property
    def has_time(self) -> bool:
        return not np.isnan(self.times).all()

    @cached_property
    def columns_of(self) -> dict[str, Ints]:
        """Each subject's samples, in order of time."""
        return {str(subject): np.asarray(at) for subject, at in self.samples.groupby("subject").indices.items()}

    @cached_property
    def subjects(self) -> pd.DataFrame:
        """By subject: group, event_time and covariates."""
        return self.samples.drop(columns="time").groupby("subject", sort=False).first()

    def subjects_in(self, group: str) -> list[str]:
        return list(self.subjects.index[self.subjects["group"] == group])

    @cached_property
    def sample_digests(self) -> list[str]:
        return [digest(column) for column in self.values.T]

    @cached_property
    def digest(self) -> str:
        names = self.features, self.genes, self.current_symbols, self.descriptions
        return digest(self.sample_digests, *names, self.samples, self.labels, self.time_unit, self.adjusted_for)

    def to_frame(self) -> pd.DataFrame:
        """The log2 values, features x samples."""
        return pd.DataFrame(self.values, self.features, self.samples.index)


@dataclass(frozen=True, eq=False)
class Study(Measurements):
    """Log2 values of cases and controls, with their visits and pairs. `load_study` and `revise` make one.

    Attributes:
        samples: By sample: subject, group, time, event_time, then the sheet's other columns.
        pairs: For the paper's test.
        readings: How the files were read: each role's column, the times, the scale and the genes.
        notes: What was changed or left out.
    """

    dataset: Dataset
    pairs: tuple[Pair, ...]
    matched_on: tuple[str, ...] | None  # the covariates, if PersGP proposed the pairs
    dropped: tuple[str, ...]
    adjustment: Adjustment
    settled: Choices  # the dataset's, with what was guessed spelt out
    scale_reason: str
    readings: Mapping[str, str]
    notes: tuple[str, ...]
    pairing_notes: tuple[str, ...]  # those of the notes that are about pairs

    @property
    def name(self) -> str:
        return self.dataset.name

    @property
    def scale(self) -> Scale:
        return self.settled.scale

    @cached_property
    def measurements(self) -> Measurements:
        return Measurements(**{own.name: getattr(self, own.name) for own in fields(Measurements)})

    @cached_property
    def digest(self) -> str:
        return digest(self.measurements, [getattr(self, own.name) for own in fields(self)[len(fields(Measurements)) :]])

    def event_of(self, pair: Pair) -> float:
        """The case's event; NaN if it has none."""
        return float(self.samples["event_time"].iloc[self.columns_of[pair.case][0]])
