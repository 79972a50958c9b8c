"""The statistics and reports of sudoku."""

from pipeline.puzzles.sudoku.statistics.grids import GridCountAnalysis, GridsAnalysis
from pipeline.puzzles.sudoku.statistics.make import MakeSudokuAnalysis
from pipeline.puzzles.sudoku.statistics.solve import SudokuAnalysis

ANALYSES = {
    "sudoku solve": [SudokuAnalysis],
    "sudoku grids": [GridsAnalysis, GridCountAnalysis],
    "make sudoku": [MakeSudokuAnalysis],
}
