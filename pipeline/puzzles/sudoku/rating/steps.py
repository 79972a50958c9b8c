"""A puzzle's steps, one at a time and in words."""

import dataclasses
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from pipeline.puzzles.sudoku.kernels.scale import Technique
from pipeline.puzzles.sudoku.shapes import SHAPES, Cells
from pipeline.wording import either, listed

if TYPE_CHECKING:
    from pipeline.puzzles.sudoku.kernels.board import Conclusion

_SHAPE = SHAPES[9]
_name = _SHAPE.cell_name


@dataclasses.dataclass(frozen=True, kw_only=True)
class Step:
    technique: str
    rating: float
    text: str
    cells: tuple[str, ...]
    """Those of the technique's pattern, such as `r3c4`."""
    placed: tuple[str, int] | None
    """A cell and its digit."""
    removed: tuple[tuple[str, int], ...]
    """If no digit is placed, the candidates that are ruled out."""


@dataclasses.dataclass
class Position:
    """A puzzle with one solution, as far as it has been solved."""

    grid: Cells
    candidates: list[list[int]]
    """For each cell. Those that a peer's digit rules out may still be listed."""

    def steps(self) -> Iterator[Step]:
        """Go on until the grid is full, or no technique helps."""
        from pipeline.puzzles.sudoku.kernels import board as boards
        from pipeline.puzzles.sudoku.kernels import rating

        board, used = boards.new_board(explains=True), np.zeros(1, np.uint8)
        while True:
            masks = [sum(1 << digit - 1 for digit in each) for each in self.candidates]
            rating.rate(board, self.grid[None], np.array([masks], np.int32), used)
            self.candidates = boards.candidate_lists(board.places)
            technique = Technique(used[0])
            if not technique.words:
                return
            yield self._take(technique, boards.conclusion(board))

    def named_candidates(self) -> dict[str, tuple[int, ...]]:
        return {_name(cell): tuple(each) for cell, each in enumerate(self.candidates) if each}

    def _take(self, technique: Technique, found: "Conclusion") -> Step:
        reason = self._reason(technique, found)
        if found.placed:
            cell, digit = found.placed
            self.grid[cell] = digit
            action = f"{_name(cell)} is {digit}"
        else:
            for cell, digit in found.removed:
                self.candidates[cell].remove(digit)
            action = _removal(found.removed)
        return Step(
            technique=str(technique.words),
            rating=technique.rating,
            text=f"{action}: {reason}.",
            cells=tuple(map(_name, found.cells)),
            placed=found.placed and (_name(found.placed[0]), found.placed[1]),
            removed=tuple((_name(cell), digit) for cell, digit in found.removed),
        )

    def _reason(self, technique: Technique, found: "Conclusion") -> str:
        house, digits = _houses(found.houses), listed(found.digits)
        cells = list(map(_name, found.cells))
        locked = f"the {digits} of {house} must be at {either(cells)}"
        hidden = f"{house} has room for {digits} only at {listed(cells)}"
        match technique:
            case Technique.FULL_HOUSE:
                return f"it is the last empty cell in {house}"
            case Technique.HIDDEN_SINGLE_IN_A_BOX | Technique.HIDDEN_SINGLE_IN_A_LINE:
                return f"there is no other place for {digits} in {house}"
            case Technique.NAKED_SINGLE:
                return "it can be no other digit"
            case Technique.DIRECT_POINTING if found.placed:
                box = _SHAPE.house_name(_SHAPE.houses_of[found.placed[0]][2])
                return f"{locked}, which leaves no other place for it in {box}"
            case Technique.DIRECT_HIDDEN_PAIR | Technique.DIRECT_HIDDEN_TRIPLE if found.placed:
                return f"{hidden}, which leaves no other place for {found.placed[1]}"
            case Technique.POINTING | Technique.CLAIMING:
                return locked
            case Technique.HIDDEN_PAIR | Technique.HIDDEN_TRIPLE:
                return hidden
            case Technique.NAKED_PAIR | Technique.NAKED_TRIPLE:
                return f"{listed(cells)} must hold the {digits} of {house}"
            case Technique.X_WING | Technique.SWORDFISH:
                across = int(found.houses[0] < 9)
                crossed = sorted({_SHAPE.houses_of[cell][across] for cell in found.cells})
                return f"{house} have room for {digits} only in {_houses(crossed)}"
        return self._wing_reason(found.cells, z=found.removed[0][1])

    def _wing_reason(self, cells: list[int], z: int) -> str:
        marks = {cell: self.candidates[cell] for cell in cells}
        *wings, pivot = sorted(
            cells, key=lambda cell: len(marks[cell]) == 3 or z not in marks[cell]
        )
        shown = [f"{_name(cell)} ({''.join(map(str, marks[cell]))})" for cell in (pivot, *wings)]
        holders = either(_name(cell) for cell in cells if z in marks[cell])
        return f"{shown[0]} sees {listed(shown[1:])}, so {holders} must be {z}"


def _removal(removed: list[tuple[int, int]]) -> str:
    """`Remove 3 and 9 from r1c1; 9 from r1c2 and r1c4`."""
    digits_of: dict[str, list[int]] = {}
    for digit in sorted({digit for _, digit in removed}):
        cells = [_name(cell) for cell, each in removed if each == digit]
        digits_of.setdefault(listed(cells, len(cells)), []).append(digit)
    parts = (f"{listed(digits, 9)} from {cells}" for cells, digits in digits_of.items())
    return f"Remove {'; '.join(parts)}"


def _houses(houses: list[int]) -> str:
    """`box 2`, or `rows 1 and 5`."""
    if len(houses) < 2:
        return "".join(map(_SHAPE.house_name, houses))
    kind = "rows" if houses[0] < 9 else "columns"
    return f"{kind} {listed(house % 9 + 1 for house in houses)}"
