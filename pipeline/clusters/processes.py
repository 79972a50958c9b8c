"""The local cluster of `--processes`: a worker process for each core, for code that holds the GIL.

Dask's nannies would import the user's main script again in each worker, and start only after the
scheduler. These workers start while the scheduler does, and die with us however we die.
"""

import asyncio
import contextlib
import gc
import itertools
import json
import logging
import math
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from pipeline.errors import SweepError
from pipeline.wording import time_text

_log = logging.getLogger(__name__)

_JOIN_TIMEOUT_SECONDS = 120
_NOTE_SECONDS = 30
_POLL_SECONDS = 0.02
_COMMAND = [sys.executable, "-P", "-u", "-c", f"import {__name__} as module; module.serve()"]


@contextlib.contextmanager
def process_cluster(
    cores: int | None, check_time: Callable[[], None], *, dashboard: bool
) -> Iterator[tuple[Any, Callable[[int], None]]]:
    """Gives a client, and a function that replaces the processes that have died or frozen."""
    with contextlib.ExitStack() as stack:
        workers = stack.enter_context(contextlib.closing(_WorkerProcesses()))
        # The first starts before Dask, which counts the cores, has been imported here.
        workers.launch(cores or 1)
        from pipeline.clusters.dask_internals import CPU_COUNT
        from pipeline.clusters.local import tls_client
        from pipeline.clusters.security import mutual_tls, new_keys

        workers.launch(0 if cores else CPU_COUNT - 1)
        keys = new_keys()
        client: Any = stack.enter_context(tls_client(mutual_tls(*keys), dashboard=dashboard))
        stack.callback(workers.close)  # Before the scheduler, which would wait for them.
        workers.join(client.cluster.scheduler, keys, check_time)
        yield client, lambda _: workers.maintain()


class _WorkerProcess:
    def __init__(self, name: str) -> None:
        self.name, self.launched = name, time.monotonic()
        path = os.pathsep.join(each or os.curdir for each in map(str, sys.path))
        try:
            self.process = subprocess.Popen(
                [*_COMMAND, name],
                stdin=subprocess.PIPE,
                bufsize=0,
                env={"OPENBLAS_NUM_THREADS": "1", **os.environ, "PYTHONPATH": path},
                start_new_session=True,  # The terminal's Ctrl-C is for the command to handle.
            )
        except OSError as error:
            raise SweepError(f"a worker process can't start: {error.strerror}") from None

    def join(self, invitation: str) -> None:
        """It holds the key, so it goes through a pipe: anyone can read a command line."""
        assert self.process.stdin
        with contextlib.suppress(BrokenPipeError):  # It has died, as `maintain` will find.
            self.process.stdin.write(f"{invitation}\n".encode())

    def kill(self) -> None:
        self.process.kill()
        with contextlib.suppress(subprocess.TimeoutExpired):  # It is stuck in a disk's driver.
            self.process.communicate(timeout=5)


class _WorkerProcesses:
    def __init__(self) -> None:
        self._scheduler: Any = None
        self._invitation = ""
        self._workers: list[_WorkerProcess] = []
        self._names = (f"process-{number}" for number in itertools.count())
        self._joined: set[object] = set()
        self._failed_starts = 0

    def launch(self, count: int) -> None:
        self._workers.extend(_WorkerProcess(next(self._names)) for _ in range(count))

    def join(self, scheduler: Any, keys: tuple[str, str], check_time: Callable[[], None]) -> None:
        """Return once they have all joined it."""
        from pipeline.clusters.dask_internals import joined_names, tls_address

        self._scheduler, self._joined = scheduler, joined_names(scheduler)
        self._invitation = json.dumps([tls_address(scheduler), scheduler.local_directory, keys])
        for worker in self._workers:
            worker.join(self._invitation)
        note_at = time.monotonic() + _NOTE_SECONDS
        while not all(worker.name in self._joined for worker in self._workers):
            if time.monotonic() > note_at:
                _log.info("Waiting for the worker processes to start.")
                note_at = math.inf
            time.sleep(_POLL_SECONDS)
            check_time()
            self.maintain()

    def maintain(self) -> None:
        from pipeline.clusters.dask_internals import worker_names

        # In this order, or one that has just joined would seem to have left.
        joined, present = self._joined.copy(), worker_names(self._scheduler)
        for worker in list(self._workers):
            if worker.name in joined:
                self._failed_starts = 0
                if worker.name not in present:  # It died, or froze until it was dropped.
                    self._replace(worker)
            elif (status := worker.process.poll()) is not None:
                self._count_failed_start(f"one ended with status {status}")
                self._replace(worker)
            elif time.monotonic() - worker.launched > _JOIN_TIMEOUT_SECONDS:
                self._count_failed_start(f"one took over {time_text(_JOIN_TIMEOUT_SECONDS)}")
                self._replace(worker)

    def close(self) -> None:
        while self._workers:
            self._workers.pop().kill()

    def _count_failed_start(self, reason: str) -> None:
        self._failed_starts += 1
        if self._failed_starts >= 3 * len(self._workers):
            raise SweepError(f"the worker processes keep failing to start: {reason}")

    def _replace(self, worker: _WorkerProcess) -> None:
        _log.info("Worker process %s has died or frozen: starting another.", worker.process.pid)
        worker.kill()
        self._workers.remove(worker)
        self.launch(1)
        self._workers[-1].join(self._invitation)


def serve() -> None:
    """A worker process's life. Its invitation comes on stdin, which then stays open."""
    gc.disable()  # Imports make many objects, and no garbage.
    import dask.config

    from pipeline.clusters.dask_internals import LocalWorker
    from pipeline.clusters.local import dask_settings
    from pipeline.clusters.security import mutual_tls

    gc.freeze()
    gc.enable()
    invitation = sys.stdin.readline()
    _die_when_stdin_closes()
    dask.config.set(dask_settings(dashboard=False))
    logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)

    async def work(address: str, scratch: str, keys: tuple[str, str]) -> None:
        details: dict[str, Any] = {"nthreads": 1, "memory_limit": 0, "extensions": {}}
        details |= {"host": "127.0.0.1", "security": mutual_tls(*keys), "local_directory": scratch}
        async with LocalWorker(address, name=sys.argv[1], **details) as worker:
            await worker.finished()

    if invitation:
        asyncio.run(work(*json.loads(invitation)))
    os._exit(0)


def _die_when_stdin_closes() -> None:
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # A search that reads stdin must not wait on it.
    if sys.platform == "linux":
        import fcntl
        import signal

        # The kernel's signal works even while a shard holds the GIL, or the process is stopped.
        fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
        fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
        fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)

    def watch() -> None:
        os.read(lifeline, 1)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
