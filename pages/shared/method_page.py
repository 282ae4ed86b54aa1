"""What the pages of the other methods share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVarTuple

from pages.shared.background import needed
from pages.shared.controls import setting
from pages.shared.display import OnPick, show_figure
from pages.shared.text import remark
from persgp_core.charts.figure import Figure
from persgp_core.methods.base import MethodRun
from persgp_core.methods.mixed.cohort import with_all_groups
from persgp_core.runtime.declarations import declarations

Inputs = TypeVarTuple("Inputs")


@dataclass(frozen=True)
class MethodPage:
    run: MethodRun

    @property
    def settings(self) -> Any:
        return self.run.analysis.settings.part(self.run.key)

    def setting(self, name: str, **options: Any) -> None:
        setting(name, self.run.key, **options)

    def group_picker(self) -> None:
        groups = {*with_all_groups(self.run.analysis).study.samples["group"], *self.settings.groups}
        self.setting("groups", options=sorted(groups))

    def warn_if_published(self) -> None:
        if self.settings.as_published:
            remark(declarations(type(self.settings))["as_published"].help)

    def figure(
        self, key: str, draw: Callable[[*Inputs], Figure], *inputs: *Inputs, on_pick: OnPick | None = None
    ) -> None:
        show_figure(needed(draw, *inputs, slot=key), key, on_pick, scope=self.run.key)
