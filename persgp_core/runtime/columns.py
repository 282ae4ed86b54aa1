"""What a column of a result table is called and means."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Column:
    label: str
    meaning: str | None = None
    format: str = "%.3g"  # of fractional numbers; or 'percent'; or 'genes' for a list joined by ';'
    dtype: str = "float64"  # where a table must have the column even if it is empty


Columns = Mapping[str, Column]  # a name that ends in a space stands for all that start with it


def column_named(columns: Columns, name: str) -> Column:
    if name in columns:
        return columns[name]
    for prefix, column in columns.items():
        if prefix.endswith(" ") and name.startswith(prefix):
            return Column(column.label + name.removeprefix(prefix), column.meaning, column.format)
    words = name.replace("_", " ")
    return Column(words.capitalize() if words.islower() and len(words.partition(" ")[0]) > 1 else words)
