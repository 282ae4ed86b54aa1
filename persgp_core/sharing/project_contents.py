"""A project <-> the members of its zip file: JSON and Parquet, never pickles.

The data members are large and rarely change; the state members are small. Autosave keeps them apart.
"""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import msgspec
import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet
from scipy import sparse

from persgp_core.analysis import Analysis
from persgp_core.charts.figure import Figure, Recipe
from persgp_core.errors import InputError
from persgp_core.reading import limits
from persgp_core.reading.choices import Choices, Pair, Scale
from persgp_core.reading.formats.parquet import read_arrow
from persgp_core.reading.gene_sets import GeneSets
from persgp_core.reading.records import Dataset, Matrix
from persgp_core.reading.source import File
from persgp_core.runtime.installation import VERSION
from persgp_core.settings import Settings
from persgp_core.sharing.format_1 import from_format_1
from persgp_core.sharing.pins import PERSONALISED, Pin, inputs_digest
from persgp_core.study.build import build_study, revise
from persgp_core.study.records import Study

FORMAT_VERSION = 2
MANIFEST = "project.json"
_FEATURE = "unique feature"
Members = Mapping[str, bytes]


@dataclass(frozen=True)
class Project:
    analysis: Analysis
    pins: tuple[Pin, ...] = ()
    selected: Mapping[str, str] = field(default_factory=dict)  # the analysis, pathway and gene on show


class _PinEntry(msgspec.Struct):
    title: str
    note: str
    context: str
    settings: Settings
    same_inputs: bool
    figure_title: str
    caption: str
    spec: dict[str, Any]
    tables: list[str]
    recipe: Recipe | None
    scope: str = PERSONALISED


class _Manifest(msgspec.Struct):
    format_version: int
    written_by: str
    name: str
    credit: str
    files: dict[str, str]
    sheet_name: str
    stated_scale: tuple[Scale, str] | None
    annotation_columns: tuple[str, ...]
    probe_ids: bool
    matrix_notes: tuple[str, ...]
    set_notes: tuple[str, ...]
    set_origins: dict[str, str]
    choices: Choices
    # What the choices came to, so that a later release which guesses otherwise still gives the same study.
    settled: Choices
    pairs: tuple[Pair, ...]
    settings: Settings
    pins: list[_PinEntry]
    selected: dict[str, str]


def data_members(analysis: Analysis) -> Members:
    matrix, sets = analysis.study.dataset.matrix, analysis.gene_sets
    members = pa.LargeListArray.from_arrays(sets.members.indptr.astype(np.int64), sets.members.indices.astype(np.int32))
    features = [list(matrix.features), *(list(cells) for _, cells in matrix.descriptions.items())]
    return {
        "values.parquet": _parquet(pa.table(list(matrix.values.T), names=list(matrix.samples)), use_dictionary=False),
        "features.parquet": _parquet(pa.table(features, names=[_FEATURE, *matrix.descriptions])),
        "gene_sets.parquet": _parquet(
            pa.table({"name": list(sets.names), "collection": list(sets.collections), "members": members})
        ),
        "set_genes.parquet": _parquet(pa.table({"gene": list(sets.genes)})),
    }


def state_members(project: Project) -> Members:
    analysis, study, dataset = project.analysis, project.analysis.study, project.analysis.study.dataset
    manifest = _Manifest(
        format_version=FORMAT_VERSION,
        written_by=f"PersGP {VERSION}",
        name=dataset.name,
        credit=dataset.credit,
        files=dict(dataset.files),
        sheet_name=dataset.sheet_name,
        stated_scale=dataset.matrix.scale,
        annotation_columns=dataset.matrix.annotation_columns,
        probe_ids=dataset.matrix.probe_ids,
        matrix_notes=dataset.matrix.notes,
        set_notes=analysis.gene_sets.notes,
        set_origins=dict(analysis.gene_sets.origins),
        choices=dataset.choices,
        settled=study.settled,
        pairs=study.pairs,
        settings=analysis.settings,
        pins=[_entry(pin, pin.inputs == inputs_digest(analysis)) for pin in project.pins],
        selected=dict(project.selected),
    )
    tables = {"sheet.parquet": dataset.sheet}
    tables |= {
        f"pins/{i}/{name}.parquet": table
        for i, pin in enumerate(project.pins)
        for name, table in pin.figure.tables.items()
    }
    members = {name: _parquet(pa.Table.from_pandas(table, preserve_index=False)) for name, table in tables.items()}
    return {
        MANIFEST: msgspec.json.format(msgspec.json.encode(manifest, enc_hook=lambda value: value.item())),
        **members,
    }


