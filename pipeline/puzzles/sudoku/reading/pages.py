"""Gathers a piece's puzzles into arrays, in the order of the file."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline.puzzles.sudoku.alphabets import Alphabet, numbers
from pipeline.puzzles.sudoku.kernels import lines as line_kernel
from pipeline.puzzles.sudoku.reading.cutting import Entry
from pipeline.puzzles.sudoku.reading.entries import Lines, entries
from pipeline.puzzles.sudoku.reading.layout import Form, Layout
from pipeline.puzzles.sudoku.reading.lines import long_word
from pipeline.puzzles.sudoku.reading.notation import SEPARATORS, Broken, Puzzle
from pipeline.puzzles.sudoku.reading.streams import NEWLINE, Piece, chunks, decoded, open_raw
from pipeline.puzzles.sudoku.shapes import Cells

_ENTRIES_TO_A_PAGE = 4096
_PARQUET_ROWS = 2**14
_LARGEST_DIGIT_SIDE = 9


class Page(NamedTuple):
    """Neighbouring puzzles that share an alphabet."""

    alphabet: Alphabet
    lines: NDArray[np.int64]
    grids: Cells
    broken: dict[int, Broken]
    """By row. These rows of `grids` are empty, and are no puzzles."""


class _Span(NamedTuple):
    """Many lines in one buffer."""

    first_line: int
    text: NDArray[np.uint8]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]

    def lines(self, which: Iterable[int]) -> Lines:
        for at in which:
            yield (
                self.first_line + at,
                decoded(self.text[self.starts[at] : self.ends[at]].tobytes()),
            )


def pages(piece: Piece, layout: Layout) -> Iterator[Page]:
    spans = (_parquet_spans if layout.form is Form.PARQUET else _text_spans)(piece, layout)
    if layout.form in (Form.LIST, Form.TABLE, Form.PARQUET):
        for span in spans:
            yield from _span_pages(span, layout)
        return
    lines = (line for span in spans for line in span.lines(range(len(span.starts))))
    found = entries(lines, layout)
    while some := list(itertools.islice(found, _ENTRIES_TO_A_PAGE)):
        yield from _merged(_empty_page(numbers(layout.side)), some)


def _text_spans(piece: Piece, layout: Layout) -> Iterator[_Span]:
    for first_line, data in chunks(piece, layout):
        text = np.frombuffer(data, np.uint8)
        ends = np.flatnonzero(text == NEWLINE)
        if data and data[-1] != NEWLINE:
            ends = np.append(ends, len(data))
        yield _Span(first_line, text, np.append(0, ends + 1)[:-1], ends)


def _parquet_spans(piece: Piece, layout: Layout) -> Iterator[_Span]:
    for first_row, batch in _parquet_batches(piece, layout.heading):
        column = batch.column(0).cast(pa.large_string())
        _, offsets, data = column.buffers()
        bounds = np.frombuffer(offsets, np.int64)[column.offset :][: len(column) + 1].copy()
        text = np.frombuffer(data.to_pybytes() if data else b"", np.uint8)
        yield _Span(first_row + 1, text, bounds[:-1], bounds[1:])


def _parquet_batches(piece: Piece, heading: str) -> Iterator[tuple[int, Any]]:
    import pyarrow.parquet as pq

    with open_raw(piece.file) as raw:
        file = pq.ParquetFile(raw, pre_buffer=False, buffer_size=2**20)
        sizes = [file.metadata.row_group(group).num_rows for group in range(file.num_row_groups)]
        bounds = list(itertools.accumulate(sizes, initial=0))
        stop = bounds[-1] if piece.stop is None else piece.stop
        for group, (row, end) in enumerate(itertools.pairwise(bounds)):
            if end <= piece.start or row >= stop:
                continue
            for batch in file.iter_batches(_PARQUET_ROWS, [group], [heading], use_threads=False):
                first = max(row, piece.start)
                if first < row + len(batch):
                    yield first, batch.slice(first - row, stop - first)
                row += len(batch)
                if row >= stop:
                    break


def _span_pages(span: _Span, layout: Layout) -> Iterator[Page]:
    page = _empty_page(numbers(layout.side))
    taken = np.zeros(len(span.starts), np.bool_)
    if layout.side <= _LARGEST_DIGIT_SIDE:
        page = _pick(span, layout, taken)
    rest = list(entries(span.lines(np.flatnonzero(~taken).tolist()), layout))
    return _merged(page, rest)


def _pick(span: _Span, layout: Layout, taken: NDArray[np.bool_]) -> Page:
    alphabet = numbers(layout.side)
    area = alphabet.shape.area
    meanings = np.full(256, line_kernel.FOREIGN, np.uint8)
    meanings[list(SEPARATORS.encode())] = line_kernel.SEPARATOR
    for symbol, digit in alphabet.digits.items():
        if len(symbol.encode()) == 1:
            meanings[ord(symbol)] = digit
    delimiter = ord(layout.delimiter) if layout.delimiter else line_kernel.NO_DELIMITER
    delimiter = line_kernel.LONE_FIELD if layout.form is Form.PARQUET else delimiter
    form = line_kernel.Format(meanings, delimiter, layout.column, long_word(layout.side))
    grids = np.empty((len(span.text) // area + 1, area), np.uint8)
    # The rule under a table's headings can be as wide as a puzzle, and dashes are blanks.
    body = slice(max(0, layout.first_line - span.first_line) * (layout.form is Form.TABLE), None)
    count = line_kernel.pick(
        span.text, span.starts[body], span.ends[body], form, grids, taken[body]
    )
    return Page(alphabet, span.first_line + np.flatnonzero(taken), grids[:count], {})


def _empty_page(alphabet: Alphabet) -> Page:
    return Page(alphabet, np.empty(0, np.int64), np.empty((0, alphabet.shape.area), np.uint8), {})


def _merged(picked: Page, rest: list[Entry]) -> Iterator[Page]:
    """Put entries among the picked puzzles, with a page break wherever the alphabet changes."""

    def page_break(entry: Entry) -> tuple[Alphabet, int] | None:
        if isinstance(entry.content, Broken) or entry.content.alphabet == picked.alphabet:
            return None
        return entry.content.alphabet, int(picked.lines.searchsorted(entry.line))

    done = 0
    waiting: list[Entry] = []
    for foreign, found in itertools.groupby(rest, page_break):
        if foreign is None:
            waiting = list(found)
            continue
        alphabet, place = foreign
        yield from _inserted(picked, slice(done, place), waiting)
        yield from _inserted(_empty_page(alphabet), slice(0), list(found))
        done, waiting = place, []
    yield from _inserted(picked, slice(done, None), waiting)


def _inserted(page: Page, part: slice, found: list[Entry]) -> Iterator[Page]:
    """Part of a page with these entries among its puzzles, unless that is nothing."""
    lines, grids, area = page.lines[part], page.grids[part], page.grids.shape[1]
    broken = {}
    if found:
        new_lines = [entry.line for entry in found]
        places = np.searchsorted(lines, new_lines)
        cells = (each.grid if isinstance(each, Puzzle) else bytes(area) for _, each in found)
        new_grids = np.frombuffer(b"".join(cells), np.uint8).reshape(-1, area)
        lines, grids = np.insert(lines, places, new_lines), np.insert(grids, places, new_grids, 0)
        rows = (places + np.arange(len(found))).tolist()
        contents = zip(rows, (entry.content for entry in found), strict=True)
        broken = {row: each for row, each in contents if isinstance(each, Broken)}
    if len(lines):
        yield Page(page.alphabet, lines, grids, broken)
