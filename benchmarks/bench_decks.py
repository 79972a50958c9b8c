"""`numbers decks`: its kernel on a sample of all decks and on the standard one, and its command.

The peer `countdown` gets choices of four large tiles, such as `12,14,17,57`, and answers with the
number of their games that can be solved. With no arguments it does so for the whole standard game.

With `--long` the command sweeps every deck, which takes minutes a round.
"""

import math
import random

import numpy as np

from benchmarks.harness import Bench, command, in_process
from benchmarks.scans import drain, kernel
from pipeline.puzzles.numbers import Decks, Reach
from pipeline.puzzles.numbers.decks.counters import ReachCounter
from pipeline.search import Batch

_FOUR_LARGE, _STANDARD = Decks(large=4), Decks(pool="25,50,75,100")
_CHOICES, _FILLINGS = math.comb(90, 4), 55
_STANDARD_SELECTIONS, _STANDARD_SOLVED = 13_243, 10_871_986
_EVERY_DECK_SOLVED = 147_545_737_906
_STRETCHES, _STRETCH_ROWS = 6, 4096


def measure(bench: Bench) -> None:
    _four_large(bench)
    bench.compare(
        "decks, the standard game: kernel, one core",
        {
            "decks": in_process(lambda: _total_solved(_STANDARD)),
            **bench.peer("countdown"),
            "reach, with its text": kernel(Reach(), "solved"),
        },
        expect=_STANDARD_SOLVED,
        work=(_STANDARD_SELECTIONS, "selections"),
    )
    search = Decks(pool="11-100" if bench.long else "11-30")
    bench.compare(
        f"decks, --pool {search.pool}: command",
        {"command": command(f"numbers decks --pool {search.pool}", answer="findings.solved")},
        expect=_EVERY_DECK_SOLVED if bench.long else _total_solved(search),
        work=(search.estimate().size, "selections"),
    )


def _four_large(bench: Bench) -> None:
    """Each contender's time is projected to all choices, and it answers for the peer's sample.

    We count stretches of rows from all over the sweep. From each, the peer takes some choices that
    are neighbours in its own order, which varies the lowest tile first.
    """
    dice, apart = random.Random(0), _CHOICES // _STRETCHES
    starts = [index * apart + dice.randrange(apart - _STRETCH_ROWS) for index in range(_STRETCHES)]
    stretches = [range(start, start + _STRETCH_ROWS) for start in starts]
    sample = [
        choice for stretch in stretches for choice in _neighbours(list(_solved(stretch)), dice)
    ]

    def by_decks() -> int:
        solved = {choice: count for each in stretches for choice, count in _solved(each).items()}
        return sum(solved[choice] for choice in sample)

    def by_reach() -> int:
        choices = np.array([choice.split() for choice in sample], np.int64)
        fillings = np.array([filling.tiles for filling in _FOUR_LARGE._fillings(2)])
        return int(ReachCounter(_FOUR_LARGE._targets).solved(choices, fillings).sum())

    arguments = [choice.replace(" ", ",") for choice in sample]
    bench.compare(
        "decks, four large tiles from 11-100: kernel, one core, projected from samples",
        {
            "decks": in_process(by_decks, scale=_CHOICES / (_STRETCHES * _STRETCH_ROWS)),
            **bench.peer("countdown", *arguments, scale=_CHOICES / len(sample)),
            "reach": in_process(by_reach, scale=_CHOICES / len(sample)),
        },
        expect=by_reach(),
        work=(_CHOICES * _FILLINGS, "selections"),
    )


def _solved(shard: range) -> dict[str, int]:
    batches = (item.rows for item in _FOUR_LARGE.scan(shard) if isinstance(item, Batch))
    return {
        choice: solved
        for rows in batches
        for choice, solved in zip(
            rows["large_tiles"].to_pylist(), rows["solved"].to_pylist(), strict=True
        )
    }


def _neighbours(choices: list[str], dice: random.Random) -> list[str]:
    higher_tiles = dice.choice(choices).split()[1:]
    return [choice for choice in choices if choice.split()[1:] == higher_tiles]


def _total_solved(search: Decks) -> int:
    return sum(count for name, count in drain(search).items() if name != "rows")
