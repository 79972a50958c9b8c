"""Cuts random symmetric boards into tiles, until a cut has no other solution.

A board is a flat row of digits in reading order. A tile is one integer, so that sorting tiles puts
the across ones first, hides where they came from, and brings equal ones together:

    bits       32      28 .. 31    0 .. 27
               down    length      a digit in each four bits, the last digit lowest
    down 704   1       3           0x704

Solutions are counted as `placing` finds them, but on plain digits: setting up its masks would take
longer than a puzzle's whole search.
"""

from typing import NamedTuple

import numpy as np

from pipeline.kernels import Array, kernel, step
from pipeline.kernels.streams import random_below
from pipeline.kernels.text import SPACE, ZERO, put_character
from pipeline.puzzles.tiles.kernels.bitboards import filling_order

_RANDOM = -1
"""In a board's pattern, a cell whose digit is random."""

_NONE = -1
_DOWN, _LENGTH = 32, 28
_MAX_CUTS = 1_000_000
_MAX_MOVES = 400_000
"""A cut that takes more than this to solve is dropped, so that no puzzle takes long."""


class Workspace(NamedTuple):
    side: int
    shortest: int
    longest: int
    order: Array
    """The cells, in the order in which a solver fills them."""
    board: Array
    filled: Array
    """What the tiles cut or placed so far have put in each cell, or `_NONE`."""
    tiles: Array
    used: Array
    starts: Array
    """For each depth of the solver, where in the order its tile begins."""
    choices: Array
    """For each depth, the index of that tile, or `_NONE`."""


class Texts(NamedTuple):
    """The bytes of the columns `across` and `down`, a row each, and their offsets."""

    data: Array
    offsets: Array


def cut_boards(digits: Array, side: int, lengths: range, streams: Array) -> tuple[Array, Texts]:
    """Boards and their tiles. A row of `digits` begins a board's upper triangle."""
    count, cells = len(digits), side * side
    rows, columns = (each[: digits.shape[1]] for each in np.triu_indices(side))
    boards = np.full((count, cells), _RANDOM, np.int64)
    boards[:, rows * side + columns] = digits
    work = Workspace(
        side,
        lengths[0],
        lengths[-1],
        order=np.array([row * side + column for row, column in filling_order(side)], np.int64),
        board=np.empty(cells, np.int64),
        filled=np.empty(cells, np.int64),
        tiles=np.empty(cells, np.int64),
        used=np.empty(cells, np.bool_),
        starts=np.empty(cells, np.int64),
        choices=np.empty(cells, np.int64),
    )
    texts = Texts(np.empty((2, 2 * boards.size), np.uint8), np.zeros((2, count + 1), np.int32))
    if not _make_puzzles(work, boards, streams, texts):
        raise RuntimeError(f"a board of side {side} has no cut with only one solution")
    return boards.reshape(count, side, side), texts


@kernel
def _make_puzzles(work: Workspace, boards: Array, streams: Array, texts: Texts) -> bool:
    """Complete each board's pattern, and write its tiles. False if some board has no good cut."""
    for index in range(len(boards)):
        count = _find_cut(work, boards[index], streams, index)
        if not count:
            return False
        for cell in range(len(work.board)):
            boards[index, cell] = work.board[cell]
        for down in range(2):
            _put_tiles(work.tiles[:count], down, texts.data[down], texts.offsets[down], index)
    return True


@step
def _find_cut(work: Workspace, pattern: Array, streams: Array, stream: int) -> int:
    """Leave a puzzle's board and tiles in `work`, and return how many tiles it has, or 0."""
    for _ in range(_MAX_CUTS):
        for row in range(work.side):
            for column in range(row, work.side):
                digit = pattern[row * work.side + column]
                if digit == _RANDOM:
                    digit = random_below(streams, stream, 10)
                work.board[row * work.side + column] = work.board[column * work.side + row] = digit
        count = _cut(work, streams, stream)
        has_both = count > 0 and work.tiles[0] >> _DOWN != work.tiles[count - 1] >> _DOWN
        if has_both and _has_one_solution(work, count):
            return count
    return 0


@step
def _clear(work: Workspace) -> None:
    for cell in range(len(work.filled)):
        work.filled[cell], work.used[cell] = _NONE, False


