"""The one way in which pages wait for work."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any, TypeVar

import streamlit as st

from pages.shared.jobs import Job
from pages.shared.text import escaped
from pages.shared.workspace import current_workspace
from persgp_core.runtime.digest import digest

Result = TypeVar("Result")
_PATIENCE = 0.45  # seconds; Streamlit starts to fade a waiting page after half a second


class PageEnds(Exception):
    """The rest of the page cannot be drawn yet, and what was drawn says why."""


def when_ready(
    slot: str, inputs: object, work: Callable[[], Result], *, patience: float = _PATIENCE, follows_settings: bool = True
) -> Result | None:
    """The result of `work`; or None, with a progress bar that reruns the page when it is done.

    A slot holds one job. Other `inputs`, another study or (if it follows them) other settings supersede it.
    """
    workspace = current_workspace()
    key = digest(inputs, workspace.state_digest(follows_settings))
    job: Job[Result] = workspace.job(slot, key, lambda: Job(key, work, follows_settings))
    # The place is taken either way, so that what follows is not rebuilt when the bar goes.
    place = st.empty()
    if not job.finishes_within(patience):
        with place.container():
            _progress(job)
        return None
    if isinstance(job.outcome.exception(), CancelledError):
        raise PageEnds
    return job.outcome.result()


def needed(slot: str, inputs: object, work: Callable[[], Result], *, follows_settings: bool = True) -> Result:
    """As `when_ready`, but the page ends here until the result exists."""
    result = when_ready(slot, inputs, work, follows_settings=follows_settings)
    if result is None:
        raise PageEnds
    return result


@st.fragment(run_every=0.1)
def _progress(job: Job[Any]) -> None:
    st.progress(min(job.fraction, 1.0), f"{escaped(job.label)}…")
    if job.outcome.done():
        st.rerun()
