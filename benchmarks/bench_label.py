"""`numbers label`: on a quarter of the game, and on a file of games like a training set.

With `--long` it is the whole game, and memory is also measured on a file ten times the size.
"""

import random
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.harness import Bench, Contender, command, in_process
from pipeline.puzzles.numbers import Label, solve
from tests.reference import numbers as plain

_ANSWER = "findings.solved"
_SOLVED = {"2": 3_195_793, "0-4": 10_871_986}
"""By the number of large tiles."""
_DIFFERENT_GAMES, _COPIES, _LOOPED = 20_000, 25, 1000
"""The games are more than a batch, so no batch gains from the copies."""

_Game = tuple[list[int], int]


def measure(bench: Bench) -> None:
    _measure_the_deck(bench)
    with tempfile.TemporaryDirectory() as scratch:
        _measure_a_file(bench, Path(scratch))


def _measure_the_deck(bench: Bench) -> None:
    large = "0-4" if bench.long else "2"
    games = Label(large=large).estimate().size
    bench.compare(
        f"label, {games:,} games of the standard deck",
        {
            "solutions, command": command(f"numbers solutions --large {large}", answer=_ANSWER),
            "label, command": command(f"numbers label --large {large}", answer=_ANSWER),
        },
        expect=_SOLVED[large],
        work=(games, "games"),
    )


def _measure_a_file(bench: Bench, folder: Path) -> None:
    dealer = random.Random(0)
    games = [
        ([dealer.randint(1, 99) for _ in range(4)], dealer.randint(10, 100))
        for _ in range(_DIFFERENT_GAMES)
    ]
    solved = [target in plain.values(tuple(sorted(tiles))) for tiles, target in games]
    count, loop = _DIFFERENT_GAMES * _COPIES, "a loop over solve, from a sample"
    bench.compare(
        f"label, {count:,} games of four tiles from Parquet",
        {
            "command": _label_copies(games, _COPIES, folder),
            loop: in_process(lambda: _solve_each(games[:_LOOPED]), scale=count / _LOOPED),
        },
        expect=sum(solved) * _COPIES,
        expect_of={loop: sum(solved[:_LOOPED])},
        work=(count, "games"),
    )
    if bench.long:
        sizes = {f"{copies * len(games):,} games": copies for copies in (_COPIES, 10 * _COPIES)}
        bench.compare(
            "label: memory as the file grows",
            {name: _label_copies(games, copies, folder) for name, copies in sizes.items()},
            expect_of={name: sum(solved) * copies for name, copies in sizes.items()},
        )


def _label_copies(games: list[_Game], copies: int, folder: Path) -> Contender:
    tiles, targets = zip(*games, strict=True)
    path = folder / f"{copies}.parquet"
    pq.write_table(pa.concat_tables([pa.table({"nums": tiles, "target": targets})] * copies), path)
    return command("numbers label --use-all", path, answer=_ANSWER)


def _solve_each(games: list[_Game]) -> int:
    return sum(solve(tiles, target, use_all=True).distance == 0 for tiles, target in games)
