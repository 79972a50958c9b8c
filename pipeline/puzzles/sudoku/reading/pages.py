"""Gathers a piece's puzzles into arrays, in the order of the file.

The kernel takes the lines that are plainly one puzzle, and the format's own reader the rest.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.inputs.files import File, open_text
from pipeline.inputs.pieces import lines_after, read_chunks
from pipeline.puzzles.sudoku.alphabets import Alphabet, numbers
from pipeline.puzzles.sudoku.kernels import lines as line_kernel
from pipeline.puzzles.sudoku.reading import json_text, npy, parquet
from pipeline.puzzles.sudoku.reading.formats import FORMATS, entries
from pipeline.puzzles.sudoku.reading.layout import Entry, Layout, Lines
from pipeline.puzzles.sudoku.reading.lines import long_word
from pipeline.puzzles.sudoku.reading.notation import SEPARATORS, Broken, Puzzle
from pipeline.puzzles.sudoku.reading.survey import Piece
from pipeline.puzzles.sudoku.shapes import Cells

_ENTRIES_TO_A_PAGE = 4096
_LARGEST_DIGIT_SIDE = 9


class Page(NamedTuple):
    """Neighbouring puzzles that share an alphabet, and of which all or none have pencil marks."""

    alphabet: Alphabet
    lines: NDArray[np.int64]
    grids: Cells
    broken: dict[int, Broken]
    """By row. These rows of `grids` are empty, and are no puzzles."""
    marks: Sequence[str] = ()
    """Each puzzle's pencil marks, or none at all."""


class _Span(NamedTuple):
    """Many lines in one buffer."""

    first_line: int
    data: bytes
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]

    def lines(self, which: NDArray[np.intp] | slice = slice(None)) -> Lines:
        numbers = (self.first_line + np.arange(len(self.starts))[which]).tolist()
        bounds = zip(self.starts[which].tolist(), self.ends[which].tolist(), strict=True)
        texts = (self.data[start:end].decode(errors="replace") for start, end in bounds)
        return zip(numbers, texts, strict=True)


def pages(piece: Piece, box: str | None = None) -> Iterator[Page]:
    (name, location, size, content), values, start, stop = piece
    assert values is not None
    file, layout = File(name, location, size, content=content), Layout(*values)._replace(box=box)
    if layout.format == "npy":
        yield from _paged(npy.entries(file, layout, range(start, stop or 0)), layout)
        return
    if layout.format == "json":
        with open_text(file) as stream:
            yield from _paged(json_text.streamed_entries(stream, layout), layout)
        return
    read_spans = _parquet_spans if layout.format == "parquet" else _text_spans
    spans = read_spans(file, layout, start, stop)
    waiting: list[tuple[int, str]] = []
    if FORMATS[layout.format].has_kernel and layout.side <= _LARGEST_DIGIT_SIDE:
        for span in spans:
            picked, others = _pick(span, layout)
            waiting += span.lines(others)
            if not len(picked.lines):
                break  # This file is not for the kernel, and so much can't be kept waiting.
            # The lines after the last one picked may belong with those of the next span.
            due = [line for line in waiting if line[0] < picked.lines[-1]]
            yield from _merged(picked, _paged(entries(due, layout), layout))
            del waiting[: len(due)]
    rest = itertools.chain(waiting, (line for span in spans for line in span.lines()))
    yield from _paged(entries(rest, layout), layout)


def _paged(found: Iterable[Entry], layout: Layout) -> Iterator[Page]:
    """With a page break wherever the alphabet changes, or pencil marks begin or end."""
    usual = numbers(layout.side), False

    def kind(entry: Entry) -> tuple[Alphabet, bool]:
        each = entry.content
        return (each.alphabet, bool(each.marks)) if isinstance(each, Puzzle) else usual

    for (alphabet, _), group in itertools.groupby(found, kind):
        while some := list(itertools.islice(group, _ENTRIES_TO_A_PAGE)):
            lines, contents = zip(*some, strict=True)
            broken = {row: each for row, each in enumerate(contents) if isinstance(each, Broken)}
            empty = bytes(alphabet.side**2)
            cells = b"".join(each.grid if isinstance(each, Puzzle) else empty for each in contents)
            grids = np.frombuffer(cells, np.uint8).reshape(len(some), -1)
            marks = [each.marks for each in contents if isinstance(each, Puzzle) and each.marks]
            yield Page(alphabet, np.array(lines, np.int64), grids, broken, marks)


