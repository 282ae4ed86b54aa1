"""Tables as CSV, in which text stays text."""

import io
import re

import pandas as pd
import pyarrow as pa
import pyarrow.csv

# Spreadsheets run a cell that starts like this, unless it is just a number.
_FORMULA = r"\s*[=+\-@]|[\t\r]"
_NUMBER = r"[+-]?\d+(\.\d+)?"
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
            pa.array(column if column.dtype.kind in "fiub" else _inert(column.astype("str")), from_pandas=True)
            for _, column in rows.items()
        ]
        names = list(_inert(pd.Series(rows.columns, dtype="str")))
        pyarrow.csv.write_csv(
            pa.table(columns, names=names), written, pyarrow.csv.WriteOptions(include_header=not start)
        )
    return written.getvalue()


def _inert(text: "pd.Series[str]") -> "pd.Series[str]":
    risky = text.str.match(_FORMULA) & ~text.str.fullmatch(_NUMBER)
    return text.where(~risky, "'" + text) if risky.any() else text
