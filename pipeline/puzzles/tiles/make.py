"""`make tiles`: its options, its table and its summary.

Two puzzles with one solution each differ if their boards do. So a puzzle's number gives the first
digits of its board, on and above the diagonal, and the other digits and the cut are random.
"""

import dataclasses
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from pipeline.options import between, option
from pipeline.puzzles.making import Maker
from pipeline.puzzles.tiles.rules import SIDES
from pipeline.search import Batch, Column, Table
from pipeline.tables import fixed_strings, strings

_MAX_NUMBERED_DIGITS = 11
"""Enough for the largest run."""

_PUZZLES = Table(
    "puzzles",
    "A row for each puzzle. Its tiles make a symmetric square in exactly one way.",
    (
        Column("across", "string", "The tiles that read left to right, shortest first."),
        Column("down", "string", "The tiles that read top to bottom, shortest first."),
        Column("rows", "string", "The solution's rows, from the top."),
    ),
)


@dataclasses.dataclass(frozen=True, kw_only=True)
class MakeTiles(Maker):
    """Make different puzzles of symmetric tiles, each with exactly one solution.

    sweep make tiles
    sweep make tiles --side 6 --count 100 --seed 7
    """

    name: ClassVar[str] = "make tiles"
    _table = _PUZZLES
    _batch_rows = 256
    _seconds_per_puzzle: ClassVar = {2: 5e-6, 3: 6e-6, 4: 8e-6, 5: 5e-5, 6: 3e-4, 7: 3e-3}
    _bytes_per_cell = 1.3
    _warm_ups: ClassVar = ({"side": 3},)

    side: int = option(5, between(SIDES[0], SIDES[-1]), "The side of the square, from 2 to 7.")

    @property
    def _lengths(self) -> range:
        """A square of side 2 needs single cells to have tiles in both directions."""
        return range(1, 3) if self.side == 2 else range(2, 4 if self.side < 6 else 5)

    @property
    def _radixes(self) -> list[int]:
        """How many digits each numbered cell may hold.

        Some small boards have no cut with only one solution, so at least one digit is left to
        chance. For side 2 it is enough that the last cell differs from the first.
        """
        free = self.side * (self.side + 1) // 2
        return [10, 10, 9] if self.side == 2 else [10] * min(free - 1, _MAX_NUMBERED_DIGITS)

    @property
    def _capacity(self) -> int:
        return math.prod(self._radixes)

    def _draw(self, row: dict[str, Any]) -> Iterable[str]:
        yield f"Across:   {row['across']}"
        yield f"Down:     {row['down']}"
        yield f"Solution: {row['rows']}"

    def _make(
        self, numbers: NDArray[np.int64], streams: NDArray[np.uint64]
    ) -> Iterator[Batch | Counter[str]]:
        from pipeline.puzzles.tiles.kernels.cutting import cut_boards

        digits = np.column_stack(np.unravel_index(numbers, self._radixes))
        if self.side == 2:
            digits[:, -1] += digits[:, -1] >= digits[:, 0]
        boards, texts = cut_boards(digits, self.side, self._lengths, streams)
        characters = (boards + ord("0")).astype(np.uint8)
        spaced = np.insert(characters, self.side, ord(" "), axis=2).reshape(len(boards), -1)
        across, down = map(strings, texts.offsets, texts.data)
        yield _PUZZLES.batch(across=across, down=down, rows=fixed_strings(spaced[:, :-1]))
