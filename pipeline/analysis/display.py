"""Values and tables as text. A table may be very long, so each format takes it in pieces."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import pandas as pd

from pipeline.tables import plain_json

Formats = Mapping[str, Callable[[Any], str]]
"""By a column's name, what writes its values."""

_PAGE_ROWS, _PAGE_BYTES = 2**15, 2**23
_MAX_OPTION_LENGTH = 300
_QUOTED_OR_LINE_END = re.compile(r'("[^"]*")|\r\n')
_FORMULA_START = r"^([=+\-@\t\r])"


def _value_text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.2f}" if not value or 0.1 <= abs(value) < 1e15 else f"{value:.3g}"
    return f"{value:,}" if type(value) is int else str(value)


def option_texts(options: Mapping[str, object]) -> dict[str, str]:
    """By their names as a config spells them."""
    return {name.replace("_", "-"): _option_text(value) for name, value in options.items()}


def _option_text(value: object) -> str:
    items = ["yes"] if value is True else value if isinstance(value, list) else [value]
    text = ", ".join(" ".join(map(str, x)) if isinstance(x, list) else str(x) for x in items)
    return text if len(text) <= _MAX_OPTION_LENGTH else text[:_MAX_OPTION_LENGTH] + "…"


def cell_texts(frame: pd.DataFrame, formats: Formats) -> list[tuple[str, ...]]:
    """By row. A null or a NaN is blank."""

    def texts(name: str) -> list[str]:
        write, cells = formats.get(name, _value_text), frame[name]
        pairs = zip(cells.tolist(), cells.isna(), strict=True)
        return ["" if is_null else write(value).replace("\n", "\\n") for value, is_null in pairs]

    return list(zip(*map(texts, frame.columns), strict=True))


def numeric(frame: pd.DataFrame) -> list[bool]:
    """For each column, whether it is set to the right."""
    return [pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes]


def table_lines(pieces: Iterable[pd.DataFrame], formats: Formats) -> Iterator[str]:
    """Aligned columns. A table of rich's takes a hundred times as long for each row."""
    for page in pages(pieces):
        rows = [tuple(page.columns), *cell_texts(page, formats)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        aligners = [str.rjust if is_number else str.ljust for is_number in numeric(page)]
        for row in rows:
            cells = zip(aligners, row, widths, strict=True)
            yield "  ".join(align(text, width) for align, text, width in cells).rstrip()


def csv_text(pieces: Iterable[pd.DataFrame]) -> Iterator[str]:
    """Text that begins as a formula does gets a `'`, or else a spreadsheet would run it."""
    for number, page in enumerate(pages(pieces)):
        safe = page.replace(_FORMULA_START, r"'\1", regex=True)
        safe.columns = safe.columns.str.replace(_FORMULA_START, r"'\1", regex=True)
        text = safe.to_csv(index=False, header=not number, lineterminator="\r\n")
        # A field is quoted for a carriage return only if that is part of the line's end.
        yield _QUOTED_OR_LINE_END.sub(lambda found: found[1] or "\n", text)


def json_text(pieces: Iterable[pd.DataFrame]) -> Iterator[str]:
    """A list of records, one on each line."""
    opening = "["
    for page in filter(len, pages(pieces)):
        yield opening + ",\n".join(map(json.dumps, as_records(page)))
        opening = ",\n"
    yield "[]\n" if opening == "[" else "]\n"


def as_records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows as plain JSON, with None for a null."""
    rows = frame.astype(object).where(frame.notna(), None).to_dict("records")
    return list(map(plain_json, rows))


def pages(pieces: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """The same rows in pages of one size, so that all but the longest tables are one page."""
    held, is_first = pd.DataFrame(), True
    for piece in pieces:
        held = pd.concat([held, piece], ignore_index=True) if len(held) else piece
        while len(held) >= (rows := _rows_on_a_page(held.iloc[:_PAGE_ROWS])):
            yield held.iloc[:rows]
            held, is_first = held.iloc[rows:], False
    if is_first or len(held):
        yield held


def _rows_on_a_page(sample: pd.DataFrame) -> int:
    size = int(sample.memory_usage(index=False, deep=True).sum())
    return _PAGE_ROWS if size <= _PAGE_BYTES else max(1, len(sample) * _PAGE_BYTES // size)
