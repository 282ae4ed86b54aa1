"""All tables as one Excel workbook, in which text stays text."""

import io
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.errors import InputError
from persgp_core.methods.catalogue import OTHER_METHODS
from persgp_core.runtime.arrays import blocks
from persgp_core.runtime.work import in_turn
from persgp_core.sharing.csv_files import flat
from persgp_core.sharing.pins import Pin, methods_shown
from persgp_core.sharing.tables import all_tables, settings_table

_MOST_ROWS = 1_048_575  # Excel's limit, less the header
_LONGEST_CELL, _CUT = 32_767, "… (cut at Excel's limit; the CSV has all)"


def excel_workbook(analysis: Analysis, pins: Sequence[Pin] = ()) -> bytes:
    """The result tables, with those of every other method that the report shows.

    Args:
        analysis: The study and its settings.
        pins: The findings to show; by default, the leading ones.

    Returns:
        The Excel file's bytes.
    """
    return workbook_of(analysis, all_tables(analysis), pins)


def workbook_of(analysis: Analysis, results: Mapping[str, pd.DataFrame], pins: Sequence[Pin]) -> bytes:
    """The `results`, the tables of every other method that the report shows, and the design."""
    import xlsxwriter

    tables = dict(sorted(results.items(), key=lambda named: named[0] != "pathways"))
    for key in methods_shown(analysis, pins):
        with suppress(InputError):  # the study has changed since that pin, and no longer suits the method
            tables |= {f"{key} {name}": table for name, table in OTHER_METHODS[key].output(analysis).tables.items()}
    tables |= {"samples": analysis.study.samples, "settings": settings_table(analysis)}
    sheets = [
        (name if part.start == 0 else f"{name} {part.start // _MOST_ROWS + 1}", table.iloc[part])
        for name, table in tables.items()
        for part in blocks(len(table), _MOST_ROWS)
    ]
    # In memory, so that no patient data passes through a temporary folder.
    with xlsxwriter.Workbook(saved := io.BytesIO(), {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        in_turn(
            "Writing the workbook", lambda sheet: _write(book.add_worksheet(sheet[0]), flat(sheet[1]), bold), sheets
        )
    return saved.getvalue()


def _within_a_cell(texts: "pd.Series[str]") -> "pd.Series[str]":
    return texts.mask(texts.str.len() > _LONGEST_CELL, texts.str.slice(0, _LONGEST_CELL - len(_CUT)) + _CUT)


def _write(sheet: Any, table: pd.DataFrame, bold: Any) -> None:
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
    for column, (name, cells) in enumerate(table.items()):
        numeric = cells.dtype.kind in "fiub"
        values = cells.to_numpy(float, na_value=np.nan) if numeric else _within_a_cell(cells.astype("str"))
        longest = 10 if numeric else max(map(len, cells.head(200).dropna().astype("str")), default=0)
        sheet.set_column(column, column, min(max(longest, len(str(name))) + 3, 60))
        sheet.write_string(0, column, str(name), bold)
        write, filled = (sheet.write_number, np.isfinite(values)) if numeric else (sheet.write_string, pd.notna(values))
        for row, value in zip((np.flatnonzero(filled) + 1).tolist(), values[filled].tolist(), strict=True):
            write(row, column, value)
