"""Makes 9×9 puzzles of one level, by trying again until one has it.

Clues only ever make a puzzle easier, so one is put back only if the puzzle stays hard enough.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import InputError
from pipeline.puzzles.shuffling import stream_seeds, substreams
from pipeline.puzzles.sudoku.kernels.scale import LEVELS
from pipeline.puzzles.sudoku.rating.rater import rate
from pipeline.puzzles.sudoku.searches.generating import generate
from pipeline.puzzles.sudoku.shapes import SHAPES, Cells
from pipeline.puzzles.sudoku.solvers import Working, finished

_TRIES_AT_ONCE = 256
_SAMPLE_TRIES, _SAMPLE_HITS = 8192, 8
_MAX_TRIES = 200_000
"""For one puzzle. Where the sample found enough, this many can hardly all fail."""


class LevelMaker(NamedTuple):
    level: str
    clues: int | None
    symmetric: bool

    def make(self, numbers: NDArray[np.int64], streams: NDArray[np.uint64]) -> Working[Cells]:
        """For each number, its first try that succeeds, however many are made at once."""
        puzzles = np.zeros((len(numbers), 81), np.uint8)
        pending, tries = np.arange(len(numbers)), 0
        while len(pending):
            if tries > _MAX_TRIES:
                raise self._too_rare(0, tries)
            each = -(-_TRIES_AT_ONCE // len(pending))
            rows, turns = np.repeat(pending, each), tries + np.tile(range(each), len(pending))
            made, fits = yield from self._try(numbers[rows], substreams(streams[rows], turns))
            done, firsts = np.unique(rows[fits], return_index=True)
            puzzles[done] = made[fits][firsts]
            pending, tries = np.setdiff1d(pending, done, assume_unique=True), tries + each
        return puzzles

    def mean_tries(self) -> float:
        """For a puzzle, by a sample that is the same for every seed. Too many are refused."""
        hits = 0
        for tries in range(_TRIES_AT_ONCE, _SAMPLE_TRIES + 1, _TRIES_AT_ONCE):
            rows = range(tries - _TRIES_AT_ONCE, tries)
            hits += int(finished(self._try(np.array(rows), stream_seeds(rows, 0)))[1].sum())
            if hits >= _SAMPLE_HITS:
                return tries / hits
        raise self._too_rare(hits, tries)

    def _try(
        self, numbers: NDArray[np.int64], streams: NDArray[np.uint64]
    ) -> Working[tuple[Cells, NDArray[np.bool_]]]:
        wanted = LEVELS[self.level]

        def is_hard_enough(puzzles: Cells) -> Working[NDArray[np.bool_]]:
            return (yield from rate(puzzles)) >= wanted.start

        test = is_hard_enough if wanted.start else None
        puzzles = yield from generate(SHAPES[9], numbers, streams, self.symmetric, self.clues, test)
        has_clues = np.count_nonzero(puzzles, axis=1) >= (self.clues or 0)
        return puzzles, has_clues & np.isin((yield from rate(puzzles)), wanted)

    def _too_rare(self, hits: int, tries: int) -> InputError:
        return InputError(
            f"--level {self.level} is too rare with --clues {self.clues}: {hits or 'none'} of "
            f"{tries:,} tries gave such a puzzle. Ask for fewer clues, or an easier level"
        )
