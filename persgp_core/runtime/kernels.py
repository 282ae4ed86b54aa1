"""Compiling inner loops."""

import inspect
from collections.abc import Callable
from contextlib import suppress
from types import ModuleType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numpy.typing import NDArray

from persgp_core.runtime.digest import digest

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def compiled(function: Kernel) -> Kernel:
    """Compile an inner loop with Numba on first use. It releases the GIL, so threads can share it."""
    fast = {"reassoc", "contract", "nsz", "arcp"}  # NaN and infinity keep their meaning
    # Numba names its cache file after the function, and notices changes only in the function's own file.
    function.__qualname__ += f"_{digest(_borrowed(function))[:12]}"
    kernel = numba.njit(function, nogil=True, fastmath=fast, error_model="numpy")
    with suppress(RuntimeError):  # a read-only install with no home has nowhere to keep it
        kernel.enable_caching()
    return cast(Kernel, kernel)


def _borrowed(function: Callable[..., Any]) -> list[object]:
    """The constants that are compiled into a kernel, and the source of the kernels that it calls."""
    names, namespace = function.__code__.co_names, function.__globals__
    spaces = [namespace, *(vars(own) for own in map(namespace.get, names) if isinstance(own, ModuleType))]
    found: list[object] = []
    for value in (space[name] for space in spaces for name in names if name in space):
        if isinstance(value, int | float | str | tuple | np.generic | np.ndarray):
            found.append(value)
        elif (callee := getattr(value, "py_func", None)) is not None:
            found += [inspect.getsource(callee), _borrowed(callee)]
    return found


@compiled
def aligned_rows(rows: int, width: int, dtype: type[np.number[Any]]) -> NDArray[Any]:
    """An uninitialised array that starts on a cache line; vector loads that straddle two take twice as long."""
    space = np.empty(rows * width + 16, dtype)
    start = np.intp((64 - np.intp(space.ctypes.data % 64)) % 64 // space.itemsize)
    return space[start : start + rows * width].reshape(rows, width)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A view. Cached arrays are read-only, and a kernel that also met writable ones would be compiled twice."""
    view = array.view()
    view.flags.writeable = False
    return view
