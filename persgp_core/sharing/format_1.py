"""Projects of format 1 -> format 2, under the readings that the release which saved them made."""

import re
from collections.abc import Mapping
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from persgp_core.reading.formats.parquet import read_arrow
from persgp_core.reading.sheet_columns import ROLES
from persgp_core.reading.source import File


def from_format_1(
    name: str, manifest: dict[str, Any], members: Mapping[str, bytes]
) -> tuple[dict[str, Any], dict[str, bytes]]:
    """That release merged no replicates, adjusted for nothing, knew no missing codes, and stored the genes resolved."""
    choices, changed = manifest["choices"], dict(members)
    sheet, features = (read_arrow(File(name, members[f"{table}.parquet"])) for table in ("sheet", "features"))
    columns = dict.fromkeys(ROLES) | choices["columns"]
    times = sheet[columns["time"]].to_pylist() if columns["time"] else []
    choices |= {"columns": columns, "scale": manifest["scale"], "replicates": "keep", "shared_subjects": "same"}
    choices |= {"missing_values": [], "gene_column": "gene", "gene_ids": "typed", "adjust_batches": False}
    choices["dropped"] = [f"{kind}{name}" for name in choices["dropped"] for kind in _kinds_of(name, sheet, columns)]
    choices["hyphen"] = "dash" if all(re.match(r"(?i)[a-z]+[-−–]\d", cell) for cell in times if cell) else "minus"
    if times:  # it ignored an M, as in M3
        bare = [re.sub(r"(?i)^m[ _.]*(?=[-+\d])|(?<=\d)[ _]*m\.?$", "", cell or "") for cell in times]
        if choices["hyphen"] == "dash":
            bare = [cell.removeprefix("-") for cell in bare]
        at = sheet.column_names.index(columns["time"])
        changed["sheet.parquet"] = _bytes(sheet.set_column(at, columns["time"], pa.array(bare)))
    described = [features["feature"], features["feature"], features["gene"]]
    changed["features.parquet"] = _bytes(pa.table(described, names=["unique feature", "feature", "gene"]))
    stated = ("linear", "these are intensities") if manifest["intensities"] else None
    more = {"settled": choices, "stated_scale": stated, "annotation_columns": ["gene"], "probe_ids": False}
    return manifest | more, changed


def _kinds_of(name: str, sheet: pa.Table, columns: Mapping[str, str | None]) -> list[str]:
    """A dropped name meant every sample, subject and pair of that name."""
    roles = [
        role for role in ("subject", "sample", "pair") if columns[role] and name in sheet[columns[role]].to_pylist()
    ]
    return ["", *(f"{role} " for role in roles[1:])]


def _bytes(table: pa.Table) -> bytes:
    parquet.write_table(table, written := pa.BufferOutputStream())
    return bytes(written.getvalue())
