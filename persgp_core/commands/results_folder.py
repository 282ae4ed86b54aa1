"""A results folder holds one run, whole. A file that PersGP did not write is never replaced."""

import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from persgp_core.errors import InputError, listing

SUMMARY = "summary.json"
_NEW, _OLD = ".writing-", ".replaced-"


def check_writable(folder: Path) -> None:
    existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise InputError(f"Cannot write to {folder}: {existing} is not a writable folder. Choose another --out.")


def write_run(folder: Path, files: dict[str, bytes], summary: dict[str, Any], inputs: Iterable[str]) -> None:
    """The summary lists the files with their checksums, by which the next run knows its own."""
    summary = summary | {"files": {name: _checksum(data) for name, data in files.items()}}
    files = files | {SUMMARY: json.dumps(summary, indent=2, allow_nan=False).encode()}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        read = {Path(name).resolve() for name in inputs}
        earlier = [name for name in _earlier_run(folder, files) if (folder / name).resolve() not in read]
        if foreign := [name for name in files if os.path.lexists(folder / name) and name not in earlier]:
            raise InputError(
                f"{folder} already holds {listing(foreign)}, which is an input, or yours, or was edited. "
                "Nothing was written. Choose another --out."
            )
        _swap(folder, earlier, files)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Close its files, free some space or choose another --out."
        ) from error


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _earlier_run(folder: Path, names: Iterable[str]) -> list[str]:
    """Its files that are still as it left them."""
    try:
        summary = json.loads((folder / SUMMARY).read_bytes())
        listed = summary.get("files") if summary["versions"]["persgp"] else {}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return []
    if listed is None:  # 1.0.0 kept no list, so its files go by their names
        return [name for name in names if (folder / name).is_file()]
    present = (path for path in folder.iterdir() if path.name in listed and path.is_file())
    return [SUMMARY, *(path.name for path in present if _checksum(path.read_bytes()) == listed[path.name])]


def _swap(folder: Path, earlier: list[str], files: dict[str, bytes]) -> None:
    """The earlier run is moved aside first. Windows refuses that for an open file, and then it is all moved back."""
    moved = []
    try:
        for name, data in files.items():
            (folder / f"{_NEW}{name}").write_bytes(data)
        for name in earlier:
            (folder / name).replace(folder / f"{_OLD}{name}")
            moved.append(name)
        for name in files:
            (folder / f"{_NEW}{name}").replace(folder / name)
    except BaseException:
        for name in moved:
            (folder / f"{_OLD}{name}").replace(folder / name)
        raise
    finally:
        for path in (*folder.glob(f"{_NEW}*"), *(folder / f"{_OLD}{name}" for name in moved)):
            with suppress(OSError):
                path.unlink()
