"""The cluster that a command runs on: which one it is, and what workers it has."""

import contextlib
import dataclasses
import importlib.util
import logging
import math
import pickle
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from pipeline.clusters.addresses import address_or_file
from pipeline.clusters.on_worker import pickled_call
from pipeline.errors import InputError, SweepError
from pipeline.options import between, duration, flag, option, quoted, read_fields, switch
from pipeline.wording import counted, listed, time_text

if TYPE_CHECKING:
    from distributed import Client

_log = logging.getLogger(__name__)

_MIN_TIMEOUT_SECONDS, _MAX_TIMEOUT_SECONDS = 3, 60
_CONNECT_TIMEOUT_SECONDS = 10
_POLL_SECONDS = 0.1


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
        address_or_file,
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
        for name in ("workers", "processes", "dashboard"):
            if getattr(self, name) and not self.is_local:
                other = "--scheduler" if self.scheduler else "SLURM"
                raise InputError(f"{flag(name)} is for a local cluster, not {other}")
        if self.dashboard and not importlib.util.find_spec("bokeh"):
            raise InputError("--dashboard needs bokeh: install puzzle-sweep's `dashboard` extra")

    @property
    def is_local(self) -> bool:
        return not self.scheduler and self.slurm is None

    def describe(self) -> str:
        if self.slurm is not None:
            from pipeline.clusters.slurm_settings import Settings

            return Settings(self.slurm).describe()
        if self.scheduler:
            return f"the scheduler at {self.scheduler}"
        return f"local, on {counted(self.workers, 'core') if self.workers else 'all cores'}"


class Cluster(contextlib.ExitStack):
    """A cluster that starts when it is first needed, and is closed on exit if we started it."""

    def __init__(self, options: ClusterOptions, client: "Client | None" = None) -> None:
        super().__init__()
        if client is not None:
            _check_client(client, options)
        self.options, self._client = options, client
        self._is_local = client is None and options.is_local
        self.in_process = self._is_local and not options.processes
        """Whether the worker is this very process, and so needs no checking."""
        self._maintain_workers: Callable[[int], None] = lambda workers: None
        """Looks after the workers that we started. Called often, with their current number."""
        self._failure: SweepError | None = None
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
        if self._failure:  # The next job fails at once, without the same wait.
            raise self._failure
        if self._client is None:
            self.check_time()
            try:
                self._client = self._start()
            except SweepError as error:
                self.check_time()
                self._failure = error
                raise
            from pipeline.clusters.dask_internals import ignore_late_timeouts

            ignore_late_timeouts(self._client)
        return self._client

    def workers(self) -> dict[str, int]:
        """By address, how many tasks each worker can run at once: none if it is paused.

        A task waits for ever on a cluster with no worker, so after `--wait` that is an error.
        """
        from pipeline.clusters.dask_internals import worker_threads

        workers = self.ask_scheduler(worker_threads)
        self._maintain_workers(len(workers))
        now, wait = time.monotonic(), self.options.wait
        if any(workers.values()):
            self._no_workers_since = math.inf
        elif self._no_workers_since == math.inf:
            self._no_workers_since = now
            _log.info("Waiting up to %s for a worker.", time_text(wait))
        elif now - self._no_workers_since > wait:
            state = "only paused workers, low on memory," if workers else "no worker"
            raise SweepError(f"the cluster has had {state} for {time_text(wait)} (see --wait)")
        return workers

    def await_worker(self, deadline: float) -> None:
        """Return once there is a worker, or at the deadline, on the monotonic clock."""
        if any(self.workers().values()):
            return
        # An adaptive cluster starts no worker until a task is waiting.
        demand = self.client().submit(int, pure=False)
        try:
            while time.monotonic() < deadline and not any(self.workers().values()):
                time.sleep(_POLL_SECONDS)
        finally:
            demand.release()

    def ask_workers(self, function: Callable[[], object]) -> dict[str, object]:
        """Each worker's result or error, by its address. Empty if one of them is frozen."""
        from pipeline.clusters.dask_internals import call_on_workers

        client, timeout = self.client(), self._timeout()
        try:
            answers = call_on_workers(client, timeout, pickle.loads, pickled_call(function))
        except TimeoutError:
            _log.info("Not every worker answered in %s: continuing.", time_text(timeout))
            return {}
        except (OSError, RuntimeError, AttributeError):  # The scheduler has gone.
            return {}
        # A worker that returns an OSError has just left.
        return {worker: each for worker, each in answers.items() if not isinstance(each, OSError)}

    def ask_scheduler(
        self, function: Callable[["Client", float], dict[str, Any]]
    ) -> dict[str, Any]:
        """Call a function that takes a client and a timeout."""
        self.check_time()
        client = self.client()
        try:
            return function(client, self._timeout())
        except (OSError, RuntimeError) as error:
            self.check_time()
            self._failure = SweepError("the scheduler has stopped answering")
            raise self._failure from error

    def restart(self, workers: set[str]) -> None:
        """Restart these workers, whose tasks can't be stopped in any other way."""
        from pipeline.clusters.dask_internals import kill_workers

        if self._is_local:
            self.close()
            self._client = None
            return
        names = listed(sorted(workers))
        _log.info("Restarting %s, where a shard could not be interrupted.", names)
        if left := workers - kill_workers(self.client(), workers):
            names = listed(sorted(left), len(left))
            _log.warning("A shard may still be running on %s: no nanny stopped it.", names)

    def _timeout(self) -> float:
        """How long a scheduler or a worker may be silent."""
        return min(max(self._max_wait(), _MIN_TIMEOUT_SECONDS), _MAX_TIMEOUT_SECONDS)

    def _max_wait(self) -> float:
        return max(0, min(self.options.wait, self._stop_at - time.monotonic()))

    def _start(self) -> "Client":
        options = self.options
        if options.scheduler:
            from pipeline.clusters.existing import existing_client, scheduler_address

            address = scheduler_address(options.scheduler, self._max_wait())
            timeout = min(self._timeout(), _CONNECT_TIMEOUT_SECONDS)
            return self.enter_context(existing_client(address, timeout))
        if options.slurm is not None:
            from pipeline.clusters.slurm import slurm_cluster

            started = slurm_cluster(options.slurm, self.check_time)
        elif options.processes:
            from pipeline.clusters.processes import process_cluster

            started = process_cluster(options.workers, self.check_time, dashboard=options.dashboard)
        else:
            from pipeline.clusters.local import local_client

            return self.enter_context(local_client(options.workers, dashboard=options.dashboard))
        client, self._maintain_workers = self.enter_context(started)
        return client


def _check_client(client: object, options: ClusterOptions) -> None:
    from distributed import Client

    for name in ("workers", "processes", "scheduler"):
        if getattr(options, name):
            raise InputError(f"client gives the cluster, so {name} can't be given too")
    if not isinstance(client, Client):
        raise InputError(f"client: {quoted(client)} is not a distributed.Client")
    if client.asynchronous:
        raise InputError("client: it is asynchronous, and pipeline.run needs one that blocks")
