"""What the start of a file tells: its format, and where the columns that are wanted are.

The content decides the format, and the name has no say. A file that is neither Parquet nor JSON is
CSV, whose header is the row near the top that has the most of the wanted columns.
"""

import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import IO, Any, NamedTuple

from pipeline.errors import InputError, errors_in
from pipeline.inputs.files import File, open_text, read_head, refuse_workbook
from pipeline.inputs.records import parquet
from pipeline.inputs.records.columns import Path, find_path, may_hold, names_in
from pipeline.inputs.records.json_rows import COMMENT, JsonItems, JsonLines
from pipeline.inputs.records.text import CsvRows, Position, Rows, Unparsed

PARQUET, CSV, JSON_LINES, JSON_ARRAY, JSON_VALUES = "parquet", "csv", "jsonl", "array", "values"

Wanted = Sequence[Sequence[str]]
"""For each column, the names that it may have, the best first."""

_DELIMITERS = ",;\t|"
_HEAD_CHARACTERS = 2**17
_MAX_ROWS_ABOVE_A_HEADER = 50
_SAMPLE_ROWS = 100

_BLANK = rf"(?:\s++|{COMMENT})*+"
_ARRAY = re.compile(rf'{_BLANK}\[(?={_BLANK}(?:[\[\]{{"]|null|$))')
_INDENTED_OBJECT = re.compile(rf"{_BLANK}\{{[ \t]*+[\r\n]")
# Within a field of CSV the quotes would be doubled.
_OBJECT_LINE = re.compile(r'\A\s*+\{|^[ \t]*+\{[ \t]*+"[^"\n]++"[ \t]*+:', re.MULTILINE)


class TableLayout(NamedTuple):
    """How to read a file. In a shard, it is a plain tuple."""

    format: str
    start: int = 0
    """How many characters stand before the rows."""
    delimiter: str = ""
    width: int = 0
    """How many fields a row of CSV has."""
    paths: tuple[Path, ...] = ()
    """Of the wanted columns."""

    def rows(self, stream: IO[str], position: Position | None = None) -> Rows:
        position = position or (0, self.start)
        if self.format == CSV:
            return CsvRows(stream, position, self.delimiter, self.width)
        if self.format == JSON_LINES:
            return JsonLines(stream, position)
        return JsonItems(stream, position, in_array=self.format == JSON_ARRAY)


class Header(NamedTuple):
    file: File
    layout: TableLayout
    found: list[list[str]]
    """For each wanted column, those of its names that the file has. The first is the one read."""
    names: list[str]
    """Of all the file's columns."""


def find_header(file: File, wanted: Wanted) -> Header | None:
    """None if the file is empty. `NotTextError` if it is binary, and not Parquet."""
    head = read_head(file, 4)
    if head == parquet.MARK:
        with parquet.open_rows(file) as rows, errors_in(file.name):
            sample = rows.sample(list(itertools.chain(*wanted)))
            return _header(file, TableLayout(PARQUET), sample, wanted)
    refuse_workbook(file, head)
    if not head:
        return None
    with open_text(file, newline="") as stream:
        text = stream.read(_HEAD_CHARACTERS)
    if not text.strip():
        return None
    if array := _ARRAY.match(text):
        layout = TableLayout(JSON_ARRAY, array.end())
    elif _INDENTED_OBJECT.match(text):
        layout = TableLayout(JSON_VALUES)
    elif _OBJECT_LINE.search(text):
        layout = TableLayout(JSON_LINES)
    else:
        return _csv_header(file, text, wanted)
    return _json_header(file, layout, wanted)


