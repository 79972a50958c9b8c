"""Canonical forms of sudoku: the kernel on sets of puzzles, and the command on large files.

The sets are those of `bench_sudoku`. The peer `minlex` is called with a file, which has a puzzle to
a line. It prints how many different forms it found, and the seconds that finding them took.
"""

import tempfile
import time
from pathlib import Path

from benchmarks.bench_sudoku import as_lines, disguised, puzzle_sets, write_disguised
from benchmarks.harness import Bench, Lap, in_process
from pipeline.puzzles.sudoku import solvers
from pipeline.puzzles.sudoku.searches.canonical import find_forms
from pipeline.puzzles.sudoku.shapes import SHAPES, Cells
from tests.reference import minlex as plain

_MILLION = 1_000_000
_TIMED, _FULL_GRIDS, _PLAIN_SAMPLE = 100_000, 5000, 3


def measure(bench: Bench) -> None:
    sets = puzzle_sets()
    largest = max(sets.values(), key=len)
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "puzzles.txt")
        for name, puzzles in sets.items():
            _kernel(bench, name, disguised(puzzles, _TIMED), file)
        solved = solvers.finished(solvers.solve(SHAPES[9], largest[:_FULL_GRIDS], limit=1))
        _kernel(bench, "full grids", solved.first_solution, file)
        for count in (_MILLION, 10 * _MILLION)[: 1 + bench.long]:
            _large_file(bench, largest, count, file)


def _forms(puzzles: Cells) -> Cells:
    return solvers.finished(find_forms(puzzles))[0]


def _distinct(forms: Cells) -> int:
    return len(set(map(bytes, forms)))


def _kernel(bench: Bench, name: str, puzzles: Cells, file: Path) -> None:
    def ours() -> Lap:
        began = time.perf_counter()
        forms = _forms(puzzles)
        return Lap(time.perf_counter() - began, _distinct(forms))

    file.write_text(as_lines(puzzles))
    sample = as_lines(puzzles[:_PLAIN_SAMPLE]).split()
    baseline = in_process(lambda: list(map(plain.minlex, sample)), scale=len(puzzles) / len(sample))
    bench.compare(
        f"Canonical forms: {name}",
        {"kernel": ours, **(bench.peer("minlex", str(file)) or {"plain version": baseline})},
        expect=ours().answer,
        expect_of={"plain version": as_lines(_forms(puzzles[:_PLAIN_SAMPLE])).split()},
        work=(len(puzzles), "puzzles"),
    )


def _large_file(bench: Bench, puzzles: Cells, count: int, file: Path) -> None:
    write_disguised(file, puzzles, count)
    bench.compare(
        f"Canonical forms: a file of {count:,} puzzles",
        bench.commands("sudoku canonical", file, answer="findings.distinct")
        | (bench.peer("minlex", str(file)) if count == _MILLION else {}),
        expect=_distinct(_forms(puzzles[: _MILLION // 10])),
        work=(count, "puzzles"),
    )
