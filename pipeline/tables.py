"""Declared tables, and record batches made from kernels' buffers without a copy."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

ColumnType = Literal["int32", "int64", "float64", "bool", "string"]


@dataclass(frozen=True)
class Column:
    """One column. Narrow and unsigned integers aren't offered: they wrap in a subtraction."""

    name: str
    type: ColumnType
    meaning: str
    encoding: Literal["plain", "dictionary"] = "plain"
    """How Parquet stores it: `dictionary` suits a column of few different values. Parquet's other
    encodings aren't offered, because some readers decode them wrongly, and with no error."""

    def __post_init__(self) -> None:
        if self.type not in get_args(ColumnType):
            raise ValueError(f"column {self.name} must be int32, int64, float64, bool or string")


class Batch(NamedTuple):
    """Some rows of the table with this name."""

    table: str
    rows: pa.RecordBatch


@dataclass(frozen=True)
class Table:
    """A Parquet data set in a run, with a part for each shard."""

    name: str
    meaning: str
    columns: tuple[Column, ...]

    def __post_init__(self) -> None:
        # The name becomes a folder, which readers skip if it begins with `_` or `.`.
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", self.name):
            raise ValueError(f"{self.name!r} can't name a table: use letters, digits, _ and -")
        object.__setattr__(self, "columns", tuple(self.columns))

    @cached_property
    def schema(self) -> pa.Schema:
        """The schema that a reader sees."""
        return pa.schema([(each.name, pa.type_for_alias(each.type)) for each in self.columns])

    def batch(self, **columns: Any) -> Batch:
        """Rows from a value for each column: an Arrow array, a NumPy array or a list.

        Arrays are not copied here: yield the batch before writing to them again.
        """
        names = [column.name for column in self.columns]
        if set(columns) != set(names):
            raise ValueError(f"table {self.name} has the columns {names}, not {list(columns)}")
        arrays = [array_of(column, columns[column.name]) for column in self.columns]
        return Batch(self.name, pa.RecordBatch.from_arrays(arrays, names=names))


def batch_schema(table: Table) -> pa.Schema:
    """The schema of a batch, where repeated strings are still indexes into a dictionary."""
    return pa.schema([(column.name, _batch_type(column)) for column in table.columns])


def array_of(column: Column, values: Any) -> pa.Array:
    """An Arrow array, a NumPy array or a list, as a column of a batch."""
    if isinstance(values, np.ndarray) and column.type != "string":
        values = _from_numpy(values)
    elif not isinstance(values, pa.Array):
        values = _from_list(list(values), column.type)
    if values.null_count and column.type != "string":
        hint = ": use NaN" if column.type == "float64" else ""
        raise ValueError(f"column {column.name} has nulls, which only strings may have{hint}")
    kind = _batch_type(column)
    return values if values.type == kind else values.cast(kind)


def _batch_type(column: Column) -> pa.DataType:
    kind = pa.type_for_alias(column.type)
    is_dictionary = column.type == "string" and column.encoding == "dictionary"
    return pa.dictionary(pa.int32(), kind) if is_dictionary else kind


def strings(
    offsets: NDArray[np.int32], data: NDArray[np.uint8], present: NDArray[np.bool_] | None = None
) -> pa.Array:
    """A string column whose row i is `data[offsets[i]:offsets[i + 1]]`, or null if not present."""
    validity = None if present is None else _bitmap(present)
    return pa.StringArray.from_buffers(
        len(offsets) - 1, pa.py_buffer(offsets), pa.py_buffer(data), validity
    )


def fixed_strings(rows: NDArray[np.uint8], present: NDArray[np.bool_] | None = None) -> pa.Array:
    """A string column from a matrix of characters, a string a row."""
    count, width = rows.shape
    offsets = np.arange(count + 1, dtype=np.int32) * np.int32(width)
    return strings(offsets, np.ascontiguousarray(rows).reshape(-1), present)


def labels(
    indexes: NDArray[np.integer[Any]], names: list[str], present: NDArray[np.bool_] | None = None
) -> pa.Array:
    """For a column stored as a dictionary: row i is `names[indexes[i]]`, or null if not present."""
    codes = _from_numpy(indexes.astype(np.int32, copy=False), present)
    return pa.DictionaryArray.from_arrays(codes, _from_list(names, "string"), safe=False)


def repeated(text: str | None, rows: int) -> pa.Array:
    """A string column with one value in every row, for a column stored as a dictionary."""
    if text is None:
        return pa.nulls(rows, pa.dictionary(pa.int32(), pa.string()))
    return labels(np.zeros(rows, np.int32), [text])


def plain_json(row: Mapping[Any, Any]) -> dict[str, Any]:
    """JSON has no number for NaN, which is null, or for infinity, which is text."""
    return {name: _json_value(value) for name, value in row.items()}


def _json_value(value: object) -> object:
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value


# `pa.array` would do for the next two, but it imports pandas, which takes longer than many runs.


def _from_numpy(values: NDArray[Any], present: NDArray[np.bool_] | None = None) -> pa.Array:
    if values.size != len(values):
        raise ValueError(f"a column takes one value a row, and not the shape {values.shape}")
    if type(values) is not np.ndarray and np.ma.is_masked(values):
        return pa.nulls(len(values))
    values = np.ascontiguousarray(values, values.dtype.newbyteorder("=")).reshape(-1)
    data = _bitmap(values) if values.dtype == bool else pa.py_buffer(values)
    buffers = [None if present is None else _bitmap(present), data]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def _from_list(values: list[Any], kind: str) -> pa.Array:
    if kind != "string":
        if any(value is None for value in values):
            return pa.nulls(len(values))
        # NumPy would silently truncate 1.5, where Arrow's cast refuses.
        return _from_numpy(np.array(values, kind if kind == "float64" or not values else None))
    encoded = [(text or "").encode(errors="backslashreplace") for text in values]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    present = np.array([text is not None for text in values], dtype=bool)
    return strings(offsets, np.frombuffer(b"".join(encoded), np.uint8), present)


def _bitmap(bits: NDArray[np.bool_]) -> pa.Buffer:
    return pa.py_buffer(np.packbits(bits, bitorder="little"))
