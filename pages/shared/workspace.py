"""A browser tab's study, settings and selections. They live on the server, so a reload loses nothing."""

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import pandas as pd
import streamlit as st

from pages.shared.browser import browser_token, is_token
from pages.shared.jobs import Job
from persgp_core.analysis import Analysis
from persgp_core.cache import Cache, default_folder
from persgp_core.digest import digest
from persgp_core.gp.windows import Window
from persgp_core.study.build import build_study, revise


@cache
def shared_cache() -> Cache:
    return Cache(default_folder())


@dataclass
class Workspace:
    analysis: Analysis | None = None
    view: dict[str, Any] = field(default_factory=dict)  # what is selected, and each page's options
    draft: dict[str, Any] = field(default_factory=dict)  # uploads that are not yet a study
    complaint: str | None = None  # why the last change was refused
    _jobs: dict[str, Job[Any]] = field(default_factory=dict)
    _lock: threading.RLock = field(default_factory=threading.RLock)

    @property
    def window(self) -> Window | None:
        return self.analysis.windows.get(self.view.get("analysis", "")) if self.analysis else None

    def open(self, analysis: Analysis) -> None:
        self.view, self.draft = {}, {}
        self.update(replace(analysis, cache=shared_cache()))

    def update(self, analysis: Analysis) -> None:
        with self._lock:
            same_study = self.analysis is not None and self.analysis.study is analysis.study
            self.analysis = analysis
            for slot, job in list(self._jobs.items()):
                if job.follows_settings or not same_study:
                    self._jobs.pop(slot).cancel()

    def change_settings(self, **changes: Any) -> None:
        assert self.analysis is not None
        self.update(self.analysis.with_settings(**changes))

    def add_window(self, window: Window) -> None:
        """And make it the analysis that is shown."""
        assert self.analysis is not None
        self.analysis.pairs_in(window)
        self.change_settings(windows=(*self.analysis.settings.windows, window))
        self.view["analysis"] = self.analysis.name_of(window)

    def change_choices(self, **choices: Any) -> None:
        assert self.analysis is not None
        self.update(replace(self.analysis, study=revise(self.analysis.study, **choices)))

    def change_sheet(self, sheet: pd.DataFrame) -> None:
        assert self.analysis is not None
        self.update(replace(self.analysis, study=build_study(replace(self.analysis.study.dataset, sheet=sheet))))

    def state_digest(self, with_settings: bool) -> str:
        if self.analysis is None:
            return ""
        return self.analysis.digest if with_settings else digest(self.analysis.study, self.analysis.gene_sets)

    def job(self, slot: str, key: str, start: Callable[[], Job[Any]]) -> Job[Any]:
        with self._lock:
            if slot in self._jobs and self._jobs[slot].key != key:
                self._jobs.pop(slot).cancel()
            if slot not in self._jobs:
                self._jobs[slot] = start()
            return self._jobs[slot]


_workspaces: dict[tuple[str, str], Workspace] = {}


def attach_workspace() -> None:
    """Find this tab's workspace through the token in its address. A new tab starts as the browser's latest."""
    if "tab" not in st.session_state:
        asked = st.query_params.get("tab")
        st.session_state["tab"] = asked if is_token(asked) else secrets.token_hex(4)
    browser, tab = browser_token(), st.session_state["tab"]
    if st.query_params.get("tab") != tab:
        st.query_params["tab"] = tab
    workspace = _workspaces.pop((browser, tab), None)
    if workspace is None:
        own = [other for (owner, _), other in list(_workspaces.items()) if owner == browser]
        workspace = Workspace(own[-1].analysis, dict(own[-1].view)) if own else Workspace()
    st.session_state["workspace"] = _workspaces[browser, tab] = workspace


def current_workspace() -> Workspace:
    workspace: Workspace = st.session_state["workspace"]
    return workspace
