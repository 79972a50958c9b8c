"""The project's sample puzzles, for the tests of sudoku."""

from pathlib import Path

from tests.reference import sudoku as plain

DATA = Path(__file__).parents[1] / "data" / "sudoku"
PUZZLES = (DATA / "puzzles.txt").read_text().splitlines()[1:]
THREE = A, B, C = PUZZLES[:3]
FULL = plain.text(plain.solutions(plain.grid_of(A), 1)[0])
