"""Order 5 magic squares, found by joining two blocks of eight cells around a pair of diagonals.

Once both diagonals are placed, the other 16 cells fall into two blocks that share no short line:

    \\ A A A /      Block A lies in rows 1 and 5 and columns 2 and 4.
    B \\ B / B      Block B lies in rows 2 and 4 and columns 1 and 5.
    B A X A B      Each of those eight lines needs a triple of the 16 spare numbers.
    B / B \\ B      The middle row and column are then right by subtraction,
    / A A A \\      provided that the 25 numbers add up to five times the sum.

A block is two disjoint triples, its rows, crossed by two more, its columns. There are some 200
ways to make each block, and a square is an A and a B with no number in common. So all the As go
into a table under their numbers, and each B looks up the numbers that it leaves.

No arithmetic is done here, so any 25 numbers are as quick as 1 to 25. A set of them is a bit mask:
25 bits for a whole line, and 16 bits, over the spare numbers, for a triple. A block is its four
triples in one int64. Triples are kept in 16 groups, by the number on each diagonal that they
complete. Of 16 numbers, at most 28 triples have the same sum, so a choice from a group is a
32-bit mask too. Lists are filled without a branch: always write, and advance only to keep.

    bits       63 .. 48       47 .. 32      31 .. 16     15 .. 0
    a block    right column   left column   bottom row   top row
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from pipeline.kernels import Array, kernel, routine, step
from pipeline.kernels.machine import count_bits, lowest_bit

SIDE, CENTRE = 5, 12
_GROUPS, _GROUP_SIZE = 16, 32
_SPARES = 0xFFFF
# Two rows leave a column 9 ways to cross them, and the other column 4.
_MAX_BLOCKS = _GROUP_SIZE**2 * 9 * 4

_Index: TypeAlias = np.uint64
"""An index that is unsigned, which spares Numba's test for a negative one."""


class Queue(NamedTuple):
    """Partial blocks."""

    triples: Array
    choices: Array
    """The triples that may still be each column, 32 bits a column."""


class Workspace(NamedTuple):
    falling: Array
    """The four numbers around the centre on the diagonal from the top left, ascending."""
    rising: Array
    """The same for the other diagonal."""
    spares: Array
    """The number behind each bit of a triple."""
    spare_bits: Array
    """The bit in a triple of each number."""
    triples: Array
    """By group: 4 × the slot in `falling` + the slot in `rising`. Padded with 0."""
    sizes: Array
    apart: Array
    """For each group, other group, and triple in the first: those of the other that it avoids."""
    crossing: Array
    """Likewise, those with which it shares exactly one number."""
    twos: Queue
    threes: Queue
    blocks: Array
    """The As, from slot 1, and the Bs."""
    latest: Array
    """For each set of spare numbers, the slot of the last A that has them, or 0."""
    earlier: Array
    """For each A, the slot of the one before it with the same numbers, or 0."""


def workspace() -> Workspace:
    return Workspace(
        falling=np.empty(4, np.int64),
        rising=np.empty(4, np.int64),
        spares=np.empty(16, np.int64),
        spare_bits=np.empty(SIDE * SIDE, np.int64),
        triples=np.empty((_GROUPS, _GROUP_SIZE), np.uint32),
        sizes=np.empty(_GROUPS, np.int64),
        apart=np.empty((_GROUPS, _GROUPS, _GROUP_SIZE), np.uint32),
        crossing=np.empty((_GROUPS, _GROUPS, _GROUP_SIZE), np.uint32),
        twos=Queue(*np.empty((2, _GROUP_SIZE**2), np.int64)),
        threes=Queue(*np.empty((2, _GROUP_SIZE**2 * 9 + 1), np.int64)),
        blocks=np.empty((2, _MAX_BLOCKS), np.int64),
        latest=np.zeros(_SPARES + 1, np.uint16),
        earlier=np.empty(_MAX_BLOCKS, np.uint16),
    )


