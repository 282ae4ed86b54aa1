"""Parquet files."""

import pyarrow as pa
import pyarrow.compute as pc

from persgp_core.errors import InputError
from persgp_core.reading import limits
from persgp_core.reading.source import File
from persgp_core.reading.table import Table, clean


def read_arrow(file: File) -> pa.Table:
    from pyarrow import parquet

    try:
        stored = parquet.ParquetFile(pa.BufferReader(file.data))
        sizes = stored.metadata
        limits.check_values(file.name, sizes.num_rows * max(sizes.num_columns - 1, 1))
        expanded = sum(sizes.row_group(index).total_byte_size for index in range(sizes.num_row_groups))
        limits.check_bytes(file.name, expanded, len(file.data))
        # Text stays in its dictionary until its size is known: one long string may stand for every row.
        texts = [own.name for own in stored.schema_arrow if own.type in (pa.string(), pa.large_string())]
        table = parquet.ParquetFile(pa.BufferReader(file.data), read_dictionary=texts).read()
        table.validate(full=True)
        limits.check_bytes(file.name, sum(map(_text_bytes, table.columns)), len(file.data))
        table = table.cast(stored.schema_arrow)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"{file.name} is a damaged Parquet file. Write it again.") from error
    return table


def _text_bytes(column: pa.ChunkedArray) -> int:
    if not (pa.types.is_dictionary(column.type) and column.type.value_type in (pa.string(), pa.large_string())):
        return 0
    return sum(pc.sum(pc.binary_length(part.dictionary).take(part.indices)).as_py() or 0 for part in column.chunks)


def read_parquet(file: File) -> Table:
    table = read_arrow(file)
    # pandas writes its index last, under a name of its own making if it had none.
    named = [
        ("" if name.startswith("__index_level_") else clean(name), column)
        for name, column in zip(table.column_names, table.columns, strict=True)
    ]
    plain = [
        (name, column)
        for name, column in named
        if not (pa.types.is_nested(column.type) or pa.types.is_binary(column.type))
    ]
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    plain.sort(key=lambda entry: entry[0] not in ("", *index))
    return Table(file.name, [name for name, _ in plain], [column for _, column in plain])
