"""Every use of a name that Dask or dask-jobqueue doesn't document, and so may move.

tests/clusters/test_dask_internals.py checks each of them.
"""

import re
import shlex
from collections.abc import Callable
from typing import Any

from dask.system import CPU_COUNT
from distributed import Client, Nanny, Scheduler, Status, Worker, get_worker
from distributed.comm.inproc import global_manager
from distributed.stealing import WorkStealing
from distributed.utils import silence_logging_cmgr as silenced_logs

from pipeline.signals import sigint_restored

__all__ = ["CPU_COUNT", "silenced_logs"]

_KILL_TIMEOUT_SECONDS = 2
_NANNY_TIMEOUT_SECONDS = 5

WORK_STEALING = {"stealing": WorkStealing}
"""The scheduler's extension that moves a waiting task to an idle worker."""


class _WithoutHTTP:
    """Dask opens an HTTP port on every scheduler and worker, even with no route to serve."""

    def start_http_server(self, *_: Any, **__: Any) -> None:
        pass


class SchedulerWithoutHTTP(_WithoutHTTP, Scheduler):
    pass


class LocalWorker(_WithoutHTTP, Worker):
    async def close(self, timeout: float = 0, **details: Any) -> str | None:  # type: ignore[override]
        # Dask would wait for a thread that is compiling a kernel, which nothing can interrupt.
        return await super().close(timeout=1, **details)


def name_inproc_host() -> None:
    """To name an in-process address, Dask would look for a route to a host on the internet."""
    global_manager._ip = global_manager._ip or "127.0.0.1"


def ignore_late_timeouts(client: Client) -> None:
    """A stream's batching timer may expire as the loop stops, and asyncio would then print it."""

    def report(loop: Any, context: dict[str, Any]) -> None:
        if loop.is_running() or not isinstance(context.get("exception"), TimeoutError):
            loop.default_exception_handler(context)

    loop: Any = client.loop
    loop.asyncio_loop.set_exception_handler(report)


def worker_threads(client: Client, timeout: float) -> dict[str, int]:
    """By address, the threads in which each worker will start tasks: none if it is paused."""
    if client.status != "running" or client.scheduler is None:
        raise ConnectionError
    scheduler = getattr(client.cluster, "scheduler", None)
    # One in this process is read in place. It would seem silent while a shard held the GIL.
    if isinstance(scheduler, Scheduler) and scheduler.status == Status.running:
        workers = list(scheduler.workers.values())
        return {each.address: each.nthreads * (each.status == Status.running) for each in workers}
    every = client.sync(client.scheduler.ncores, callback_timeout=timeout)
    running = client.sync(client.scheduler.ncores_running, callback_timeout=timeout)
    return dict.fromkeys(every, 0) | running


def contact_address(scheduler: Any) -> str:
    """The address that workers are to be given."""
    return scheduler.contact_address or scheduler.address


def tls_address(scheduler: Scheduler) -> str:
    """Of a scheduler that listens on several addresses."""
    addresses = (each.contact_address for each in scheduler.listeners)
    return next(each for each in addresses if each.startswith("tls://"))


def keys_by_worker(client: Client, timeout: float) -> dict[str, list[str]]:
    """The tasks that each worker has been given. `Client.processing` has no timeout."""
    scheduler: Any = client.scheduler
    return client.sync(scheduler.processing, callback_timeout=timeout)


def call_on_workers(client: Client, timeout: float, *call: Any) -> dict[str, object]:
    """Each worker's answer or error. The timeout is an argument of `Client.sync`."""
    return client.run(*call, on_error="return", callback_timeout=timeout)


def kill_workers(client: Client, workers: set[str]) -> set[object]:
    """Have nannies kill these workers, and start others. Returns the addresses of those killed.

    `Client.restart_workers` would wait for the new ones, and restart none if one had no nanny.
    """
    details: dict[str, Any] = {"workers": sorted(workers), "nanny": True, "on_error": "ignore"}
    try:
        answers = client.run(_kill_worker, **details, callback_timeout=_NANNY_TIMEOUT_SECONDS)
    except Exception:  # A worker or the scheduler has gone, or a nanny is frozen.
        return set()
    return set(answers.values())  # The keys are mixed up if a worker has no nanny.


async def _kill_worker(dask_worker: Nanny) -> str:
    address = dask_worker.contact_address or dask_worker.worker_address
    await dask_worker.kill(timeout=_KILL_TIMEOUT_SECONDS)
    return address


def cancellation_check() -> Callable[[], bool]:
    """In a task: a function that says whether it has been cancelled, or its worker is leaving."""
    worker = get_worker()
    task = worker.state.tasks.get(worker.get_current_task())
    closing = (Status.closing, Status.closed)
    return lambda: task is None or task.state == "cancelled" or worker.status in closing


def slurm_job_classes() -> tuple[Any, Any]:
    """dask-jobqueue's class of a SLURM job, and the base that takes most of its arguments."""
    with sigint_restored():  # Importing dask-jobqueue makes Ctrl-C exit with status 0.
        from dask_jobqueue.core import Job
        from dask_jobqueue.slurm import SLURMJob
    return SLURMJob, Job


def slurm_script(scheduler: str, name: str, arguments: dict[str, Any]) -> str:
    """The batch script of a job whose workers join this scheduler."""
    job = slurm_job_classes()[0](scheduler, name=name, **arguments)
    # dask-jobqueue writes the job's name and its logs' paths unquoted.
    job.job_header = re.sub(
        r"(?m)^(#SBATCH -[Jeo] )([^\"'].*)",
        lambda line: line[1] + shlex.quote(line[2]),
        job.job_header,
    )
    return job.job_script()
