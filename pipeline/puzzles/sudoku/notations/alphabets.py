"""The symbols that stand for digits, so that an answer is written as its puzzle was."""

import string
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline.puzzles.sudoku.shapes import Cells
from pipeline.tables import fixed_strings, strings

BLANKS = frozenset([*".0_*-xX?·•", "", "..", "__", "--", "00", "-1"])
"""Each marks an empty cell, unless the puzzle's alphabet has it as a symbol."""


@dataclass(frozen=True)
class Alphabet:
    symbols: tuple[str, ...]

    @property
    def side(self) -> int:
        return len(self.symbols)

    @cached_property
    def digits(self) -> dict[str, int]:
        """The digit for each way to write a cell, with 0 for a blank."""
        digits = dict.fromkeys(BLANKS, 0)
        for digit, symbol in enumerate(self.symbols, 1):
            digits |= dict.fromkeys([symbol.upper(), symbol.lower(), symbol.zfill(2)], digit)
        return digits

    def text(self, grid: Sequence[int]) -> str:
        """One grid on one line."""
        spellings = (".", *self.symbols)
        return self._gap.join([spellings[digit] for digit in grid])

    def column(self, grids: Cells, present: NDArray[np.bool_] | None = None) -> pa.Array:
        """The `text` of each grid, as a string column."""
        if self.side <= 9:
            # Arithmetic is several times as fast as a table, and most grids come this way.
            characters = np.minimum(grids, 1)
            characters *= np.uint8(ord("0") - ord("."))
            characters += grids
            characters += np.uint8(ord("."))
            return fixed_strings(characters, present)
        spellings = np.array([symbol + self._gap for symbol in (".", *self.symbols)], np.bytes_)
        padded = spellings[grids].view(np.uint8)
        if not self._gap:
            return fixed_strings(padded, present)
        last_cell = padded[:, -spellings.itemsize :]
        last_cell[last_cell == ord(self._gap)] = 0
        offsets = np.zeros(len(grids) + 1, np.int32)
        np.cumsum(np.count_nonzero(padded, axis=1), out=offsets[1:])
        return strings(offsets, padded[padded != 0], present)

    @cached_property
    def _gap(self) -> str:
        return " " if len(self.symbols[-1]) > 1 else ""


@cache
def numbers(side: int, first: int = 1) -> Alphabet:
    return Alphabet(tuple(str(first + digit) for digit in range(side)))


@cache
def _characters(side: int, run: str) -> Alphabet:
    return Alphabet(tuple(run[:side]))


def alphabet_of(cells: Sequence[str], side: int) -> Alphabet:
    """The alphabet that explains the most of a puzzle's cells. The usual one wins a tie."""
    if side <= 9:
        return numbers(side)
    written = "".join(cells)
    letters = string.ascii_lowercase if written.islower() else string.ascii_uppercase
    # A 0 is a digit only if something else marks the blanks, or if it is too rare to mark them.
    other_blanks = not (BLANKS - {"0", "00"}).isdisjoint(cells)
    zeros = cells.count("0")
    zero_is_a_digit = 0 < zeros <= side and (other_blanks or zeros == side)
    choices = [numbers(side, 0), _characters(side, string.digits + letters)] * zero_is_a_digit
    choices += [numbers(side), _characters(side, "123456789" + letters), _characters(side, letters)]
    return max(choices, key=lambda alphabet: sum(map(alphabet.digits.__contains__, cells)))
