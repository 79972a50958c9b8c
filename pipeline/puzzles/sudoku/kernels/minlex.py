"""The minlex form of a 9×9 puzzle: the least string among all its symmetries.

The form is built a row at a time, breadth first. A *state* is one way to get the rows so far, and
only the states that give the least next row go on.

    lines    18 vectors of digits: the puzzle's rows, and then its columns, which transposes it
    a state  columns  [4 3 5 0 1 2 8 7 6]      the puzzle's column at each place of the form
             labels   [0 A 2 A A 1 A A A A]    by digit: 0 is a blank, and A has no label yet
             unused   a bit for each line that may still become a row
             choices  those of them that may be the next
    a key    0x000_00A_01A                     a line in that order, with those labels

Keys compare as the rows would, since a row's new digits get the next labels from left to right.

Columns that are blank so far are *tied*: they stand first in their stack, in an order that is still
open. So do blank stacks. A key is sorted within the ties, which are the same for all states. A
state splits only where a row has several new digits in a tie, as each order labels them otherwise.
"""

from typing import NamedTuple

import numpy as np

from pipeline.kernels import Array, kernel, step
from pipeline.kernels.bits import set_bits
from pipeline.kernels.machine import choose, copy_block, highest_bit, lowest_bit
from pipeline.kernels.vectors import Vector
from pipeline.puzzles.sudoku.kernels.minlex_tables import (
    DIGIT_BITS,
    LABELLING,
    NEW,
    NO_LABELS,
    OPENINGS,
    ORDERS,
    ROTATION,
    SORTED,
    SORTERS,
    SPREAD,
)
from pipeline.puzzles.sudoku.kernels.minlex_vectors import WIDTH, packed, take
from pipeline.puzzles.sudoku.kernels.vectors import load, store, zeros

_EVERY_PLACE = 0x111_111_111


class States(NamedTuple):
    """The states of even rows have the even indexes, and those of odd rows the odd ones."""

    lines: Array
    columns: Array
    labels: Array
    unused: Array
    choices: Array
    winners: Array
    """The ways to get the least next row, each as 32 × its state + its line."""


class _Ties(NamedTuple):
    """How many columns are tied in each stack, and how many stacks. A lone one counts as 1."""

    left: int
    middle: int
    right: int
    stacks: int


class _Row(NamedTuple):
    """What the winners of a row share."""

    number: int
    ties: _Ties
    new_places: int
    """A key with 1 at each new digit, and 0 elsewhere."""
    last_label: int
    blank_lines: int


def new_states(capacity: int) -> States:
    """Room for this many in each row. No puzzle has more than its 2 × 1,296² symmetries."""
    return States(
        lines=np.zeros((18, WIDTH), np.uint8),
        columns=np.empty((2 * capacity, WIDTH), np.uint8),
        labels=np.empty((2 * capacity, WIDTH), np.uint8),
        unused=np.empty(2 * capacity, np.int32),
        choices=np.empty(2 * capacity, np.int32),
        winners=np.empty(9 * capacity, np.int32),
    )


@kernel
def minlex(puzzles: Array, forms: Array, valid: Array, states: States) -> int:
    """Mark each puzzle whose clues don't clash as valid, and fill in its form.

    Returns how many puzzles are done: it stops at one that needs room for more states.
    """
    for index in range(len(puzzles)):
        _read_lines(puzzles[index], states.lines)
        valid[index] = not _clues_clash(states.lines)
        if valid[index] and not _find_form(states, forms[index]):
            return index
    return len(puzzles)


@step
def _read_lines(puzzle: Array, lines: Array) -> None:
    for line in range(9):
        copy_block(lines, WIDTH * line, puzzle, 9 * line, 9)
        for place in range(9):
            lines[9 + line, place] = puzzle[9 * place + line]


@step
def _clues_clash(lines: Array) -> bool:
    """A lane checks a column as the rows go by, and a row as the columns do."""
    clashes = nothing = zeros(lines)
    for digits in range(len(DIGIT_BITS)):
        for first in (0, 9):
            seen = nothing
            for band in range(first, first + 9, 3):
                in_band = nothing
                for line in range(band, band + 3):
                    bits = take(load(DIGIT_BITS, digits), load(lines, line))
                    clashes = clashes | seen & bits
                    seen, in_band = seen | bits, in_band | bits
                clashes = clashes | in_band & take(in_band, load(ORDERS, ROTATION))
    return packed(clashes) != 0


@step
def _find_form(states: States, form: Array) -> bool:
    """False if there is no room for the states."""
    blank_lines = 0
    for line in range(18):
        blank_lines |= (packed(load(states.lines, line)) == 0) << line
    for state, lines in ((0, 0o777), (2, 0o777 << 9)):
        choices = _without_twins(lines, blank_lines)
        _put(states, state, load(ORDERS, 0), load(NO_LABELS, 0), lines, choices)
    end, filled, label = 4, 0, 0
    for number in range(9):
        ties = _ties(filled)
        key, winners = _least_row(states, number & 1, end, ties)
        filled |= key
        for place in range(9):
            digit = key >> 4 * (8 - place) & 15
            label += digit == NEW
            form[np.uint64(9 * number + place)] = choose(digit == NEW, label, digit)
        # Of all labels, only `NEW` has both of these bits.
        row = _Row(number, ties, key >> 3 & key >> 1 & _EVERY_PLACE, label, blank_lines)
        end = ~number & 1
        for index in range(winners if number < 8 else 0):
            if end + 2 * len(ORDERS) > len(states.unused):
                return False
            winner = states.winners[np.uint64(index)]
            end = _extend(states, winner >> 5, winner & 31, row, end)
    return True


