"""What the measurements give away about themselves: codes for missing values, and samples that are copies."""

from collections import defaultdict

import numpy as np
import pandas as pd

from persgp_core.errors import counted, listing
from persgp_core.runtime.arrays import Floats

_SAMPLED_VALUES = 200_000
_FEWEST_OTHERS = 20
_FAR = 3  # standard deviations of the other values


def some_rows(values: Floats) -> Floats:
    """Enough of them to judge the whole by."""
    return np.array(values[:: max(1, values.size // _SAMPLED_VALUES)])


def missing_codes(values: Floats) -> tuple[float, ...]:
    """Whole numbers, such as 0 or 999, that recur at either end of the values and far from all others."""
    seen = some_rows(values)
    seen, codes = seen[~np.isnan(seen)], []
    for end in (np.max, np.min):
        if len(seen) <= _FEWEST_OTHERS or (code := float(end(seen))) % 1:
            continue
        others = seen[seen != code]
        varied = len(np.unique(others[:2000])) >= _FEWEST_OTHERS
        if varied and len(seen) - len(others) >= 3 and abs(code - end(others)) > _FAR * others.std():
            codes.append(code)
            seen = others
    return tuple(sorted(codes))


def without_codes(values: Floats, codes: tuple[float, ...], notes: list[str]) -> Floats:
    if not codes:
        return values
    coded = np.isin(values, codes)
    notes.append(f"{counted(coded.sum(), 'value')} of {listing(f'{code:g}' for code in codes)} were taken as missing.")
    return np.asfortranarray(np.where(coded, np.nan, values))


def copies_note(values: Floats, samples: pd.Index) -> list[str]:
    rows, alike = some_rows(values).round(4), defaultdict(list)
    for name, own in zip(samples, np.ascontiguousarray(rows.T), strict=True):
        alike[own.tobytes()].append(name)
    copies = [names for data, names in alike.items() if len(names) > 1 and len(set(np.frombuffer(data))) >= 10]
    if not copies:
        return []
    return [f"Samples with the same values, so perhaps copies of each other: {listing(map(' = '.join, copies))}."]
