"""The 9×9 solver: guessing and backtracking around the vector rules of `lane_rules`.

Every lane holds its own puzzle, and each iteration of the rules serves them all. In between,
scalar code handles the few lanes that need it. One that has stalled guesses, and saves the other
branch on its own stack. One that has failed or is solved takes a branch back from its stack, or
else the next puzzle. Lanes never affect each other, so answers don't depend on a puzzle's
neighbours. A *position* is a cell's place in a plane: 32 times its mask, plus its bit.

             lane 0     lane 1    ...  lane 31
    boards   60 masks   60 masks       60 masks     a board has eight lanes, and a row is a vector
    puzzle   41         57             56           its row in the task
    depth    2          0              1            the branches on its stack
    stacks   branch                    branch       30 masks each: the digits' planes, and OPEN
             branch
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from pipeline.kernels import Array, kernel, step
from pipeline.kernels.bits import set_bits
from pipeline.kernels.machine import copy_block, count_bits, lowest_bit
from pipeline.puzzles.sudoku.kernels.lane_rules import (
    ALL_CELLS,
    DIGITS,
    OPEN,
    PAIRS,
    PLANES,
    eliminate,
)
from pipeline.puzzles.sudoku.kernels.task import Task
from pipeline.puzzles.sudoku.kernels.vectors import LANES, equal_bytes, new_matrix
from pipeline.puzzles.sudoku.shapes import SHAPES

MAX_FRUITLESS_GUESSES = 20_000
"""A lane gives up after this many guesses with no new solution: it is stuck in a dead subtree."""

_WIDTH, _BOARDS = LANES[32], 4
_LANES, _ROWS = _WIDTH * _BOARDS, 3 * PLANES
_Cells: TypeAlias = tuple[int, int]
"""One lane's plane: the positions below 64, and those from 64."""

_CELLS = 81
_SAVED = 3 * (OPEN + 1)  # the masks that make a branch
_NEXT_PUZZLE, _BUSY_LANES, _GUESSING_LANES = range(3)


