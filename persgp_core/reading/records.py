"""What was read from the files."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import pandas as pd

from persgp_core.reading.choices import Choices, Scale
from persgp_core.runtime.arrays import Floats
from persgp_core.runtime.digest import digest

GENE_SEPARATOR = " /// "


@dataclass(frozen=True, eq=False)
class Matrix:
    """Values as measured, with features in an order that the file does not decide."""

    features: pd.Index  # unique
    descriptions: pd.DataFrame  # per feature, as typed: its id, then other columns that may name its gene
    samples: pd.Index
    values: Floats  # (features, samples), each sample contiguous; NaN where missing
    scale: tuple[Scale, str] | None = None  # with the reason, if the file's format says what it is
    annotation_columns: tuple[str, ...] = ()  # those of the descriptions that came from the annotation
    probe_ids: bool = False  # ids are a platform's own, even where they look like Entrez ids
    notes: tuple[str, ...] = ()

    @cached_property
    def digest(self) -> str:
        return digest([getattr(self, own.name) for own in fields(self)])


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    matrix: Matrix
    sheet: pd.DataFrame  # text, as typed
    choices: Choices = field(default_factory=Choices)
    sheet_name: str = "the sample sheet"
    credit: str = ""
    files: Mapping[str, str] = field(default_factory=dict)  # by command-line name; '' for what was never a file

    @cached_property
    def digest(self) -> str:
        return digest([getattr(self, own.name) for own in fields(self)])

    def with_sheet(self, sheet: pd.DataFrame) -> "Dataset":
        """With an edited sheet, which no file holds."""
        return self if sheet is self.sheet else replace(self, sheet=sheet, files={**self.files, "samples": ""})
