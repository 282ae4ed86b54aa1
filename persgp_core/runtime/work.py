"""Running work on all cores, with progress that a caller can watch and interrupt."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")
Watcher = Callable[[str, float], None]

WORKERS = min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 16)

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_in_worker: ContextVar[bool] = ContextVar("in_worker", default=False)


def _start_worker() -> None:
    _in_worker.set(True)
    # The work is already split across cores; BLAS threads on top of that only contend.
    threadpool_limits(1, user_api="blas")


_pool: ThreadPoolExecutor


def _start_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(WORKERS, thread_name_prefix="persgp", initializer=_start_worker)


_start_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_pool)  # a child would wait for ever for its parent's threads


@contextmanager
def watching(watcher: Watcher | None) -> Iterator[None]:
    """Send (label, fraction done) to `watcher`. An exception that it raises ends the work."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def report(label: str, fraction: float) -> None:
    if watcher := _watcher.get():
        watcher(label, fraction)


@contextmanager
def part_of(label: str, start: float, end: float) -> Iterator[None]:
    """Show all progress inside the block as the stretch from `start` to `end` of one task."""
    outer = _watcher.get()
    report(label, start)
    with watching(outer and (lambda _, fraction: outer(label, start + (end - start) * fraction))):
        yield
    report(label, end)


def in_turn(label: str, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Map over steps that use all cores themselves."""
    results = []
    for index, item in enumerate(items):
        with part_of(label, index / len(items), (index + 1) / len(items)):
            results.append(function(item))
    return results


def in_parallel(label: str, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Map on the shared threads, in order. Few items are queued at once, so that jobs take turns."""
    if _in_worker.get():
        return [function(item) for item in items]
    results: list[Result] = []
    queued: deque[Future[Result]] = deque()
    try:
        while len(results) < len(items):
            while len(queued) < 2 * WORKERS and len(results) + len(queued) < len(items):
                queued.append(_pool.submit(function, items[len(results) + len(queued)]))
            results.append(queued.popleft().result())
            report(label, len(results) / len(items))
    finally:
        for future in queued:
            future.cancel()
    return results