@kernel
def fill_crosses(
    lines: Array, crosses: Array, layouts: Array, work: Workspace, squares: Array
) -> int:
    """Count the squares with each pair of diagonals in each layout, and write those that fit.

    `lines` holds every five numbers with the magic sum. A layout gives, for rows 1, 5, 2 and 4,
    the slot in `falling` and the slot in `rising` of that row's two diagonal numbers.
    """
    found = 0
    for cross in range(len(crosses)):
        falling, rising = crosses[cross, 0], crosses[cross, 1]
        _group_triples(lines, falling, rising, work)
        _relate_triples(work)
        for index in range(len(layouts)):
            found = _fill_layout(layouts[index], lowest_bit(falling & rising), work, squares, found)
    return found


@step
def _list_bits(mask: int, slots: Array) -> None:
    for index in range(len(slots)):
        slots[index] = lowest_bit(mask)
        mask &= mask - 1


@routine
def _group_triples(lines: Array, falling: int, rising: int, work: Workspace) -> None:
    centre = falling & rising
    falling ^= centre
    rising ^= centre
    spare = ~(falling | rising | centre)
    _list_bits(falling, work.falling)
    _list_bits(rising, work.rising)
    _list_bits(spare, work.spares)
    for bit in range(16):
        work.spare_bits[work.spares[bit]] = 1 << bit
    for group in range(_GROUPS):
        work.sizes[group] = 0
        for member in range(_GROUP_SIZE):
            work.triples[group, member] = 0
    for line in lines:
        on_falling, on_rising, rest = line & falling, line & rising, line & spare
        if (on_falling != 0) & (on_rising != 0) & (count_bits(rest) == 3):
            group = 4 * count_bits(falling & on_falling - 1) + count_bits(rising & on_rising - 1)
            triple = 0
            for _ in range(3):
                triple |= work.spare_bits[lowest_bit(rest)]
                rest &= rest - 1
            work.triples[group, work.sizes[group]] = triple
            work.sizes[group] += 1


@routine
def _relate_triples(work: Workspace) -> None:
    triples, apart, crossing = work.triples, work.apart, work.crossing
    for group in range(_GROUPS):
        for other in range(_GROUPS):
            if group >> 2 == other >> 2 or group & 3 == other & 3:
                continue  # they share a diagonal number, so they are never in one block
            for member in range(_GROUP_SIZE):
                apart[group, other, member] = crossing[group, other, member] = 0
            for slot in range(work.sizes[other]):
                triple, bit = triples[other, slot], np.uint32(1 << slot)
                for member in range(_GROUP_SIZE):
                    shared = np.uint32(triples[group, member] & triple)
                    several = np.uint32(shared & np.uint32(shared - 1))
                    apart[group, other, member] |= bit if shared == 0 else np.uint32(0)
                    once = (shared != 0) & (several == 0)
                    crossing[group, other, member] |= bit if once else np.uint32(0)


@step
def _fill_layout(layout: Array, centre: int, work: Workspace, squares: Array, found: int) -> int:
    first, second = work.blocks[0], work.blocks[1]
    first_end = _list_blocks(layout, 0, work, first)
    second_end = _list_blocks(layout, 2, work, second) if first_end > 1 else 1
    for slot in range(1, first_end):
        numbers = _numbers_in(first[slot])
        work.earlier[slot] = work.latest[numbers]
        work.latest[numbers] = slot
    for index in range(1, second_end):
        slot = work.latest[_numbers_in(second[index]) ^ _Index(_SPARES)]
        while slot:
            if found < len(squares):
                squares[found, CENTRE] = centre
                _put_half(layout, 0, first[slot], work, squares[found])
                _put_half(layout, 2, second[index], work, squares[found])
            found += 1
            slot = work.earlier[slot]
    for slot in range(1, first_end):
        work.latest[_numbers_in(first[slot])] = 0
    return found


@step
def _numbers_in(block: int) -> _Index:
    halves = block | block >> 32
    return _Index((halves | halves >> 16) & _SPARES)


