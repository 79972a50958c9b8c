"""Sudoku: solve one puzzle or files of them, and list or count a grid's completions."""

from pipeline.puzzles.sudoku.explaining import explain
from pipeline.puzzles.sudoku.searches.grids import Grids
from pipeline.puzzles.sudoku.searches.make import MakeSudoku
from pipeline.puzzles.sudoku.searches.rate import Rate
from pipeline.puzzles.sudoku.searches.solve import Solve
from pipeline.puzzles.sudoku.solving import Answer, solve

__all__ = ["Answer", "Grids", "MakeSudoku", "Rate", "Solve", "explain", "solve"]
