"""The protocol that a puzzle offers and the engine runs.

A search is a frozen dataclass of its options. It declares its tables, cuts its space into shards,
and turns a shard into a stream of batches. It knows nothing of Dask or of run folders.
"""

import dataclasses
import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeAlias, TypeVar

import pyarrow as pa

from pipeline.errors import InputError
from pipeline.options import option, read_fields, switch
from pipeline.tables import Batch, Column, Table

__all__ = [
    "Batch",
    "Column",
    "Estimate",
    "Findings",
    "InputError",
    "Results",
    "Search",
    "Table",
    "option",
    "split",
    "switch",
]

Shard = TypeVar("Shard")
Findings: TypeAlias = dict[str, Any]
"""A run's answer in brief, as plain JSON."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class Estimate:
    """A search's cost, from its options alone. All but `size` may be rough."""

    size: int
    """How many things the space holds."""
    unit: str
    """What those things are, in the plural."""
    rows: int = 0
    bytes: int = 0
    """The size of the rows as Parquet."""
    seconds: float = 0.0
    """The time on one core, writing included."""
    min_shards: int = 1
    """By default the space is cut into at least this many shards, however quick it is."""
    rows_known: bool = True
    """If not, `rows` and `bytes` are guesses that may be far out, and nothing goes by them."""
    seconds_known: bool = True
    """Likewise for `seconds`."""


class InputRows(NamedTuple):
    """How much of its input files a search could read."""

    read: int
    unreadable: int
    first_problem: str = ""
    """Where the first unreadable row is, and what is wrong with it."""


class Results(Protocol):
    """A finished run, as the search that made it sees it."""

    @property
    def rows(self) -> Mapping[str, int]:
        """The number of rows in each table."""

    @property
    def tally(self) -> Counter[str]:
        """The sum of the counters that the shards yielded."""

    def batches(self, table: str, columns: Sequence[str] | None = None) -> Iterator[pa.RecordBatch]:
        """A table's rows, in order, a batch at a time."""

    def head(self, table: str, count: int, **equal: object) -> list[dict[str, Any]]:
        """A table's first `count` rows among those whose columns have the values in `equal`."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class Search(ABC, Generic[Shard]):
    """One exhaustive question with its options, which are checked when it is made."""

    name: ClassVar[str]
    """What runs and configs call it, such as `numbers reach`."""
    revision: ClassVar[int] = 1
    """Raised when a fix changes the rows, so that old and new rows never share a run."""

    def __post_init__(self) -> None:
        read_fields(self)
        self.check()

    def check(self) -> None:
        """Raise `InputError` if the options don't make a search. It must read no file."""

    @abstractmethod
    def tables(self) -> Sequence[Table]:
        """The tables that the search writes, the main one first."""

    @abstractmethod
    def shards(self, about: int) -> Sequence[Shard]:
        """Cut the space into about this many slices, and at least one.

        Shards are small plain data: numbers, strings, ranges, tuples, dataclasses. They depend on
        nothing but the options, the input files and `about`. However the space is cut, the
        shards' rows, one shard after another, are the same rows in the same order.
        """

    @abstractmethod
    def scan(self, shard: Shard) -> Iterator[Batch | Counter[str]]:
        """Search one shard. Yield its rows, and any counts that `findings` will want summed.

        A stop is only seen at a yield, so yield about every second, if only an empty counter.
        """

    def estimate(self) -> Estimate | None:
        """What the search will cost, if it can tell. This sets the default number of shards."""
        return None

    def inputs(self) -> Sequence[str | os.PathLike[str]]:
        """The absolute paths or URLs of the files that it reads. A resume checks them."""
        return ()

    def input_rows(self, results: Results) -> InputRows | None:
        """For a search that goes on past unreadable rows: a run that read too few is no answer."""
        return None

    def _skipped_files(self) -> Sequence[str]:
        """Those that a folder or a glob found, and that hold nothing for it. They are no inputs."""
        return ()

    def findings(self, results: Results) -> Findings:
        """The answer in brief. It is asked for at the end of every command, so it must be quick."""
        return dict(results.tally)

    def describe(self, findings: Findings) -> Iterable[str]:
        """The findings in words, as lines for a terminal."""
        return [f"{name}: {value}" for name, value in findings.items()]

    def options(self) -> dict[str, Any]:
        """The options in canonical form. The class, called with them, gives this search again."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def __getstate__(self) -> dict[str, Any]:
        # Cached properties can be large, and a search travels with every task.
        return self.options()


def is_built_in(search: Search[Any]) -> bool:
    return type(search).__module__.startswith("pipeline.")


def checked_scan(search: Search[Shard], shard: Shard) -> Iterator[Batch | Counter[str]]:
    """What `scan` yields, as long as it keeps to the protocol."""
    tables = {table.name for table in search.tables()}
    for item in search.scan(shard):
        if not (isinstance(item, Counter) or (isinstance(item, Batch) and item.table in tables)):
            raise TypeError(
                "scan() must yield Counters, and batches made by its own tables' batch(): "
                f"it gave a {type(item).__name__}"
            )
        if isinstance(item, Counter):
            item = _whole_counts(item)
        elif not is_built_in(search):
            # A copy: batches are held until they fill a row group, and it may reuse its arrays.
            item = item._replace(rows=pa.concat_batches([item.rows]))
        yield item


def _whole_counts(counts: Counter[Any]) -> Counter[str]:
    """As a run stores them. A sum of fractions would depend on where the shards were cut."""
    whole: Counter[str] = Counter()
    for name, count in counts.items():
        if isinstance(count, str) or count % 1:
            raise TypeError(
                f"scan() must count in whole numbers: it gave {name!r} the count {count!r}"
            )
        whole[str(name)] += int(count)
    return whole


def split(size: int, about: int) -> list[range]:
    """Cut `range(size)` into `about` ranges of nearly equal length, or fewer if it is short."""
    count = max(1, min(about, size))
    return [range(size * index // count, size * (index + 1) // count) for index in range(count)]
