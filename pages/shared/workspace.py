"""A browser tab's study, settings and selections. They live on the server, not in widgets."""

import threading
from collections import deque
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from pages.shared.caches import cache_for
from pages.shared.history import History, State
from pages.shared.jobs import Job
from persgp_core.analysis import Analysis
from persgp_core.charts.figure import MOST_PEOPLE
from persgp_core.pathways.hits import CONTROLS, Test
from persgp_core.reading.choices import CASE
from persgp_core.settings import Window
from persgp_core.sharing.pins import Pin
from persgp_core.sharing.project_contents import Project
from persgp_core.study.build import build_study, revise

_RUNS_KEPT = 4  # a busy browser may send a click on what an earlier run drew
_SHARED = ("analysis", "pathway", "gene")  # the selections that a project file carries


@dataclass(eq=False)
class Workspace:
    analysis: Analysis | None = None
    pins: tuple[Pin, ...] = ()
    view: dict[str, Any] = field(default_factory=dict)  # what is selected, and each page's options
    draft: dict[str, Any] = field(default_factory=dict)  # uploads that are not yet a study
    complaint: str | None = None  # why the last change was refused
    next_page: str | None = None  # where a click has asked to go
    saved: object = None  # the state that was last sent to disk
    history: History = field(default_factory=History)
    session: str = ""  # of the browser tab that shows it
    callbacks: deque[list[object]] = field(default_factory=lambda: deque([[]], maxlen=_RUNS_KEPT))  # by run
    _jobs: dict[str, Job[Any]] = field(default_factory=dict)
    _lock: threading.RLock = field(default_factory=threading.RLock)

    @property
    def window(self) -> Window | None:
        return self.analysis.windows.get(self.view.get("analysis", "")) if self.analysis else None

    @property
    def is_cohort(self) -> bool:
        """Whether some charts summarise the people."""
        study = self.analysis.study if self.analysis else None
        return study is not None and (
            len(study.subjects_in(CASE)) > MOST_PEOPLE or len(study.subjects) > 2 * MOST_PEOPLE
        )

    @property
    def people(self) -> tuple[str, ...]:
        """Who is shown one by one."""
        subjects = self.analysis.study.columns_of if self.analysis and self.is_cohort else {}
        return tuple(name for name in self.view.get("people", ()) if name in subjects)

    @property
    def project(self) -> Project:
        assert self.analysis is not None
        return Project(self.analysis, self.pins, {key: self.view[key] for key in _SHARED if self.view.get(key)})

    def open(self, project: Project, view: dict[str, Any] | None = None) -> None:
        self.close()
        self.view = view or {key: value for key, value in project.selected.items() if key in _SHARED}
        self.pins, self.draft = project.pins, {}
        self.update(replace(project.analysis, cache=cache_for(project.analysis.study)))

    def close(self) -> None:
        with self._lock:
            for job in self._jobs.values():
                job.cancel()
            self.analysis, self.pins, self.view, self.draft, self.saved, self._jobs = None, (), {}, {}, None, {}
            self.history, self.callbacks = History(), deque([[]], maxlen=_RUNS_KEPT)

    def remember(self) -> None:
        """Whatever has changed since the last call is one step for undo."""
        if self.analysis is not None:
            self.history.record(State(self.analysis, self.pins))

    def travel(self, step: int) -> None:
        """Undo (-1) or redo (+1)."""
        self.remember()
        state = self.history.go(step)
        self.pins = state.pins
        self.update(state.analysis)

    def show_pathway(self, pathway: str, test: Test = CONTROLS) -> None:
        self.view.update(pathway=pathway, test=test, scope="All sets", query="", collections=[])
        self.next_page = "pathways"

    def show_gene(self, gene: str) -> None:
        self.view["gene"], self.next_page = gene, "genes"

    def update(self, analysis: Analysis) -> None:
        with self._lock:
            self.analysis = analysis
            for slot, job in list(self._jobs.items()):
                if job.is_outdated_by(analysis):
                    self._jobs.pop(slot).cancel()

    def change_settings(self, part: str | None = None, /, **changes: Any) -> None:
        assert self.analysis is not None
        self.update(replace(self.analysis, settings=self.analysis.settings.with_part(part, **changes)))

    def add_window(self, window: Window) -> None:
        """And make it the analysis that is shown."""
        assert self.analysis is not None
        self.analysis.check_testable(window)
        others = (own for own in self.analysis.settings.windows if own != window)
        self.change_settings(windows=(*others, window))
        self.view["analysis"] = self.analysis.name_of(window)

    def change_choices(self, **choices: Any) -> None:
        assert self.analysis is not None
        before, settings = self.analysis.study, self.analysis.settings
        if "dropped" in choices and before.matched_on is not None:  # pairs stay until the user asks for new ones
            choices = {"pairs": before.pairs} | choices
        study, shown = revise(before, **choices), settings.windows.index(self.window) if self.window else None
        if "time_unit" in choices and study.has_time and (span := np.ptp(before.times)):
            # Times that state their unit are converted, and the windows with them.
            settings = settings.with_times_scaled(float(np.ptp(study.times) / span))
        self.update(replace(self.analysis, study=study, settings=settings))
        if shown is not None:
            self.view["analysis"] = self.analysis.name_of(settings.windows[shown])

    def change_sheet(self, sheet: pd.DataFrame) -> None:
        assert self.analysis is not None
        self.update(replace(self.analysis, study=build_study(self.analysis.study.dataset.with_sheet(sheet))))

    def job(self, slot: str, wanted: Job[Any]) -> Job[Any]:
        """The slot's job if it does the same work; otherwise `wanted` takes its place."""
        with self._lock:
            if slot in self._jobs and self._jobs[slot].key != wanted.key:
                self._jobs.pop(slot).cancel()
            if slot not in self._jobs:
                self._jobs[slot] = wanted
                wanted.start()
            return self._jobs[slot]


def current_workspace() -> Workspace:
    workspace: Workspace = st.session_state["workspace"]
    return workspace
