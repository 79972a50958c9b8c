"""Rating sudoku, and making puzzles of a level.

Set `SUDOKU_RATED` to a file of proper 9×9 puzzles. Without it, 5,000 are made.

The peers `qqwing` and `skfr` are called with a file, which has a puzzle to a line, and print how
many they rated. `skfr` gets only those below expert. `qqwing` is also called with the word
`generate` and a count, and prints how many intermediate puzzles it made.
"""

import os
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.bench_sudoku import as_lines, read_puzzles, write_disguised
from benchmarks.harness import Bench, command, in_process
from benchmarks.scans import kernel
from pipeline import scan
from pipeline.puzzles.sudoku import MakeSudoku, solvers
from pipeline.puzzles.sudoku.kernels.scale import Technique
from pipeline.puzzles.sudoku.rating.rater import rate
from pipeline.puzzles.sudoku.shapes import SHAPES, Cells

_SAMPLE, _MADE, _MADE_BY_THE_PEER, _MILLION = 5000, 4096, 128, 1_000_000


def measure(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "puzzles.txt")
        if not (source := os.environ.get("SUDOKU_RATED")):
            file.write_text("\n".join(scan(MakeSudoku(count=_SAMPLE))["puzzles"]["puzzle"]))
        puzzles = read_puzzles(source or str(file))
        below_expert = puzzles[solvers.finished(rate(puzzles)) != Technique.BEYOND]
        _kernel(bench, "every level", puzzles, "qqwing", file)
        _kernel(bench, "below expert", below_expert, "skfr", file)
        for count in (_MILLION, 10 * _MILLION)[: 1 + bench.long]:
            write_disguised(file, puzzles, count)
            bench.compare(
                f"Rating: a file of {count:,} puzzles",
                {"command": command("sudoku rate", file, answer="rows.ratings")},
                expect=count,
                work=(count, "puzzles"),
            )
    scale = _MADE / _MADE_BY_THE_PEER
    bench.compare(
        "Making sudoku: medium, one core",
        {
            "kernel": kernel(MakeSudoku(count=_MADE, level="medium"), answer="medium"),
            **bench.peer("qqwing", "generate", str(_MADE_BY_THE_PEER), scale=scale),
        },
        expect=_MADE,
        expect_of={"peer qqwing": _MADE_BY_THE_PEER},
        work=(_MADE, "puzzles"),
    )


def _kernel(bench: Bench, name: str, puzzles: Cells, peer: str, file: Path) -> None:
    def prove_and_rate() -> int:
        is_unique = solvers.finished(solvers.solve(SHAPES[9], puzzles, limit=2)).solutions == 1
        return int(np.count_nonzero(solvers.finished(rate(puzzles[is_unique]))))

    file.write_text(as_lines(puzzles))
    bench.compare(
        f"Rating: {name}, with the proof of one solution",
        {"kernel": in_process(prove_and_rate), **bench.peer(peer, str(file))},
        expect=len(puzzles),
        work=(len(puzzles), "puzzles"),
    )
