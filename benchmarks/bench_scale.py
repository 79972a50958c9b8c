"""Whether one command keeps 1,000 cores busy: 200 Dask workers of 5 threads, that only sleep."""

import asyncio
import contextlib
import dataclasses
import logging
import subprocess
import sys
import time
from collections.abc import Iterator
from typing import Any

import dask.config
from distributed import Client, Worker

from benchmarks.bench_engine import Idle, run_time, separate_cluster
from benchmarks.harness import Bench
from pipeline.clusters.local import dask_settings
from pipeline.search import Batch

_PROCESSES, _WORKERS, _THREADS = 4, 200, 5
_SHARD_SECONDS = 10
_LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
_COMMAND = [sys.executable, "-c", "from benchmarks.bench_scale import serve; serve()"]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Asleep(Idle):
    """One row a shard, after as long a sleep as a large search's shard takes."""

    def scan(self, shard: int) -> Iterator[Batch]:
        time.sleep(_SHARD_SECONDS)
        yield from super().scan(shard)


def serve() -> None:
    """Many workers in one process, since each of their own would need 100 MB."""

    async def work() -> None:
        details: dict[str, Any] = {"nthreads": _THREADS, "memory_limit": 0, **_LOOPBACK}
        for _ in range(_WORKERS // _PROCESSES):
            await Worker(scheduler_file=sys.argv[1], **details)
        await asyncio.Event().wait()

    sys.setswitchinterval(1)  # Or hundreds of threads that want the GIL keep waking to ask for it.
    dask.config.set(dask_settings(dashboard=False))
    logging.getLogger("distributed").setLevel(logging.ERROR)
    asyncio.run(work())


def measure(bench: Bench) -> None:
    import resource

    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, 8192), most_files))
    shards_a_core = 20 if bench.long else 4
    shards, ideal = shards_a_core * _WORKERS * _THREADS, shards_a_core * _SHARD_SECONDS
    with contextlib.ExitStack() as stack:
        file = stack.enter_context(separate_cluster(worker=False))
        for _ in range(_PROCESSES):
            stack.callback(stack.enter_context(subprocess.Popen([*_COMMAND, file])).kill)
        client = stack.enter_context(Client(scheduler_file=file, set_as_default=False))
        client.wait_for_workers(_WORKERS, timeout=300)
        lap = run_time(Asleep(rows=shards), time.perf_counter, client=client)
        title = f"Scale: {shards:,} shards of {_SHARD_SECONDS} s on {_WORKERS * _THREADS:,} threads"
        once = dataclasses.replace(bench, rounds=1)
        seconds = once.compare(title, {"sleep": lap}, expect=shards, work=(shards, "shards"))
    print(f"Efficiency: {ideal / seconds['sleep']:.0%} of the ideal {ideal} s.")
