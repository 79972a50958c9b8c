"""The rows of CSV, JSON Lines and a JSON array, from any place at which an earlier pass stood."""

import csv
import itertools
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import IO, Any, NamedTuple, TypeAlias

from pipeline.errors import InputError
from pipeline.wording import counted

LONGEST_ROW = 2**24
"""In characters. Past it, a quote or a bracket has surely been left open."""

Position: TypeAlias = tuple[int, int]
"""What the stream's `tell` gave, and how many characters lie between there and the row."""

_CHUNK = 2**18
_NOT_DATA = ("#", "//", "```")
_GAP = re.compile(r"[\s,]*")
_DECODER = json.JSONDecoder(strict=False)  # People type tabs into strings.


class Broken(NamedTuple):
    """What stands for the record of a row that can't be parsed."""

    problem: str


class Rows(ABC):
    """The rows that aren't empty. To count them is quicker than to make records of them."""

    def __init__(self, stream: IO[str], position: Position) -> None:
        self._stream = stream
        if position[0]:
            stream.seek(position[0])
        stream.read(position[1])
        # Iterating over a text stream would switch its `tell` off.
        self._lines = iter(stream.readline, "")

    @abstractmethod
    def __iter__(self) -> Iterator[Any]: ...

    @abstractmethod
    def size(self, row: Any) -> int:
        """How many characters the row that was last yielded has."""

    def record(self, row: Any) -> Any:
        return row

    def some(self, rows: Iterator[Any], most_rows: int, most_characters: int) -> Iterator[Any]:
        """The next of its rows, until either limit is reached."""
        for row in itertools.islice(rows, most_rows):
            yield row
            if (most_characters := most_characters - self.size(row)) <= 0:
                return

    def position(self) -> Position:
        """Where the rows that haven't been yielded begin."""
        return self._stream.tell(), 0


class CsvRows(Rows):
    """A record is a list of fields."""

    def __init__(self, stream: IO[str], position: Position, delimiter: str, width: int) -> None:
        super().__init__(stream, position)
        self._delimiter, self._width = delimiter, width

    def __iter__(self) -> Iterator[list[str] | Broken]:
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
        # Unless it is strict, a stray quote silently swallows the rows up to the next.
        reader = csv.reader(
            self._lines, delimiter=self._delimiter, strict=True, skipinitialspace=True
        )
        while True:
            last_line = reader.line_num
            try:
                for fields in reader:
                    last_line = reader.line_num
                    if any(map(str.strip, fields)):
                        yield fields
                return
            except csv.Error as error:
                lines = counted(reader.line_num - last_line, "line")
                yield Broken(f"a quote is out of place ({error}), which spoils {lines}")

    def size(self, row: list[str] | Broken) -> int:
        return sum(map(len, row))

    def record(self, row: list[str] | Broken) -> list[str] | Broken:
        if not isinstance(row, Broken) and any(map(str.strip, row[self._width :])):
            return Broken(
                f"it has {len(row)} fields, and the header has {self._width}: "
                f"put quotes round a value that holds {self._delimiter!r}"
            )
        return row


class JsonLines(Rows):
    """The standard parser takes what Python writes and faster ones refuse: NaN, half an emoji."""

    def __iter__(self) -> Iterator[str]:
        # Files that were joined end to end may each have begun with a byte order mark.
        lines = (line.lstrip("\ufeff").strip().removesuffix(",") for line in self._lines)
        return (line for line in lines if line and not line.startswith(_NOT_DATA))

    def size(self, row: str) -> int:
        return len(row)

    def record(self, row: str) -> Any:
        try:
            return _DECODER.decode(row)
        except (ValueError, RecursionError) as error:
            return Broken(f"it is not valid JSON: {_cause(error)}")


class JsonItems(Rows):
    """The items of an array, from after its `[`; or values that follow each other, as jq prints."""

    def __init__(self, stream: IO[str], position: Position, *, in_array: bool) -> None:
        super().__init__(stream, (position[0], 0))
        self._in_array, self._last_size = in_array, 0
        self._chunk_at, self._chunk_start = position[0], 0
        self._text, self._place = stream.read(position[1] + _CHUNK), position[1]

    def __iter__(self) -> Iterator[Any]:
        while (first := self._next_character()) and not (first == "]" and self._in_array):
            yield self._item()
        if self._in_array:
            self._place += 1
            if not first:
                raise InputError("its JSON array is never closed")
            if self._next_character():
                raise InputError("more follows its JSON array: give each row as an object")

    def size(self, row: Any) -> int:
        return self._last_size

    def position(self) -> Position:
        return self._chunk_at, self._place - self._chunk_start

    def _next_character(self) -> str:
        while True:
            self._place = _GAP.match(self._text, self._place).end()  # type: ignore[union-attr]
            if self._place < len(self._text) or not self._read_on():
                return self._text[self._place : self._place + 1]

    def _item(self) -> Any:
        while True:
            try:
                item, end = _DECODER.raw_decode(self._text, self._place)
            except (ValueError, RecursionError) as error:
                if len(self._text) - self._place > LONGEST_ROW:
                    raise InputError(
                        f"its JSON is not valid, or has a row of over {LONGEST_ROW:,} characters"
                    ) from None
                if not self._read_on():
                    raise InputError(f"its JSON is not valid: {_cause(error)}") from None
            else:
                if end < len(self._text) or not self._read_on():  # A number may go on.
                    self._last_size, self._place = end - self._place, end
                    return item

    def _read_on(self) -> bool:
        """Double what is in hand, so that a long item is parsed only a few times."""
        at = self._stream.tell() if self._stream.seekable() else 0
        rest = self._text[self._place :]
        if chunk := self._stream.read(max(_CHUNK, len(rest))):
            self._chunk_at, self._chunk_start = at, len(rest)
            self._text, self._place = rest + chunk, 0
        return bool(chunk)


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        near = error.doc[max(error.pos - 20, 0) : error.pos + 20]
        return f"{error.msg.removesuffix(' at').lower()} at {near!r}"
    return (
        "it is nested too deeply" if isinstance(error, RecursionError) else "a number is too long"
    )
