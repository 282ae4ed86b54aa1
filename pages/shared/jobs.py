"""Work that runs on its own thread, so that it outlives a rerun or a change of page."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from typing import Any, Generic, TypeVar

from persgp_core.analysis import Analysis
from persgp_core.methods.base import MethodRun
from persgp_core.runtime.digest import digest
from persgp_core.runtime.steps import call_of
from persgp_core.runtime.work import watching

Result = TypeVar("Result")


class Job(Generic[Result]):
    def __init__(self, work: Callable[..., Result], inputs: tuple[Any, ...]) -> None:
        self.key = digest(call_of(work, inputs, {}))
        self.label, self.fraction = "Working", 0.0
        self.outcome: Future[Result] = Future()
        self._work, self._inputs, self._cancelled = work, inputs, False

    def start(self) -> None:
        threading.Thread(target=self._run, daemon=True, name="persgp-job").start()

    def is_outdated_by(self, analysis: Analysis) -> bool:
        """Whether it works on an analysis, or on another method's part of one, that differs from this."""
        for given in (getattr(self._work, "__self__", None), *self._inputs):
            if isinstance(given, Analysis):
                return given.digest != analysis.digest
            if isinstance(given, MethodRun):
                return given.digest != type(given)(analysis).digest
        return False

    def cancel(self) -> None:
        """The work ends at its next report of progress."""
        self._cancelled = True

    def finishes_within(self, seconds: float) -> bool:
        return bool(wait([self.outcome], seconds).done)

    def _watch(self, label: str, fraction: float) -> None:
        if self._cancelled:
            raise CancelledError
        self.label, self.fraction = label, fraction

    def _run(self) -> None:
        try:
            with watching(self._watch):
                self.outcome.set_result(self._work(*self._inputs))
        except CancelledError as error:
            # The traceback would hold the work's arrays in a cycle, once for every move of a slider.
            self.outcome.set_exception(error.with_traceback(None))
        except BaseException as error:
            self.outcome.set_exception(error)
