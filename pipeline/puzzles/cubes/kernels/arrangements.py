"""Finds the numbers that each arrangement of cubes can't show.

A cube is a mask of the digits that it can show, and a number is the bits of its three digits.
There are always three cubes: fewer are padded in front with a blank cube, which shows only a
blank digit, and numbers are padded with that digit. With two cubes, and a 6 that can be a 9:

    bit               blank 9 8 7 6 5 4 3 2 1 0
    blank cube            1 . . . . . . . . . .
    cube 123489           . 1 1 . 1 . 1 1 1 1 .
    number 25             1 . . . . . . . . . .     three masks, one for each digit
                          . . . . . . . . 1 . .
                          . . . . . 1 . . . . .
    what 25 then needs    . . . . . 1 . . . . .     any of these bits on the third cube

The first two cubes leave each number a mask of the digits that would finish it. If too many masks
are empty, no third cube can help. Otherwise every third cube is tested against one mask at a time,
which the compiler turns into vector instructions.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pipeline.kernels import Array, kernel, step

_BLANK = 1 << 10
_ARRANGEMENTS_PER_CALL = 2**25
_BATCH_VALUES = 2**21


class Masks(NamedTuple):
    faces: Array
    """The mask of each cube, and last that of the blank one."""
    digits: Array
    """A row for each number."""


class Arrangements(NamedTuple):
    cubes: Array
    distances: Array
    missing: Array
    """Each row's missing numbers, by index. Only as many as its distance are set."""


def scan_arrangements(
    faces: Sequence[int], numbers: Sequence[str], near: int, first: Sequence[int], count: int
) -> Iterator[Arrangements]:
    """Of `count` arrangements, from the one whose cubes are `first`, those within `near`."""
    padding = 3 - len(first)
    digits = [[_BLANK] * padding + [1 << int(digit) for digit in number] for number in numbers]
    masks = Masks(np.array([*faces, _BLANK], np.int16), np.array(digits, np.int16))
    cursor = np.array([len(faces)] * padding + list(first), np.int64)
    needs, misses = np.empty(len(numbers), np.int16), np.empty(len(faces), np.int16)
    capacity = _BATCH_VALUES // (near + 8) + len(faces)
    while count:
        rows = Arrangements(
            np.empty((capacity, 3), np.int16),
            np.empty(capacity, np.int32),
            np.empty((capacity, near), np.int16),
        )
        limit = min(count, _ARRANGEMENTS_PER_CALL)
        scanned, kept = _scan(masks, near, cursor, limit, needs, misses, rows)
        count -= scanned
        yield Arrangements(rows.cubes[:kept, padding:], rows.distances[:kept], rows.missing[:kept])


@kernel
def _scan(
    masks: Masks,
    near: int,
    cursor: Array,
    limit: int,
    needs: Array,
    misses: Array,
    rows: Arrangements,
) -> tuple[int, int]:
    kinds, scanned, kept = len(misses), 0, 0
    while scanned < limit and kept + kinds <= len(rows.distances):
        thirds = masks.faces[cursor[2] : min(kinds, cursor[2] + limit - scanned)]
        if _list_needs(masks, near, cursor, needs) <= near:
            _count_misses(needs, thirds, misses)
            for offset in range(len(thirds)):
                if misses[offset] <= near:
                    _put_row(cursor, offset, needs, thirds[offset], rows, kept)
                    kept += 1
        scanned += len(thirds)
        _advance(cursor, len(thirds), kinds)
    return scanned, kept


@step
def _list_needs(masks: Masks, near: int, cursor: Array, needs: Array) -> int:
    """Fill in the digits that would finish each number, and count those that none would."""
    first, second = masks.faces[cursor[0]], masks.faces[cursor[1]]
    impossible = 0
    for number in range(len(needs)):
        need = 0
        for last in range(3):
            one, other = masks.digits[number, last - 1], masks.digits[number, last - 2]
            in_order = (first & one != 0) & (second & other != 0)
            swapped = (first & other != 0) & (second & one != 0)
            need |= masks.digits[number, last] * (in_order | swapped)
        needs[number] = need
        impossible += need == 0
        if impossible > near:
            break
    return impossible


@step
def _count_misses(needs: Array, thirds: Array, misses: Array) -> None:
    for offset in range(len(thirds)):
        misses[offset] = 0
    for need in needs:
        for offset in range(len(thirds)):
            misses[offset] += np.int16(thirds[offset] & need) == 0


@step
def _put_row(
    cursor: Array, offset: int, needs: Array, third: int, rows: Arrangements, row: int
) -> None:
    rows.cubes[row, 0], rows.cubes[row, 1] = cursor[0], cursor[1]
    rows.cubes[row, 2] = cursor[2] + offset
    distance = 0
    for number in range(len(needs)):
        if needs[number] & third == 0:
            rows.missing[row, distance] = number
            distance += 1
    rows.distances[row] = distance


@step
def _advance(cursor: Array, thirds: int, kinds: int) -> None:
    """Move on, keeping the cubes in ascending order."""
    cursor[2] += thirds
    if cursor[2] == kinds:
        cursor[1] += 1
        if cursor[1] == kinds:
            cursor[0] += 1
            cursor[1] = cursor[0]
        cursor[2] = cursor[1]
