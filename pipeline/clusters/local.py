"""The local cluster: a scheduler in this process and, by default, one worker beside it.

Kernels and Arrow release the GIL, so that worker's threads fill the cores.
"""

import contextlib
import logging
import threading
from collections.abc import Iterator
from typing import Any

import dask.config
from distributed import Client, LocalCluster

from pipeline.clusters.dask_internals import CPU_COUNT, WORK_STEALING, QuickClosingWorker
from pipeline.errors import SweepError

_log = logging.getLogger(__name__)

# Whoever reaches a scheduler or a worker can run code on it, so every port is on loopback.
LOOPBACK = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}

_SETTINGS: dict[str, Any] = {
    "distributed.worker.profile.enabled": False,
    # Settings that are meant for the user's other clusters.
    "distributed.scheduler.idle-timeout": None,
    "distributed.worker.lifetime.duration": None,
    "distributed.comm.require-encryption": False,
    "scheduler-address": None,
}
_WITHOUT_DASHBOARD: dict[str, Any] = {
    # With no dashboard to show them, these measurements would only take the cores from the shards.
    "distributed.admin.system-monitor.interval": "1h",
    "distributed.admin.system-monitor.disk": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
}

# Workers that start in two threads at once trip over Dask's imports.
_starting = threading.Lock()


def dask_settings(*, dashboard: bool) -> dict[str, Any]:
    return _SETTINGS if dashboard else _SETTINGS | _WITHOUT_DASHBOARD


@contextlib.contextmanager
def local_client(threads: int | None, *, dashboard: bool) -> Iterator[Client]:
    """A client of a new scheduler, whose worker has this many threads. For 0, it has no worker."""
    threads = CPU_COUNT if threads is None else threads
    if named := dask.config.get("scheduler-address", None):
        _log.info(
            "This runs on the local cluster, though DASK_SCHEDULER_ADDRESS names another. "
            "To use that, add --scheduler %s",
            named,
        )
    settings = dask_settings(dashboard=dashboard)
    if threads:  # That worker can't die without us, and must not be dropped if a laptop sleeps.
        settings = settings | {"distributed.scheduler.worker-ttl": None}
    with contextlib.ExitStack() as stack:
        try:
            # Dask's settings are the whole process's, so ours hold only while they are being read.
            with _starting, dask.config.set(settings):
                cluster = stack.enter_context(_cluster(threads, dashboard=dashboard))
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
    # The dashboard needs all of Dask's extensions, but one of them keeps something of every task.
    extensions = None if dashboard else {} if threads else WORK_STEALING
    return LocalCluster(
        n_workers=min(threads, 1),
        threads_per_worker=max(threads, 1),
        processes=False,
        worker_class=QuickClosingWorker,
        memory_limit=0,
        worker_dashboard_address=LOOPBACK["dashboard_address"],
        scheduler_kwargs={"dashboard": dashboard, "extensions": extensions},
        extensions={},
        silence_logs=logging.CRITICAL,
        **LOOPBACK,
    )
