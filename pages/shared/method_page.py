"""What the pages of the other methods share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import streamlit as st

from pages.shared.background import needed
from pages.shared.controls import bound
from pages.shared.display import OnPick, show_figure
from pages.shared.text import remark
from pages.shared.workspace import current_workspace
from persgp_core.analysis import Analysis
from persgp_core.charts.figure import Figure
from persgp_core.methods.mixed.cohort import with_all_groups

Result = TypeVar("Result")


@dataclass(frozen=True)
class MethodPage:
    name: str  # the method's field in `Settings`
    analysis: Analysis

    @property
    def settings(self) -> Any:
        return getattr(self.analysis.settings, self.name)

    def change(self, **changes: Any) -> None:
        workspace = current_workspace()
        assert workspace.analysis is not None
        workspace.change_settings(**{self.name: replace(getattr(workspace.analysis.settings, self.name), **changes)})

    def setting(self, widget: Callable[..., Any], title: str, field: str, **options: Any) -> None:
        value = getattr(self.settings, field)
        many = isinstance(value, tuple)
        bound(
            widget,
            title,
            f"{self.name}-{field}",
            list(value) if many else value,
            lambda new: self.change(**{field: tuple(new) if many else new}),
            **options,
        )

    def group_picker(self) -> None:
        groups = {*with_all_groups(self.analysis).study.samples["group"], *self.settings.groups}
        tip = "One group gives the test of change over time; several, the tests of difference."
        self.setting(st.multiselect, "Groups", "groups", options=sorted(groups), placeholder="All groups", help=tip)

    def published_switch(self, fault: str) -> None:
        """`fault` says what is wrong with the published version."""
        self.setting(st.toggle, "As published", "as_published", help=fault)

    def warn_if_published(self, fault: str) -> None:
        if self.settings.as_published:
            remark(f"As published. {fault}")

    def result(self, step: str, work: Callable[[], Result], *inputs: object) -> Result:
        """Work that the sidebar's thresholds do not touch, and so do not interrupt."""
        shared = self.analysis.settings
        return needed(
            f"{self.name} {step}", (self.settings, shared.seed, shared.min_size, inputs), work, follows_settings=False
        )

    def figure(self, key: str, draw: Callable[[], Figure], *inputs: object, on_pick: OnPick | None = None) -> None:
        show_figure(self.result(f"figure {key}", draw, *inputs), key, on_pick, scope=self.name)
