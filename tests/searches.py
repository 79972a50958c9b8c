"""A search for testing the engine, whose shards can be told to dawdle or to fail."""

import dataclasses
import os
import time
from collections import Counter
from pathlib import Path
from unittest import mock

import numpy as np

import jobs.main
from pipeline import puzzles
from pipeline.options import between, duration, location, option
from pipeline.search import Column, Estimate, Search, Table, split
from pipeline.tables import labels

SQUARES = Table(
    "squares",
    "Each number with its square.",
    (
        Column("number", "int32", "a number"),
        Column("square", "int64", "its square"),
        Column("parity", "string", "even or odd", "dictionary"),
    ),
)
NEGATIVES = Table("negatives", "Always empty.", (Column("text", "string", "a negative square"),))


@dataclasses.dataclass(frozen=True, kw_only=True)
class Squares(Search):
    """The square of every number below a limit.

    sweep squares --below 10
    """

    name = "squares"

    below: int = option(1000, between(0), "The limit.")
    pause: float = option(0, duration, "Seconds that each shard takes.")
    script: str | None = option(
        None,
        location,
        "A folder. Each try of a shard adds a line to `tries` there, and the shard that holds "
        "the number N fails as many times as the file `fail-N` says. While the file `hold-N` is "
        "there, it waits, and with `crash-N` it ends its process. The number in the file "
        "`offset` is added to every square.",
    )
    source: str | None = option(None, location, "A file that counts as input.", paths=True)

    def tables(self):
        return [SQUARES, NEGATIVES]

    def estimate(self):
        return Estimate(size=self.below, unit="numbers", rows=self.below, bytes=8 * self.below)

    def inputs(self):
        return [self.source] if self.source else []

    def shards(self, about):
        return split(self.below, about)

    def scan(self, shard):
        numbers = np.arange(shard.start, shard.stop)
        parity = labels(numbers % 2, ["even", "odd"])
        yield SQUARES.batch(number=numbers, square=numbers**2 + self._offset(), parity=parity)
        if self.script:
            yield from self._follow_script(Path(self.script), shard)
        ends = time.monotonic() + self.pause
        while time.monotonic() < ends:
            time.sleep(0.01)
            yield Counter()
        yield Counter(total=int((numbers**2).sum()))

    def _offset(self):
        order = self.script and Path(self.script, "offset")
        return int(order.read_text()) if order and order.exists() else 0

    def _follow_script(self, script, shard):
        with (script / "tries").open("a") as log:
            log.write(f"{shard.start} {os.getpid()}\n")
        if any(int(each.name.removeprefix("crash-")) in shard for each in script.glob("crash-*")):
            os._exit(7)
        for order in script.glob("fail-*"):
            if int(order.name.removeprefix("fail-")) in shard and int(order.read_text()):
                order.write_text(str(int(order.read_text()) - 1))
                raise ArithmeticError("a scripted failure")
        while any(
            int(order.name.removeprefix("hold-")) in shard for order in script.glob("hold-*")
        ):
            time.sleep(0.01)
            yield Counter()


def tries(script):
    """How often the shard that starts at each number has been tried."""
    log = script / "tries"
    lines = log.read_text().splitlines() if log.exists() else []
    return Counter(int(line.split()[0]) for line in lines)


def last_pid(script, start):
    """The process that last tried the shard that starts at this number."""
    lines = [line.split() for line in (script / "tries").read_text().splitlines()]
    return int([pid for first, pid in lines if int(first) == start][-1])


def sweep_main(entry=jobs.main.main):
    """The whole of `sweep`, with `Squares` among its commands and among a config's searches."""
    with mock.patch.dict(puzzles._REGISTRY, squares="tests.searches:Squares"):
        entry()
