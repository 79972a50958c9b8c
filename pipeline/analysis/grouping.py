"""Sums by group, and the best rows of a stream, in bounded memory.

A table may have more groups than memory holds. A pass over it then keeps only the groups with the
least keys, and the next pass goes on from there. Nearly every table needs one pass.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence, Sized

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.runs.run import Run, chunks

MOST_GROUPS = 2**19

Source = Callable[[], Iterable[pa.Table]]
"""Reads the same rows each time that it is called, as at least one chunk."""


def sums(source: Source, keys: Sequence[str]) -> Iterator[pa.Table]:
    """The sum of every other column for each group, in the order of `keys`, with nulls first."""
    floor = None
    while True:
        groups, floor = _one_pass(source(), list(keys), floor)
        yield groups
        if floor is None:
            return


def counts(
    run: Run, table: str, keys: Sequence[str], called: str, summing: Sequence[str] = ()
) -> Iterator[pd.DataFrame]:
    """How many rows a table has in each group, as the column `called`, and some columns' sums."""

    def source() -> Iterator[pa.Table]:
        for chunk in chunks(run, table, [*keys, *summing]):
            yield chunk.add_column(len(keys), called, [ones(chunk)])

    return frames(sums(source, keys))


def frames(tables: Iterable[pa.Table]) -> Iterator[pd.DataFrame]:
    return (table.to_pandas() for table in tables)


def ones(rows: Sized) -> pa.Array:
    return pa.array(np.ones(len(rows), np.int64))


def top(
    pieces: Sequence[pd.DataFrame], count: int, by: str, *, ascending: bool = False
) -> pd.DataFrame:
    """The `count` rows with the greatest `by`, or the least. Of equals, the earlier comes first."""
    rows = pd.concat([piece for piece in pieces if len(piece)] or pieces[-1:], ignore_index=True)
    return rows.sort_values(by, ascending=ascending, kind="stable", ignore_index=True).head(count)


def _one_pass(
    stream: Iterable[pa.Table], keys: list[str], floor: pa.Scalar | None
) -> tuple[pa.Table, pa.Scalar | None]:
    """The least groups whose first key is above `floor`, and their ceiling if there are more."""
    held: list[pa.Table] = []
    size, ceiling = 0, None
    for chunk in stream:
        above = chunk if floor is None else chunk.filter(pc.greater(chunk[keys[0]], floor))
        held.append(_summed(_up_to(above, keys, ceiling), keys))
        if (size := size + len(held[-1])) > 2 * MOST_GROUPS:
            groups = _merged(held, keys)
            if len(groups) > MOST_GROUPS and groups[keys[0]][MOST_GROUPS].is_valid:
                ceiling = groups[keys[0]][MOST_GROUPS]
            held = [_up_to(groups, keys, ceiling)]
            size = len(held[0])
    return _merged(held, keys), ceiling


def _up_to(rows: pa.Table, keys: list[str], ceiling: pa.Scalar | None) -> pa.Table:
    if ceiling is None:
        return rows
    return rows.filter(pc.less_equal(rows[keys[0]], ceiling).fill_null(True))


def _merged(held: list[pa.Table], keys: list[str]) -> pa.Table:
    groups = _summed(pa.concat_tables(held), keys)
    if not keys:
        return groups
    order: dict[str, pa.ChunkedArray] = {}
    for place, key in enumerate(keys):
        order |= {f"has {place}": groups[key].is_valid(), f"key {place}": groups[key]}
    return groups.take(pc.sort_indices(pa.table(order), [(name, "ascending") for name in order]))


def _summed(rows: pa.Table, keys: list[str]) -> pa.Table:
    values = [name for name in rows.column_names if name not in keys]
    zero_if_none = pc.ScalarAggregateOptions(min_count=0)
    groups = rows.group_by(keys, use_threads=False).aggregate(
        [(name, "sum", zero_if_none) for name in values]
    )
    # Arrow's own sum of booleans is unsigned.
    summed = (column.cast(pa.int64()) for column in groups.columns[len(keys) :])
    return pa.table([*map(decoded, groups.columns[: len(keys)]), *summed], [*keys, *values])


def decoded(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Plain strings, if the column came as a dictionary."""
    return column.cast(pa.string()) if pa.types.is_dictionary(column.type) else column
