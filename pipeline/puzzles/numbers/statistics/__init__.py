"""The statistics and reports of the numbers game."""

from pipeline.puzzles.numbers.statistics.brute import BruteAnalysis
from pipeline.puzzles.numbers.statistics.decks import DecksAnalysis
from pipeline.puzzles.numbers.statistics.grade import GradeAnalysis
from pipeline.puzzles.numbers.statistics.label import LabelAnalysis, MakeNumbersAnalysis
from pipeline.puzzles.numbers.statistics.patterns import BruteCountsAnalysis
from pipeline.puzzles.numbers.statistics.reach import ReachAnalysis
from pipeline.puzzles.numbers.statistics.solutions import SolutionsAnalysis

ANALYSES = {
    "numbers reach": [ReachAnalysis],
    "numbers solutions": [SolutionsAnalysis],
    "numbers brute": [BruteAnalysis, BruteCountsAnalysis],
    "numbers label": [LabelAnalysis],
    "numbers grade": [GradeAnalysis],
    "numbers decks": [DecksAnalysis],
    "make numbers": [MakeNumbersAnalysis],
}
