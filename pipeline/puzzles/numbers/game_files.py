"""Files of games, as `label` and `grade` read them: the options, the shards, and the bad rows."""

import dataclasses
import logging
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import InputError
from pipeline.inputs import records
from pipeline.inputs.files import File
from pipeline.inputs.sources import FileFilter, find_files, labels, locations, read_sources
from pipeline.inputs.stdin import pin_stdin
from pipeline.options import flag, option, quoted, switch
from pipeline.puzzles.numbers.game_cells import GameLimits, read_games
from pipeline.puzzles.numbers.rules import Rules
from pipeline.search import Batch, Column, Findings, InputRows, Results, Search, Table
from pipeline.tables import repeated
from pipeline.wording import counted, either, listed

SOURCE = Column("source", "string", "the file", "dictionary")
ROW = Column("row", "int64", "its place among the data rows that aren't empty, from 0")
UNREAD = Table(
    "unread",
    "A row for each row of the files that can't be read as a game.",
    (SOURCE, ROW, Column("problem", "string", "why not")),
)

_USUAL_NAMES = {
    "tiles_column": ("tiles", "nums", "numbers"),
    "target_column": ("target",),
    "answer_column": ("answer", "completion", "response"),
}
_OUR_NAME = "tiles"
"""Our own tables use it, so it wins over the other names of its column."""
_OTHER_WAYS = {"target_column": ", or give --target or --target-last"}
_TABLE_SUFFIXES = {".csv", ".tsv", ".jsonl", ".ndjson", ".parquet"}
_COLUMNS_SHOWN, _UNREAD_SHOWN = 30, 3

_log = logging.getLogger(__name__)


def column_option(name: str, meaning: str) -> Any:
    """Declare the field of a search that names a column of its files."""
    help = f"{meaning} By default, {either(_USUAL_NAMES[name])}."
    return option(None, _read_column_name, help, metavar="NAME")


