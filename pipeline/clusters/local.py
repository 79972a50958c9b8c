"""The local cluster: one worker in this process, whose threads fill the cores.

Kernels and Arrow release the GIL, so processes would add nothing but the time to start them.
"""

import contextlib
import logging
import threading
from collections.abc import Iterator
from typing import Any

import dask.config
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster, Worker

from pipeline.errors import SweepError

_log = logging.getLogger(__name__)

_LOOPBACK = "127.0.0.1"
_CLOSE_TIMEOUT_SECONDS = 2
_SETTINGS: dict[str, Any] = {
    "distributed.worker.profile.enabled": False,
    # The worker can't die without us, and must not be given up because a laptop slept.
    "distributed.scheduler.worker-ttl": None,
    # Settings that are meant for the user's other clusters.
    "distributed.scheduler.idle-timeout": None,
    "distributed.worker.lifetime.duration": None,
    "distributed.comm.require-encryption": False,
    "scheduler-address": None,
}
_NO_PAGES: dict[str, Any] = {
    # With no dashboard to show them, these measurements would only take the cores from the shards.
    "distributed.admin.system-monitor.interval": "1h",
    "distributed.admin.system-monitor.disk": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}

# Workers that start in two threads at once trip over Dask's imports.
_starting = threading.Lock()


class _Worker(Worker):
    async def close(self, timeout: float = 0, **details: Any) -> str | None:  # type: ignore[override]
        # Nothing can interrupt a thread that is compiling a kernel, and Dask would wait for it.
        return await super().close(timeout=_CLOSE_TIMEOUT_SECONDS, **details)


@contextlib.contextmanager
def local_client(cores: int | None, *, dashboard: bool) -> Iterator[Client]:
    with contextlib.ExitStack() as stack:
        try:
            # Dask's settings are the whole process's, so ours hold only while they are being read.
            with _starting, dask.config.set(_SETTINGS if dashboard else _SETTINGS | _NO_PAGES):
                cluster = stack.enter_context(_cluster(cores or CPU_COUNT, dashboard=dashboard))
                client = Client(cluster, set_as_default=False)
                stack.callback(client.close)
        except (OSError, RuntimeError) as error:
            raise SweepError(
                f"the local cluster can't start: {error.__cause__ or error}"
            ) from error
        if dashboard:
            _log.info("The dashboard is at %s", cluster.dashboard_link)
        yield client


def _cluster(threads: int, *, dashboard: bool) -> LocalCluster:
    # Whoever reaches a scheduler can run code on it, so every port is on loopback.
    return LocalCluster(
        n_workers=1,
        threads_per_worker=threads,
        processes=False,
        worker_class=_Worker,
        memory_limit=0,
        protocol="tcp://",
        host=_LOOPBACK,
        dashboard_address=f"{_LOOPBACK}:0",
        worker_dashboard_address=f"{_LOOPBACK}:0",
        # Only the dashboard uses extensions, and one of them keeps something of every task.
        scheduler_kwargs={"dashboard": dashboard, "extensions": None if dashboard else {}},
        extensions={},
        silence_logs=logging.CRITICAL,
    )
