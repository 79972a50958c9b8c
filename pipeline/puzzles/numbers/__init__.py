"""The Countdown numbers game: sweep many games, or solve and check one round."""

from pipeline.puzzles.numbers.brute import Brute
from pipeline.puzzles.numbers.checking import Verdict, check
from pipeline.puzzles.numbers.reach import Reach
from pipeline.puzzles.numbers.solutions import Solutions
from pipeline.puzzles.numbers.solving import Answer, Solution, solve

__all__ = ["Answer", "Brute", "Reach", "Solution", "Solutions", "Verdict", "check", "solve"]
