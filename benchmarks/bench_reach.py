"""`numbers reach` on the whole game.

The peer `countdown` gets no arguments, and answers with the number of games that can be solved.
"""

import math
from collections.abc import Sequence

from benchmarks.harness import Bench, command, in_process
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
    )
    bench.compare(
        "reach, the whole game: command",
        {
            **bench.commands("numbers reach", answer="findings.solved"),
            "command, one worker": command("numbers reach", answer="findings.solved", workers=1),
            **bench.peer("countdown"),
            "pyarrow writing as many rows": pyarrow_alone(_GAME, [range(6000, 6662)], _GAMES),
        },
        expect=_SOLVED,
        expect_of={"pyarrow writing as many rows": _GAMES},
        work=(_GAMES, "games"),
    )
    bench.compare(
        "reach, the whole game: command, with no kernel compiled",
        bench.commands("numbers reach", answer="findings.solved", cold=True),
        expect=_SOLVED,
    )
    if bench.long:
        answer = "findings.weighted_games"
        deals = {f"--count {count}": math.comb(24, count) for count in (6, 7, 8)}
        bench.compare(
            "reach: memory as the selections grow",
            {flag: command(f"numbers reach {flag}", answer=answer) for flag in deals},
            expect_of={flag: 900 * deals[flag] for flag in deals},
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
