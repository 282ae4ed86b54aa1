"""A cached step is a function whose arguments are its key, so it cannot see what is not in its key.

Its first argument is the cache, or an object that has one, such as an `Analysis`.
"""

import copy
import dataclasses
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast, get_origin, get_type_hints

import numpy as np
import pandas as pd

from persgp_core.runtime.cache import Arrays, Cache

Function = TypeVar("Function", bound=Callable[..., Any])


def step(function: Function) -> Function:
    """Keep the function's results in memory. No caller can alter what is kept."""
    _refuse_closure(function)

    @wraps(function)
    def cached(*inputs: Any, **named: Any) -> Any:
        key = call_of(function, inputs, named)
        return _detached(_cache_of(inputs).remember(key, lambda: _frozen(function(*inputs, **named))))

    return cast(Function, cached)


def stored_step(function: Function) -> Function:
    """As `step`, and on disk too. The function returns an array, or a dictionary or dataclass of arrays."""
    _refuse_closure(function)
    result = get_type_hints(function)["return"]

    def packed(value: Any) -> Arrays:
        if isinstance(value, np.ndarray):
            return {"array": value}
        return dict(value if isinstance(value, dict) else vars(value))

    @wraps(function)
    def cached(*inputs: Any, **named: Any) -> Any:
        key = call_of(function, inputs, named)
        arrays = _cache_of(inputs).store(key, lambda: packed(function(*inputs, **named)))
        if dataclasses.is_dataclass(result):
            return cast(Any, result)(**arrays)
        return dict(arrays) if get_origin(result) is dict else arrays["array"]

    return cast(Function, cached)


def call_of(function: Callable[..., Any], inputs: tuple[Any, ...], named: dict[str, Any]) -> tuple[object, ...]:
    """All that decides the result of a call."""
    _refuse_closure(getattr(function, "__wrapped__", function))
    return function.__module__, function.__qualname__, getattr(function, "__self__", None), inputs, named


def _refuse_closure(function: Callable[..., Any]) -> None:
    if "<" in function.__qualname__:
        raise TypeError(f"{function.__qualname__} is a lambda or an inner function, which sees more than its arguments")


def _cache_of(inputs: tuple[Any, ...]) -> Cache:
    cache: Cache = inputs[0] if isinstance(inputs[0], Cache) else inputs[0].cache
    return cache


def _parts(value: Any) -> dict[Any, Any]:
    if isinstance(value, dict):
        return value
    if isinstance(value, tuple | list):
        return dict(enumerate(value))
    if dataclasses.is_dataclass(value):
        return {own.name: getattr(value, own.name) for own in dataclasses.fields(value)}
    return {}


def _frozen(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        value.flags.writeable = False
    for part in _parts(value).values():
        _frozen(part)
    return value


def _detached(value: Any) -> Any:
    """With containers of its own. pandas copies the data only if they are written to."""
    if isinstance(value, pd.DataFrame | pd.Series):
        return value.copy(deep=False)
    if hasattr(type(value), "digest"):  # a record that is itself a key, and so is never altered
        return value
    parts = {name: _detached(part) for name, part in _parts(value).items()}
    if isinstance(value, dict):
        return parts
    if isinstance(value, tuple | list):
        return type(value)(parts.values())
    if all(part is getattr(value, name) for name, part in parts.items()):
        return value
    detached = copy.copy(value)
    vars(detached).update(parts)
    return detached
