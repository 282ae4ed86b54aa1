"""Parquet files."""

import pyarrow as pa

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
        table = stored.read()
        table.validate(full=True)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(f"{file.name} is a damaged Parquet file. Write it again.") from error
    return table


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
