"""The statistics and reports of sudoku."""

from pipeline.puzzles.sudoku.statistics.canonical import CanonicalAnalysis
from pipeline.puzzles.sudoku.statistics.grade import GradeAnalysis
from pipeline.puzzles.sudoku.statistics.grids import (
    BandClassesAnalysis,
    GridCountAnalysis,
    GridsAnalysis,
)
from pipeline.puzzles.sudoku.statistics.make import MakeSudokuAnalysis, RatedPuzzlesAnalysis
from pipeline.puzzles.sudoku.statistics.rate import RatingsAnalysis
from pipeline.puzzles.sudoku.statistics.solve import SudokuAnalysis

ANALYSES = {
    "sudoku solve": [SudokuAnalysis],
    "sudoku rate": [RatingsAnalysis],
    "sudoku canonical": [CanonicalAnalysis],
    "sudoku grade": [GradeAnalysis],
    "sudoku grids": [GridsAnalysis, GridCountAnalysis, BandClassesAnalysis],
    "make sudoku": [RatedPuzzlesAnalysis, MakeSudokuAnalysis],
}
