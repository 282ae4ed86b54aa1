"""Cells -> numbers, in the ways that people and spreadsheets write them."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from persgp_core.errors import InputError
from persgp_core.reading.table import MISSING_WORDS, PADDING, Table
from persgp_core.runtime.arrays import Floats, blocks
from persgp_core.runtime.work import in_parallel

_NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity)$"
_GROUPED = r"^[-+]?[1-9]\d{0,2}(\%s\d{3})+(\%s\d+)?$"
_ENOUGH_EVIDENCE = 20


def read_numbers(table: Table, columns: Sequence[int], row_name: Callable[[int], str]) -> Floats:
    """(columns, rows), NaN where missing. Text among the numbers is an error that says where."""
    values = np.empty((len(columns), len(table)))

    def read_plain(part: slice) -> list[int]:
        failed = [at for at in range(part.start, part.stop) if not _fill(values[at], table.columns[columns[at]])]
        return [at for at in failed if not _fill(values[at], _without_na(table.columns[columns[at]]))]

    parts = blocks(len(columns), 400_000 // max(len(table), 1))
    unread = [at for failed in in_parallel("Reading", read_plain, parts) for at in failed]
    if unread or table.delimiter == ";":
        looked_at = [*unread[:40], *range(min(len(columns), 10))]
        decimal = decimal_mark(
            table.name,
            pa.concat_arrays([_tidy(table.columns[columns[at]][:5000]).combine_chunks() for at in looked_at]),
            table.delimiter,
        )
        for at in range(len(columns)) if decimal == "," else unread:
            cells = _with_point(_tidy(table.columns[columns[at]]), decimal)
            if not _fill(values[at], cells):
                row = pc.index(pc.match_substring_regex(cells, _NUMBER), False).as_py()
                raise InputError(
                    f"{table.name}: {table.text(columns[at])[row][:40]!r} in row {row_name(row)}, column "
                    f"{table.header[columns[at]]} is not a number. Correct it, or empty the cell if it is missing."
                )
    return values


def numeric_columns(table: Table, candidates: Sequence[int]) -> list[int]:
    """Those whose filled cells are mostly numbers, judged by the first few hundred."""

    def is_numeric(cells: pa.ChunkedArray) -> bool:
        if _fill(np.empty(len(cells)), cells):
            return True
        digits = pc.replace_substring_regex(pc.drop_null(_tidy(cells)), r"[.,]", "")
        return not len(digits) or bool(pc.mean(pc.match_substring_regex(digits, _NUMBER)).as_py() > 0.5)

    return [at for at in candidates if is_numeric(table.columns[at][:300])]


def decimal_mark(name: str, cells: pa.Array, delimiter: str) -> str:
    """'.' or ','. 1,234 and 1.234 can be read both ways, so the other cells must decide."""

    def count(pattern: str) -> int:
        return int(pc.sum(pc.match_substring_regex(cells, pattern)).as_py() or 0)

    commas, points, whole = count(r"\d,\d"), count(r"\d\.\d"), count(r"^[-+]?\d+$")
    if commas > count(_GROUPED % (",", ".")):
        return "," if count(r"^[-+]?[\d.]*,\d+([eE][-+]?\d+)?$") > points - count(_GROUPED % (".", ",")) else "."
    if commas and not (points or count(r",\d+,")):
        if commas >= _ENOUGH_EVIDENCE and (whole >= commas / 10 or not whole):
            return "." if whole else ","
    elif delimiter == ";" and points and points == count(_GROUPED % (".", ",")) and whole >= points / 2:
        if count(r"\.\d+\."):
            return ","
    else:
        return "."
    example = pc.filter(cells, pc.match_substring_regex(cells, r"\d[.,]\d"))[0].as_py()
    raise InputError(
        f"{name}: {example!r} could have a decimal mark or a thousands separator. "
        "Save the numbers with a decimal point and without thousands separators."
    )


def _without_na(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(pc.equal(cells, "NA"), None, cells) if cells.type == pa.string() else cells


def _tidy(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    text = pc.utf8_trim(pc.cast(cells, pa.string()), PADDING + "'")
    text = pc.if_else(pc.is_in(pc.utf8_lower(text), pa.array(sorted(MISSING_WORDS))), None, text)
    if pc.any(pc.match_substring_regex(text, "[ '’\xa0\u202f−–]")).as_py():
        text = pc.replace_substring_regex(text, "[ '’\xa0\u202f](\\d{3})", r"\1")
        text = pc.replace_substring_regex(text, "^[−–]", "-")
    return text


def _with_point(cells: pa.ChunkedArray, decimal: str) -> pa.ChunkedArray:
    thousands = "." if decimal == "," else ","
    if pc.any(pc.match_substring(cells, thousands)).as_py():
        grouped = pc.match_substring_regex(cells, _GROUPED % (thousands, decimal))
        cells = pc.if_else(grouped, pc.replace_substring(cells, thousands, ""), cells)
    return pc.replace_substring(cells, ",", ".") if decimal == "," else cells


def _fill(values: Floats, cells: pa.ChunkedArray) -> bool:
    try:
        values[:] = pc.cast(cells, pa.float64(), safe=False).to_numpy()
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return False
    return True
