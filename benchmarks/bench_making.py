"""Making puzzles: sudoku beside tdoku's minimizer on the same full grids, tiles, and numbers games.

The peer `tdoku` is called with a file of full grids and the word `minimize`. It prints how many of
the puzzles that it made have one solution, and the seconds that `TdokuMinimize` alone took.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.harness import Bench, Lap, command
from benchmarks.scans import kernel
from pipeline.puzzles.shuffling import shuffled, stream_seeds
from pipeline.puzzles.sudoku import MakeSudoku, solvers
from pipeline.puzzles.sudoku.searches.generating import full_grids, minimize
from pipeline.puzzles.sudoku.searches.numbering import capacity
from pipeline.puzzles.sudoku.shapes import SHAPES
from pipeline.puzzles.tiles import MakeTiles
from tests.reference import sudoku as plain

_SUDOKUS, _TILES, _FOR_A_COMMAND = 10_240, 10_000, 100_000


def measure(bench: Bench) -> None:
    _sudoku(bench)
    count = _FOR_A_COMMAND
    games = f"make numbers --count {count} --size 3-6 --targets 10-100 --use-all"
    made = {"command": command(games, answer="rows.games")}
    bench.compare("Making games of three to six tiles", made, expect=count, work=(count, "games"))
    for name in ("sudoku", "tiles"):
        made = {"command": command(f"make {name} --count {count}", answer="rows.puzzles")}
        title = f"Making {name}: {count:,} puzzles"
        bench.compare(title, made, expect=count, work=(count, "puzzles"))
    tiles = {"kernel": kernel(MakeTiles(count=_TILES))}
    bench.compare("Making tiles: side 5, one core", tiles, expect=_TILES, work=(_TILES, "puzzles"))


def _sudoku(bench: Bench) -> None:
    shape, rows = SHAPES[9], range(_SUDOKUS)
    grids = full_grids(shape, shuffled(rows, capacity(shape, False), 0), stream_seeds(rows, 0))

    def minimizing() -> Lap:
        began = time.perf_counter()
        puzzles = solvers.finished(minimize(shape, grids, stream_seeds(rows, 1)))
        seconds = time.perf_counter() - began
        solutions = solvers.finished(solvers.solve(shape, puzzles, limit=2)).solutions
        return Lap(seconds, int(np.count_nonzero(solutions == 1)))

    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "grids.txt")
        file.write_text("".join(f"{plain.text(grid)}\n" for grid in grids.tolist()))
        bench.compare(
            "Making sudoku: side 9, one core",
            {
                "kernel, with grids, guesses and text": kernel(MakeSudoku(count=_SUDOKUS)),
                "kernel, minimizing alone": minimizing,
                **bench.peer("tdoku", str(file), "minimize"),
            },
            expect=_SUDOKUS,
            work=(_SUDOKUS, "puzzles"),
        )
