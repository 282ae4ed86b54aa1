"""Any supported file -> Table."""

import pandas as pd

from persgp_core.study.delimited import read_delimited
from persgp_core.study.source import Source, open_file
from persgp_core.study.table import Recogniser, Table, table_of_frame


def read_table(source: Source | pd.DataFrame, recognise: Recogniser, *, short_rows_allowed: bool = True) -> Table:
    if isinstance(source, pd.DataFrame):
        return table_of_frame(source, "the data frame")
    file = open_file(source)
    return read_delimited(file.name, file.text(), recognise, short_rows_allowed)
