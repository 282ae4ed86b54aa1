"""The settings of the other methods. With `as_published`, each gives its authors' version, faults and all."""

import math
from dataclasses import dataclass

from persgp_core.errors import InputError

METHOD_TITLES = {"peep": "PEEP", "funnel": "FUNNEL"}  # by field of `Settings`


@dataclass(frozen=True)
class PeepSettings:
    threshold: float = 2.5
    start: float | None = None  # the time, or with `end` the window; None averages all visits
    end: float | None = None
    as_published: bool = False

    def __post_init__(self) -> None:
        if not 0.5 <= self.threshold <= 8:
            raise InputError("The z threshold must lie between 0.5 and 8.")
        if self.end is not None and not (self.start is not None and self.start <= self.end):
            raise InputError("PEEP's window must end after it starts.")


@dataclass(frozen=True)
class FunnelSettings:
    smallest_iqr: float = 0.0  # the paper used 0.3
    subjects: tuple[str, ...] = ()  # by default, all
    as_published: bool = False

    def __post_init__(self) -> None:
        if not 0 <= self.smallest_iqr < math.inf:
            raise InputError("The IQR filter must be 0 or more.")