@step
def _least_row(states: States, start: int, end: int, ties: _Ties) -> tuple[int, int]:
    """The least key that any state can take next, and how many `winners` give it."""
    least, count = 16**9, 0
    for state in range(start, end, 2):
        columns, labels = load(states.columns, state), load(states.labels, state)
        for line in set_bits(states.choices[np.uint64(state)]):
            a, b, c = _look_up(SORTED, ties, _key(load(states.lines, line), columns, labels))
            if ties.stacks > 1:
                a, b = min(a, b), max(a, b)
            if ties.stacks > 2:
                a, b, c = min(a, c), max(a, min(b, c)), max(b, c)
            key = a << 24 | b << 12 | c
            count = choose(key < least, 0, count)
            least = min(least, key)
            states.winners[np.uint64(count)] = state << 5 | line
            count += key == least
    return least, count


@step
def _extend(states: States, state: int, line: int, row: _Row, end: int) -> int:
    """Add a state at `end` for each order of the columns that sorts a line. Returns the new end."""
    digits = load(states.lines, line)
    columns, labels = load(states.columns, state), load(states.labels, state)
    unused = states.unused[np.uint64(state)] & ~(1 << line)
    band = 7 << line // 3 * 3
    choices = _without_twins(choose(row.number % 3 == 2, unused, unused & band), row.blank_lines)
    if row.number == 0 and row.new_places == _EVERY_PLACE:
        return _extend_full_grid(states, digits, unused, choices, row, end)
    highs, lows = _sorting_orders(_key(digits, columns, labels), row.ties)
    for high in set_bits(highs):
        for low in set_bits(lows):
            ordered = take(columns, load(ORDERS, 36 * high + low))
            _put(states, end, ordered, _labelled(labels, digits, ordered, row), unused, choices)
            end += 2
    return end


@step
def _extend_full_grid(
    states: States, top: Vector, unused: int, choices: int, row: _Row, end: int
) -> int:
    """Every order sorts a full row, so look a row ahead. Two of the next row's first three digits
    share a stack in the top row, and thus only the orders that make it begin 456 or 457 can win."""
    labels = load(NO_LABELS, 0)
    for stacks in range(6):
        for left in range(6):
            columns = take(load(ORDERS, 216 * stacks), load(ORDERS, 36 * left))
            trial = _labelled(labels, top, columns, row)
            for line in (lowest_bit(choices), highest_bit(choices)):
                lows = OPENINGS[_stacks(_key(load(states.lines, line), columns, trial))[0]]
                for low in set_bits(lows):
                    ordered = take(columns, load(ORDERS, low))
                    labelled = _labelled(labels, top, ordered, row)
                    _put(states, end, ordered, labelled, unused, 1 << line)
                    end += 2
    return end


@step
def _put(
    states: States, state: int, columns: Vector, labels: Vector, unused: int, choices: int
) -> None:
    store(states.columns, state, columns)
    store(states.labels, state, labels)
    states.unused[np.uint64(state)], states.choices[np.uint64(state)] = unused, choices


@step
def _sorting_orders(key: int, ties: _Ties) -> tuple[int, int]:
    """The `ORDERS` that sort a key, as bit sets of their high and their low digits in base 36."""
    left, middle, right = _look_up(SORTERS, ties, key)
    stacks = 1
    if ties.stacks > 1:
        a, b, c = _look_up(SORTED, ties, key)
        stacks = SORTERS[ties.stacks, _rank(a, b, c) << 8 | _rank(b, a, c) << 4 | _rank(c, a, b)]
    return SPREAD[stacks] * left, SPREAD[middle] * right


@step
def _labelled(labels: Vector, digits: Vector, columns: Vector, row: _Row) -> Vector:
    """With labels for the new ones among a row's digits."""
    label, key = row.last_label, packed(take(digits, columns))
    for place in set_bits(row.new_places):
        labels = labels ^ load(LABELLING, WIDTH * label + (key >> place & 15))
        label -= 1
    return labels


@step
def _without_twins(lines: int, blank_lines: int) -> int:
    """Of a band's blank lines only the first, since the others would give the same forms."""
    blank = lines & blank_lines
    return lines & ~(blank & (blank << 1 & 0o666666 | blank << 2 & 0o444444))


@step
def _key(digits: Vector, columns: Vector, labels: Vector) -> int:
    return packed(take(labels, take(digits, columns)))


@step
def _stacks(key: int) -> tuple[int, int, int]:
    return key >> 24 & 0xFFF, key >> 12 & 0xFFF, key & 0xFFF


@step
def _look_up(table: Array, ties: _Ties, key: int) -> tuple[int, int, int]:
    a, b, c = _stacks(key)
    return table[ties.left, a], table[ties.middle, b], table[ties.right, c]


@step
def _ties(filled: int) -> _Ties:
    """`filled` is a key with 0 for each column that is blank so far."""
    a, b, c = _stacks(filled)
    return _Ties(_tied(a, 16), _tied(b, 16), _tied(c, 16), _tied(filled, 16**3))


@step
def _tied(three: int, base: int) -> int:
    """How many of a number's three digits are leading zeros, and at least 1."""
    return 1 + (three < base) + (three == 0)


@step
def _rank(stack: int, other: int, another: int) -> int:
    """One digit that compares as the stack does with the two others, and is 0 if it is blank."""
    return (stack > 0) + (stack > other) + (stack > another)
