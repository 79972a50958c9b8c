"""The records of CSV, JSON Lines, JSON and Parquet files, streamed, and shared among workers.

`find_header` looks for columns in the start of a file. `index` then goes through the file once, to
count its rows and note where a worker may begin. `cut` makes shards of pieces from some indexes,
and `read` gives a piece's cells. Rows count from 0, and an empty line of text is no row.
"""

from pipeline.inputs.records.headers import Header, find_header
from pipeline.inputs.records.pieces import (
    ColumnValues,
    Records,
    RowIndex,
    RowRange,
    as_list,
    cut,
    index,
    read,
)
from pipeline.inputs.records.text import Unparsed

__all__ = [
    "ColumnValues",
    "Header",
    "Records",
    "RowIndex",
    "RowRange",
    "Unparsed",
    "as_list",
    "cut",
    "find_header",
    "index",
    "read",
]
