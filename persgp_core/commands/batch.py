"""What the commands that write a results folder share: reading the input, timing, and writing."""

import sys
import time
from argparse import Namespace
from dataclasses import replace
from typing import Any

from persgp_core.analysis import Analysis
from persgp_core.commands.arguments import typed, typed_windows
from persgp_core.commands.results_folder import check_writable, write_run
from persgp_core.errors import InputError, printable
from persgp_core.methods.base import Output
from persgp_core.methods.catalogue import OTHER_METHODS
from persgp_core.reading.choices import PAIRING, Choices
from persgp_core.reading.datasets import excel_sheet
from persgp_core.reading.gene_set_files import load_gene_sets
from persgp_core.results.sentences import gene_set_notes
from persgp_core.runtime.cache import Cache, default_folder
from persgp_core.runtime.work import in_parallel
from persgp_core.settings import Settings
from persgp_core.sharing.csv_files import csv_bytes
from persgp_core.sharing.project_contents import Project
from persgp_core.sharing.project_files import open_project
from persgp_core.sharing.summary import study_summary, versions
from persgp_core.study.build import build_study, check_dropped, load_study


def project_of(options: Namespace, all_groups: bool = False) -> tuple[Project, float]:
    """The files or the project that were named, overridden by exactly what was typed; and the seconds that it took."""
    check_writable(options.out)
    start, choices = time.perf_counter(), typed(options, Choices)
    project = _saved_project(options, choices) if options.samples is None else _from_files(options, choices, all_groups)
    settings = _overridden(project.analysis.settings, options, choices if all_groups else {})
    analysis = replace(project.analysis, settings=settings, cache=cache_of(options))
    return replace(project, analysis=analysis), round(time.perf_counter() - start, 3)


def cache_of(options: Namespace) -> Cache:
    return Cache(None if options.no_cache else default_folder())


def write_results(
    options: Namespace, analysis: Analysis, output: Output, files: dict[str, bytes] | None = None
) -> None:
    """Nothing reaches the folder until all of it exists."""
    written = in_parallel("Writing tables", csv_bytes, list(output.tables.values()))
    notes = list(dict.fromkeys([*output.notes, *gene_set_notes(analysis)]))
    summary = {"versions": versions(), "study": study_summary(analysis.study), **output.summary}
    summary |= {"readings": dict(analysis.study.readings), "notes": notes, "seconds": output.seconds}
    files = {f"{name}.csv": data for name, data in zip(output.tables, written, strict=True)} | (files or {})
    named = [getattr(options, name, None) for name in ("project", "expression", "samples", "annotation", "replicate")]
    write_run(options.out, files, summary, filter(None, [*named, *getattr(options, "gene_sets", ())]))
    readings = [f"  {title}: {reading}" for title, reading in analysis.study.readings.items()]
    lines = ["How I read your files", *readings, *(f"Note: {note}" for note in notes)]
    print(*map(printable, lines), sep="\n", file=sys.stderr)
    print(*map(printable, output.headlines), f"Results are in {options.out}", sep="\n")


def _overridden(settings: Settings, options: Namespace, choices: dict[str, Any]) -> Settings:
    if {"case", "control"} <= choices.keys():  # of a method that would otherwise use every group
        settings = settings.with_part(options.command, groups=(choices["case"], choices["control"]))
    for part in (None, "priors", *OTHER_METHODS):
        settings = settings.with_part(part, **typed(options, type(settings.part(part))))
    return replace(settings, windows=typed_windows(options) or settings.windows)


def _from_files(options: Namespace, choices: dict[str, Any], all_groups: bool) -> Project:
    study = load_study(
        excel_sheet(options.expression, options.sheet) if options.sheet else options.expression,
        excel_sheet(options.samples, options.samples_sheet),
        options.annotation and excel_sheet(options.annotation, options.annotation_sheet),
        name=options.name,
        all_groups=all_groups,
        **choices,
    )
    return Project(Analysis(study, load_gene_sets(*options.gene_sets)))


def _saved_project(options: Namespace, choices: dict[str, Any]) -> Project:
    if not options.expression.lower().endswith(".persgp"):
        raise InputError("The sample sheet is missing. Give it after the matrix, or give a .persgp project alone.")
    if options.annotation or options.sheet or options.samples_sheet or options.annotation_sheet:
        raise InputError(f"{options.expression} holds its data already read, so it takes no annotation or Excel sheet.")
    project = open_project(options.expression)
    study = project.analysis.study
    if choices or options.name:
        kept, dropped = study.dataset.choices, choices.get("dropped", ())
        changes: dict[str, Any] = choices | {
            "columns": {**kept.columns, **choices.get("columns", {})},
            "dropped": kept.dropped + dropped,
        }
        if choices.keys() & {*PAIRING, "case", "control"}:
            changes = {"pairs": None} | changes  # the project's own pairs would overrule these
        study = build_study(replace(study.dataset, name=options.name or study.name, choices=replace(kept, **changes)))
        check_dropped(study, dropped)
    gene_sets = load_gene_sets(*options.gene_sets) if options.gene_sets else project.analysis.gene_sets
    return replace(project, analysis=replace(project.analysis, study=study, gene_sets=gene_sets))
