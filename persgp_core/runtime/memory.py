"""Which results stay in memory."""

import dataclasses
import sys
from collections import Counter, OrderedDict, defaultdict

import numpy as np
import pandas as pd

BORROWED = {"borrowed": True}  # marks a field whose memory belongs to someone else
_LARGEST_SHARE = 3
_OVERHEAD = 2000  # bytes of an entry besides its arrays


class Memory:
    """Holds up to `limit` bytes. The class of size that holds most gives up its least recently used entry.

    Large intermediate arrays then displace each other, and not the small results that were made from them. While a
    very large entry is held the limit is three times its size, or a cohort's steps would keep displacing each other.
    """

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._values: dict[str, tuple[object, int]] = {}
        self._sizes: defaultdict[int, OrderedDict[str, int]] = defaultdict(OrderedDict)  # by class, oldest first
        self._held: Counter[int] = Counter()

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def get(self, key: str) -> object:
        value, size_class = self._values[key]
        self._sizes[size_class].move_to_end(key)
        return value

    def add(self, key: str, value: object) -> None:
        size = size_of(value) + _OVERHEAD
        while self._held.total() + size > max(self._limit, _LARGEST_SHARE * max(size, self._largest())):
            fullest = self._held.most_common(1)[0][0]
            oldest, freed = self._sizes[fullest].popitem(last=False)
            self._held[fullest] -= freed
            del self._values[oldest]
        size_class = _class_of(size)
        self._values[key], self._sizes[size_class][key] = (value, size_class), size
        self._held[size_class] += size

    def _largest(self) -> int:
        top = max(+self._held, default=0)
        return max(self._sizes[top].values(), default=0) if top >= _class_of(self._limit // _LARGEST_SHARE) else 0


def _class_of(size: int) -> int:
    return size.bit_length() // 3


def size_of(value: object) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    if isinstance(value, pd.DataFrame | pd.Series):
        return int(np.sum(value.memory_usage()))
    if isinstance(value, dict):
        return sum(map(size_of, value.values()))
    if isinstance(value, tuple | list):
        return sum(map(size_of, value))
    if dataclasses.is_dataclass(value):
        return sum(size_of(getattr(value, own.name)) for own in dataclasses.fields(value) if own.metadata != BORROWED)
    if hasattr(value, "indices") and hasattr(value, "data"):
        return size_of((value.indices, value.data))
    return sys.getsizeof(value)
