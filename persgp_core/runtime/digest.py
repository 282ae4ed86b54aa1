"""Full digests of a step's inputs: every byte counts, so a changed cell is a different key."""

import dataclasses
import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd


def digest(*parts: object) -> str:
    hasher = hashlib.sha256()
    _feed(hasher, parts)
    return hasher.hexdigest()


def _feed(hasher: Any, part: object) -> None:
    if isinstance(part, np.ndarray) and part.dtype != object:
        hasher.update(f"array{part.dtype}{part.shape}".encode())
        hasher.update(np.ascontiguousarray(part.T).data if part.size else b"")
    elif isinstance(part, np.ndarray | pd.Index):
        hasher.update(repr(part.tolist()).encode())
    elif isinstance(part, pd.Series):
        _feed(hasher, (part.index, part.to_numpy()))
    elif isinstance(part, Mapping):
        _feed(hasher, sorted(part.items(), key=lambda item: str(item[0])))
    elif isinstance(part, slice):
        _feed(hasher, (part.start, part.stop, part.step))
    elif isinstance(part, pd.DataFrame):
        _feed(hasher, (part.index, part.columns, [column.to_numpy() for _, column in part.items()]))
    elif isinstance(part, tuple | list):
        hasher.update(f"sequence{len(part)}".encode())
        for item in part:
            _feed(hasher, item)
    elif isinstance(own := getattr(part, "digest", None), str):
        hasher.update(own.encode())
    elif dataclasses.is_dataclass(part):
        _feed(hasher, [type(part).__name__, *(getattr(part, field.name) for field in dataclasses.fields(part))])
    elif part is None or isinstance(part, str | int | float | np.generic):
        hasher.update(f"{part!r};".encode())
    else:
        raise TypeError(f"No digest is defined for {type(part).__name__}")
