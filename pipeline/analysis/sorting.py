"""Reads `--sort`, and sorts a statistic."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import pandas as pd
import pyarrow as pa

from pipeline.analysis.display import pages
from pipeline.errors import InputError
from pipeline.options import quoted
from pipeline.runs.sql import SortKey, select, sliced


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
        stream = (rows.to_pandas() for rows in select(tables, schema.names, (), keys, limit))
    return sliced(stream, limit)
