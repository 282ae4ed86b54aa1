"""Results by the digest of their inputs: in memory, and optionally on disk.

The disk holds bytes only, never pickles. Whatever goes wrong with it counts as a miss.
"""

import io
import os
import shutil
import sqlite3
import threading
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast
from weakref import WeakSet

import diskcache
import numpy as np
import platformdirs
from numpy.typing import NDArray

from persgp_core.runtime.digest import digest
from persgp_core.runtime.memory import Memory

Value = TypeVar("Value")
Arrays = dict[str, NDArray[Any]]

DISK_LIMIT = 2 * 1024**3
MEMORY_LIMIT = 768 * 1024**2
_DISK_FAULTS = (OSError, sqlite3.Error, diskcache.Timeout, zipfile.BadZipFile, ValueError, EOFError)


def default_folder() -> Path:
    return Path(os.environ.get("PERSGP_CACHE_DIR") or platformdirs.user_cache_path("persgp"))


def make_private(folder: Path) -> None:
    """Create a folder that only this user can read."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder.chmod(folder.stat().st_mode & 0o700)


class _BytesOnly(diskcache.Disk):  # type: ignore[misc]
    """diskcache would unpickle whatever it finds, which runs code."""

    def get(self, key: Any, raw: bool) -> Any:
        if not raw:
            raise ValueError("pickled key")
        return key

    def fetch(self, mode: int, filename: str, value: Any, read: bool) -> Any:
        if mode not in (diskcache.core.MODE_RAW, diskcache.core.MODE_BINARY):
            raise ValueError("not bytes")
        return super().fetch(mode, filename, value, read)


@cache
def _code_digest() -> str:
    """Results of other code are stale too."""
    return digest([path.read_text("utf-8") for path in sorted(Path(__file__).parents[1].rglob("*.py"))])


class Cache:
    """Keeps results, so that nothing is computed twice.

    Args:
        folder: Where they also survive a restart. Without it, nothing is written to disk.
        disk_limit: In bytes. The oldest entries go first.
    """

    digest = "any cache"  # which cache a step is given never changes its result

    def __init__(self, folder: str | os.PathLike[str] | None = None, disk_limit: int = DISK_LIMIT) -> None:
        self.folder = None if folder is None else Path(folder).expanduser()
        self._disk_limit = disk_limit
        self._memory = Memory(MEMORY_LIMIT)
        self._forget_threads()
        self._disk = self._open()
        _caches.add(self)

    def __reduce__(self) -> tuple[object, ...]:
        return Cache, (self.folder, self._disk_limit)

    def _forget_threads(self) -> None:
        self._lock = threading.Lock()
        self._computing: dict[str, threading.Event] = {}

    def remember(self, inputs: object, compute: Callable[[], Value]) -> Value:
        """For `steps`: `compute()`, kept in memory. Threads that ask for the same thing share one computation."""
        key = digest(inputs)
        while True:
            with self._lock:
                if key in self._memory:
                    return cast(Value, self._memory.get(key))
                if (running := self._computing.get(key)) is None:
                    self._computing[key] = threading.Event()
                    break
            running.wait()
        try:
            value = compute()
            with self._lock:
                self._memory.add(key, value)
            return value
        finally:
            with self._lock:
                self._computing.pop(key).set()

    def store(self, inputs: object, compute: Callable[[], Arrays]) -> Arrays:
        """`compute()`, kept in memory and on disk."""
        key = digest(inputs)

        def read_or_compute() -> Arrays:
            arrays = self._read(key)
            if arrays is None:
                arrays = compute()
                self._write(key, arrays)
            for array in arrays.values():
                array.flags.writeable = False
            return arrays

        return self.remember(key, read_or_compute)

    def disk_bytes(self) -> int:
        with suppress(*_DISK_FAULTS):
            return int(self._disk.volume()) if self._disk is not None else 0
        return 0

    def clear(self) -> None:
        with self._lock:
            self._memory = Memory(MEMORY_LIMIT)
        self._start_afresh()

    def _open(self, retry: bool = True) -> Any:
        if self.folder is None:
            return None
        try:
            make_private(self.folder)
            return diskcache.Cache(
                self.folder / "results",
                timeout=2,
                disk=_BytesOnly,
                size_limit=self._disk_limit,
                cull_limit=0,
                # A memory-mapped file that is damaged, or on a full disk, kills the whole process.
                sqlite_mmap_size=0,
                sqlite_journal_mode="truncate",
                sqlite_synchronous=0,
            )
        except _DISK_FAULTS as fault:
            if not (retry and _is_damage(fault)):
                return None
            shutil.rmtree(self.folder / "results", ignore_errors=True)
            return self._open(retry=False)

    def _start_afresh(self) -> None:
        if self.folder is not None:
            self._disk = None
            shutil.rmtree(self.folder / "results", ignore_errors=True)
            self._disk = self._open()

    @contextmanager
    def _tolerating_faults(self) -> Iterator[None]:
        try:
            yield
        except Exception as fault:  # damaged bytes can raise nearly anything, and none may cost a result
            if _is_damage(fault):
                self._start_afresh()

    def _read(self, key: str) -> Arrays | None:
        if (disk := self._disk) is not None:
            with self._tolerating_faults():
                stored = disk.get(_code_digest() + key)
                if stored is not None:
                    # The zip's checksums catch damage; the key inside catches a misplaced entry.
                    with np.load(io.BytesIO(stored), allow_pickle=False) as entry:
                        arrays = dict(entry)
                    return arrays if arrays.pop("_key") == key else None
        return None

    def _write(self, key: str, arrays: Arrays) -> None:
        if self.folder is not None and self._disk is not None and not (self.folder / "results" / "cache.db").exists():
            self._start_afresh()  # someone deleted it, and diskcache would make it anew for all to read, with no limit
        if (disk := self._disk) is not None:
            with self._tolerating_faults():
                entry = io.BytesIO()
                np.savez(entry, allow_pickle=False, _key=key, **arrays)
                disk.set(_code_digest() + key, entry.getvalue())
                disk.cull()


def _is_damage(fault: Exception) -> bool:
    return type(fault) is sqlite3.DatabaseError


def _after_fork() -> None:
    """A child has none of its parent's threads, so it must not wait for them."""
    for own in _caches:
        own._forget_threads()


_caches: WeakSet[Cache] = WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
