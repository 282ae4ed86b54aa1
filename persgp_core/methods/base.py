"""What the methods have in common: a run on a study, and its output."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, TypeVar

import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.errors import InputError
from persgp_core.runtime.arrays import Bools, observed_mean
from persgp_core.runtime.cache import Cache
from persgp_core.runtime.steps import step
from persgp_core.study.genes import GeneMap, brightest_features
from persgp_core.study.records import Measurements

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class MethodRun:
    """It keeps only the settings that the method uses, so that no other can outdate its steps."""

    key: ClassVar[str]  # its field of `Settings`
    analysis: Analysis

    def __post_init__(self) -> None:
        object.__setattr__(
            self, "analysis", replace(self.analysis, settings=self.analysis.settings.of_method(self.key))
        )

    @property
    def cache(self) -> Cache:
        return self.analysis.cache

    @property
    def digest(self) -> str:
        return self.analysis.digest


def representatives(analysis: Analysis) -> Bools:
    """Per feature: whether it has the highest mean among its gene's. No group label enters the choice."""
    return _representatives(analysis.cache, analysis.study.measurements, analysis.gene_map())


@step
def _representatives(cache: Cache, measured: Measurements, genes: GeneMap) -> Bools:
    return brightest_features(genes, observed_mean(measured.values, axis=1))


@dataclass
class Output:
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)  # by the name of its file
    headlines: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    summary: dict[str, Any] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)

    def attempt(self, work: Callable[[], Result]) -> Result | None:
        """A step that this study may not allow; the reason is then noted."""
        try:
            return work()
        except InputError as error:
            self.notes.append(str(error))
            return None

    @contextmanager
    def timed(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[name] = round(time.perf_counter() - start, 3)
