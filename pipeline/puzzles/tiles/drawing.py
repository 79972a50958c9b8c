"""A board with its tiles' outlines, in ASCII, from the `placement` column alone."""

import math
import re
from collections.abc import Iterator
from typing import TypeAlias

Cell: TypeAlias = tuple[int, int]
"""A row and a column, from 1."""


def placed_cells(placement: str) -> tuple[dict[Cell, str], dict[Cell, Cell]]:
    """For each cell, its digit; and for each cell, the first cell of the tile that covers it."""
    digits, owners = {}, {}
    for down, half in enumerate(placement.split("/")):
        for tile, row, column in re.findall(r"(\d+)@r(\d)c(\d)", half):
            for offset, digit in enumerate(tile):
                cell = int(row) + offset * down, int(column) + offset * (not down)
                digits[cell], owners[cell] = digit, (int(row), int(column))
    return digits, owners


def differing_cells(digits: dict[Cell, str]) -> set[Cell]:
    """The cells whose mirror cell holds another digit. An empty one differs from nothing."""
    return {cell for cell, digit in digits.items() if digits.get(cell[::-1], digit) != digit}


def draw(placement: str) -> Iterator[str]:
    digits, owners = placed_cells(placement)
    # Each cell draws what is above it and to its left, so the drawing runs one cell past the board.
    places = range(1, math.isqrt(len(digits)) + 2)
    for row in places:
        edges, middles = "", ""
        for column in places:
            here, above = owners.get((row, column)), owners.get((row - 1, column))
            left = owners.get((row, column - 1))
            edges += "+" + ("---" if here != above else "   ")
            middles += f"{'|' if here != left else ' '} {digits.get((row, column), ' ')} "
        yield from filter(None, (edges.rstrip(), middles.rstrip()))
