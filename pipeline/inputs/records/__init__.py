"""The records of CSV, JSON Lines, JSON, Parquet and Arrow files, and of workbooks.

A file's content decides its format, and its name has no say. `open_table` finds the format and
the first records. `Table.reader` then makes the `splitting.Reader` of some columns. Rows count
from 0, and an empty line of text is no row.
"""

from pipeline.inputs.records.base import Records, Values, as_list
from pipeline.inputs.records.tables import ColumnReader, Table, open_table

__all__ = ["ColumnReader", "Records", "Table", "Values", "as_list", "open_table"]
