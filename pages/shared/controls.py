"""Widgets that show the workspace's values and write changes back to it."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import streamlit as st

from pages.shared.workspace import current_workspace
from persgp_core.errors import InputError

Value = TypeVar("Value")


def guarded(change: Callable[[], object]) -> Callable[[], None]:
    """A callback whose refusal is shown on the page, and changes nothing."""
    workspace = current_workspace()

    def attempt() -> None:
        try:
            change()
        except InputError as error:
            workspace.complaint = str(error)

    return attempt


def bound(
    widget: Callable[..., Any], label: str, key: str, value: Value, change: Callable[[Any], object], **options: Any
) -> Value:
    # Setting the state only when it differs leaves a slider alone while it is being dragged.
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    widget(label, key=key, on_change=guarded(lambda: change(st.session_state[key])), **options)
    return value


def setting(widget: Callable[..., Any], label: str, name: str, /, key: str | None = None, **options: Any) -> None:
    """A widget for a field of `Settings`."""
    workspace = current_workspace()
    assert workspace.analysis is not None
    value = getattr(workspace.analysis.settings, name)
    bound(widget, label, key or name, value, lambda new: workspace.change_settings(**{name: new}), **options)


def option(widget: Callable[..., Any], label: str, name: str, default: Value, /, **options: Any) -> Value:
    """A widget for one of a page's own options, which is kept across pages and reloads."""
    view = current_workspace().view
    value: Value = view.get(name, default)
    if "options" in options:
        allowed = options["options"]
        chosen: Any = [item for item in value if item in allowed] if isinstance(value, list) else value
        value = chosen if isinstance(value, list) or value in allowed else default
    return bound(widget, label, name, value, lambda new: view.update({name: new}), **options)


def optional_number(label: str, **options: Any) -> None:
    """A number field that may be left empty."""
    st.number_input(label, value=None, **options)


def optional_choice(label: str, **options: Any) -> None:
    """A list from which nothing need be chosen."""
    st.selectbox(label, index=None, **options)


def section(name: str, titles: Sequence[str]) -> str:
    """Tabs of which only the open one is computed."""
    return option(
        st.segmented_control, "Show", name, titles[0], options=titles, required=True, label_visibility="collapsed"
    )


def bf_slider(key: str, value: float, change: Callable[[float], object]) -> None:
    tip = (
        "A gene is beyond the healthy range in a person, or differentially expressed (DE) in a pair, if its log Bayes "
        "factor is above this. At 4, a difference explains the data 55 times as well as none."
    )
    limits = {"min_value": min(0.0, value), "max_value": max(20.0, value)}
    bound(st.slider, "BF threshold", key, float(value), change, step=0.5, format="%g", help=tip, **limits)
