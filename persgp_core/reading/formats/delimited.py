"""Text tables: the separator, the header, and rows that do not fit."""

import csv
import re
from collections import Counter
from itertools import islice

import pyarrow as pa
import pyarrow.csv

from persgp_core.errors import InputError
from persgp_core.reading import limits
from persgp_core.reading.table import Recogniser, Table, clean, header_row, is_comment

_DELIMITERS = "\t;,| "
_HEAD_ROWS = 200
_HEAD_CHARACTERS = 1024**2
_LONGEST_LINE = 32 * 1024**2
_MOST_ODD_ROWS = 200_000
_SMALL = 2**23  # in a file under this size, a quoted cell may span lines
_VISIBLE = re.compile(r"\S")


def split_rows(name: str, lines: list[str], delimiter: str) -> tuple[list[list[str]], list[int]]:
    """Rows of clean cells, and the number of lines read by the end of each."""
    reader = csv.reader(
        (line.strip() if delimiter == " " else line for line in lines), delimiter=delimiter, skipinitialspace=True
    )
    try:
        read = [([clean(cell) for cell in row], reader.line_num) for row in reader]
    except csv.Error as error:
        raise InputError(
            f"{name} has an unclosed quote or a huge cell near line {reader.line_num}. Mend it."
        ) from error
    return [row for row, _ in read], [end for _, end in read]


def read_delimited(name: str, text: str, recognise: Recogniser, short_rows_allowed: bool) -> Table:
    lines = _head(name, text)
    delimiter = _delimiter(lines)
    if (short_rows_allowed or len(text) < _SMALL) and '"' in text:
        text = _without_stray_quotes(text, delimiter)
        lines = _head(name, text)
    rows, ends = split_rows(name, lines, delimiter)
    at = header_row(name, rows, recognise)
    header = _fit_header(rows[at], [row for row in rows[at + 1 :] if any(row) and not is_comment(row)])

    start = sum(map(len, lines[: ends[at]]))
    if len(text) > limits.MOST_VALUES:
        limits.check_values(name, (len(header) - 1) * max(text.count("\n", start), text.count("\r", start)))
    if not _VISIBLE.search(text, start):
        raise InputError(f"{name} has a header but no rows of data. Choose the file that holds the values.")
    if delimiter == " ":
        text, start = re.sub(r"(?m)^ +| +(?=[ \r\n]|\Z)", "", text[start:]), 0
    # Slicing the buffer, not the text, spares a copy of the file.
    body = pa.py_buffer(text.encode(errors="replace"))[len(text[:start].encode(errors="replace")) :]
    columns, odd_rows = _parse(name, body, delimiter, len(header), max(map(len, lines)))
    if mended := _mend(name, odd_rows, delimiter, len(header), short_rows_allowed):
        extra = zip(*mended, strict=True)
        columns = [
            pa.chunked_array([*column.chunks, pa.array(cells, pa.string())])
            for column, cells in zip(columns, extra, strict=True)
        ]
    return Table(name, header, columns, delimiter)


def _without_stray_quotes(text: str, delimiter: str) -> str:
    """An open quote on a line as wide as its neighbours starts no cell of several lines. It would swallow rows."""
    lines = text.split("\n")
    for at, line in enumerate(lines[1:], 1):
        if line.count('"') % 2:
            widths = {own.count(delimiter) for own in lines[at - 1 : at + 2] if own.strip()}
            if len(widths) == 1:
                lines[at] = line.replace('"', "")
    return "\n".join(lines)


def _head(name: str, text: str) -> list[str]:
    """The first lines: many short ones, or a few long ones."""
    lines: list[str] = []
    for line in islice(re.finditer(r"[^\r\n]*(?:\r\n|\n|\r)|[^\r\n]+", text), _HEAD_ROWS):
        if line.end() - line.start() > _LONGEST_LINE:
            raise InputError(f"{name} has a line of over 32 MB, which is past the limit. Is it a table?")
        lines.append(line.group())
        if line.end() > _HEAD_CHARACTERS and len(lines) >= 8:
            break
    return lines


def _delimiter(lines: list[str]) -> str:
    """The one that splits the most lines alike. Spaces count only where nothing else works."""
    unquoted = [re.sub(r'"[^"]*"', "x", line).strip("\r\n") for line in lines if not is_comment([line])]
    unquoted = [line for line in unquoted if line.strip()]

    def agreement(delimiter: str) -> float:
        counts = Counter(len(line.split()) - 1 if delimiter == " " else line.count(delimiter) for line in unquoted)
        splitting = sum(lines for count, lines in counts.items() if count)
        alike = max((lines for count, lines in counts.items() if count), default=0)
        return (splitting + alike / (len(unquoted) + 1)) / (2.5 if delimiter in "| " else 1)

    return max(_DELIMITERS, key=agreement)


def _fit_header(header: list[str], rows: list[list[str]]) -> list[str]:
    """R leaves the first name out, and some programs end lines with a separator."""
    width = Counter(map(len, rows)).most_common(1)[0][0] if rows else len(header)
    if width == len(header) + 1 and any(row[-1] for row in rows if len(row) == width):
        return ["", *header]
    while len(header) > width and not header[-1]:
        header = header[:-1]
    return header + [""] * (width - len(header) if not any(any(row[len(header) :]) for row in rows) else 0)


def _parse(
    name: str, body: pa.Buffer, delimiter: str, width: int, line_length: int
) -> tuple[list[pa.ChunkedArray], list[str]]:
    odd_rows: list[str] = []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        odd_rows.append(row.text)
        return "skip" if len(odd_rows) < _MOST_ODD_ROWS else "error"

    names = [str(index) for index in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=names, block_size=min(max(4 * 1024**2, 512 * line_length), 2**30)),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter, invalid_row_handler=set_aside, newlines_in_values=len(body) < _SMALL
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
            ),
        )
    except pa.ArrowException as error:
        raise InputError(
            f"{name} is not a table of {width} columns throughout. Check its quotes and separators."
        ) from error
    return table.columns, odd_rows


def _mend(name: str, lines: list[str], delimiter: str, width: int, short_rows_allowed: bool) -> list[list[str]]:
    """Rows of another width: notes are skipped, empty ends are evened out, and the rest is an error."""
    mended = []
    for line in lines:
        row = split_rows(name, [line], delimiter)[0][0]
        if line.count('"') % 2 and "\n" in line:
            raise InputError(f"{name}: the row that starts with {line[:30]!r} has an unclosed quote. Close it.")
        if is_comment(row) or sum(map(bool, row)) <= 1:
            continue
        if any(row[width:]) or (len(row) < width and not short_rows_allowed):
            raise InputError(
                f"{name}: the row {row[0][:40]!r} has {len(row)} cells, but the header has {width}. "
                "Look for a missing or extra separator there, or a file that was cut short."
            )
        mended.append(row[:width] + [""] * (width - len(row)))
    return mended