def project_of(name: str, members: Members) -> Project:
    """Raises InputError for a newer format; anything else that goes wrong means damage."""
    stored = json.loads(members[MANIFEST])
    if stored["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{name} was saved by a newer PersGP (format {stored['format_version']}). Update PersGP to open it."
        )
    if stored["format_version"] == 1:
        stored, members = from_format_1(name, stored, members)
    manifest = msgspec.convert(stored, _Manifest)

    def table(member: str) -> pa.Table:
        return read_arrow(File(name, members[member]))

    def frame(member: str) -> pd.DataFrame:
        read: pd.DataFrame = table(member).to_pandas(ignore_metadata=True)
        return read

    matrix = _matrix(name, manifest, frame("features.parquet"), table("values.parquet"))
    study = _study(manifest, matrix, frame("sheet.parquet").astype("str").fillna(""))
    analysis = Analysis(
        study, _gene_sets(manifest, table("gene_sets.parquet"), frame("set_genes.parquet")), manifest.settings
    )
    pins = []
    for index, entry in enumerate(manifest.pins):
        _refuse_links(entry.spec)
        tables = {own: frame(f"pins/{index}/{own}.parquet") for own in entry.tables}
        figure = Figure(entry.figure_title, entry.caption, entry.spec, tables, entry.recipe)
        inputs = inputs_digest(analysis) if entry.same_inputs else ""
        pins.append(Pin(entry.title, entry.note, figure, entry.settings, entry.context, inputs, entry.scope))
    return Project(analysis, tuple(pins), manifest.selected)


def _parquet(table: pa.Table, **options: Any) -> bytes:
    parquet.write_table(table, written := pa.BufferOutputStream(), compression="none", **options)
    return bytes(written.getvalue())


def _entry(pin: Pin, same_inputs: bool) -> _PinEntry:
    figure = pin.figure
    return _PinEntry(
        pin.title,
        pin.note,
        pin.context,
        pin.settings,
        same_inputs,
        figure.title,
        figure.caption,
        figure.spec,
        list(figure.tables),
        figure.recipe,
        pin.scope,
    )


def _matrix(name: str, manifest: _Manifest, features: pd.DataFrame, columns: pa.Table) -> Matrix:
    limits.check_samples(name, columns.num_columns)
    values = np.empty((columns.num_columns, len(features)))
    for row, column in zip(values, columns.columns, strict=True):
        row[:] = column.to_numpy()
    ids, samples = (
        pd.Index(features.iloc[:, 0], dtype="str", name="feature"),
        pd.Index(columns.column_names, name="sample"),
    )
    if ids.has_duplicates or samples.has_duplicates or features.isna().any(axis=None) or np.isinf(values).any():
        raise ValueError("not a matrix as PersGP writes it")
    descriptions, source = features.iloc[:, 1:].astype("str"), (manifest.stated_scale, manifest.annotation_columns)
    return Matrix(ids, descriptions, samples, values.T, *source, manifest.probe_ids, manifest.matrix_notes)


def _study(manifest: _Manifest, matrix: Matrix, sheet: pd.DataFrame) -> Study:
    """From the user's own choices, so that the guesses keep their reasons; unless this release guesses otherwise."""
    dataset = Dataset(
        manifest.name, matrix, sheet, manifest.choices, manifest.sheet_name, manifest.credit, manifest.files
    )
    study = None
    with suppress(InputError):
        study = build_study(dataset)
    if study is None or study.settled != manifest.settled:
        study = build_study(replace(dataset, choices=manifest.settled))
    return study if study.pairs == manifest.pairs else revise(study, pairs=manifest.pairs)


def _gene_sets(manifest: _Manifest, sets: pa.Table, genes: pd.DataFrame) -> GeneSets:
    lists = sets["members"].combine_chunks()
    indices, starts = (part.to_numpy().astype(np.int32) for part in (lists.values, lists.offsets))
    members = sparse.csr_array((np.ones(len(indices), dtype=np.int32), indices, starts), (len(sets), len(genes)))
    members.check_format()
    names, symbols = (
        pd.Index(sets["name"].to_pylist(), dtype="str", name="pathway"),
        pd.Index(genes["gene"], dtype="str").rename(None),
    )
    if names.has_duplicates or symbols.has_duplicates or not members.has_canonical_format:
        raise ValueError("not gene sets as PersGP writes them")
    return GeneSets(
        names,
        pd.Index(sets["collection"].to_pylist(), dtype="str"),
        symbols,
        members,
        manifest.set_notes,
        manifest.set_origins,
    )


def _refuse_links(spec: object) -> None:
    """Our charts load nothing and link nowhere; one that does was not made by PersGP."""
    if isinstance(spec, dict) and {"url", "href"} & spec.keys():
        raise ValueError("a chart refers to an address")
    for part in spec.values() if isinstance(spec, dict) else spec if isinstance(spec, list) else ():
        _refuse_links(part)
