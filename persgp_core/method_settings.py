"""The settings of the other methods. With `as_published`, each gives its authors' version, faults and all."""

import math
from dataclasses import dataclass
from typing import Literal, get_args, get_origin, get_type_hints

from persgp_core.errors import InputError, listing

METHOD_TITLES = {"peep": "PEEP", "funnel": "FUNNEL", "lmms": "LMMS", "tcgsa": "TcGSA"}  # by field of `Settings`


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


Algorithm = Literal["hierarchical", "k-means", "PAM", "Gaussian mixture", "self-organising map"]


@dataclass(frozen=True)
class LmmsSettings:
    groups: tuple[str, ...] = ()  # by default, all
    filter: Literal["mixture", "cut-offs", "none"] = "mixture"
    most_r_t: float = 0.9
    most_r_i: float = 0.3
    cluster_on: Literal["curves", "derivatives", "means"] = "curves"
    algorithm: Literal[Algorithm, None] = None  # None: by the Dunn index
    clusters: Literal[2, 3, 4, 5, 6, 7, 8, 9, None] = None
    subject_terms: Literal["slope", "intercept", "none", "auto"] = "slope"
    as_published: bool = False

    def __post_init__(self) -> None:
        _check_choices(self)


@dataclass(frozen=True)
class TcgsaSettings:
    groups: tuple[str, ...] = ()
    trend: Literal["linear", "cubic", "spline"] = "linear"
    model: Literal["1", "1bis", "2", None] = None  # several groups always give model 2, built on 1 or 1bis
    smallest: int = 10
    largest: int = 500
    as_published: bool = False

    def __post_init__(self) -> None:
        _check_choices(self)
        if not 2 <= self.smallest <= self.largest:
            raise InputError("TcGSA's sets need at least 2 genes, and the largest size must not be under the smallest.")

    @property
    def chosen_model(self) -> str:
        return self.model if self.model in ("1", "1bis") else "1bis" if self.as_published else "1"


def _check_choices(settings: object) -> None:
    for name, hint in get_type_hints(type(settings)).items():
        if get_origin(hint) is Literal and (value := getattr(settings, name)) not in get_args(hint):
            raise InputError(f"{name} cannot be {value!r}. Choose among {listing(get_args(hint), 10)}.")
