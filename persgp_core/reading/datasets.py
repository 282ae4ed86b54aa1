"""Files or data frames -> Dataset."""

from dataclasses import replace

import pandas as pd

from persgp_core.errors import InputError
from persgp_core.reading import limits
from persgp_core.reading.choices import Choices
from persgp_core.reading.drafting import draft_sheet
from persgp_core.reading.formats import read_table
from persgp_core.reading.identifiers import annotation_words
from persgp_core.reading.layout import find_samples
from persgp_core.reading.matrix import read_matrix
from persgp_core.reading.records import Dataset
from persgp_core.reading.sample_names import NameMatcher
from persgp_core.reading.sheet_columns import guess_columns, role_words
from persgp_core.reading.source import File, Source, origin_of, stored_file
from persgp_core.reading.table import Table

Input = Source | pd.DataFrame


def excel_sheet(workbook: Source, sheet: str | None) -> File:
    """One sheet of a workbook, to be given wherever a file is taken.

    Args:
        workbook: Its path.
        sheet: The sheet's name; None lets PersGP find it.

    Returns:
        A file that holds that sheet.
    """
    return replace(stored_file(workbook), sheet=sheet)


def read_dataset(expression: Input, samples: Input | None, annotation: Input | None, choices: Choices) -> Dataset:
    if samples is None:
        table = read_table(expression, lambda _: 0, short_rows_allowed=False)
        sheet, sheet_name = draft_sheet(table), "the drafted sample sheet"
        matchers = {sheet.columns[0]: NameMatcher(sheet.iloc[:, 0])}
    else:
        sheet, sheet_name = _read_sheet(samples)
        matchers = {column: NameMatcher(sheet[column]) for column in _sample_columns(sheet, choices)}
        names = {name for matcher in matchers.values() for name in matcher.names}
        table = read_table(expression, lambda row: len(names.intersection(row)), short_rows_allowed=False)
    column = next(iter(matchers)) if len(matchers) == 1 else _best_fitting(matchers, table)
    annotated = None if annotation is None else read_table(annotation, annotation_words)
    # A transposed matrix may repeat the sheet's columns, which are then no features.
    matrix = read_matrix(table, matchers[column], annotated, set(sheet.columns))
    name = "Study" if isinstance(expression, pd.DataFrame) else File(table.name, b"").stem
    choices = replace(choices, columns={**choices.columns, "sample": column})
    return Dataset(name, matrix, sheet, choices, sheet_name, files=_files(expression, samples, annotation))


def _files(expression: Input, samples: Input | None, annotation: Input | None) -> dict[str, str]:
    files = {}
    for role, source in {"expression": expression, "samples": samples, "annotation": annotation}.items():
        if source is not None:
            files[role] = "" if isinstance(source, pd.DataFrame) else origin_of(source)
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
