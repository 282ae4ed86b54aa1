"""A table as it stands in a file: named columns whose meaning is not yet known."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from persgp_core.errors import InputError
from persgp_core.reading.choices import Scale
from persgp_core.runtime.arrays import Bools

Recogniser = Callable[[Sequence[str]], int]  # how many cells of a row look like the expected column names

PADDING = ' \t\r\n\xa0\u202f\u200b\ufeff"'
TOTAL = r"(?i:(grand )?totals?:?|sum)"  # what spreadsheets call a row or column of sums
MISSING_WORDS = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "#na", "nan", "<na>", "null", "none", "-", "--", "---", "–", "—", ".", "?"]
) | {"nd", "n.d.", "missing", "filtered", "#num!", "#div/0!", "#value!"}


def clean(cell: str) -> str:
    return cell.strip(PADDING)


def simplified(name: str) -> str:
    """A column name without case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


@dataclass(frozen=True)
class Table:
    name: str
    header: list[str]
    columns: list[pa.ChunkedArray]
    delimiter: str = ""
    sample_sheet: pd.DataFrame | None = None  # what the file itself says about its samples
    probe_ids: bool = False  # ids are a platform's own, even where they look like Entrez ids
    scale: tuple[Scale, str] | None = None  # with the reason, if the format says what it is
    other_names: pd.DataFrame | None = None  # by which the samples also go; the last column has the header's
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def text(self, column: int, rows: int | None = None) -> "pd.Series[str]":
        cells = self.columns[column][:rows]
        trimmed = pc.utf8_trim(pc.fill_null(pc.cast(cells, pa.large_string()), ""), PADDING)
        return pd.Series(pd.array(trimmed, dtype="str"))

    def rows(self, kept: Bools) -> "Table":
        return self if kept.all() else replace(self, columns=[column.filter(kept) for column in self.columns])

    def find(self, names: Iterable[str]) -> int | None:
        """The column with the earliest of these simplified names."""
        header = [simplified(name) for name in self.header]
        return next((header.index(name) for name in names if name in header), None)

    def to_text_frame(self) -> pd.DataFrame:
        """Without blank rows and columns. Unnamed and repeated column names are made distinct."""
        columns: dict[str, pd.Series[str]] = {}
        for index, name in enumerate(self.header):
            cells = self.text(index)
            if name or (cells != "").any():
                columns[f"{name} column {index + 1}".strip() if not name or name in columns else name] = cells
        frame = pd.DataFrame(columns)
        return frame[(frame != "").any(axis=1)].reset_index(drop=True)


def table_of_frame(frame: pd.DataFrame, name: str) -> Table:
    named = list(frame.items())
    if not isinstance(frame.index, pd.RangeIndex) or frame.index.name:
        levels = enumerate(frame.index.names)
        named[:0] = [(level or "", pd.Series(frame.index.get_level_values(at))) for at, level in levels]
    columns = [
        pa.array(column if column.dtype.kind in "fiu" else column.astype("str"), from_pandas=True)
        for _, column in named
    ]
    return Table(name, [clean(str(title)) for title, _ in named], [pa.chunked_array(column) for column in columns])


def is_comment(row: Sequence[str]) -> bool:
    return bool(row) and row[0].startswith(("#", "!"))


def _are_words(row: Sequence[str]) -> bool:
    return len(set(row)) == len(row) and not any(cell.isdigit() for cell in row)


def header_row(name: str, rows: Sequence[Sequence[str]], recognise: Recogniser) -> int:
    """Of the rows that are about as full as the data, the one with most expected names; failing that, the first.

    A title may have several cells, and even some that sound like columns, but fewer than a header.
    """
    filled = [0 if is_comment(row) else sum(map(bool, row)) for row in rows]
    recognised = [recognise(row) for row in rows]
    if max(recognised, default=0) >= 2:
        best = max(
            range(len(rows)),
            key=lambda at: (recognised[at] >= 2 and filled[at] >= 0.6 * max(filled), recognised[at], filled[at]),
        )
        if recognise([cell for cell in rows[best] if not cell.isdigit()]) >= 2:
            return best
        # Samples called 1, 2, 3 also turn up among counts, below a header that spells them X1, X2, X3.
        return next((at for at in range(best) if filled[at] >= filled[best] - 1 and _are_words(rows[at])), best)
    usual = Counter(count for count in filled if count).most_common(1)[0][0] if any(filled) else 0
    for index, (row, count) in enumerate(zip(rows, filled, strict=True)):
        # R leaves the first name out.
        is_full = count + (not row[0]) >= usual or (count == usual - 1 and len(row) == count) if count else False
        if is_full and max(count + (not row[0]), usual) >= 2:
            return index
    raise InputError(f"{name} has no table of two or more columns. Separate columns with commas, semicolons or tabs.")
