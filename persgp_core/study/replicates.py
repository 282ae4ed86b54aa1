"""Technical replicates: samples that share a subject and a time. As separate visits they would make noise look tiny."""

import re

import numpy as np
import pandas as pd

from persgp_core.errors import InputError, counted, listing
from persgp_core.reading.sheet_columns import BATCH
from persgp_core.reading.table import simplified
from persgp_core.runtime.arrays import Floats, Ints, any_observed, observed_mean
from persgp_core.study.sheet import FIXED_COLUMNS

JOINER = " + "  # between the runs in a merged sample's name
_TECHNICAL = rf"{BATCH}|\w*(rep|replicate|injection|aliquot|library|file|well|date|array|id)"
_MOST_KINDS = 10


def replicate_sets(samples: pd.DataFrame, choice: str | None, notes: list[str]) -> Ints:
    """Per sample, the position of the merged sample that it goes into. `samples` is in order of subject and time."""
    merged = samples.groupby(["subject", "time"], dropna=False, sort=False).ngroup().to_numpy()
    if choice == "keep" or merged.max() + 1 == len(samples):
        return np.arange(len(samples))
    repeated = pd.Series(merged).duplicated(keep=False).to_numpy()
    if choice is None and (column := _telling_apart(samples[repeated], merged[repeated])):
        kinds = sorted(set(samples[column]))
        raise InputError(
            f"Some samples share a subject and a time, and differ in {column} ({listing(kinds)}). Analyse one kind "
            f"(--only {column}={kinds[-1]}), or say that they are technical replicates (--replicates merge)."
        )
    notes.append(
        f"{repeated.sum():,} samples share their subject and time with another, so they were merged as technical "
        f"replicates into {counted(len(set(merged[repeated])), 'sample')}. "
        "Counts are summed, and other values averaged."
    )
    return np.asarray(merged)


def merged_samples(samples: pd.DataFrame, sets: Ints) -> pd.DataFrame:
    if sets.max() + 1 == len(samples):
        return samples
    by_set = samples.reset_index().groupby(sets)
    texts = by_set[["sample", *samples.columns.drop(FIXED_COLUMNS)]].agg(_joined)
    return by_set[FIXED_COLUMNS].first().join(texts).set_index("sample")


def merged_values(values: Floats, sets: Ints, summed: bool) -> Floats:
    if sets.max() + 1 == len(sets):
        return values
    runs = np.split(values.T, np.flatnonzero(np.diff(sets)) + 1)
    if summed:
        return np.array([np.where(any_observed(own, axis=0), np.nansum(own, axis=0), np.nan) for own in runs]).T
    return np.array([observed_mean(own, axis=0) for own in runs]).T


def _joined(cells: "pd.Series[str]") -> str:
    return JOINER.join(dict.fromkeys(cells))


def _telling_apart(samples: pd.DataFrame, sets: Ints) -> str | None:
    """A column of a few words, such as blood and liver, that differs within the sets. run1 and run2 only count."""
    for name, cells in samples.drop(columns=FIXED_COLUMNS).items():
        stems = cells.str.replace(r"[\W_]*(\d+([.,]\d+)?|(?<![A-Za-z])[A-Za-z])$", "", regex=True)
        is_kind = re.search("tissue|cell|dose|stim|treat", simplified(str(name))) or stems.nunique() > 1
        if (
            is_kind
            and cells.nunique() <= _MOST_KINDS
            and cells.groupby(sets).nunique().gt(1).mean() >= 0.5
            and not re.fullmatch(_TECHNICAL, simplified(str(name)))
        ):
            return str(name)
    return None
