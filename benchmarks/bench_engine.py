"""What the engine costs a shard, in time and in memory, for shards with next to nothing to do."""

import contextlib
import dataclasses
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import pipeline
from benchmarks.harness import Bench, Contender, Lap, command
from pipeline.options import between, option
from pipeline.search import Batch, Column, Search, Table

_NUMBERS = Table("numbers", "A number for each shard.", (Column("number", "int64", "The shard."),))
_LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Idle(Search[int]):
    """One row a shard."""

    name = "idle"

    rows: int = option(1, between(1), "How many rows, and so shards.")

    def tables(self) -> Sequence[Table]:
        return [_NUMBERS]

    def shards(self, about: int) -> Sequence[int]:
        return range(self.rows)

    def scan(self, shard: int) -> Iterator[Batch]:
        yield _NUMBERS.batch(number=np.array([shard]))


def measure(bench: Bench) -> None:
    bench.compare("Engine: start-up, with one shard", {"local cluster": _idle(1)}, expect=1)
    with separate_cluster() as scheduler:
        for shards in (1000, 10_000, 100_000) if bench.long else (1000,):
            contenders = {
                "local cluster": _idle(shards),
                "client of a separate cluster": _idle(shards, scheduler),
            }
            once = bench if shards < 100_000 else dataclasses.replace(bench, rounds=1)
            title = f"Engine: {shards:,} shards"
            once.compare(title, contenders, expect=shards, work=(shards, "shards"))
        title = "Engine: the client's processor time"
        client = run_time(Idle(rows=1000), time.process_time, scheduler=scheduler)
        bench.compare(title, {"client": client}, expect=1000, work=(1000, "shards"))


def _idle(shards: int, scheduler: str | None = None) -> Contender:
    request = f"search {__name__}:Idle --rows {shards}"
    if scheduler:
        return command(f"{request} --scheduler", scheduler, answer="rows.numbers", workers=None)
    return command(request, answer="rows.numbers")


def run_time(search: Idle, clock: Callable[[], float], **cluster: Any) -> Contender:
    """Time a run in this process by some clock, from its first report of progress to its last."""

    def lap() -> Lap:
        times = []
        with tempfile.TemporaryDirectory() as out:
            run = pipeline.run(search, out, on_progress=lambda *_: times.append(clock()), **cluster)
        return Lap(times[-1] - times[0], run.rows["numbers"])

    return lap


@contextlib.contextmanager
def separate_cluster(*, worker: bool = True) -> Iterator[str]:
    """A scheduler, and a worker, in processes of their own. Gives the scheduler file."""
    with contextlib.ExitStack() as stack:
        file = Path(stack.enter_context(tempfile.TemporaryDirectory()), "scheduler.json")
        roles = [["scheduler", "--port", "0"], ["worker", "--no-nanny", "--nthreads", "2"]]
        for role in roles[: 1 + worker]:
            dask = [sys.executable, "-m", "dask", *role, *_LOOPBACK, "--scheduler-file", str(file)]
            process = subprocess.Popen(dask, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)
            while not file.exists() and process.poll() is None:
                time.sleep(0.1)
        yield str(file)
