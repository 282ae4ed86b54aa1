"""Files or data frames -> Dataset."""

import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from persgp_core.errors import InputError
from persgp_core.reading import limits
from persgp_core.reading.annotation import annotation_words
from persgp_core.reading.choices import Choices
from persgp_core.reading.drafting import draft_sheet
from persgp_core.reading.formats import read_table
from persgp_core.reading.layout import find_samples
from persgp_core.reading.matrix import read_matrix
from persgp_core.reading.per_sample_files import files_in, joined_table
from persgp_core.reading.records import Dataset
from persgp_core.reading.sample_names import NameMatcher
from persgp_core.reading.sheet_columns import guess_columns, role_words
from persgp_core.reading.source import File, Source, origin_of, stored_file
from persgp_core.reading.table import Recogniser, Table

Input = Source | pd.DataFrame
Inputs = Input | list[Source]  # a list, or a folder, has a file per sample
_NAMELESS = r"(?i)(gene[ _-]?)?(expression|expr|matrix|counts?|data|values)([ _-]?(matrix|data))?"


def excel_sheet(workbook: Source, sheet: str | None) -> File:
    """One sheet of a workbook, to be given wherever a file is taken.

    Args:
        workbook: Its path.
        sheet: The sheet's name; None lets PersGP find it.

    Returns:
        A file that holds that sheet.
    """
    return replace(stored_file(workbook), sheet=sheet)


def read_dataset(expression: Inputs, samples: Input | None, annotation: Input | None, choices: Choices) -> Dataset:
    if samples is None:
        table = _read_expression(expression, lambda _: 0)
        sheet, sheet_name = draft_sheet(table), "the drafted sample sheet"
        matchers = {sheet.columns[0]: NameMatcher(sheet.iloc[:, 0])}
    else:
        sheet, sheet_name = _read_sheet(samples)
        matchers = {column: NameMatcher(sheet[column]) for column in _sample_columns(sheet, choices)}
        names = {name for matcher in matchers.values() for name in matcher.names}
        table = _read_expression(expression, lambda row: len(names.intersection(row)))
    table = _under_the_sheets_names(table, matchers)
    column = next(iter(matchers)) if len(matchers) == 1 else _best_fitting(matchers, table)
    annotated = None if annotation is None else read_table(annotation, annotation_words)
    matrix = read_matrix(
        table, matchers[column], annotated, sheet.drop_duplicates(column).set_index(column, drop=False)
    )
    name = "Study" if isinstance(expression, pd.DataFrame | list) else File(table.name, b"").stem
    if re.fullmatch(_NAMELESS, name):
        name = "Study"
    choices = replace(choices, columns={**choices.columns, "sample": column})
    return Dataset(name, matrix, sheet, choices, sheet_name, files=_files(expression, samples, annotation))


def _read_expression(expression: Inputs, recognise: Recogniser) -> Table:
    if isinstance(expression, list):
        return joined_table(expression, "the count files")
    if isinstance(expression, str | Path) and Path(expression).is_dir():
        return joined_table(files_in(Path(expression)), Path(expression).resolve().name)
    return read_table(expression, recognise, short_rows_allowed=False)


def _under_the_sheets_names(table: Table, matchers: dict[str, NameMatcher]) -> Table:
    """A file may know its samples by several names. The header gets those that the sheet uses."""
    if (names := table.other_names) is None:
        return table
    fits = {
        title: max(len(matcher.match(list(cells))) for matcher in matchers.values())
        for title, cells in reversed(list(names.items()))
        if cells.is_unique
    }
    renamed = dict(zip(names.iloc[:, -1], names[max(fits, key=fits.__getitem__)], strict=True)) if fits else {}
    return replace(table, header=[renamed.get(name, name) for name in table.header])


def _files(expression: Inputs, samples: Input | None, annotation: Input | None) -> dict[str, str]:
    files = {}
    for role, source in {"expression": expression, "samples": samples, "annotation": annotation}.items():
        if source is not None:
            files[role] = "" if isinstance(source, pd.DataFrame | list) else origin_of(source)
        if isinstance(source, File) and source.sheet:
            files[f"{role}-sheet".removeprefix("expression-")] = source.sheet
    return files


def _read_sheet(source: Input) -> tuple[pd.DataFrame, str]:
    table = read_table(source, role_words)
    # A matrix that describes its samples can be its own sheet.
    if table.sample_sheet is not None or len(table) > 4 * limits.MOST_SAMPLES or len(table.header) > 1000:
        if table.sample_sheet is None and role_words(table.header) < 2:
            raise InputError(f"{table.name} is too large for a sample sheet. Are the two files the wrong way round?")
        return draft_sheet(table), table.name
    sheet = table.to_text_frame()
    if sheet.empty:
        raise InputError(f"{table.name} lists no samples. Give it one row per sample.")
    return sheet, table.name


def _sample_columns(sheet: pd.DataFrame, choices: Choices) -> list[str]:
    """The columns that might hold the sample names, the likeliest first."""
    guessed = guess_columns(sheet, choices.columns)
    named = [column for column in [guessed["sample"]] if column]
    if "sample" in choices.columns and named:
        return named
    others = [column for column in sheet.columns if column not in (guessed["time"], guessed["sample"])]
    return named + [column for column in others if sheet[column].nunique() > 0.9 * len(sheet)] or [sheet.columns[0]]


def _best_fitting(matchers: dict[str, NameMatcher], table: Table) -> str:
    """Names in the header outrank names in a column, where a sheet's row numbers could match by chance."""
    counts = {column: len(matcher.match(table.header)) for column, matcher in matchers.items()}
    if max(counts.values()) <= 1:
        counts = {column: find_samples(table, matcher)[0] for column, matcher in matchers.items()}
    return max(counts, key=counts.__getitem__)
