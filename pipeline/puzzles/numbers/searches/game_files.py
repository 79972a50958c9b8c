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
from pipeline.inputs.files import File, NotDataError
from pipeline.inputs.records.columns import EACH, Path, dotted, find_paths
from pipeline.inputs.records.delimited import find_header
from pipeline.inputs.sources import FileFilter, find_files, labels, locations, read_sources
from pipeline.inputs.splitting import Index, Piece, index_files, make_shards
from pipeline.inputs.stdin import pin_stdin
from pipeline.options import flag, option, switch
from pipeline.puzzles.answers import answers_in
from pipeline.puzzles.file_search import FileSearch, read_column_name
from pipeline.puzzles.numbers.rules import Rules
from pipeline.puzzles.numbers.searches.game_cells import GameLimits, read_games
from pipeline.search import Batch, Column, Findings, InputRows, Results, Table
from pipeline.tables import repeated
from pipeline.wording import counted, either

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
_TABLE_SUFFIXES = {".csv", ".tsv", ".jsonl", ".ndjson", ".parquet", ".arrow", ".xlsx", ".ods"}
_UNREAD_SHOWN = 3

_log = logging.getLogger(__name__)


def column_option(name: str, meaning: str) -> Any:
    """Declare the field of a search that names a column of its files."""
    help = f"{meaning} By default, {either(_USUAL_NAMES[name])}."
    return option(None, read_column_name, help, metavar="NAME")


class Games(NamedTuple):
    """Some valid games of one file, in its order. One with several answers comes once for each."""

    source: str
    rows: NDArray[np.int64]
    tiles: NDArray[np.int64]
    """A line for each game: its tiles ascending, and then -1."""
    sizes: NDArray[np.int64]
    targets: NDArray[np.int64]
    answers: Sequence[object]
    """As the file has them, if they were asked for."""
    samples: Sequence[int]
    """The place of each among the answers of its row."""
    kept: list[list[Any]]


