"""The rows of JSON Lines and of a JSON array. Comments and Markdown's fences may lie between."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from pipeline.errors import InputError
from pipeline.inputs.records.text import LONGEST_ROW, Position, Rows, Unparsed

_CHUNK = 2**18
_NOT_DATA = ("#", "//", "```")
COMMENT = rf"(?:{'|'.join(_NOT_DATA)})[^\r\n]*+"
_GAP = re.compile(rf"(?:[\s,]++|{COMMENT})*+")
_DECODER = json.JSONDecoder(strict=False)  # People type tabs into strings.


class JsonLines(Rows):
    def __iter__(self) -> Iterator[str]:
        return filter(None, map(json_row, self._lines))

    def size(self, row: str) -> int:
        return len(row)

    def record(self, row: str) -> Any:
        return json_record(row)


def json_row(line: str) -> str:
    """The JSON on a line, which is empty for a comment or a fence."""
    # Files that were joined end to end may each have begun with a byte order mark.
    row = line.lstrip("\ufeff").strip().removesuffix(",")
    return "" if row.startswith(_NOT_DATA) else row


def json_record(row: str) -> Any:
    """The standard parser takes what Python writes and faster ones refuse: NaN, half an emoji."""
    try:
        return _DECODER.decode(row)
    except (ValueError, RecursionError) as error:
        return Unparsed(f"it is not valid JSON: {_cause(error)}")


class JsonItems(Rows):
    """The items of an array, from after its `[`; or values that follow each other, as jq prints."""

    def __init__(self, stream: IO[str], position: Position, *, in_array: bool) -> None:
        super().__init__(stream, (position[0], 0))
        self._in_array, self._last_size = in_array, 0
        self._chunk_at, self._chunk_start = position[0], 0
        self._text, self._place = stream.read(position[1] + _CHUNK), position[1]
        self._counted = 0
        self.line = 1
        """On which the last item began, or a fault lies, in a stream that is read from its top."""

    @classmethod
    def from_the_top(cls, stream: IO[str]) -> "JsonItems":
        items = cls(stream, (0, 0), in_array=False)
        items._in_array = items._next_character() == "["
        items._place += items._in_array
        return items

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
            end = _GAP.match(self._text, self._place).end()  # type: ignore[union-attr]
            # What is in hand may end inside a comment, or inside the mark that begins one.
            if end + len("```") < len(self._text) or not self._read_on():
                self._place = end
                self._count_lines()
                return self._text[end : end + 1]

    def _item(self) -> Any:
        while True:
            try:
                item, end = _DECODER.raw_decode(self._text, self._place)
            except (ValueError, RecursionError) as error:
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
        if len(rest) > LONGEST_ROW:
            raise InputError(
                f"its JSON is not valid, or has a row of over {LONGEST_ROW:,} characters"
            )
        if chunk := self._stream.read(max(_CHUNK, len(rest))):
            self._count_lines()
            self._chunk_at, self._chunk_start = at, len(rest)
            self._text, self._place, self._counted = rest + chunk, 0, 0
        return bool(chunk)

    def _count_lines(self) -> None:
        self.line += self._text.count("\n", self._counted, self._place)
        self._counted = self._place


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        near = error.doc[max(error.pos - 20, 0) : error.pos + 20]
        return f"{error.msg.removesuffix(' at').lower()} at {near!r}"
    return (
        "it is nested too deeply" if isinstance(error, RecursionError) else "a number is too long"
    )
