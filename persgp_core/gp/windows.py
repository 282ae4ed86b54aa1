"""Time windows, fixed or relative to each pair's event."""

import math
from dataclasses import dataclass

import numpy as np

from persgp_core.errors import InputError
from persgp_core.runtime.arrays import Bools, Floats

TIME_COURSE = "time-course"
WINDOW_POINTS = 26


@dataclass(frozen=True)
class Window:
    """From `start` to `end`, in the study's unit. With `from_event`, time 0 is each pair's event."""

    start: float
    end: float
    from_event: bool = False

    def __post_init__(self) -> None:
        if not (math.isfinite(self.start) and math.isfinite(self.end) and self.start <= self.end):
            raise InputError(
                f"A window must end after it starts, or at the same time, and {self.start:g} to {self.end:g} does not."
            )
        object.__setattr__(self, "start", float(self.start) + 0.0)
        object.__setattr__(self, "end", float(self.end) + 0.0)

    @classmethod
    def before_event(cls, length: float) -> "Window":
        if not length > 0:
            raise InputError(f"The time before the event must be above 0, and {length:g} is not.")
        return cls(-length, 0, from_event=True)

    def name(self, unit: str | None) -> str:
        if not self.from_event:
            return f"{unit or 'time'} {self.start:g} to {self.end:g}"
        if self.end == 0:
            return f"{-self.start:g} {unit or 'time units'} before event"
        return f"{unit or 'time'} {self.start:g} to {self.end:g} from event"

    def holds(self, times: Floats) -> Bools:
        """Both ends count, whatever a change of unit or origin did to the last digits."""
        slack = 1e-9 * max(abs(self.start), abs(self.end), 1)
        return (times >= self.start - slack) & (times <= self.end + slack)

    @property
    def points(self) -> Floats:
        return np.linspace(self.start, self.end, WINDOW_POINTS)