@routine
def _list_blocks(layout: Array, half: int, work: Workspace, blocks: Array) -> int:
    """List the As (`half` 0) or the Bs (2) from slot 1, and return where they end."""
    top = 4 * layout[half, 0] + layout[half, 1]
    bottom = 4 * layout[half + 1, 0] + layout[half + 1, 1]
    left = 4 * layout[2 - half, 0] + layout[3 - half, 1]
    right = 4 * layout[3 - half, 0] + layout[2 - half, 1]
    count = _pair_rows(top, bottom, left, right, work)
    count = _add_left(work.twos, count, work.triples[left], work.apart[left, right], work.threes)
    return _add_right(work.threes, count, work.triples[right], blocks)


@step
def _pair_rows(top: int, bottom: int, left: int, right: int, work: Workspace) -> _Index:
    count = _Index(0)
    for upper in range(work.sizes[top]):
        upper_triple = np.int64(work.triples[top, upper])
        lefts, rights = work.crossing[top, left, upper], work.crossing[top, right, upper]
        lowers = work.apart[top, bottom, upper]
        while lowers:
            lower = _Index(lowest_bit(lowers))
            lowers &= np.uint32(lowers - 1)
            both_lefts = np.int64(lefts & work.crossing[bottom, left, lower])
            both_rights = np.int64(rights & work.crossing[bottom, right, lower])
            work.twos.triples[count] = upper_triple | np.int64(work.triples[bottom, lower]) << 16
            work.twos.choices[count] = both_lefts | both_rights << 32
            count += _Index((both_lefts != 0) & (both_rights != 0))
    return count


@step
def _add_left(twos: Queue, waiting: _Index, triples: Array, apart: Array, threes: Queue) -> _Index:
    """Each round takes one choice from every entry, and keeps those that have more."""
    count = _Index(0)
    while waiting:
        again = _Index(0)
        for index in range(waiting):
            rows, choices = twos.triples[index], twos.choices[index]
            column = _Index(lowest_bit(choices))
            rights = choices >> 32 & np.int64(apart[column])
            threes.triples[count] = rows | np.int64(triples[column]) << 32
            threes.choices[count] = rights
            count += _Index(rights != 0)
            choices &= choices - 1
            twos.triples[again], twos.choices[again] = rows, choices
            again += _Index(np.uint32(choices) != 0)
        waiting = again
    return count


@step
def _add_right(threes: Queue, waiting: _Index, triples: Array, blocks: Array) -> int:
    end = _Index(1)
    while waiting:
        again = _Index(0)
        for index in range(waiting):
            three, choices = threes.triples[index], threes.choices[index]
            blocks[end] = three | np.int64(triples[_Index(lowest_bit(choices))]) << 48
            end += _Index(1)
            choices &= choices - 1
            threes.triples[again], threes.choices[again] = three, choices
            again += _Index(choices != 0)
        waiting = again
    return int(np.int64(end))


@routine
def _put_half(layout: Array, half: int, block: int, work: Workspace, square: Array) -> None:
    """Write a block, and the diagonal numbers in its rows."""
    near_row, near_column = half // 2, 1 - half // 2
    left, right = block >> 32 & _SPARES, block >> 48 & _SPARES
    crossed = block | block >> 16
    middle = SIDE * (SIDE // 2)
    square[middle + near_column] = work.spares[lowest_bit(left & ~crossed)]
    square[middle + 4 - near_column] = work.spares[lowest_bit(right & ~crossed)]
    for end in range(2):
        row = 4 - near_row if end else near_row
        triple, start = block >> 16 * end & _SPARES, SIDE * row
        square[start + row] = work.falling[layout[half + end, 0]]
        square[start + 4 - row] = work.rising[layout[half + end, 1]]
        square[start + near_column] = work.spares[lowest_bit(triple & left)]
        square[start + 4 - near_column] = work.spares[lowest_bit(triple & right)]
        square[start + 2] = work.spares[lowest_bit(triple & ~(left | right))]
