"""What the commands that write a results folder share: reading the input, timing, and writing."""

import json
import os
import sys
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.errors import InputError
from persgp_core.reading.datasets import excel_sheet, load_study
from persgp_core.reading.gene_set_files import load_gene_sets
from persgp_core.runtime.cache import Cache, default_folder
from persgp_core.runtime.terminal import progress_bars
from persgp_core.runtime.work import in_parallel
from persgp_core.settings import Settings
from persgp_core.sharing.csv_files import csv_bytes
from persgp_core.sharing.pins import Pin
from persgp_core.sharing.project_contents import Project
from persgp_core.sharing.project_files import open_project
from persgp_core.sharing.summary import study_summary, versions
from persgp_core.study.records import Choices

Result = TypeVar("Result")


@dataclass
class Batch:
    """Collects a command's output. Nothing reaches the folder until all of it exists."""

    analysis: Analysis
    seconds: dict[str, float]
    notes: list[str]
    pins: tuple[Pin, ...]
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)
    summary: dict[str, Any] = field(default_factory=dict)
    headlines: list[str] = field(default_factory=list)

    def attempt(self, step: Callable[[], Result]) -> Result | None:
        """A step that this study may not allow; the reason is then noted."""
        try:
            return step()
        except InputError as error:
            self.notes.append(str(error))
            return None

    @contextmanager
    def timed(self, step: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[step] = round(time.perf_counter() - start, 3)


@contextmanager
def batch_of(
    options: Namespace, settings: Settings | None = None, pairing: dict[str, Any] | None = None, **method: Any
) -> Iterator[Batch]:
    """`method` is another method's settings, under its field in `Settings`."""
    _check_writable(options.out)
    with progress_bars():
        start = time.perf_counter()
        project = _read(options, settings or Settings(seed=options.seed, min_size=options.min_size), pairing or {})
        analysis = replace(project.analysis, cache=Cache(None if options.no_cache else default_folder()))
        analysis = analysis.with_settings(**method)
        # The other methods use no pairs, so what was said about them would only confuse.
        about_pairs = analysis.study.pairing_notes if method else ()
        notes = [note for note in (*analysis.study.notes, *analysis.gene_sets.notes) if note not in about_pairs]
        batch = Batch(analysis, {"read": round(time.perf_counter() - start, 3)}, notes, project.pins)
        for own in method.values():
            batch.summary["settings"] = asdict(own) | {"seed": options.seed, "min_size": options.min_size}
        yield batch
        written = in_parallel("Writing tables", csv_bytes, list(batch.tables.values()))
    notes = list(dict.fromkeys(batch.notes))
    summary = {"versions": versions(), "study": study_summary(analysis.study), **batch.summary}
    summary |= {"notes": notes, "seconds": batch.seconds}
    files = {f"{name}.csv": data for name, data in zip(batch.tables, written, strict=True)} | batch.files
    _write(options.out, files | {"summary.json": json.dumps(summary, indent=2, allow_nan=False).encode()})
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)
    print(*batch.headlines, f"Results are in {options.out}", sep="\n")


def chosen_groups(options: Namespace) -> tuple[str, ...]:
    """Those named by --group, or else by both --case and --control; none stands for all."""
    return tuple(options.group) or ((options.case, options.control) if options.case and options.control else ())


def _read(options: Namespace, settings: Settings, pairing: dict[str, Any]) -> Project:
    if options.samples is None:
        return _saved_project(options, settings, pairing)
    study = load_study(
        excel_sheet(options.expression, options.sheet),
        excel_sheet(options.samples, options.samples_sheet),
        options.annotation and excel_sheet(options.annotation, options.annotation_sheet),
        name=options.name,
        columns={role: name or None for role, name in options.column},
        case=options.case,
        control=options.control,
        time_unit=options.time_unit,
        date_origin=options.date_origin,
        scale=options.scale,
        dropped=tuple(options.drop),
        **pairing,
    )
    return Project(Analysis(study, load_gene_sets(*options.gene_sets), settings))


def _saved_project(options: Namespace, settings: Settings, pairing: dict[str, Any]) -> Project:
    if not options.expression.lower().endswith(".persgp"):
        raise InputError("The sample sheet is missing. Give it after the matrix, or give a .persgp project alone.")
    given = [
        getattr(options, name) for name in ("gene_sets", "annotation", "time_unit", "case", "control", "column", "drop")
    ]
    if (
        any(given)
        or options.scale != "auto"
        or settings != Settings()
        or replace(Choices(**pairing), all_groups=False) != Choices()
    ):
        raise InputError(f"{options.expression} holds its own input and settings. Change them in the dashboard.")
    return open_project(options.expression)


def _check_writable(folder: Path) -> None:
    existing = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise InputError(f"Cannot write to {folder}: {existing} is not a writable folder. Choose another --out.")


def _write(folder: Path, files: dict[str, bytes]) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as staging:
            for name, data in files.items():
                Path(staging, name).write_bytes(data)
            for name in files:
                Path(staging, name).replace(folder / name)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Free some space or choose another --out."
        ) from error
