"""Gathers puzzles into arrays, in the order of their file.

The kernel takes the lines that are plainly one puzzle, and Python the rest.
"""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.puzzles.sudoku.notations.alphabets import Alphabet, numbers
from pipeline.puzzles.sudoku.notations.cells import SEPARATORS, Broken, Entry, Puzzle
from pipeline.puzzles.sudoku.notations.lines import long_word
from pipeline.puzzles.sudoku.shapes import Cells

LARGEST_KERNEL_SIDE = 9

_ENTRIES_TO_A_PAGE = 4096


class Page(NamedTuple):
    """Neighbouring puzzles that share an alphabet, and of which all or none have pencil marks."""

    alphabet: Alphabet
    lines: NDArray[np.int64]
    grids: Cells
    broken: dict[int, Broken]
    """By row. These rows of `grids` are empty, and are no puzzles."""
    marks: Sequence[str] = ()
    """Each puzzle's pencil marks, or none at all."""
    kept: Sequence[list[Any]] = ()
    """The values of `--keep-columns`."""

    @property
    def clues(self) -> NDArray[np.int32]:
        return (self.grids != 0).sum(axis=1, dtype=np.int32)

    @property
    def readable(self) -> NDArray[np.bool_]:
        readable = np.ones(len(self.lines), np.bool_)
        readable[list(self.broken)] = False
        return readable


def paged(entries: Iterable[Entry], side: int) -> Iterator[Page]:
    """With a page break wherever the alphabet changes, or pencil marks begin or end."""
    usual = numbers(side), False

    def kind(entry: Entry) -> tuple[Alphabet, bool]:
        each = entry.content
        return (each.alphabet, bool(each.marks)) if isinstance(each, Puzzle) else usual

    for (alphabet, _), group in itertools.groupby(entries, kind):
        while some := list(itertools.islice(group, _ENTRIES_TO_A_PAGE)):
            lines, contents = zip(*some, strict=True)
            broken = {row: each for row, each in enumerate(contents) if isinstance(each, Broken)}
            empty = bytes(alphabet.side**2)
            cells = b"".join(each.grid if isinstance(each, Puzzle) else empty for each in contents)
            grids = np.frombuffer(cells, np.uint8).reshape(len(some), -1)
            marks = [each.marks for each in contents if isinstance(each, Puzzle) and each.marks]
            yield Page(alphabet, np.array(lines, np.int64), grids, broken, marks)


def pick(
    data: Any, starts: NDArray[np.int64], ends: NDArray[np.int64], side: int, *, among_words: bool
) -> tuple[Page, list[int]]:
    """The puzzles that the kernel reads, and the lines that it leaves. Lines count from 0."""
    from pipeline.puzzles.sudoku.kernels import lines as kernel

    alphabet, area = numbers(side), side**2
    meanings = np.full(256, kernel.FOREIGN, np.uint8)
    meanings[list(SEPARATORS.encode())] = kernel.SEPARATOR
    for symbol, digit in alphabet.digits.items():
        if len(symbol.encode()) == 1:
            meanings[ord(symbol)] = digit
    text = np.frombuffer(data, np.uint8)
    text.flags.writeable = False  # So that one compiled version serves bytes and Arrow.
    grids, taken = (
        np.empty((len(text) // area + 1, area), np.uint8),
        np.zeros(len(starts), np.bool_),
    )
    syntax = kernel.LineSyntax(meanings, long_word(side) if among_words else kernel.ALONE)
    count = side <= LARGEST_KERNEL_SIDE and kernel.pick(text, starts, ends, syntax, grids, taken)
    return Page(alphabet, np.flatnonzero(taken), grids[:count], {}), np.flatnonzero(~taken).tolist()


def merged(picked: Page, others: Iterable[Page]) -> Iterator[Page]:
    """The kernel's puzzles and Python's in one order."""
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
            turn, page = _parted(page, picked.lines[0] if len(picked.lines) else page.lines[-1] + 1)
            yield from (each for each in (before, turn) if len(each.lines))
    if len(picked.lines):
        yield picked


def _parted(page: Page, line: int) -> tuple[Page, Page]:
    """The puzzles before this line, and the rest. None of them is broken."""
    at = int(page.lines.searchsorted(line))
    first, second = (
        Page(page.alphabet, page.lines[part], page.grids[part], {}, page.marks[part])
        for part in (slice(at), slice(at, None))
    )
    return first, second
