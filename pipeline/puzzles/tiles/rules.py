"""A tile puzzle, and the rules for what its tiles may be."""

import dataclasses
import math
import re

from pipeline.errors import InputError
from pipeline.options import quoted, words
from pipeline.wording import counted

SIDES = range(2, 8)


def read_tiles(value: object) -> str:
    """Tiles as text with single spaces. They stay text, because `07` is not `7`."""
    if isinstance(value, dict):
        raise InputError(f"{quoted(value)} is not a list of tiles")
    tiles = [word.strip("'\"") for word in words(value)]  # As pandas writes a list in CSV.
    for tile in tiles:
        if not re.fullmatch("[0-9]+", tile):
            raise InputError(f"{quoted(tile)} is not a tile: a tile is a strip of digits")
    return " ".join(tiles)


@dataclasses.dataclass(frozen=True)
class Puzzle:
    """Tiles with enough cells for a square. Making one checks that."""

    across: tuple[str, ...]
    down: tuple[str, ...]
    name: str | None = None
    kept: tuple[object, ...] = ()
    """Its values of `--keep-columns`."""

    def __post_init__(self) -> None:
        if self.cells != self.side**2 or self.side not in SIDES:
            *smaller, largest = (str(side**2) for side in SIDES)
            raise InputError(
                f"the tiles have {counted(self.cells, 'cell')}, so they can't fill a square: "
                f"one of side {SIDES[0]} to {SIDES[-1]} has {', '.join(smaller)} or {largest}"
            )
        if len(longest := max(self.across + self.down, key=len)) > self.side:
            raise InputError(
                f"the tile {longest} is too long: the tiles' {self.cells} cells "
                f"make a square of side {self.side}"
            )

    @property
    def cells(self) -> int:
        return sum(map(len, self.across + self.down))

    @property
    def side(self) -> int:
        return math.isqrt(self.cells)


def read_puzzle(across: object, down: object, name: str | None = None) -> Puzzle:
    """From tiles as people give them. None stands for no tile."""
    halves = (tuple(read_tiles("" if half is None else half).split()) for half in (across, down))
    return Puzzle(next(halves), next(halves), name)
