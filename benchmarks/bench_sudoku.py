"""Sudoku: the 9×9 kernel on sets of puzzles, a file of a million, and whole families of grids.

Set `SUDOKU_SETS` to a folder of 9×9 collections in which every puzzle has one solution. The file of
a million is made from the largest. Without it, the project's own samples are used, in disguises.

The peer `tdoku` is called with a file, which has a puzzle to a line, and a limit. It prints the
sum of the counts of solutions, and the seconds that the solving alone took.
"""

import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Bench, command, in_process
from pipeline.puzzles.sudoku import Solve, solvers
from pipeline.puzzles.sudoku.notations.alphabets import numbers
from pipeline.puzzles.sudoku.shapes import SHAPES, Cells
from tests.reference import sudoku as plain

_SAMPLES = Path(__file__).parents[1] / "data" / "sudoku" / "puzzles.txt"
_SPARSE = ".....6....59.....82....8....45........3........6..3.54...325..6.................."
_COMPLETIONS, _SIXES = 148_357_268, 28_200_960
_GRIDS = "findings.grids"
_MILLION = 1_000_000
_MIN_TIMED = 4000
_PLAIN_SAMPLE = 5


def measure(bench: Bench) -> None:
    sets = puzzle_sets()
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "puzzles.txt")
        for name, puzzles in sets.items():
            _kernel(bench, name, puzzles, file)
        largest = max(sets, key=lambda name: len(sets[name]))
        _large_file(bench, largest, sets[largest], _MILLION, file)
        if bench.long:
            _large_file(bench, largest, sets[largest], 10 * _MILLION, file)
            _completions(bench, file)
            _sixes(bench)


def puzzle_sets() -> dict[str, Cells]:
    folder = os.environ.get("SUDOKU_SETS")
    if not folder:
        return {"samples": disguised(read_puzzles(str(_SAMPLES)), 50_000)}
    paths = [path for path in sorted(Path(folder).iterdir()) if path.suffix in (".txt", ".csv")]
    return {path.stem: read_puzzles(str(path)) for path in paths}


def read_puzzles(path: str) -> Cells:
    [((piece,), _)] = Solve(sources=path).shards(1)
    return np.concatenate([page.grids for page in piece.read()])


def disguised(puzzles: Cells, count: int, seed: int = 0) -> Cells:
    """Copies with their lines and digits shuffled, since repeats would flatter the compressor."""
    dice = np.random.default_rng(seed)

    def lines() -> Any:
        return np.concatenate([3 * band + dice.permutation(3) for band in dice.permutation(3)])

    copies = []
    for _ in range(0, count, len(puzzles)):
        digits = np.array([0, *dice.permutation(9) + 1], np.uint8)
        copies.append(digits[puzzles[:, (9 * lines()[:, None] + lines()).ravel()]])
    return np.concatenate(copies)[:count]


def as_lines(puzzles: Cells) -> str:
    return "\n".join(numbers(9).column(puzzles).to_pylist()) + "\n"


def write_disguised(file: Path, puzzles: Cells, count: int) -> None:
    """`count` is a whole number of millions."""
    with file.open("w") as lines:
        for seed in range(10 * count // _MILLION):
            lines.write(as_lines(disguised(puzzles, _MILLION // 10, seed)))


def _solutions(puzzles: Cells) -> int:
    return int(solvers.finished(solvers.solve(SHAPES[9], puzzles, limit=2)).solutions.sum())


def _kernel(bench: Bench, name: str, puzzles: Cells, file: Path) -> None:
    """A small set is gone through several times, so that a lap is long enough to time."""
    sample = puzzles[:_PLAIN_SAMPLE].tolist()
    puzzles = np.tile(puzzles, (-(-_MIN_TIMED // len(puzzles)), 1))
    file.write_text(as_lines(puzzles))
    baseline = in_process(
        lambda: sum(len(plain.solutions(puzzle, 2)) for puzzle in sample),
        scale=len(puzzles) / len(sample),
    )
    others = bench.peer("tdoku", str(file), "2") or {"plain solver": baseline}
    bench.compare(
        f"Sudoku: {name}, limit 2",
        {"kernel": in_process(lambda: _solutions(puzzles)), **others},
        expect=len(puzzles),
        expect_of={"plain solver": len(sample)},
        work=(len(puzzles), "puzzles"),
    )


def _large_file(bench: Bench, name: str, puzzles: Cells, count: int, file: Path) -> None:
    write_disguised(file, puzzles, count)
    peer = bench.peer("tdoku", str(file), "2") if count == _MILLION else {}
    bench.compare(
        f"Sudoku: a file of {count:,} puzzles from {name}",
        bench.commands("sudoku solve", file, answer="findings.unique") | peer,
        expect=count,
        work=(count, "puzzles"),
    )


def _completions(bench: Bench, file: Path) -> None:
    file.write_text(_SPARSE + "\n")
    bench.compare(
        "Sudoku: the completions of a sparse puzzle, counted",
        {
            "command": command(f"sudoku grids --puzzle {_SPARSE} --count-only", answer=_GRIDS),
            **bench.peer("tdoku", str(file), str(2 * _COMPLETIONS)),
        },
        expect=_COMPLETIONS,
        work=(_COMPLETIONS, "grids"),
    )


def _sixes(bench: Bench) -> None:
    bench.compare(
        "Sudoku: every grid of side 6",
        {
            "command, writing": command("sudoku grids --side 6", answer=_GRIDS),
            "command, counting": command("sudoku grids --side 6 --count-only", answer=_GRIDS),
        },
        expect=_SIXES,
        work=(_SIXES, "grids"),
    )
