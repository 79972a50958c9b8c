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
NO_DELIMITER, LONE_FIELD = -1, -2
"""In place of a delimiter: the puzzle is a word in free text, or is the whole line."""

_NOWHERE = -1
_LAST_ASCII = 127
_QUOTE, _SPACE, _TAB, _RETURN = b'" \t\r'
_SPECIAL_STARTS = tuple(b"#/%`:")
"""Those of a comment, and of HoDoKu's lines, which may strike candidates."""


class LineSyntax(NamedTuple):
    meanings: Array
    delimiter: int
    column: int
    long_word: int
    """With no delimiter, shorter words are passed over on the way to the puzzle."""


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
        elif form.delimiter == NO_DELIMITER:
            taken[line] = _read_word(text[start:end], form, grids[count])
        else:
            taken[line] = _read_field(text[start:end], form, grids[count])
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
def _read_field(line: Array, form: LineSyntax, grid: Array) -> bool:
    start = _field_start(line, form)
    if start == _NOWHERE or _has_an_open_quote(line):
        return False
    quotes = int(line[start] == _QUOTE)
    end = start + len(grid) + 2 * quotes
    if end > len(line) or (quotes and line[end - 1] != _QUOTE):
        return False
    ends_line = end == len(line) or (end == len(line) - 1 and line[end] == _RETURN)
    if not ends_line and line[end] != form.delimiter:
        return False
    return _read_cells(line[start + quotes : end - quotes], form, grid)


@step
def _has_an_open_quote(line: Array) -> bool:
    quotes = np.uint8(0)
    for at in range(len(line)):
        quotes = np.uint8(quotes + (line[at] == _QUOTE))
    return bool(quotes & 1)


@step
def _field_start(line: Array, form: LineSyntax) -> int:
    """Where the puzzle's field begins, past any spaces."""
    column, at_start, was_quoted, in_quotes = 0, True, False, False
    for at in range(len(line)):
        character = line[at]
        if at_start and character == _SPACE:
            continue
        if column == form.column:
            return at
        was_quoted = character == _QUOTE if at_start else was_quoted
        in_quotes ^= was_quoted and character == _QUOTE
        at_start = character == form.delimiter and not in_quotes
        column += at_start
    return _NOWHERE


@step
def _read_cells(word: Array, form: LineSyntax, grid: Array) -> bool:
    """False if a character is not a cell, or if there is no clue: that may be a ruled line."""
    seen = np.uint8(0)
    for cell in range(len(grid)):
        digit = grid[cell] = form.meanings[word[cell]]
        seen = np.uint8(seen | digit)
    return 0 < int(seen) < FOREIGN
