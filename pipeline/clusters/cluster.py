"""Starts or joins the Dask cluster that a command runs on."""

import contextlib
import dataclasses
import importlib.util
import logging
import math
import pickle
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pipeline.errors import InputError, SweepError
from pipeline.options import between, duration, location, option, read_fields, switch
from pipeline.wording import time_text

if TYPE_CHECKING:
    from distributed import Client

_log = logging.getLogger(__name__)

_GREETING_SECONDS = 10
_LEAST_PATIENCE_SECONDS, _MOST_PATIENCE_SECONDS = 3, 60
_POLL_SECONDS = 0.2


@dataclasses.dataclass(frozen=True, kw_only=True)
class ClusterOptions:
    workers: int | None = option(
        None, between(1, 4096), "Cores of the local cluster. By default, all that may be used."
    )
    scheduler: str | None = option(
        None,
        location,
        "An existing Dask cluster: an address or a scheduler file.",
        metavar="ADDRESS",
    )
    wait: float = option(
        "10m", duration, "Give up if the cluster has no worker for this long.", metavar="TIME"
    )
    dashboard: bool = switch("Serve the local cluster's dashboard, on loopback.")
    slurm: dict[str, Any] | None = None
    """`jobs`, and the arguments of `SLURMCluster`. Only a config can give this."""

    def __post_init__(self) -> None:
        read_fields(self)
        if self.scheduler and self.slurm is not None:
            raise InputError("a cluster is either a scheduler or SLURM, not both")
        if (self.scheduler or self.slurm is not None) and (self.workers or self.dashboard):
            other = "--scheduler" if self.scheduler else "SLURM"
            raise InputError(f"--workers and --dashboard are for a local cluster, not {other}")
        if self.dashboard and not importlib.util.find_spec("bokeh"):
            raise InputError("--dashboard needs bokeh: install puzzle-sweep's `dashboard` extra")


class Cluster(contextlib.ExitStack):
    """A cluster that starts when it is first needed, and is closed on exit if we started it."""

    def __init__(self, options: ClusterOptions, client: "Client | None" = None) -> None:
        super().__init__()
        self.options = options
        self.is_local = client is None and not options.scheduler and options.slurm is None
        """Whether the worker is this very process, and so needs no checking."""
        self._client = client
        self._tend: Callable[[int], None] = lambda workers: None
        self._patience = min(max(options.wait, _LEAST_PATIENCE_SECONDS), _MOST_PATIENCE_SECONDS)
        self._no_workers_since = math.inf
        self._lost: SweepError | None = None

    def client(self) -> "Client":
        if self._lost:  # The next job need not wait to learn the same.
            raise self._lost
        if self._client is None:
            try:
                self._client = self._start()
            except SweepError as error:
                self._lost = error
                raise
        return self._client

    def cores(self) -> int:
        """How many tasks can run at once, as of now. With no worker, a task would wait for ever."""
        threads = self._threads()
        self._tend(len(threads))
        now, wait = time.monotonic(), self.options.wait
        self._no_workers_since = math.inf if threads else min(self._no_workers_since, now)
        if now - self._no_workers_since > wait:
            paused = self._threads(paused_too=True)
            state = "only workers that are paused for want of memory" if paused else "no worker"
            raise SweepError(f"the cluster has had {state} for {time_text(wait)} (see --wait)")
        return sum(threads)

    def await_worker(self, deadline: float) -> None:
        """Return once there is a worker, or at the deadline, in seconds since the epoch."""
        if not self.cores():
            _log.info("Waiting up to %s for a worker.", time_text(self.options.wait))
            while time.time() < deadline and not self.cores():
                time.sleep(_POLL_SECONDS)

    def ask_workers(self, sealed_call: bytes) -> dict[str, object]:
        """Each worker's answer or error, by its address. Nothing, if one of them is frozen."""
        client = self.client()
        try:
            return client.run(
                pickle.loads, sealed_call, on_error="return", callback_timeout=self._patience
            )
        except (OSError, RuntimeError, AttributeError):
            self.cores()  # If it is the scheduler that is silent, this says so.
            return {}

    def _start(self) -> "Client":
        options = self.options
        if options.scheduler:
            from pipeline.clusters.existing import joined_client

            patience = min(self._patience, _GREETING_SECONDS)
            return self.enter_context(joined_client(options.scheduler, patience))
        if options.slurm is not None:
            from pipeline.clusters.slurm import slurm_jobs

            jobs = self.enter_context(slurm_jobs(options.slurm))
            self._tend = jobs.tend
            return jobs.client
        from pipeline.clusters.local import local_client

        return self.enter_context(local_client(options.workers, dashboard=options.dashboard))

    def _threads(self, *, paused_too: bool = False) -> list[int]:
        client = self.client()
        if self.is_local and client.cluster and client.status == "running":
            return [each.nthreads for each in list(client.cluster.scheduler.workers.values())]
        try:
            if client.status != "running" or client.scheduler is None:
                raise ConnectionError
            count = client.scheduler.ncores if paused_too else client.scheduler.ncores_running
            return [*client.sync(count, callback_timeout=self._patience).values()]
        except (OSError, RuntimeError) as error:
            self._lost = SweepError("the scheduler has stopped answering")
            raise self._lost from error
