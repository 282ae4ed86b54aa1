"""Any supported file -> Table. The content decides the format, never the file's name."""

import pandas as pd

from persgp_core.reading.formats import annotated_text, excel, h5ad, parquet, proteomics
from persgp_core.reading.formats.delimited import read_delimited
from persgp_core.reading.source import File, Source, open_file
from persgp_core.reading.table import Recogniser, Table, table_of_frame


def read_table(source: Source | pd.DataFrame, recognise: Recogniser, *, short_rows_allowed: bool = True) -> Table:
    if isinstance(source, pd.DataFrame):
        table = table_of_frame(source, "the data frame")
    else:
        table = _read_file(open_file(source), recognise, short_rows_allowed)
    return proteomics.as_proteins(table)


def _read_file(file: File, recognise: Recogniser, short_rows_allowed: bool) -> Table:
    if excel.is_workbook(file):
        return excel.read_workbook(file, recognise)
    if file.data.startswith(b"PAR1"):
        return parquet.read_parquet(file)
    if file.data.startswith(b"\x89HDF"):
        return h5ad.read_h5ad(file)
    text = file.text()
    return annotated_text.read(file.name, text) or read_delimited(file.name, text, recognise, short_rows_allowed)
