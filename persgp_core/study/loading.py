"""Files or data frames -> Dataset -> Study."""

from dataclasses import replace
from typing import Any

import pandas as pd

from persgp_core.errors import InputError
from persgp_core.study.build import build_study
from persgp_core.study.formats import read_table
from persgp_core.study.identifiers import annotation_words
from persgp_core.study.matrix import read_matrix
from persgp_core.study.records import Choices, Dataset, Study
from persgp_core.study.sample_names import NameMatcher
from persgp_core.study.sheet_columns import guess_columns, role_words
from persgp_core.study.source import File, Source
from persgp_core.study.table import Table

Input = Source | pd.DataFrame


def load_study(
    expression: Input, samples: Input, annotation: Input | None = None, *, name: str | None = None, **choices: Any
) -> Study:
    """Read a study from paths or data frames. `choices` are the fields of `Choices`."""
    dataset = read_dataset(expression, samples, annotation, Choices(**choices))
    return build_study(replace(dataset, name=name or dataset.name))


def read_dataset(expression: Input, samples: Input, annotation: Input | None, choices: Choices) -> Dataset:
    sheet_table = read_table(samples, role_words)
    sheet = sheet_table.to_text_frame()
    if sheet.empty:
        raise InputError(f"{sheet_table.name} lists no samples. Give it one row per sample.")
    candidates = _sample_columns(sheet, choices)
    table = read_table(
        expression,
        lambda row: len(set(row) & {name for column in candidates for name in sheet[column].to_list() if name}),
        short_rows_allowed=False,
    )
    matchers = {column: NameMatcher(sheet[column]) for column in candidates}
    column = max(candidates, key=lambda candidate: _matches(table, matchers[candidate]))
    matrix = read_matrix(
        table, matchers[column], None if annotation is None else read_table(annotation, annotation_words)
    )
    choices = replace(choices, columns={**choices.columns, "sample": column})
    name = "Study" if isinstance(expression, pd.DataFrame) else File(table.name, b"").stem
    return Dataset(name, matrix, sheet, choices, sheet_table.name)


def _sample_columns(sheet: pd.DataFrame, choices: Choices) -> list[str]:
    """The columns that might hold the sample names, the likeliest first."""
    guessed = guess_columns(sheet, choices.columns)
    named = [column for column in [guessed["sample"]] if column]
    if "sample" in choices.columns and named:
        return named
    others = [column for column in sheet.columns if column not in (guessed["time"], guessed["sample"])]
    distinct = [column for column in others if sheet[column].nunique() > 0.9 * len(sheet)]
    return named + distinct or [sheet.columns[0]]


def _matches(table: Table, matcher: NameMatcher) -> int:
    return len(matcher.match(table.header))
