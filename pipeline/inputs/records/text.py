"""The rows of text, from any place at which an earlier pass stood; and those of CSV."""

import csv
import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import IO, Any, NamedTuple, TypeAlias

LONGEST_ROW = 2**24
"""In characters. Past it, a quote or a bracket has surely been left open."""

Position: TypeAlias = tuple[int, int]
"""What the stream's `tell` gave, and how many characters lie between there and the row."""


class Unparsed(NamedTuple):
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

    def __iter__(self) -> Iterator[list[str] | Unparsed]:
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
                lines = reader.line_num - last_line
                extent = f": {lines:,} lines count as this one row, so later rows' numbers shift"
                yield Unparsed(f"a quote is out of place ({error}){extent * (lines > 1)}")

    def size(self, row: list[str] | Unparsed) -> int:
        return sum(map(len, row))

    def record(self, row: list[str] | Unparsed) -> list[str] | Unparsed:
        if not isinstance(row, Unparsed) and any(map(str.strip, row[self._width :])):
            return Unparsed(
                f"it has {len(row)} fields, and the header has {self._width}: "
                f"put quotes round a value that holds {self._delimiter!r}"
            )
        return row
