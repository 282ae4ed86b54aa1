"""Undo and redo, for every change to the study, the settings and the pins."""

from dataclasses import dataclass, field, fields

from persgp_core.analysis import Analysis
from persgp_core.reading.choices import Choices
from persgp_core.runtime.declarations import declarations
from persgp_core.sharing.pins import Pin

_MOST_STEPS = 50
_MOST_BYTES = 200_000_000  # of the values of earlier studies


@dataclass(frozen=True)
class State:
    analysis: Analysis
    pins: tuple[Pin, ...]


@dataclass
class History:
    states: list[State] = field(default_factory=list)
    at: int = -1

    def record(self, state: State) -> None:
        if self.states and state == self.states[self.at]:
            return
        self.states = [*self.states[: self.at + 1], state][-_MOST_STEPS:]
        while len(self.states) > 2 and self._bytes() > _MOST_BYTES:
            del self.states[0]
        self.at = len(self.states) - 1

    def change_towards(self, step: int) -> str | None:
        """What going one step back (-1) or on (+1) would undo or redo, if anything."""
        if not 0 <= self.at + step < len(self.states):
            return None
        earlier = min(self.at, self.at + step)
        return _change(self.states[earlier], self.states[earlier + 1])

    def go(self, step: int) -> State:
        self.at = min(max(self.at + step, 0), len(self.states) - 1)
        return self.states[self.at]

    def _bytes(self) -> int:
        return sum({id(state.analysis.study): state.analysis.study.values.nbytes for state in self.states}.values())


def _change(before: State, after: State) -> str:
    one, other = before.analysis, after.analysis
    if one.study is not other.study:
        choices = one.study.dataset.choices, other.study.dataset.choices
        changed = [
            own.label
            for name, own in declarations(Choices).items()
            if len({repr(getattr(c, name)) for c in choices}) > 1
        ]
        return changed[0] if changed else "Sample sheet"
    if one.gene_sets is not other.gene_sets:
        return "Gene sets"
    if one.settings.windows != other.settings.windows:
        return "Windows"
    for part in (
        None,
        *(own.name for own in fields(one.settings) if hasattr(getattr(one.settings, own.name), "described")),
    ):
        then, now = one.settings.part(part).described(), other.settings.part(part).described()
        for name in now:
            if then[name] != now[name]:
                return f"{name} {then[name]} → {now[name]}"
    if len(before.pins) > len(after.pins):
        return "Remove pin"
    return "Pin" if len(after.pins) == len(before.pins) + 1 else "Edit of the pins"