def _json_header(file: File, layout: TableLayout, wanted: Wanted) -> Header | None:
    if not (sample := _sample(file, layout)):
        return None
    with errors_in(file.name):
        if all(isinstance(record, Unparsed) for record in sample):
            raise InputError(f"row 0: {sample[0].problem}")
        if len(sample) == 1 and _is_by_columns(sample[0]):
            raise InputError("it holds columns, not rows: in pandas, save it with orient='records'")
        header = _header(file, layout, sample, wanted)
        if len(sample) == 1 and isinstance(sample[0], dict) and not any(header.found):
            for key, rows in sample[0].items():
                if isinstance(rows, list) and any(_header(file, layout, rows[:1], wanted).found):
                    raise InputError(f"its rows are under the key {key!r}: save just that array")
        return header


def _is_by_columns(record: Any) -> bool:
    """Whether it is a whole table as pandas saves it by default: `{"a": {"0": 1, "1": 2}}`."""
    columns = list(record.values()) if isinstance(record, dict) else []
    return bool(columns) and all(
        isinstance(cells, dict) and cells and all(map(str.isdigit, cells)) for cells in columns
    )


def _sample(file: File, layout: TableLayout) -> list[Any]:
    with open_text(file, newline="") as stream, errors_in(file.name):
        rows = layout.rows(stream)
        return [rows.record(row) for row in itertools.islice(rows, _SAMPLE_ROWS)]


def _header(file: File, layout: TableLayout, sample: Sequence[Any], wanted: Wanted) -> Header:
    found = [
        {name: path for name in names if (path := find_path(sample, name))} for names in wanted
    ]
    paths = tuple(next(iter(each.values()), ()) for each in found)
    return Header(file, layout._replace(paths=paths), list(map(list, found)), names_in(sample))


def _csv_header(file: File, text: str, wanted: Wanted) -> Header:
    def merit(candidate: tuple[TableLayout, list[str]]) -> tuple[int, ...]:
        layout, headings = candidate
        named = sum(any(may_hold(h, name) for h in headings for name in names) for names in wanted)
        words = sum(any(map(str.isalpha, heading)) for heading in headings)
        # A title may be a column's name too, but it has fewer fields. With no name to go by, the
        # header, which an error will list, is taken to be the first row with two that are words.
        return named, words if named else min(words, 2), -layout.start, words

    layout, headings = max(_first_csv_rows(text), key=merit, default=(TableLayout(CSV, 0, ","), []))
    rows = [row for row in _sample(file, layout) if not isinstance(row, Unparsed)]
    sample = [dict.fromkeys(headings), *(dict(zip(headings, row, strict=False)) for row in rows)]
    with errors_in(file.name):
        header = _header(file, layout, sample, wanted)
        paths = [path and (_place(path[0], headings), *path[1:]) for path in header.layout.paths]
        width = _width(headings, [int(path[0]) for path in paths if path], rows)
    return header._replace(layout=layout._replace(width=width, paths=tuple(paths)))


def _width(headings: list[str], wanted: list[int], rows: list[list[str]]) -> int:
    """The fields that a row may fill. No wanted column may run on under empty headings."""
    width = len(headings)
    for place in wanted:
        stop = next((at for at in range(place + 1, width) if headings[at]), None)
        if stop is None:
            width = min(width, place + 1)
        elif any("".join(row[place + 1 : stop]).strip() for row in rows):
            raise InputError(
                f"the column after {headings[place]} has values and no heading: "
                f"give it one, or put all of a row's {headings[place]} in one cell"
            )
    return width


def _place(heading: object, headings: Sequence[object]) -> int:
    """A record of CSV is a list, in which a heading's place stands for it."""
    if headings.count(heading) > 1:
        raise InputError(f"two columns are called {heading}")
    return headings.index(heading)


def _first_csv_rows(text: str) -> Iterator[tuple[TableLayout, list[str]]]:
    """Each line that could be the header, under each delimiter."""
    for delimiter in _DELIMITERS:
        stream = io.StringIO(text, newline="")
        reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
        rows = (fields for fields in reader if any(map(str.strip, fields)))
        for fields in itertools.islice(rows, _MAX_ROWS_ABOVE_A_HEADER):
            headings = [field.strip() for field in fields]
            yield TableLayout(CSV, stream.tell(), delimiter, len(fields)), headings