def _read_column_name(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{quoted(value)} is not the name of a column")
    return value.strip()


class Games(NamedTuple):
    """Some valid games of one file, in its order."""

    source: str
    rows: NDArray[np.int64]
    tiles: NDArray[np.int64]
    """A line for each game: its tiles ascending, and then -1."""
    sizes: NDArray[np.int64]
    targets: NDArray[np.int64]
    answers: Sequence[object] = ()
    """As the file has them, if they were asked for."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class GameFileSearch(Search[Any]):
    """A search that reads games from files. They are first opened when it is planned."""

    _max_tiles: ClassVar[int]

    sources: Any = option(
        (),
        read_sources,
        "CSV, JSON Lines, JSON or Parquet, also compressed: a file, a folder, a glob, a URL, or "
        "- for stdin.",
        metavar="SOURCE",
        positional=True,
        paths=True,
    )
    tiles_column: str | None = column_option(
        "tiles_column", "The column of tiles, such as metadata.numbers."
    )
    target_column: str | None = column_option("target_column", "The column of targets.")
    target_last: bool = switch("The target is the last number in the column of tiles.")

    @property
    @abstractmethod
    def _fixed_target(self) -> int | None:
        """The target of every game, if one is given."""

    def options(self) -> dict[str, Any]:
        return super().options() | {"sources": pin_stdin(self.sources)}

    def inputs(self) -> Sequence[str]:
        return locations(index.file for index in self._indexes) if self.sources else ()

    def _skipped_files(self) -> Sequence[str]:
        read = set(self.inputs())
        return [each for each in locations(self._files) if each not in read]

    def shards(self, about: int) -> Sequence[Any]:
        return records.cut(self._indexes, about)

    def input_rows(self, results: Results) -> InputRows | None:
        if not self.sources:
            return None
        read, unreadable = results.rows[self.tables()[0].name], results.rows[UNREAD.name]
        first = _unread_text(results.head(UNREAD.name, 1)[0]) if unreadable else ""
        return InputRows(read, unreadable, first)

    def check(self) -> None:
        super().check()
        if not self.sources:
            for name in ("tiles_column", "target_column", "target_last"):
                if getattr(self, name):
                    raise InputError(f"{flag(name)} is for files of games, and none is given")
        ways = {
            "--target": self._fixed_target is not None,
            "--target-column": self.target_column,
            "--target-last": self.target_last,
        }
        if len(given := [name for name, value in ways.items() if value]) > 1:
            raise InputError(f"{given[0]} and {given[1]} both give the target: choose one")

    @property
    def _columns(self) -> dict[str, str | None]:
        """For the option of each column that is read, the name that was given, if any."""
        columns = {name: getattr(self, name) for name in _USUAL_NAMES if hasattr(self, name)}
        if self._fixed_target is not None or self.target_last:
            del columns["target_column"]
        return columns

    @property
    def _row_count(self) -> int:
        return sum(index.rows for index in self._indexes)

    def _read(self, shard: Sequence[records.RowRange]) -> Iterator[Games | Batch]:
        """A shard's games, and the rows of `UNREAD`."""
        for piece in shard:
            for batch in records.read(piece):
                yield from self._games(batch)

    def _games(self, batch: records.Records) -> Iterator[Games | Batch]:
        cells = dict(zip(self._columns, batch.columns, strict=True))
        targets = cells.get("target_column", self._fixed_target)
        limits = GameLimits(self._max_tiles, Rules.of(self).min_number)
        tiles, sizes, goals, problems = read_games(cells["tiles_column"], targets, limits)
        problems |= batch.problems
        answers = records.as_list(cells.get("answer_column", []))
        for place, answer in enumerate(answers):
            if isinstance(answer, list | dict | bool | bytes):
                problems.setdefault(place, _not_text(answer))
        for column, place in batch.absent:
            if list(cells)[column] == "answer_column":
                problems.setdefault(place, "it has no answer column")
        is_game = np.ones(len(sizes), bool)
        is_game[list(problems)] = False
        if len(places := np.flatnonzero(is_game)):
            kept = [answers[place] for place in places.tolist()] if answers else ()
            rows = places + batch.first_row
            yield Games(batch.source, rows, tiles[places], sizes[places], goals[places], kept)
        if bad := sorted(problems):
            yield UNREAD.batch(
                source=repeated(batch.source, len(bad)),
                row=np.array(bad) + batch.first_row,
                problem=[problems[place] for place in bad],
            )

    @cached_property
    def _files(self) -> list[File]:
        # Several of a run's tables may have the columns, and would give each game twice.
        return find_files(self.sources, FileFilter(takes_runs=False))

    @cached_property
    def _indexes(self) -> list[records.RowIndex]:
        indexes = [records.index(header, self._rivals(header)) for header in self._headers()]
        if not any(index.rows for index in indexes):
            raise InputError(f"there is no row in {labels(self.sources)}")
        return indexes

    def _rivals(self, header: records.Header) -> dict[str, str]:
        """The other default names of the columns that are read, and why no row may have them."""
        return {
            other: f"there are columns {found[0]} and {other}: choose one with {flag(name)}"
            for (name, given), found in zip(self._columns.items(), header.found, strict=True)
            if not given and found[0] != _OUR_NAME
            for other in _USUAL_NAMES[name]
            if other != found[0]
        }

    def _headers(self) -> list[records.Header]:
        wanted = [
            (given,) if given else _USUAL_NAMES[name] for name, given in self._columns.items()
        ]
        headers, refusals = [], []
        for file in self._files:
            header = None
            try:
                if header := records.find_header(file, wanted):
                    self._check_found(header)
                    headers.append(header)
            except InputError as error:
                # A data set's folder has a README, but a table that is left out would be missed.
                # Its metadata is JSON too, so that is a table only if it is broken or has a column.
                suffixes = set(PurePosixPath(file.name.lower()).suffixes)
                may_hold_games = any(header.found) if header else ".json" in suffixes
                if file.named or _TABLE_SUFFIXES & suffixes or may_hold_games:
                    raise
                refusals.append(error)
        if refusals and not headers:
            raise refusals[0]
        for refusal in refusals:
            _log.warning("A file is skipped: %s.", refusal)
        return headers

    def _check_found(self, header: records.Header) -> None:
        for (name, given), found in zip(self._columns.items(), header.found, strict=True):
            if not found:
                sought = given or either(_USUAL_NAMES[name])
                raise InputError(
                    f"{header.file.name} has no column {sought}: name one with {flag(name)}"
                    f"{_OTHER_WAYS.get(name, '')}. {_columns_text(header.names)}"
                )
        rivals = self._rivals(header)
        if twice := [name for found in header.found for name in found[1:] if name in rivals]:
            raise InputError(f"{header.file.name}: {rivals[twice[0]]}")


def unread_findings(results: Results) -> Findings:
    count = results.rows[UNREAD.name]
    return {"unread": count, "first_unread": results.head(UNREAD.name, min(count, _UNREAD_SHOWN))}


def describe_unread(findings: Findings) -> Iterator[str]:
    if findings["unread"]:
        yield f"{counted(findings['unread'], 'row')} can't be read: see the table `unread`."
    for each in findings["first_unread"]:
        yield f"  {_unread_text(each)}"


def _unread_text(row: dict[str, Any]) -> str:
    return f"{row['source']}, row {row['row']}: {row['problem']}"


def _columns_text(names: Sequence[str]) -> str:
    shown = [name if name.isprintable() and len(name) < 60 else quoted(name) for name in names]
    return f"Its columns are {listed(shown, _COLUMNS_SHOWN)}" if names else "It has none"


def _not_text(answer: object) -> str:
    hint = ": --answer-column may lead into it, as messages.-1.content does"
    return f"the answer {quoted(answer)} is not text{hint * isinstance(answer, list | dict)}"