@dataclasses.dataclass(frozen=True, kw_only=True)
class GameFileSearch(FileSearch):
    """A search that reads games from files."""

    _max_tiles: ClassVar[int]

    sources: Any = option(
        (),
        read_sources,
        "CSV, JSON Lines, JSON, Parquet, Arrow or a workbook: a file, a folder, a glob, a URL, or "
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
        return make_shards(self._indexes, about)

    def input_rows(self, results: Results) -> InputRows | None:
        if not self.sources:
            return None
        read, unreadable = results.rows[self.tables()[0].name], results.rows[UNREAD.name]
        first = _unread_text(results.head(UNREAD.name, 1)[0]) if unreadable else ""
        return InputRows(read, unreadable, first)

    def check(self) -> None:
        super().check()
        self._check_file_options(bool(self.sources), "tiles_column", "target_column", "target_last")
        targets = {
            "--target": self._fixed_target is not None,
            "--target-column": self.target_column,
            "--target-last": self.target_last,
        }
        if len(given := [name for name, value in targets.items() if value]) > 1:
            raise InputError(f"{given[0]} and {given[1]} both give the target: choose one")

    @property
    def _columns(self) -> dict[str, Sequence[str]]:
        """For the option of each column that is read, the names that the column may have."""
        options = [name for name in _USUAL_NAMES if hasattr(self, name)]
        if self._fixed_target is not None or self.target_last:
            options.remove("target_column")
        given = {name: getattr(self, name) for name in options}
        return {name: [given[name]] if given[name] else _USUAL_NAMES[name] for name in options}

    @property
    def _row_count(self) -> int:
        return sum(index.rows for index in self._indexes)

    def _read(self, shard: Sequence[Piece]) -> Iterator[Games | Batch]:
        """A shard's games, and the rows of `UNREAD`."""
        for piece in shard:
            for batch in piece.read():
                yield from self._games(piece.file.name, batch)

    def _games(self, source: str, batch: records.Records) -> Iterator[Games | Batch]:
        cells = dict(zip(self._columns, batch.columns, strict=False))
        targets = cells.get("target_column", self._fixed_target)
        limits = GameLimits(self._max_tiles, Rules.of(self).min_number)
        tiles, sizes, goals, problems = read_games(cells["tiles_column"], targets, limits)
        problems |= batch.problems
        answers = _answer_lists(cells.get("answer_column", []), problems)
        counts = np.array(list(map(len, answers))) if answers else np.ones(len(sizes), np.int64)
        counts[list(problems)] = 0
        if len(places := np.arange(len(counts)).repeat(counts)):
            samples = (np.arange(len(places)) - places.searchsorted(places)).tolist()
            pairs = list(zip(places.tolist(), samples, strict=True))
            kept = zip(self.keep_columns, batch.columns[len(cells) :], strict=True)
            yield Games(
                source,
                places + batch.first_row,
                *(tiles[places], sizes[places], goals[places]),
                [answers[place][sample] for place, sample in pairs] if answers else (),
                samples,
                [_kept(name, values, pairs, answers) for name, values in kept],
            )
        if bad := sorted(problems):
            yield UNREAD.batch(
                source=repeated(source, len(bad)),
                row=np.array(bad) + batch.first_row,
                problem=[problems[place] for place in bad],
            )

    @cached_property
    def _files(self) -> list[File]:
        # Several of a run's tables may have the columns, and would give each game twice.
        return find_files(self.sources, FileFilter(takes_runs=False))

    @cached_property
    def _indexes(self) -> list[Index]:
        readers, skipped = [], []
        wanted = list(self._columns.values())
        for file in map(self._opened, self._files):
            table = None
            try:
                table = records.open_table(
                    file,
                    self.rows,
                    lambda head: find_header(head, wanted),
                    lambda each: all(self._has(each)),
                )
                readers += [(file, self._reader(table))] if table else []
            except InputError as error:
                # A data set's folder has a licence and metadata, but a table would be missed.
                is_a_table = _TABLE_SUFFIXES & {*PurePosixPath(file.name.lower()).suffixes}
                is_other = not any(self._has(table)) if table else isinstance(error, NotDataError)
                if file.named or is_a_table or not is_other:
                    raise
                skipped.append(error)
        if skipped and not readers:
            raise skipped[0]
        for reason in skipped:
            _log.warning("A file is skipped: %s.", reason)
        indexes = index_files(readers)
        if not any(index.rows for index in indexes):
            raise InputError(f"there is no row in {labels(self.sources)}")
        return indexes

    def _has(self, table: records.Table) -> list[bool]:
        """Whether it has each of the columns."""
        return [any(map(table.find, names)) for names in self._columns.values()]

    def _reader(self, table: records.Table) -> records.ColumnReader:
        paths: list[Path] = []
        refused: dict[str, str] = {}
        first = table.sample[:1]
        for name, names in self._columns.items():
            found = [each for each in names if table.find(each)]
            if not found:
                cure = f"name one with {flag(name)}{_OTHER_WAYS.get(name, '')}"
                raise table.no_column(either(names), cure)
            paths.append(table.require(found[0], flag(name)))
            if getattr(self, name):
                continue
            others = [each for each in names if each != found[0] and found[0] != _OUR_NAME]
            rivals = [path for each in [found[0], *others] for path in find_paths(first, each)]
            choice = f"there are columns {dotted(paths[-1])} and {{}}: choose one with {flag(name)}"
            if rival := next((path for path in rivals if path != paths[-1]), None):
                raise InputError(f"{table.file.name}: {choice.format(dotted(rival))}")
            refused |= {each: choice.format(each) for each in others}
        return table.reader(paths, self._kept_paths(table), refused)


def _answer_lists(cells: records.Values, problems: dict[int, str]) -> list[list[object]]:
    """Each row's answers. If it has none that is text, that is added to the problems."""
    lists: list[list[object]] = []
    for place, cell in enumerate(records.as_list(cells)):
        try:
            lists.append(answers_in(cell))
        except InputError as error:
            lists.append([])
            problems.setdefault(place, str(error))
    return lists


def _kept(
    name: str, cells: records.Values, samples: list[tuple[int, int]], answers: list[list[object]]
) -> list[Any]:
    """A column with a `*` may have a value for each answer, as `completions.*.score` does."""
    values, goes_through = records.as_list(cells), bool(answers) and EACH in name.split(".")
    return [
        values[place][sample]
        if goes_through and len(values[place] or ()) == len(answers[place])
        else values[place]
        for place, sample in samples
    ]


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
