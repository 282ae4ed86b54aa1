"""Work that runs on its own thread, so that it outlives a rerun or a change of page."""

import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, wait
from typing import Generic, TypeVar

from persgp_core.runtime.work import watching

Result = TypeVar("Result")


class Job(Generic[Result]):
    def __init__(self, key: str, work: Callable[[], Result], follows_settings: bool) -> None:
        self.key = key
        self.follows_settings = follows_settings
        self.label, self.fraction = "Working", 0.0
        self.outcome: Future[Result] = Future()
        self._cancelled = False
        threading.Thread(target=self._run, args=(work,), daemon=True, name="persgp-job").start()

    def cancel(self) -> None:
        """The work ends at its next report of progress."""
        self._cancelled = True

    def finishes_within(self, seconds: float) -> bool:
        return bool(wait([self.outcome], seconds).done)

    def _watch(self, label: str, fraction: float) -> None:
        if self._cancelled:
            raise CancelledError
        self.label, self.fraction = label, fraction

    def _run(self, work: Callable[[], Result]) -> None:
        try:
            with watching(self._watch):
                self.outcome.set_result(work())
        except BaseException as error:
            self.outcome.set_exception(error)
