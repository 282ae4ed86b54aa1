"""All tables as one Excel workbook, in which text stays text."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from persgp_core.analysis import Analysis
from persgp_core.runtime.arrays import blocks
from persgp_core.runtime.work import in_turn
from persgp_core.sharing.csv_files import flat
from persgp_core.sharing.tables import all_tables

_MOST_ROWS = 1_048_575  # Excel's limit, less the header


def excel_workbook(analysis: Analysis, tables: Mapping[str, pd.DataFrame] | None = None) -> bytes:
    import xlsxwriter

    sheets = [
        (name if part.start == 0 else f"{name} {part.start // _MOST_ROWS + 1}", table.iloc[part])
        for name, table in (tables or all_tables(analysis, [])).items()
        for part in blocks(len(table), _MOST_ROWS)
    ]
    # In memory, so that no patient data passes through a temporary folder.
    with xlsxwriter.Workbook(saved := io.BytesIO(), {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        in_turn(
            "Writing the workbook", lambda sheet: _write(book.add_worksheet(sheet[0]), flat(sheet[1]), bold), sheets
        )
    return saved.getvalue()


def _write(sheet: Any, table: pd.DataFrame, bold: Any) -> None:
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
    for column, (name, cells) in enumerate(table.items()):
        numeric = cells.dtype.kind in "fiub"
        values = cells.to_numpy(float, na_value=np.nan) if numeric else cells.astype("str")
        longest = 10 if numeric else max(map(len, cells.head(200).dropna().astype("str")), default=0)
        sheet.set_column(column, column, min(max(longest, len(str(name))) + 3, 60))
        sheet.write_string(0, column, str(name), bold)
        write, filled = (sheet.write_number, np.isfinite(values)) if numeric else (sheet.write_string, pd.notna(values))
        for row, value in zip((np.flatnonzero(filled) + 1).tolist(), values[filled].tolist(), strict=True):
            write(row, column, value)
