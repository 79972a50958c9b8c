"""JSON Lines, and JSON. Comments and Markdown's fences may lie between their records.

The standard parser takes what Python writes and faster ones refuse: NaN, or half an emoji.
"""

import contextlib
import dataclasses
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from pipeline.errors import InputError
from pipeline.inputs.files import File
from pipeline.inputs.records.base import SAMPLE_ROWS, Format, Parsed, Records, Unparsed, batched
from pipeline.inputs.records.columns import Path, dotted, folded, key_like, pick
from pipeline.inputs.splitting import (
    MAX_REREADS,
    SplitPoint,
    chunks_between,
    line_points,
    row_points,
)
from pipeline.inputs.text import Chunk, read_chunks, text_blocks

MAX_VALUE_CHARACTERS = 2**26

_NOT_DATA = ("#", "//", "```")
_BLANK = rf"(?:\s++|(?:{'|'.join(_NOT_DATA)})[^\r\n]*+)*+"
_GAP = re.compile(rf"{_BLANK}(?:,{_BLANK})*+")
_ARRAY = re.compile(rf'{_BLANK}\[{_BLANK}(?:[\[\]{{"]|null|$)')
_INDENTED = re.compile(rf"{_BLANK}(?=\{{).*(?:[\[{{]|[^}}\s],)[ \t]*+\n")
# Within a field of CSV the quotes would be doubled.
_OBJECT_LINE = re.compile(r'\A\s*+\{|^[ \t]*+\{[ \t]*+"[^"\n]++"[ \t]*+:', re.MULTILINE)
_DECODER = json.JSONDecoder(strict=False)  # People type tabs into strings.


@dataclasses.dataclass(frozen=True)
class JsonFormat(Format):
    refused: tuple[tuple[str, str], ...] = ()
    """The lower-case keys that no record may have, however late it comes, each with the reason."""

    def _check_keys(self, file: File, parsed: Parsed) -> None:
        reasons = dict(self.refused)
        if isinstance(parsed.record, dict) and (key := key_like(parsed.record, reasons)):
            raise InputError(f"{file.name}, line {parsed.line}: {reasons[folded(key)]}")


@dataclasses.dataclass(frozen=True)
class JsonLines(JsonFormat):
    def sample(self, file: File) -> list[Any]:
        rows = itertools.islice(_rows(read_chunks(file, 2**16)), SAMPLE_ROWS)
        parsed = list(itertools.starmap(_parsed, rows))
        records = [each.record for each in parsed if not isinstance(each.record, Unparsed)]
        if parsed and not records:
            raise InputError(f"{file.name}, line {parsed[0].line}: {parsed[0].record.problem}")
        return records

    def split_points(self, file: File, step: int) -> list[SplitPoint]:
        # To parse every line would double the work of a run.
        may_be_refused = re.compile(f'"(?i:{"|".join(key for key, _ in self.refused)})"').search

        def records(chunks: Iterator[Chunk]) -> Iterator[tuple[int, int]]:
            for line, row in _rows(chunks):
                if self.refused and may_be_refused(row):
                    self._check_keys(file, _parsed(line, row))
                yield line, 1

        return line_points(file, step, records)

    def batches(
        self, file: File, start: SplitPoint, stop: SplitPoint, paths: Sequence[Path]
    ) -> Iterator[Records]:
        return batched(itertools.starmap(_parsed, _rows(chunks_between(file, start, stop))), paths)


