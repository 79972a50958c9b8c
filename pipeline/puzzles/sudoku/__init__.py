"""Sudoku: solve, rate and explain puzzles, find duplicates, and list or count grids."""

from pipeline.puzzles.sudoku.explaining import explain
from pipeline.puzzles.sudoku.searches.canonical import Canonical
from pipeline.puzzles.sudoku.searches.grids import Grids
from pipeline.puzzles.sudoku.searches.make import MakeSudoku
from pipeline.puzzles.sudoku.searches.rate import Rate
from pipeline.puzzles.sudoku.searches.solve import Solve
from pipeline.puzzles.sudoku.solving import Answer, solve

__all__ = ["Answer", "Canonical", "Grids", "MakeSudoku", "Rate", "Solve", "explain", "solve"]
