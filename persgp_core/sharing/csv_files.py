"""Tables as CSV, in which text stays text."""

import io
import re
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

# Spreadsheets run a cell that starts like this, unless it is just a number.
_FORMULA = r"^([\s\v\x1c-\x1f\x85\pZ]*[=+\-@]|[\t\r])"
_NUMBER = r"^[+-]?\d+(\.\d+)?$"
_ROWS_AT_ONCE = 500_000  # an index takes far more memory once it is spelt out


def safe_file_name(name: str) -> str:
    return re.sub(r"[^\w.-]+", "-", name).strip("-.")[-90:]


def flat(table: pd.DataFrame) -> pd.DataFrame:
    """A named index becomes the first columns."""
    return table.reset_index(drop=not any(table.index.names), allow_duplicates=True)


def csv_bytes(table: pd.DataFrame) -> bytes:
    written = io.BytesIO()
    for start in range(0, max(len(table), 1), _ROWS_AT_ONCE):
        rows = flat(table.iloc[start : start + _ROWS_AT_ONCE])
        columns = [
            pa.array(column, from_pandas=True) if column.dtype.kind in "fiub" else _inert(column)
            for _, column in rows.items()
        ]
        names = _inert(pd.Series(rows.columns)).to_pylist()
        pyarrow.csv.write_csv(
            pa.table(columns, names=names), written, pyarrow.csv.WriteOptions(include_header=not start)
        )
    return written.getvalue()


def _inert(cells: "pd.Series[Any]") -> pa.Array:
    text = pa.array(cells.astype("str"), pa.string(), from_pandas=True)
    if not pc.any(risky := pc.match_substring_regex(text, _FORMULA)).as_py():
        return text
    risky = pc.and_not(risky, pc.match_substring_regex(text, _NUMBER))
    return pc.if_else(risky, pc.binary_join_element_wise("'", text, ""), text)
