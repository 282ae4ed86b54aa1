"""Which columns of the sheet are batches, and whether a batch can be told from the groups."""

import re
from collections.abc import Iterable

import pandas as pd

from persgp_core.reading.sheet_columns import BATCH
from persgp_core.reading.table import MISSING_WORDS, simplified
from persgp_core.study.sheet import FIXED_COLUMNS


def is_batch(column: str) -> bool:
    return bool(re.fullmatch(BATCH, simplified(column)))


def labels_in(cells: "pd.Series[str]") -> "pd.Series[str]":
    """Without letter case, and with one spelling of 'unknown'."""
    labels = cells.str.casefold()
    return labels.mask(labels.isin(MISSING_WORDS), "")


def batch_columns(samples: pd.DataFrame) -> list[str]:
    """Those that name a batch which people share. A run per sample, or a chip per person, is none."""
    named = (str(name) for name in samples.columns.drop(FIXED_COLUMNS) if is_batch(str(name)))
    return [name for name in named if _is_shared(samples, labels_in(samples[name]))]


def confounding_columns(samples: pd.DataFrame, adjusted: Iterable[str] = ()) -> list[str]:
    """The batches, and `adjusted` columns, in which no label occurs in two groups."""
    found = []
    for name in dict.fromkeys([*batch_columns(samples), *adjusted]):
        labels = labels_in(samples[name])
        if _is_shared(samples, labels) and samples["group"].groupby(labels).nunique().max() == 1:
            found.append(name)
    return found if samples["group"].nunique() > 1 else []


def follows_time(samples: pd.DataFrame, column: str) -> bool:
    """Each time, shared by several people, was measured in a single batch."""
    by_time = labels_in(samples[column]).groupby(samples["time"])
    return bool(samples["time"].notna().any() and by_time.size().min() > 1 and by_time.nunique().max() == 1)


def _is_shared(samples: pd.DataFrame, labels: "pd.Series[str]") -> bool:
    people = samples["subject"].groupby(labels).nunique()
    return bool(len(people) > 1 and people.mean() >= 2)
