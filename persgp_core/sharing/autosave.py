"""What one browser has open, kept on disk so that a restart loses nothing."""

import json
import os
import shutil
import threading
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import platformdirs

from persgp_core.errors import InputError
from persgp_core.reading.source import stored_file
from persgp_core.runtime.cache import make_private
from persgp_core.runtime.digest import digest
from persgp_core.sharing.pins import inputs_digest
from persgp_core.sharing.project_contents import Project, data_members, project_of, state_members
from persgp_core.sharing.project_files import damage_explained, unzipped, write_atomically, zipped

_LABEL = "tab.json"
_lock = threading.Lock()


def default_folder() -> Path:
    return Path(os.environ.get("PERSGP_DATA_DIR") or platformdirs.user_data_path("persgp")) / "tabs"


@dataclass(frozen=True)
class Kept:
    tab: str
    name: str
    pins: int
    state: str  # equal for tabs that hold the same work
    data: str
    saved: datetime


class Shelf:
    """A folder per browser. Each tab has a small file of its own; tabs share the large files of their data."""

    def __init__(self, browser: str) -> None:
        # Named by a digest, so that a look at the disk does not give the browser's cookie away.
        self.folder = default_folder() / digest(browser)[:24]

    def save(self, tab: str, project: Project, view: dict[str, Any]) -> None:
        analysis, members = project.analysis, state_members(project)
        data = digest(analysis.study.dataset.matrix, analysis.gene_sets)[:24]
        state = digest(
            data,
            inputs_digest(analysis),
            analysis.settings,
            [(pin.title, pin.note, pin.context) for pin in project.pins],
        )
        label = {"name": analysis.study.name, "pins": len(project.pins), "state": state, "data": data, "view": view}
        with _lock:
            try:
                make_private(self.folder.parent)
                make_private(self.folder)
            except OSError as error:
                raise InputError(f"Cannot write to {self.folder}: {error.strerror}.") from error
            fresh = not (self.folder / f"{data}.data").exists()
            if fresh:
                write_atomically(self.folder / f"{data}.data", zipped(data_members(analysis)))
            write_atomically(self.folder / f"{tab}.tab", zipped({_LABEL: json.dumps(label).encode(), **members}))
            if fresh:
                self._remove_unused_data()

    def load(self, tab: str) -> tuple[Project, dict[str, Any]]:
        name = "The study kept for this tab"
        with _lock, damage_explained(name):
            members = unzipped(stored_file(self.folder / f"{tab}.tab"))
            label = json.loads(members[_LABEL])
            data_file = self.folder / f"{label['data']}.data"
            try:
                data = unzipped(stored_file(data_file))
            except Exception:
                data_file.unlink(missing_ok=True)  # or loading the same study again would never replace it
                raise
            return project_of(name, {**members, **data}), label["view"]

    def kept(self) -> list[Kept]:
        """Newest first."""
        found = []
        for path in self.folder.glob("*.tab"):
            with suppress(InputError), damage_explained(path.name), zipfile.ZipFile(path) as archive:
                label, saved = json.loads(archive.read(_LABEL)), datetime.fromtimestamp(path.stat().st_mtime)
                found.append(Kept(path.stem, label["name"], label["pins"], label["state"], label["data"], saved))
        return sorted(found, key=lambda kept: kept.saved, reverse=True)

    def set_aside_damaged(self) -> int:
        """Those whose label cannot be read; returns how many."""
        with _lock:
            sound = {kept.tab for kept in self.kept()}
            damaged = [path for path in self.folder.glob("*.tab") if path.stem not in sound]
            for path in damaged:
                with suppress(OSError):
                    path.replace(path.with_suffix(".damaged"))
        return len(damaged)

    def delete(self, tabs: list[str] | None = None) -> None:
        """By default, everything."""
        with _lock:
            if tabs is None:
                shutil.rmtree(self.folder, ignore_errors=True)
            for tab in tabs or []:
                (self.folder / f"{tab}.tab").unlink(missing_ok=True)
            self._remove_unused_data()

    def _remove_unused_data(self) -> None:
        used = {kept.data for kept in self.kept()}
        for path in self.folder.glob("*.data"):
            if path.stem not in used:
                path.unlink()
        for left_by_a_kill in self.folder.glob(".writing-*"):
            shutil.rmtree(left_by_a_kill, ignore_errors=True)
