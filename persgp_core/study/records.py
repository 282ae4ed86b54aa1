"""What was read (`Dataset`), and the `Study` that is built from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from persgp_core.runtime.arrays import Floats, Ints
from persgp_core.runtime.digest import digest

CASE, CONTROL = "case", "control"
GENE_SEPARATOR = " /// "

TimeUnit = Literal["hours", "days", "weeks", "months", "years"]
Scale = Literal["auto", "log2", "linear", "counts"]
Design = Literal["paired", "all-controls"]
DateOrigin = Literal["subject", "study"]


@dataclass(frozen=True)
class Pair:
    """A case and the controls that it is compared with."""

    name: str
    case: str
    controls: tuple[str, ...]

    @property
    def subjects(self) -> tuple[str, ...]:
        return self.case, *self.controls


@dataclass(frozen=True, eq=False)
class Matrix:
    """Values as measured, with features in an order that the file does not decide."""

    features: pd.Index  # unique
    genes: pd.Index  # per feature: '', a gene, or several joined by GENE_SEPARATOR
    samples: pd.Index
    values: Floats  # (features, samples), each sample contiguous; NaN where missing
    intensities: bool = False  # the file's format says that these are linear, with 0 for missing
    notes: tuple[str, ...] = ()

    @cached_property
    def digest(self) -> str:
        return digest(self.features, self.genes, self.samples, self.values)


@dataclass(frozen=True)
class Choices:
    """How a dataset is to be understood. None stands for 'work it out'."""

    columns: Mapping[str, str | None] = field(default_factory=dict)  # role -> sheet column, or None for no column
    case: str | None = None
    control: str | None = None
    time_unit: TimeUnit | None = None
    date_origin: DateOrigin = "subject"
    scale: Scale = "auto"
    design: Design = "paired"
    match_on: tuple[str, ...] | None = None
    controls_per_case: int = 1
    pairs: tuple[Pair, ...] | None = None
    all_groups: bool = False  # keep every group under its own label, and make no pairs
    dropped: tuple[str, ...] = ()  # samples, subjects or pairs, by name


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    matrix: Matrix
    sheet: pd.DataFrame  # text, as typed
    choices: Choices = field(default_factory=Choices)
    sheet_name: str = "the sample sheet"
    credit: str = ""
    files: Mapping[str, str] = field(default_factory=dict)  # by command-line name; '' for what was never a file

    def with_sheet(self, sheet: pd.DataFrame) -> "Dataset":
        """With an edited sheet, which no file holds."""
        return self if sheet is self.sheet else replace(self, sheet=sheet, files={**self.files, "samples": ""})


@dataclass(frozen=True, eq=False)
class Study:
    """Log2 values of cases and controls, with their visits and pairs."""

    dataset: Dataset
    features: pd.Index
    genes: pd.Index
    values: Floats  # (features, samples), each sample contiguous
    samples: pd.DataFrame  # by sample: subject, group, time, event_time, then covariates as text
    pairs: tuple[Pair, ...]
    matched_on: tuple[str, ...] | None  # the covariates, if PersGP proposed the pairs
    dropped: tuple[str, ...]
    labels: Mapping[str, str]  # CASE and CONTROL -> the sheet's own words
    time_unit: TimeUnit | None
    scale: Scale
    scale_reason: str
    notes: tuple[str, ...]
    pairing_notes: tuple[str, ...]  # those of the notes that are about pairs

    @property
    def name(self) -> str:
        return self.dataset.name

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

    def event_of(self, pair: Pair) -> float:
        """The case's event; NaN if it has none."""
        return float(self.samples["event_time"].iloc[self.columns_of[pair.case][0]])

    @cached_property
    def sample_digests(self) -> list[str]:
        return [digest(column) for column in self.values.T]

    @cached_property
    def digest(self) -> str:
        """Covers all that the statistics read, apart from the pairs."""
        design = self.samples[["subject", "group", "time", "event_time"]]
        return digest(self.sample_digests, self.features, self.genes, design, self.time_unit)

    def to_frame(self) -> pd.DataFrame:
        """The log2 values, features x samples."""
        return pd.DataFrame(self.values, self.features, self.samples.index)
