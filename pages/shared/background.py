"""The one way in which pages wait for work. As in a cached step, the function and its arguments are the job's key."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any, TypeVar, TypeVarTuple

import streamlit as st

from pages.shared.jobs import Job
from pages.shared.text import escaped
from pages.shared.workspace import current_workspace

Result = TypeVar("Result")
Inputs = TypeVarTuple("Inputs")

_PATIENCE = 0.45  # seconds; Streamlit starts to fade a waiting page after half a second


class PageEnds(Exception):
    """The rest of the page cannot be drawn yet, and what was drawn says why."""


def start(work: Callable[[*Inputs], Result], *inputs: *Inputs, slot: str = "") -> Job[Result]:
    """Begin work that the page will ask for further down."""
    return current_workspace().job(f"{work.__module__} {work.__qualname__} {slot}", Job(work, inputs))


def when_ready(
    work: Callable[[*Inputs], Result], *inputs: *Inputs, slot: str = "", patience: float = _PATIENCE
) -> Result | None:
    """`work(*inputs)`; or None, with a progress bar that reruns the page when it is done.

    Other inputs to the same function supersede the job, unless they are given another `slot`.
    """
    job = start(work, *inputs, slot=slot)
    # The place is taken either way, so that what follows is not rebuilt when the bar goes.
    place = st.empty()
    if not job.finishes_within(patience):
        with place.container():
            _progress(job)
        return None
    if isinstance(job.outcome.exception(), CancelledError):
        raise PageEnds
    return job.outcome.result()


def needed(work: Callable[[*Inputs], Result], *inputs: *Inputs, slot: str = "") -> Result:
    """As `when_ready`, but the page ends here until the result exists."""
    result = when_ready(work, *inputs, slot=slot)
    if result is None:
        raise PageEnds
    return result


@st.fragment(run_every=0.1)
def _progress(job: Job[Any]) -> None:
    st.progress(min(job.fraction, 1.0), f"{escaped(job.label)}…")
    if job.outcome.done():
        st.rerun()
