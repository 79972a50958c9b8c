"""What `sweep stats` prints. A table may be very long, so each format takes it in pieces."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pandas as pd

from jobs import terminal
from pipeline.analysis.base import Pieces, as_records
from pipeline.analysis.display import table_lines
from pipeline.analysis.statistics import Stats, brief_tables
from pipeline.runs.run import Run

_ROWS_WITH_FINDINGS = 20
_ROWS_AT_ONCE = 2**15
_A_FORMULA = r"^([=+\-@\t\r])"


def summary(run: Run, stats: Stats) -> dict[str, Any]:
    return {
        "search": run.search,
        "out": run.out,
        "finished": run.finished,
        "rows": run.rows,
        "findings": stats.findings,
        "tables": stats.meanings,
    }


def summary_lines(stats: Stats) -> Iterator[str]:
    yield from stats.lines()
    for frame in filter(len, brief_tables(stats).values()):
        yield ""
        yield from (f"  {line}" for line in table_lines(frame.head(_ROWS_WITH_FINDINGS)))
        if len(frame) > _ROWS_WITH_FINDINGS:
            yield f"  ... and {len(frame) - _ROWS_WITH_FINDINGS:,} more."
    yield ""
    yield "For --table, with --csv or --json:"
    width = max(map(len, stats))
    yield from (f"  {name:{width}}  {meaning}" for name, meaning in stats.meanings.items())


def _pages(pieces: Pieces) -> Iterator[pd.DataFrame]:
    """The same rows in pages of one size, so that all but the longest tables are one page."""
    held, is_first = pd.DataFrame(), True
    for piece in pieces:
        held = pd.concat([held, piece], ignore_index=True) if len(held) else piece
        while len(held) >= _ROWS_AT_ONCE:
            yield held.iloc[:_ROWS_AT_ONCE]
            held, is_first = held.iloc[_ROWS_AT_ONCE:], False
    if is_first or len(held):
        yield held


def _print_text(pieces: Pieces) -> None:
    for page in _pages(pieces):
        terminal.say(table_lines(page))


def _print_csv(pieces: Pieces) -> None:
    for number, page in enumerate(_pages(pieces)):
        # A spreadsheet would run a file's name that begins as a formula does.
        texts = {
            str(name): column.str.replace(_A_FORMULA, r"'\1", regex=True)
            for name, column in page.items()
            if pd.api.types.is_string_dtype(column.dtype)
        }
        text = page.assign(**texts).to_csv(index=False, header=not number, lineterminator="\n")
        if sys.stdout.isatty():
            terminal.say([text.removesuffix("\n")])
        else:
            sys.stdout.write(text)


def _print_json(pieces: Pieces) -> None:
    opening = "["
    for page in filter(len, _pages(pieces)):
        sys.stdout.write(opening + ",\n".join(map(json.dumps, as_records(page))))
        opening = ",\n"
    print("[]" if opening == "[" else "]")


PRINTERS: dict[str, Callable[[Iterable[pd.DataFrame]], None]] = {
    "text": _print_text,
    "csv": _print_csv,
    "json": _print_json,
}
