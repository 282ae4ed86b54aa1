"""Excel workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import zip_longest
from typing import Any

import pyarrow as pa
from python_calamine import CalamineWorkbook

from persgp_core.errors import InputError, listing
from persgp_core.reading import limits
from persgp_core.reading.source import File
from persgp_core.reading.table import Recogniser, Table, clean, header_row, is_comment

_HEAD_ROWS = 60
_COLUMNS_OF_TWO_LETTERS = 702


def is_workbook(file: File) -> bool:
    return file.data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))


def sheet_names(file: File) -> list[str]:
    with _workbook(file) as workbook:
        return workbook.sheet_names


def read_workbook(file: File, recognise: Recogniser) -> Table:
    """The chosen sheet, or else the only one that has the expected column names."""
    with _workbook(file) as workbook:
        names = workbook.sheet_names
        if file.sheet is not None and file.sheet not in names:
            raise InputError(f"{file.name} has no sheet {file.sheet}. Its sheets are {listing(names, 12)}.")
        sheets = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False)
            for name in names
            if file.sheet in (None, name)
        }
        heads = {
            name: [[_text(cell) for cell in row] for row in sheet.to_python(nrows=_HEAD_ROWS)]
            for name, sheet in sheets.items()
            if sheet.height > 1 and sheet.width > 1
        }
        if not heads:
            raise InputError(f"{file.name} has no table with a header and rows. Choose the file that holds the data.")
        fits = {name: max(map(recognise, head)) for name, head in heads.items()}
        best = [name for name, fit in fits.items() if fit == max(fits.values()) or max(fits.values()) < 2]
        if len(best) > 1:
            raise InputError(
                f"{file.name} has several sheets that could be meant: {listing(best, 12)}. "
                "Choose one (--sheet, --samples-sheet or --annotation-sheet)."
            )
        at = header_row(file.name, heads[best[0]], recognise)
        rows = [row for row in sheets[best[0]].to_python()[at + 1 :] if not is_comment([str(row[0])])]
    header = heads[best[0]][at]
    columns = [_column(cells) for cells in zip_longest(*rows, fillvalue="")] or [_column(())] * len(header)
    notes = (f"Read the sheet {best[0]} of {file.name}.",) if len(names) > 1 else ()
    return Table(file.name, header, columns, notes=notes)


@contextmanager
def _workbook(file: File) -> Iterator[CalamineWorkbook]:
    try:
        if file.data.startswith(b"PK"):
            _check_size(file)
        yield CalamineWorkbook.from_filelike(io.BytesIO(file.data))
    except (InputError, KeyboardInterrupt):
        raise
    except BaseException as error:  # the reader is written in Rust, whose panics are no Exceptions
        raise InputError(
            f"{file.name} is not a readable Excel workbook. If it is a zip archive, unpack it; "
            "if it is damaged or has a password, save it again."
        ) from error


def _check_size(file: File) -> None:
    """The reader sets aside memory for the whole rectangle up to a sheet's furthest cell."""
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        limits.check_bytes(file.name, sum(member.file_size for member in archive.infolist()), len(file.data))
        for member in archive.namelist():
            if member.startswith("xl/worksheets/") and member.endswith(".xml"):
                xml = archive.read(member)
                rows = max(map(int, re.findall(rb'<row r="(\d+)', xml)), default=0)
                if rows * 16_384 > limits.MOST_VALUES:
                    furthest = max(re.findall(rb'<c r="([A-Z]{3})', xml), default=b"")
                    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(furthest)))
                    limits.check_values(file.name, rows * width if width > _COLUMNS_OF_TWO_LETTERS else 0)


def _text(cell: Any) -> str:
    return f"{cell:.15g}" if isinstance(cell, float) else clean(str(cell))


def _column(cells: tuple[Any, ...]) -> pa.ChunkedArray:
    if all(type(cell) is float or cell == "" for cell in cells):
        return pa.chunked_array([[None if cell == "" else cell for cell in cells]], pa.float64())
    return pa.chunked_array([[_text(cell) or None for cell in cells]], pa.string())