def _position_tables() -> tuple[Array, Array, Array]:
    row, column = np.divmod(np.arange(_CELLS), 9)
    positions = 32 * (row % 3) + 9 * (column // 3) + 3 * (row // 3) + column % 3
    cells = np.zeros(96, np.uint8)
    cells[positions] = range(_CELLS)
    is_peer = np.zeros((96, 128), np.bool_)
    is_peer[positions[:, None], positions[SHAPES[9].peers]] = True
    peers = np.packbits(is_peer, axis=1, bitorder="little").view("<i8")
    return positions.astype(np.uint8), cells, peers


_POSITION_OF_CELL, _CELL_AT, _PEERS_AT = _position_tables()


class Lanes(NamedTuple):
    """All that a search needs to resume."""

    boards: Array
    stacks: Array
    depth: Array
    puzzle: Array
    last_guess: Array
    """The count of guesses at which each lane will give up."""
    cells: Array
    """Scratch space for a puzzle's digits, by position."""
    progress: Array


def new_lanes() -> Lanes:
    return Lanes(
        boards=new_matrix(_BOARDS * _ROWS, np.uint32).reshape(_BOARDS, _ROWS, _WIDTH),
        stacks=np.empty(_LANES * _CELLS * _SAVED, np.uint32),
        depth=np.zeros(_LANES, np.int64),
        puzzle=np.zeros(_LANES, np.int64),
        last_guess=np.zeros(_LANES, np.int64),
        cells=np.zeros((3, 32), np.uint8),
        progress=np.zeros(3, np.int64),
    )


@kernel
def advance(lanes: Lanes, task: Task, iterations: int) -> bool:
    """Work for at most this many iterations. Returns whether the task is done."""
    busy, guessing = lanes.progress[_BUSY_LANES], lanes.progress[_GUESSING_LANES]
    for _ in range(iterations):
        guessing &= busy
        busy = _fill(lanes, task, busy)
        if not busy:
            return True
        failed, changed, settled, unsolved = _eliminate(lanes, busy)
        # Once a lane has guessed, an iteration that settles no cell is seldom worth another.
        moving = settled | (changed & ~guessing)
        stalled = busy & unsolved & ~failed & ~moving
        guessing |= stalled
        solved = busy & ~unsolved & ~failed & ~changed
        ended = busy & failed
        for lane in set_bits(stalled):
            if not _guess(lanes, task, lane):
                busy ^= 1 << lane
        for lane in set_bits(solved):
            if _record(lanes, task, lane):
                ended |= 1 << lane
            else:
                busy ^= 1 << lane
        for lane in set_bits(ended):
            if not _backtrack(lanes, lane):
                busy ^= 1 << lane
    lanes.progress[_BUSY_LANES], lanes.progress[_GUESSING_LANES] = busy, guessing
    return False


@step
def _eliminate(lanes: Lanes, busy: int) -> tuple[int, int, int, int]:
    """As `eliminate`, on each board that has a busy lane."""
    failed = changed = settled = unsolved = 0
    for board in range(_BOARDS):
        first = board * _WIDTH
        if busy >> first & (1 << _WIDTH) - 1:
            one, two, three, four = eliminate(lanes.boards[board])
            failed, changed = failed | one << first, changed | two << first
            settled, unsolved = settled | three << first, unsolved | four << first
    return failed, changed, settled, unsolved


@step
def _fill(lanes: Lanes, task: Task, busy: int) -> int:
    """Give each idle lane a puzzle, while any are left. Returns the busy lanes."""
    while busy != (1 << _LANES) - 1 and lanes.progress[_NEXT_PUZZLE] < len(task.puzzles):
        lane = lowest_bit(~busy)
        busy |= 1 << lane
        puzzle = lanes.puzzle[lane] = lanes.progress[_NEXT_PUZZLE]
        lanes.progress[_NEXT_PUZZLE] += 1
        lanes.depth[lane] = 0
        lanes.last_guess[lane] = min(MAX_FRUITLESS_GUESSES, task.max_guesses)
        _load_puzzle(lanes, task, lane, puzzle)
    return busy


@step
def _load_puzzle(lanes: Lanes, task: Task, lane: int, puzzle: int) -> None:
    cells = lanes.cells
    for triad in range(0, _CELLS, 3):
        copy_block(
            cells, np.int64(_POSITION_OF_CELL[triad]), task.puzzles, _CELLS * puzzle + triad, 3
        )
    for third in range(3):
        blanks = equal_bytes(cells, third, 0) & ALL_CELLS
        _put(lanes, 3 * OPEN + third, lane, blanks)
        for digit in range(DIGITS):
            _put(lanes, 3 * digit + third, lane, blanks | equal_bytes(cells, third, digit + 1))


@step
def _guess(lanes: Lanes, task: Task, lane: int) -> bool:
    """Put a digit in a cell, and save the branch without it. False if the lane gives up."""
    puzzle = lanes.puzzle[lane]
    if task.guesses[puzzle] == lanes.last_guess[lane]:
        task.gave_up[puzzle] = True
        return False
    task.guesses[puzzle] += 1
    position = _best_position(lanes, lane)
    third, bit = position >> 5, position & 31
    top = _stack_top(lanes, lane)
    lanes.depth[lane] += 1
    for mask in range(_SAVED):
        lanes.stacks[np.uint64(top + mask)] = _get(lanes, mask, lane)
    candidates = _candidates(lanes, lane, position)
    for digit in set_bits(candidates & candidates - 1):
        _put(lanes, 3 * digit + third, lane, _get(lanes, 3 * digit + third, lane) ^ 1 << bit)
    chosen = 3 * lowest_bit(candidates) + third
    still_open = 3 * OPEN + third
    _put(lanes, still_open, lane, _get(lanes, still_open, lane) ^ 1 << bit)
    lanes.stacks[top + chosen] ^= 1 << bit
    lanes.stacks[top + still_open] ^= (count_bits(candidates) == 2) << bit
    return True


@step
def _best_position(lanes: Lanes, lane: int) -> int:
    """Of the cells with the fewest candidates, that with most open peers.

    Where none has two, the puzzle is hard and the choice matters more. Then a peer also counts for
    each candidate that it shares, which would cost more than it saves at every guess.
    """
    still_open, pairs = _plane(lanes, OPEN, lane), _plane(lanes, PAIRS, lane)
    has_pair = pairs[0] | pairs[1] != 0
    low, high = pairs if has_pair else _triples(lanes, lane, still_open)
    best = 0
    while low | high:
        position = lowest_bit(low) if low else 64 + lowest_bit(high)
        low, high = low & (low - 1), high if low else high & (high - 1)
        peers = _both(still_open, (_PEERS_AT[position, 0], _PEERS_AT[position, 1]))
        score = _size(peers)
        if not has_pair:
            for digit in set_bits(_candidates(lanes, lane, position)):
                score += _size(_both(peers, _plane(lanes, digit, lane)))
        best = max(best, score << 7 | position)
    return best & 127


@step
def _triples(lanes: Lanes, lane: int, still_open: _Cells) -> _Cells:
    """The cells with three candidates, or if there is none, all that are open."""
    one = two = three = four = (0, 0)
    for digit in range(DIGITS):
        places = _plane(lanes, digit, lane)
        four, three = _either(four, _both(three, places)), _either(three, _both(two, places))
        two, one = _either(two, _both(one, places)), _either(one, places)
    triples = three[0] ^ four[0], three[1] ^ four[1]
    return triples if triples[0] | triples[1] else still_open


@step
def _candidates(lanes: Lanes, lane: int, position: int) -> int:
    digits = 0
    for digit in range(DIGITS - 1, -1, -1):
        digits += digits + (_get(lanes, 3 * digit + (position >> 5), lane) >> (position & 31) & 1)
    return digits


@step
def _both(one: _Cells, other: _Cells) -> _Cells:
    return one[0] & other[0], one[1] & other[1]


@step
def _either(one: _Cells, other: _Cells) -> _Cells:
    return one[0] | other[0], one[1] | other[1]


@step
def _size(cells: _Cells) -> int:
    return count_bits(cells[0]) + count_bits(cells[1])


@step
def _record(lanes: Lanes, task: Task, lane: int) -> bool:
    """Count a lane's solution. Returns whether more are wanted."""
    puzzle = lanes.puzzle[lane]
    if task.solutions[puzzle] == 0:
        for mask in range(3 * DIGITS):
            places = _get(lanes, mask, lane)
            for _ in range(3):
                cell = _CELL_AT[32 * (mask % 3) + lowest_bit(places)]
                task.first_solution[puzzle, cell] = mask // 3 + 1
                places &= places - 1
    task.solutions[puzzle] += 1
    lanes.last_guess[lane] = min(task.guesses[puzzle] + MAX_FRUITLESS_GUESSES, task.max_guesses)
    return task.solutions[puzzle] < task.limits[puzzle]


@step
def _backtrack(lanes: Lanes, lane: int) -> bool:
    """Restore the branch that was saved last. False if there is none."""
    if lanes.depth[lane] == 0:
        return False
    lanes.depth[lane] -= 1
    top = _stack_top(lanes, lane)
    for mask in range(_SAVED):
        _put(lanes, mask, lane, lanes.stacks[np.uint64(top + mask)])
    return True


@step
def _stack_top(lanes: Lanes, lane: int) -> int:
    return (lanes.depth[lane] * _LANES + lane) * _SAVED


@step
def _plane(lanes: Lanes, plane: int, lane: int) -> _Cells:
    low = _get(lanes, 3 * plane, lane) | _get(lanes, 3 * plane + 1, lane) << 32
    return low, _get(lanes, 3 * plane + 2, lane)


@step
def _get(lanes: Lanes, mask: int, lane: int) -> int:
    return np.int64(lanes.boards.flat[_place(mask, lane)])  # type: ignore[return-value]


@step
def _put(lanes: Lanes, mask: int, lane: int, cells: int) -> None:
    lanes.boards.flat[_place(mask, lane)] = cells


@step
def _place(mask: int, lane: int) -> np.uint64:
    """Unsigned, to spare the test for a negative index."""
    return np.uint64((lane & -_WIDTH) * _ROWS + (lane & _WIDTH - 1) + mask * _WIDTH)