def _text_spans(file: File, layout: Layout, start: int, stop: int | None) -> Iterator[_Span]:
    piece = range(start and _seam(file, layout, start), _seam(file, layout, stop)) if stop else None
    for first_line, data in read_chunks(file, piece):
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
        if not data.endswith(b"\n"):
            ends = np.append(ends, len(data))
        yield _Span(first_line, data, np.append(0, ends + 1)[:-1], ends)


def _seam(file: File, layout: Layout, offset: int) -> int:
    """Where a cut moves on to. Both its neighbours find the same place, and no puzzle is split."""
    seams, start = FORMATS[layout.format].seams, file.size
    assert seams is not None
    following = lines_after(file, offset)
    if next(seams(enumerate((text for _, text in following), 1), layout), None):
        start, _ = next(following, (file.size, ""))
    return start


def _parquet_spans(file: File, layout: Layout, start: int, stop: int | None) -> Iterator[_Span]:
    for column in parquet.strings(file, layout.heading, range(start, stop or 0)):
        _, offsets, data = column.buffers()
        bounds = np.frombuffer(offsets, np.int64)[column.offset :][: len(column) + 1].copy()
        yield _Span(start + 1, data.to_pybytes() if data else b"", bounds[:-1], bounds[1:])
        start += len(column)


def _pick(span: _Span, layout: Layout) -> tuple[Page, NDArray[np.intp]]:
    """The puzzles that the kernel reads, and the lines that it leaves."""
    alphabet, area = numbers(layout.side), layout.side**2
    meanings = np.full(256, line_kernel.FOREIGN, np.uint8)
    meanings[list(SEPARATORS.encode())] = line_kernel.SEPARATOR
    for symbol, digit in alphabet.digits.items():
        if len(symbol.encode()) == 1:
            meanings[ord(symbol)] = digit
    delimiter = ord(layout.delimiter) if layout.delimiter else line_kernel.NO_DELIMITER
    delimiter = line_kernel.LONE_FIELD if layout.format == "parquet" else delimiter
    form = line_kernel.LineSyntax(meanings, delimiter, layout.column, long_word(layout.side))
    grids = np.empty((len(span.data) // area + 1, area), np.uint8)
    taken = np.zeros(len(span.starts), np.bool_)
    # The rule under a table's headings can be as wide as a puzzle, and dashes are blanks.
    body = slice(max(0, layout.first_line - span.first_line), None)
    text = np.frombuffer(span.data, np.uint8)
    count = line_kernel.pick(text, span.starts[body], span.ends[body], form, grids, taken[body])
    page = Page(alphabet, span.first_line + np.flatnonzero(taken), grids[:count], {})
    return page, np.flatnonzero(~taken)


def _merged(picked: Page, others: Iterable[Page]) -> Iterator[Page]:
    """The kernel's puzzles and the other lines' in one order."""
    for page in others:
        if page.alphabet is picked.alphabet and not page.marks:
            before, picked = _parted(picked, page.lines[-1])
            places = np.searchsorted(before.lines, page.lines)
            yield Page(
                page.alphabet,
                np.insert(before.lines, places, page.lines),
                np.insert(before.grids, places, page.grids, 0),
                {int(places[row]) + row: each for row, each in page.broken.items()},
            )
            continue
        # Another kind can share no page with the kernel's, so the two take turns.
        while len(page.lines):
            before, picked = _parted(picked, page.lines[0])
            turn, page = _parted(page, picked.lines[0])
            yield from (each for each in (before, turn) if len(each.lines))
    yield picked


def _parted(page: Page, line: int) -> tuple[Page, Page]:
    """The puzzles before this line, and the rest. None of them is broken."""
    at = int(page.lines.searchsorted(line))
    first, second = (
        Page(page.alphabet, page.lines[part], page.grids[part], {}, page.marks[part])
        for part in (slice(at), slice(at, None))
    )
    return first, second
