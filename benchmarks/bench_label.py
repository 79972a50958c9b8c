"""`numbers label`: on a quarter of the game, and on a file of games like a training set.

With `--long` it is the whole game, and memory is also measured on a file ten times the size.
"""

import random
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.harness import CORES, Bench, Contender, command, in_process
from benchmarks.scans import kernel
from pipeline.puzzles.numbers import Label, Solutions, solve
from tests.reference import numbers as plain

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
            "solutions, command": _command("solutions", "--large", large),
            "label, command": _command("label", "--large", large),
        },
        expect=_SOLVED[large],
        work=(games, "games"),
        warm_up=[kernel(Label(tiles="1 2")), kernel(Solutions(tiles="1 2"))],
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
            expect=None,
            expect_of={name: sum(solved) * copies for name, copies in sizes.items()},
        )


def _label_copies(games: list[_Game], copies: int, folder: Path) -> Contender:
    tiles, targets = zip(*games, strict=True)
    path = folder / f"{copies}.parquet"
    pq.write_table(pa.concat_tables([pa.table({"nums": tiles, "target": targets})] * copies), path)
    return _command("label", str(path), "--use-all")


def _solve_each(games: list[_Game]) -> int:
    return sum(solve(tiles, target, use_all=True).distance == 0 for tiles, target in games)


def _command(*arguments: str) -> Contender:
    return command(
        *("numbers", *arguments, "--workers", str(CORES)),
        answer=lambda summary: summary["findings"]["solved"],
    )
