"""Sorts and slices tables that may be far too long for memory."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from pipeline.analysis.display import pages
from pipeline.analysis.merge_sort import merge_sort
from pipeline.analysis.queries import by_place, query
from pipeline.errors import InputError
from pipeline.options import quoted

MAX_HELD = 2**10
"""Up to this many of the first rows are found with a heap. More take a sort of them all."""


class SortKey(NamedTuple):
    column: str
    descending: bool


def listed_names(items: Iterable[str], known: Sequence[str]) -> list[str]:
    """The names in some comma-separated lists, each once."""
    lists = ([item] if item.removeprefix("-") in known else item.split(",") for item in items)
    return list(dict.fromkeys(name.strip() for names in lists for name in names if name.strip()))


def read_sort(items: Iterable[str], known: Sequence[str]) -> list[SortKey]:
    """Columns, the most important first, with `-` in front of one that is to descend."""
    keys = []
    for name in listed_names(items, known):
        key = SortKey(name, False) if name in known else SortKey(name.removeprefix("-"), True)
        if key.column not in known:
            raise InputError(f"--sort: {quoted(key.column)} is not one of {', '.join(known)}")
        keys.append(key)
    return keys


def sorted_rows(
    stream: Iterator[pa.Table], keys: Sequence[SortKey], limit: int | None, offset: int = 0
) -> Iterator[pa.Table]:
    """Equal rows keep their order, and nulls and NaNs come last in either direction."""
    if limit is not None and offset + limit <= MAX_HELD:
        return _sliced(_top_rows(stream, keys, offset + limit), limit, offset)
    order = [(key.column, "descending" if key.descending else "ascending") for key in keys]
    return _sliced(merge_sort(stream, order), limit, offset)


def _top_rows(
    stream: Iterator[pa.Table], keys: Sequence[SortKey], count: int
) -> Iterator[pa.Table]:
    first = next(stream)
    terms = []
    for column, descending in keys:
        term = f"c{first.column_names.index(column)}"
        if pa.types.is_floating(first[column].type):
            term = f"nullif({term}, 'NaN')"
        terms.append(f"{term} {'DESC' if descending else 'ASC'} NULLS LAST")
    # An empty OVER () is documented to keep the order in which the rows come.
    sql = f"FROM given ORDER BY {', '.join(terms)}, row_number() OVER () LIMIT {count:d}"
    found = query(sql, given=by_place(itertools.chain([first], stream)))
    return (rows.rename_columns(first.column_names) for rows in found)


def sorted_frames(
    pieces: Iterable[pd.DataFrame], sort: Sequence[str], limit: int | None
) -> Iterator[pd.DataFrame]:
    """A statistic, in the order that `read_sort` reads, and cut at `limit` rows."""
    stream = pages(pieces)
    first = next(stream)
    keys = read_sort(sort, list(first.columns))
    if not keys:
        stream = itertools.chain([first], stream)
    elif (second := next(stream, None)) is None:
        # Nearly every statistic. Arrow couldn't hold all of these, such as sums beyond 2^63.
        by, ascending = [key.column for key in keys], [not key.descending for key in keys]
        stream = iter([first.sort_values(by, ascending=ascending, kind="stable")])
    else:
        schema = pa.Schema.from_pandas(first, preserve_index=False)
        frames = itertools.chain([first, second], stream)
        tables = (pa.Table.from_pandas(frame, schema, preserve_index=False) for frame in frames)
        stream = (rows.to_pandas() for rows in sorted_rows(tables, keys, limit))
    return _sliced(stream, limit)


def _sliced(pieces: Iterable[Any], limit: int | None, offset: int = 0) -> Iterator[Any]:
    """Up to `limit` rows after the first `offset`, of Arrow tables or of DataFrames."""
    for piece in pieces:
        yield (wanted := piece[offset:][:limit])
        offset = max(0, offset - len(piece))
        if limit is not None and not (limit := limit - len(wanted)):
            return