@dataclasses.dataclass(frozen=True)
class Json(JsonFormat):
    """The items of an array, or values that follow each other, as jq prints them."""

    rows: Path = ()
    """Where each of those holds the records, if it is not one itself. It ends with `*`."""

    def sample(self, file: File) -> list[Any]:
        return [each.record for each in itertools.islice(self._records(file), SAMPLE_ROWS)]

    def split_points(self, file: File, step: int) -> list[SplitPoint]:
        count = 0
        for parsed in self._records(file):
            self._check_keys(file, parsed)
            count += 1
        return row_points(count, MAX_REREADS)

    def batches(
        self, file: File, start: SplitPoint, stop: SplitPoint, paths: Sequence[Path]
    ) -> Iterator[Records]:
        return batched(itertools.islice(self._records(file), start.row, stop.row), paths)

    def _records(self, file: File) -> Iterator[Parsed]:
        if not self.rows:
            yield from _Values(file)
            return
        places = itertools.count(1)
        for line, value, size in _Values(file):
            rows = pick(value, self.rows)
            if not isinstance(rows, list):
                raise InputError(
                    f"{file.name}, line {line}: it has no list {dotted(self.rows[:-1])}"
                )
            yield from (Parsed(next(places), each, size // len(rows)) for each in rows)


def json_format(file: File, head: str) -> JsonFormat | None:
    """That of a file that begins with this text, if it is JSON."""
    if _ARRAY.match(head) or _INDENTED.match(head):
        return Json()
    if not _OBJECT_LINE.search(head):
        return None
    with contextlib.suppress(InputError):  # A document on one line may be past a line's limit.
        if len(list(itertools.islice(_rows(read_chunks(file, 2**16)), 2))) == 2:
            return JsonLines()
    return Json()


def _rows(chunks: Iterable[Chunk]) -> Iterator[tuple[int, str]]:
    for chunk in chunks:
        for line, text in chunk.lines():
            if (row := text.strip().removesuffix(",")) and not row.startswith(_NOT_DATA):
                yield line, row


def _parsed(line: int, row: str) -> Parsed:
    try:
        return Parsed(line, _DECODER.decode(row), len(row))
    except (ValueError, RecursionError) as error:
        return Parsed(line, Unparsed(_problem(error)), 0)


class _Values:
    """Feeds the parser one top-level value or item at a time, so that memory stays flat."""

    def __init__(self, file: File) -> None:
        self._name, self._blocks = file.name, text_blocks(file)
        self._text, self._place, self._line = "", 0, 1

    def __iter__(self) -> Iterator[Parsed]:
        is_array = self._next_character() == "["
        self._place += is_array
        while self._next_character() not in ("", "]"):
            yield self._value()
        if is_array and not self._next_character():
            raise self._error("the JSON array is never closed")
        self._place += is_array
        if self._next_character():
            raise self._error("more follows the end of the JSON")

    def _next_character(self) -> str:
        """Moves to it. A comment's mark may be cut by a block's end, so it looks past that."""
        while (end := self._gap_end()) + 3 > len(self._text) and self._read_more():
            pass
        self._move_to(end)
        return self._text[self._place : self._place + 1]

    def _gap_end(self) -> int:
        gap = _GAP.match(self._text, self._place)
        return gap.end() if gap else self._place

    def _value(self) -> Parsed:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._place)
            except (ValueError, RecursionError) as error:
                if _may_be_cut(error) and self._read_more():
                    continue
                self._move_to(getattr(error, "pos", self._place))
                raise self._error(_problem(error)) from None
            if end + 3 < len(self._text) or not self._read_more():  # A number may go on.
                parsed = Parsed(self._line, value, end - self._place)
                self._move_to(end)
                return parsed

    def _read_more(self) -> bool:
        """It doubles what is held, so that a long value is not parsed often."""
        held = [self._text[self._place :]]
        if len(held[0]) > MAX_VALUE_CHARACTERS:
            limit = f"{MAX_VALUE_CHARACTERS >> 20} MB"
            raise self._error(f"a JSON value is over {limit}: write its rows as JSON Lines")
        size, wanted = len(held[0]), min(2 * len(held[0]), MAX_VALUE_CHARACTERS)
        while size <= wanted and (block := next(self._blocks, "")):
            held.append(block)
            size += len(block)
        if len(held) > 1:
            self._text, self._place = "".join(held), 0
        return len(held) > 1

    def _move_to(self, place: int) -> None:
        self._line += self._text.count("\n", self._place, place)
        self._place = place

    def _error(self, problem: str) -> InputError:
        return InputError(f"{self._name}, line {self._line}: {problem}")


def _may_be_cut(error: Exception) -> bool:
    """Whether more text could cure it. The longest token that isn't a string has 12 characters."""
    return isinstance(error, json.JSONDecodeError) and (
        error.msg.startswith("Unterminated") or len(error.doc) - error.pos <= 12
    )


def _problem(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        near = error.doc[max(error.pos - 20, 0) : error.pos + 20]
        return f"it is not valid JSON: {error.msg.removesuffix(' at').lower()} at {near!r}"
    is_deep = isinstance(error, RecursionError)
    return "its JSON is nested too deeply" if is_deep else "a number in its JSON is too long"
