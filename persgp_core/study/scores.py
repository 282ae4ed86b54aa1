"""Scores of features, as the curves give them and the paper's pathway test takes them."""

from dataclasses import dataclass
from functools import cached_property

from persgp_core.runtime.arrays import Bools, Floats
from persgp_core.runtime.digest import digest


@dataclass(frozen=True)
class Scores:
    """Per feature, and perhaps per pair."""

    values: Floats  # NaN where untested
    eligible: Bools  # in a window, whether the two curves part there: a difference at other times raises KL too

    @cached_property
    def digest(self) -> str:
        return digest(self.values, self.eligible)

    def de(self, threshold: float) -> Bools:
        return (self.values > threshold) & self.eligible
