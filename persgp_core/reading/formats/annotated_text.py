"""Text formats that describe their own samples: GEO's and GCT."""

import re
from dataclasses import replace

import pandas as pd

from persgp_core.errors import InputError
from persgp_core.reading.annotation import annotation_words
from persgp_core.reading.formats.delimited import read_delimited, split_rows
from persgp_core.reading.table import Table

_GEO_TABLE = r'(?m)^"?!(series_matrix|platform|dataset)_table_%s[^\n]*\n?'
_SECOND = " (channel 2)"
_GCT = re.compile(r'"?#1\.[23]\b[^\n]*\n\W*(\d+)\W+(\d+)(?:[\t,; ]+(\d+)[\t,; ]+(\d+))?[^\n]*\n')


def read(name: str, text: str) -> Table | None:
    """None if the text is in neither format."""
    if gct := _GCT.match(text):
        return _read_gct(name, text[gct.end() :], *(None if size is None else int(size) for size in gct.groups()))
    if re.match(r'["\r\n]*[!^]', text) and (begin := re.search(_GEO_TABLE % "begin", text)):
        return _read_geo(name, text, begin)
    return None


def _read_geo(name: str, text: str, begin: re.Match[str]) -> Table:
    """The table is found by its markers: metadata may hold line breaks, so lines cannot be counted."""
    end = re.compile(_GEO_TABLE % "end").search(text, begin.end())
    if end is None:
        raise InputError(f"{name} stops before the end of its table, so it was cut short. Fetch it again.")
    body = text[begin.end() : end.start()]
    if begin[1] != "series_matrix":
        return replace(read_delimited(name, body, annotation_words, True), probe_ids=True)
    table = read_delimited(name, body, lambda _: 0, False) if "\n" in body.strip() else Table(name, [], [])
    sheet = _characteristics(name, text[: begin.start()])
    other_names = None if sheet is None else sheet.filter(["title", "sample"])
    return replace(table, sample_sheet=sheet, other_names=other_names, probe_ids=True)


def _characteristics(name: str, preamble: str) -> pd.DataFrame | None:
    lines = [line.replace("\r", " ") for line in preamble.split("\n") if line.lstrip('"').startswith("!Sample_")]
    rows = [split_rows(name, [line], "\t" if "\t" in line else ",")[0][0] for line in lines]
    samples = next(([{"sample": cell} for cell in row[1:]] for row in rows if row[0] == "!Sample_geo_accession"), None)
    for field, *cells in rows:
        for sample, cell in zip(samples or [], cells, strict=False):
            if field == "!Sample_title":
                sample["title"] = cell
            # Each cell has its own key: where a sample lacks one, its later cells move up a line.
            elif field.startswith("!Sample_characteristics") and ":" in cell:
                key, _, value = cell.partition(":")
                sample.setdefault(key.strip() + (_SECOND if field.endswith("ch2") else ""), value.strip())
    return _by_channel(pd.DataFrame(samples, dtype="str").fillna("")) if samples else None


def _by_channel(sheet: pd.DataFrame) -> pd.DataFrame:
    """One channel is often the same reference throughout. The other then describes the samples."""
    names: dict[str, str] = {}
    for second in sheet.columns[sheet.columns.str.endswith(_SECOND)]:
        first = second.removesuffix(_SECOND)
        if first not in sheet or sheet[first].nunique() < sheet[second].nunique():
            names |= {first: f"{first} (channel 1)", second: first}
    return sheet.rename(columns=names)


def _read_gct(name: str, body: str, *sizes: int | None) -> Table:
    features, _, row_fields, column_fields = sizes
    first_sample, described = 2 if row_fields is None else 1 + row_fields, column_fields or 0
    table = read_delimited(name, body, lambda _: 0, False)
    samples = range(first_sample, len(table.header))
    sheet = pd.DataFrame({"sample": [table.header[at] for at in samples]}, dtype="str")
    for row, field in enumerate(table.text(0, described)):
        if field != "sample":
            sheet[field] = [table.text(at, described)[row] for at in samples]
    values = replace(table, columns=[column[described:] for column in table.columns], sample_sheet=sheet)
    if len(values) == features:
        return values
    return replace(values, notes=(f"{name} announces {features} rows but holds {len(values):,}. Is it complete?",))
