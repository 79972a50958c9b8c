"""`numbers reach` on the whole game.

The peer `countdown` gets no arguments, and answers with the number of games that can be solved.
"""

import math
from collections.abc import Sequence

from benchmarks.harness import CORES, Bench, Contender, command, in_process
from benchmarks.scans import kernel, pyarrow_alone
from pipeline.puzzles.numbers import Reach
from pipeline.puzzles.numbers.kernels.reach import ReachSolver
from pipeline.puzzles.numbers.rules import Rules
from pipeline.puzzles.numbers.selections import Tiles
from tests.reference import numbers as plain

_GAME = Reach()
_SELECTIONS, _GAMES, _SOLVED = 13_243, 11_918_700, 10_871_986
_PLAIN_SAMPLE_STEP = 331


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
        warm_up=[kernel(Reach(tiles="1 2"))],
    )
    bench.compare(
        "reach, the whole game: command",
        {
            "command": _command(CORES),
            "command, one worker": _command(1),
            **bench.peer("countdown"),
            "pyarrow writing as many rows": pyarrow_alone(
                _GAME, [range(6000, 6662)], repeats=20, scale=_SELECTIONS / (20 * 662)
            ),
        },
        expect=_SOLVED,
        expect_of={"pyarrow writing as many rows": 20 * 662 * 900},
        work=(_GAMES, "games"),
    )
    if bench.long:
        bench.compare(
            "reach: memory as the selections grow",
            {
                f"--count {count}": command(
                    *("numbers", "reach", "--count", str(count), "--workers", str(CORES)),
                    answer=lambda summary: summary["findings"]["weighted_games"] // 900,
                )
                for count in (6, 7, 8)
            },
            expect=None,
            expect_of={f"--count {count}": math.comb(24, count) for count in (6, 7, 8)},
        )


def _command(workers: int) -> Contender:
    arguments = ("numbers", "reach", "--workers", str(workers))
    return command(*arguments, answer=lambda summary: summary["findings"]["solved"])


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
