"""Reading and writing .persgp files."""

import io
import os
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from persgp_core.analysis import Analysis
from persgp_core.errors import InputError
from persgp_core.reading import limits
from persgp_core.reading.source import File, Source, stored_file
from persgp_core.sharing.pins import Pin
from persgp_core.sharing.project_contents import Members, Project, data_members, project_of, state_members


def project_bytes(project: Project) -> bytes:
    return zipped({**state_members(project), **data_members(project.analysis)})


def save_project(path: str | Path, analysis: Analysis, pins: Sequence[Pin] = ()) -> None:
    """Write data, settings and pins to one file. An older file stays whole until the new one is.

    Args:
        path: By custom, ending in .persgp.
        analysis: The study and its settings.
        pins: Kept with it.
    """
    write_atomically(Path(path), project_bytes(Project(analysis, tuple(pins))))


def open_project(source: Source) -> Project:
    """Read a project file.

    Args:
        source: Its path.

    Returns:
        Its `analysis` and `pins`.
    """
    file = stored_file(source)
    with damage_explained(file.name):
        return project_of(file.name, unzipped(file))


@contextmanager
def damage_explained(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # damaged bytes can raise nearly anything
        raise InputError(f"{name} is damaged, or is not a PersGP project. Ask for the file again.") from error


def zipped(members: Members) -> bytes:
    with zipfile.ZipFile(saved := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in members.items():
            # Measured values hardly shrink, and unpacking them would be most of the time that opening takes.
            archive.writestr(name, data, zipfile.ZIP_STORED if len(data) > 2**20 else None)
    return saved.getvalue()


def unzipped(file: File) -> Members:
    """Every member's checksum is verified."""
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        limits.check_bytes(file.name, sum(member.file_size for member in archive.infolist()), len(file.data))
        return {name: archive.read(name) for name in archive.namelist()}


def write_atomically(path: Path, data: bytes) -> None:
    """The old file stays whole until the new one is."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".writing-") as folder:
            with (staged := Path(folder, "file")).open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            staged.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Free some space or choose another folder.") from error
