"""Picks puzzles out of many lines at once, for the sides whose cells are the digits 1 to 9.

It takes only the lines that are beyond doubt, and must read them just as the Python reader would.
That reader gets the rest: titles, comments, broken puzzles and other sizes.

    text     T i t l e \\n 7 , . . 2 3 ... \\n 8 , 1 . . 4 ... \\n     one buffer of many lines
    starts   ^            ^                  ^
    ends               ^                  ^                  ^
    taken    False        True               True
    grids                 [0 0 2 3 ...]      [1 0 0 4 ...]         a row for each line taken
"""

from typing import NamedTuple

import numpy as np

from pipeline.kernels import Array, kernel, step

FOREIGN, SEPARATOR = 64, 128
"""In a table of what each byte means, beside the digits and 0 for a blank."""
ALONE = 0
"""In place of a long word's length: the puzzle is the whole line, as in a table's cell."""

_LAST_ASCII = 127
_QUOTE, _SPACE, _TAB = b'" \t'
_SPECIAL_STARTS = tuple(b"#/%`:")
"""Those of a comment, and of HoDoKu's lines, which may strike candidates."""


class LineSyntax(NamedTuple):
    meanings: Array
    long_word: int
    """Shorter words are passed over on the way to the puzzle."""


@kernel
def pick(
    text: Array, starts: Array, ends: Array, form: LineSyntax, grids: Array, taken: Array
) -> int:
    """Mark the lines that are read, and pack their puzzles into `grids`. Returns how many."""
    count = 0
    for line in range(len(starts)):
        start, end = starts[line], ends[line]
        if end - start < grids.shape[1] or _may_be_special(text[start:end]):
            taken[line] = False
        elif form.long_word != ALONE:
            taken[line] = _read_word(text[start:end], form, grids[count])
        elif end - start == grids.shape[1]:
            taken[line] = _read_cells(text[start:end], form, grids[count])
        count += taken[line]
    return count


@step
def _may_be_special(line: Array) -> bool:
    for character in line:
        if character not in (_SPACE, _TAB, _QUOTE):
            return character in _SPECIAL_STARTS
    return False


@step
def _read_word(line: Array, form: LineSyntax, grid: Array) -> bool:
    """Read the first long word, unless the line has room for a second puzzle."""
    area = len(grid)
    start = 0
    while start + area <= len(line) < start + 2 * area:
        end = start + area
        ends_there = end == len(line) or form.meanings[line[end]] == SEPARATOR
        if ends_there and _read_cells(line[start:end], form, grid):
            return True
        end = start
        while end < len(line) and form.meanings[line[end]] != SEPARATOR:
            if line[end] > _LAST_ASCII:
                return False
            end += 1
        if end - start >= form.long_word:
            return False
        start = end + 1
    return False


@step
def _read_cells(word: Array, form: LineSyntax, grid: Array) -> bool:
    """False if a character is not a cell, or if there is no clue: that may be a ruled line."""
    seen = np.uint8(0)
    for cell in range(len(grid)):
        digit = grid[cell] = form.meanings[word[cell]]
        seen = np.uint8(seen | digit)
    return 0 < int(seen) < FOREIGN