@step
def _cut(work: Workspace, streams: Array, stream: int) -> int:
    """Cut the board into sorted tiles, and return how many. 0 if a cell is left with no room."""
    _clear(work)
    count = 0
    for cell in range(len(work.board)):
        if work.filled[cell] != _NONE:
            continue
        acrosses = max(0, _max_length(work, cell, 0) - work.shortest + 1)
        downs = max(0, _max_length(work, cell, 1) - work.shortest + 1)
        if not acrosses + downs:
            return 0
        choice = random_below(streams, stream, acrosses + downs)
        down = int(choice >= acrosses)
        length, tile = work.shortest + choice - down * acrosses, 0
        for offset in range(length):
            at = cell + offset * _stride(work, down)
            work.filled[at] = work.board[at]
            tile = tile << 4 | work.board[at]
        _insert(work.tiles, count, tile | length << _LENGTH | down << _DOWN)
        count += 1
    return count


@step
def _stride(work: Workspace, down: int) -> int:
    return work.side if down else 1


@step
def _max_length(work: Workspace, cell: int, down: int) -> int:
    """The length of the longest tile that can begin at a cell."""
    limit = min(work.longest, work.side - (cell // work.side if down else cell % work.side))
    length = 0
    while length < limit and work.filled[cell + length * _stride(work, down)] == _NONE:
        length += 1
    return length


@step
def _insert(tiles: Array, count: int, tile: int) -> None:
    while count and tiles[count - 1] > tile:
        tiles[count] = tiles[count - 1]
        count -= 1
    tiles[count] = tile


@step
def _has_one_solution(work: Workspace, count: int) -> bool:
    _clear(work)
    depth = solutions = 0
    work.starts[0], work.choices[0] = 0, _NONE
    for _ in range(_MAX_MOVES):
        at = work.starts[depth]
        work.choices[depth] = _place_next(work, count, work.order[at], work.choices[depth])
        if work.choices[depth] == _NONE:
            depth -= 1
        elif depth + 1 == count:
            solutions += 1
        else:
            while work.filled[work.order[at]] != _NONE:
                at += 1
            depth += 1
            work.starts[depth], work.choices[depth] = at, _NONE
        if depth == _NONE or solutions > 1:
            return solutions == 1
    return False


@step
def _place_next(work: Workspace, count: int, cell: int, last: int) -> int:
    """Replace the last tile placed at a cell with the next one that suits it, and return that."""
    tried = 0
    if last != _NONE:
        tried, work.used[last] = work.tiles[last], False
        _remove(work, cell, tried)
    max_lengths = _max_length(work, cell, 0), _max_length(work, cell, 1)
    for index in range(last + 1, count):
        tile = work.tiles[index]
        if not work.used[index] and tile != tried and _length(tile) <= max_lengths[tile >> _DOWN]:
            if _place(work, cell, tile):
                work.used[index] = True
                return index
            tried = tile
            _remove(work, cell, tile)
    return _NONE


@step
def _length(tile: int) -> int:
    return tile >> _LENGTH & 15


@step
def _remove(work: Workspace, cell: int, tile: int) -> None:
    for offset in range(_length(tile)):
        work.filled[cell + offset * _stride(work, tile >> _DOWN)] = _NONE


@step
def _place(work: Workspace, cell: int, tile: int) -> bool:
    """Put down as much of a tile as agrees with the mirror cells. True if all of it does."""
    row, column = divmod(cell, work.side)
    down, length = tile >> _DOWN, _length(tile)
    for offset in range(length):
        digit = tile >> 4 * (length - 1 - offset) & 15
        mirrored = work.filled[column * work.side + row + offset * _stride(work, 1 - down)]
        if mirrored != _NONE and mirrored != digit:
            return False
        work.filled[cell + offset * _stride(work, down)] = digit
    return True


@step
def _put_tiles(tiles: Array, down: int, text: Array, offsets: Array, row: int) -> None:
    at = int(offsets[row])
    for tile in tiles:
        if tile >> _DOWN == down:
            for shift in range(4 * _length(tile) - 4, -1, -4):
                at = put_character(text, at, ZERO + (tile >> shift & 15))
            at = put_character(text, at, SPACE)
    offsets[row + 1] = at - 1
