"""`numbers reach` on the whole game.

The peer `countdown` gets no arguments, and answers with the number of games that can be solved.
The command's *limit* is the time to import the libraries, and half of the kernel's and pyarrow's.
"""

import sys
from collections.abc import Sequence

from benchmarks.harness import CORES, Bench, command, in_process, program
from benchmarks.scans import kernel, pyarrow_alone
from pipeline.puzzles.numbers import Reach
from pipeline.puzzles.numbers.kernels.reach import ReachSolver
from pipeline.puzzles.numbers.rules import Rules
from pipeline.puzzles.numbers.selections import Tiles
from tests.reference import numbers as plain

_GAME = Reach()
_SELECTIONS, _GAMES, _SOLVED = 13_243, 11_918_700, 10_871_986
_SOLVED_WITH_MORE_TILES = {7: 24_719_075, 8: 44_322_684}
_PLAIN_SAMPLE_STEP = 331

_IMPORTS, _KERNEL, _PYARROW = "importing the libraries", "kernel, one core", "pyarrow, two cores"
# With the command's own savings: no idle threads, no garbage collection, and no shutdown.
_IMPORT_LIBRARIES = """
import gc, os
gc.disable()
os.environ["OPENBLAS_NUM_THREADS"] = "1"
import distributed, numba, numpy, pyarrow.parquet, typer
os._exit(0)
"""


def measure(bench: Bench) -> None:
    selections = [each.tiles for each in _GAME._selections.stretch(range(_SELECTIONS))]
    sample = selections[::_PLAIN_SAMPLE_STEP]
    bench.compare(
        "reach, the whole game: kernel, one core",
        {
            "search": in_process(lambda: _search(selections)),
            "search, text and columns": kernel(_GAME, "solved"),
            **bench.peer("countdown"),
            "plain solver, from a sample": in_process(
                lambda: _search_plainly(sample), scale=_SELECTIONS / len(sample)
            ),
        },
        expect=_SOLVED,
        expect_of={"plain solver, from a sample": _search(sample)},
        work=(_GAMES, "games"),
    )
    medians = bench.compare(
        "reach, the whole game: command",
        {
            **bench.commands("numbers reach", answer="findings.solved"),
            "command, one worker": command("numbers reach", answer="findings.solved", workers=1),
            **bench.peer("countdown"),
            _IMPORTS: program(sys.executable, "-c", _IMPORT_LIBRARIES, answer=str),
            _KERNEL: kernel(_GAME, "solved"),
            _PYARROW: pyarrow_alone(_GAME, [range(6000, 6662)], _GAMES),
        },
        expect=_SOLVED,
        expect_of={_IMPORTS: "", _PYARROW: _GAMES},
    )
    limit = medians[_IMPORTS] + medians[_KERNEL] / CORES + medians[_PYARROW]
    print(f" The limit is {limit:.2f} s, and the command {medians['command'] / limit:.2f}× that.")
    for count, solved in _SOLVED_WITH_MORE_TILES.items():
        if count == 7 or bench.long:
            contenders = bench.commands(f"numbers reach --count {count}", answer="findings.solved")
            bench.compare(f"reach, {count} tiles: command", contenders, expect=solved)
    bench.compare(
        "reach, the whole game: command, with no kernel compiled",
        bench.commands("numbers reach", answer="findings.solved", cold=True),
        expect=_SOLVED,
    )


def _search(selections: Sequence[Tiles]) -> int:
    """Each game's closest value, fewest tiles and way: all of a row but its text."""
    solver = ReachSolver(_GAME._targets, Rules())
    done = solved = 0
    while done < len(selections):
        count, games = solver.solve(selections[done : done + 128])
        done, solved = done + count, solved + int(games.solved.sum())
    return solved


def _search_plainly(selections: Sequence[Tiles]) -> int:
    plain.values.cache_clear()
    return sum(100 <= value <= 999 for tiles in selections for value in plain.fewest_tiles(tiles))
