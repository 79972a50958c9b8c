"""The cluster that a command runs on: which one it is, and what workers it has."""

import contextlib
import dataclasses
import importlib.util
import logging
import math
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from pipeline.clusters.backend import Backend, within
from pipeline.errors import InputError, SweepError
from pipeline.options import between, duration, location, option, quoted, read_fields, switch
from pipeline.wording import time_text

if TYPE_CHECKING:
    from distributed import Client

_log = logging.getLogger(__name__)

_SHORTEST_TIMEOUT_SECONDS, _LONGEST_TIMEOUT_SECONDS = 3, 60
_CONNECT_TIMEOUT_SECONDS = 10
_RESTART_TIMEOUT_SECONDS = 10


class TimeLimitError(Exception):
    """The time that `Cluster.time_limit` allowed has run out."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class ClusterOptions:
    workers: int | None = option(
        None, between(1, 4096), "Cores of the local cluster. By default, all that may be used."
    )
    processes: bool = switch("Give each local core a process, for a search in plain Python.")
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
    """What `slurm_settings.read_settings` gave. Only a config can give this."""

    def __post_init__(self) -> None:
        read_fields(self)
        if self.scheduler and self.slurm is not None:
            raise InputError("a cluster is either a scheduler or SLURM, not both")
        if self.scheduler or self.slurm is not None:
            other = "--scheduler" if self.scheduler else "SLURM"
            if self.workers or self.dashboard:
                raise InputError(f"--workers and --dashboard are for a local cluster, not {other}")
            if self.processes:
                raise InputError(f"--processes is for a local cluster, not {other}")
        if self.dashboard and not importlib.util.find_spec("bokeh"):
            raise InputError("--dashboard needs bokeh: install puzzle-sweep's `dashboard` extra")


class Cluster(contextlib.ExitStack):
    """A cluster that starts when it is first needed, and is closed on exit if we started it."""

    def __init__(self, options: ClusterOptions, client: "Client | None" = None) -> None:
        super().__init__()
        if client is not None:
            _check_client(client, options)
        self.options = options
        self._is_local = client is None and not options.scheduler and options.slurm is None
        self.in_process = self._is_local and not options.processes
        """Whether the worker is this very process, and so needs no checking."""
        self._backend = None if client is None else Backend(client)
        self._lost: SweepError | None = None
        self._no_workers_since = self._stop_at = math.inf

    @contextlib.contextmanager
    def time_limit(self, stop_at: float) -> Iterator[None]:
        """Past this time on the monotonic clock, every wait raises `TimeLimitError`."""
        self._stop_at = stop_at
        try:
            yield
        finally:
            self._stop_at = math.inf

    def check_time(self) -> None:
        if time.monotonic() >= self._stop_at:
            raise TimeLimitError

    def client(self) -> "Client":
        return self._started().client

    def workers(self) -> dict[str, int]:
        """By address, how many tasks each worker can run at once: none if it is paused.

        A task waits for ever on a cluster with no worker, so after `--wait` that is an error.
        """
        from pipeline.clusters.dask_internals import worker_threads

        workers = self.ask_scheduler(worker_threads)
        self._started().maintain(len(workers))
        now, wait = time.monotonic(), self.options.wait
        if any(workers.values()):
            self._no_workers_since = math.inf
        elif self._no_workers_since == math.inf:
            self._no_workers_since = now
            _log.info("Waiting up to %s for a worker.", time_text(wait))
        elif now - self._no_workers_since > wait:
            state = "only workers that are paused for want of memory" if workers else "no worker"
            raise SweepError(f"the cluster has had {state} for {time_text(wait)} (see --wait)")
        return workers

    def ask_scheduler(
        self, question: Callable[["Client", float], dict[str, Any]]
    ) -> dict[str, Any]:
        """The answer to a question that takes a client and a timeout."""
        self.check_time()
        client = self.client()
        try:
            return question(client, self.timeout())
        except (OSError, RuntimeError) as error:
            self.check_time()
            self._lost = SweepError("the scheduler has stopped answering")
            raise self._lost from error

    def timeout(self) -> float:
        """How long a scheduler or a worker may be silent."""
        allowed = min(self.options.wait, self._stop_at - time.monotonic())
        return min(max(allowed, _SHORTEST_TIMEOUT_SECONDS), _LONGEST_TIMEOUT_SECONDS)

    def restart(self, workers: set[str]) -> None:
        """Be rid of these workers, whose tasks can't be stopped in any other way."""
        if self._is_local:
            self.close()
            self._backend = None
            return
        client, names = self.client(), ", ".join(sorted(workers))
        _log.info("Restarting %s, where a shard could not be interrupted.", names)
        try:
            within(_RESTART_TIMEOUT_SECONDS, lambda: client.restart_workers(sorted(workers)))
        except Exception as error:
            _log.warning("A shard may still be running on %s: %s", names, str(error) or "no answer")

    def _started(self) -> Backend:
        if self._lost:  # The next job need not wait to learn the same.
            raise self._lost
        if self._backend is None:
            self.check_time()
            try:
                self._backend = self.enter_context(self._new_backend())
            except SweepError as error:
                self.check_time()
                self._lost = error
                raise
        return self._backend

    def _new_backend(self) -> contextlib.AbstractContextManager[Backend]:
        options = self.options
        if options.scheduler:
            from pipeline.clusters.existing import existing_cluster, scheduler_address

            wait = min(options.wait, self._stop_at - time.monotonic())
            address = scheduler_address(options.scheduler, max(wait, 0))
            return existing_cluster(address, min(self.timeout(), _CONNECT_TIMEOUT_SECONDS))
        if options.slurm is not None:
            from pipeline.clusters.slurm import slurm_cluster

            return slurm_cluster(options.slurm, self.check_time)
        if options.processes:
            from pipeline.clusters.processes import process_cluster

            return process_cluster(options.workers, self.check_time, dashboard=options.dashboard)
        from pipeline.clusters.local import thread_cluster

        return thread_cluster(options.workers, dashboard=options.dashboard)


def _check_client(client: object, options: ClusterOptions) -> None:
    from distributed import Client

    if options.workers or options.scheduler:
        raise InputError("client gives the cluster, so workers and scheduler can't also")
    if options.processes:
        raise InputError("client gives the cluster, and processes is for a local one")
    if not isinstance(client, Client):
        raise InputError(f"client: {quoted(client)} is not a distributed.Client")
    if client.asynchronous:
        raise InputError("client: it is asynchronous, and pipeline.run needs one that blocks")
