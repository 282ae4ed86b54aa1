"""Widgets that show the workspace's values and write changes back to it."""

import weakref
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import streamlit as st

from pages.shared.workspace import current_workspace
from persgp_core.errors import InputError
from persgp_core.runtime.declarations import Declaration, Declared, declarations

Value = TypeVar("Value")


def guarded(change: Callable[[], object]) -> Callable[[], None]:
    """A callback whose refusal is shown on the page, and changes nothing.

    Streamlit keeps every callback for the whole session, and with it all that its page held. So it gets only a weak
    reference, and the workspace keeps those of the last few runs.
    """
    workspace, held = current_workspace(), partial(change)  # an object of its own, which nothing else holds
    workspace.callbacks[-1].append(held)
    reference = weakref.ref(held)

    def attempt() -> None:
        try:
            if (current := reference()) is not None:
                current()
        except InputError as error:
            workspace.complaint = str(error)

    return attempt


def bound(
    widget: Callable[..., Any], label: str, key: str, value: Value, change: Callable[[Any], object], **options: Any
) -> Value:
    # A value in the session state reaches the browser once, and a busy server can skip that run. So the widget also
    # starts from the true value; one that may be empty has to start empty, and is sent its value every time.
    start = _starting_at(widget, value, options)
    # Setting the state only when it differs leaves a slider alone while it is being dragged.
    if st.session_state.get(key, value) != value or (not start and value is not None):
        st.session_state[key] = value
    widget(label, key=key, on_change=guarded(lambda: change(st.session_state[key])), **options | start)
    return value


def _starting_at(widget: Callable[..., Any], value: object, options: dict[str, Any]) -> dict[str, Any]:
    if widget in (optional_number, optional_choice):
        return {}
    if widget in (st.selectbox, st.radio):
        return {"index": None if value is None else list(options["options"]).index(value)}
    return {"default" if "options" in options else "value": value}


def setting(name: str, part: str | None = None, /, **options: Any) -> None:
    """The widget of one of the `Settings`, or of the priors or a method's settings if `part` names them."""
    workspace = current_workspace()
    assert workspace.analysis is not None
    record, key = workspace.analysis.settings.part(part), f"{part}-{name}" if part else name
    declared_widget(record, name, key, lambda new: workspace.change_settings(part, **{name: new}), **options)


def declared_widget(
    record: Declared, name: str, key: str, change: Callable[[Any], object], unit: str | None = None, **options: Any
) -> None:
    """The widget that a setting's declaration calls for. `options` go to it, and may name another `widget`."""
    declared, value = declarations(type(record))[name], getattr(record, name)
    widget, usual = _widget_for(declared, value)
    title = f"{declared.label} ({unit})" if unit else declared.label
    if "widget" in options:
        widget, usual = options.pop("widget"), {own: usual[own] for own in ("options", "format_func")}
    options = usual | {"help": declared.help or None} | options
    bound(widget, title, key, list(value or ()) if declared.many else value, change, **options)


def _widget_for(declared: Declaration, value: Any) -> tuple[Callable[..., Any], dict[str, Any]]:
    empty = {"placeholder": declared.automatic}
    if declared.kind is bool:
        return st.toggle, {}
    if declared.many:
        return st.multiselect, empty
    if declared.choices:
        choices = {"options": declared.choices, "format_func": lambda own: declared.titles.get(own, str(own))}
        if declared.optional:
            return optional_choice, choices | empty
        return st.selectbox, choices
    number = {"step": declared.kind(declared.step or 1), "format": "%g" if declared.kind is float else "%d"}
    if declared.slider:
        low, high = declared.slider
        return st.slider, number | {"min_value": float(min(low, value)), "max_value": float(max(high, value))}
    if declared.optional:
        return optional_number, number | empty
    return st.number_input, number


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
