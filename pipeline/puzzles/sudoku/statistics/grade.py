"""`sudoku grade`: how many answers are right, and how the others go wrong."""

from typing import ClassVar

from pipeline.analysis.grading import AnswersAnalysis
from pipeline.puzzles.sudoku.checking import FAULTS


class GradeAnalysis(AnswersAnalysis):
    needs: ClassVar = {
        "answers": "source row sample puzzle right fault reason",
        "unread": "source row problem",
    }
    shown = ("by_fault",)
    _faults = FAULTS
    _problem = ("puzzle",)
    _example_columns = ("sample",)
