"""A scheduler in this process, with workers in SLURM jobs that are replaced as they end.

dask-jobqueue writes each job's script. Which jobs live is asked of SLURM itself, since
one that dies in the queue, or before its worker has joined, is never seen by Dask.
"""

import contextlib
import inspect
import itertools
import logging
import re
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pipeline.errors import InputError, SweepError
from pipeline.options import between, quoted
from pipeline.wording import counted

_log = logging.getLogger(__name__)

_NOT_FOR_A_CONFIG = {"self", "scheduler", "loop", "asynchronous", "n_workers", "job_cls"}
_NOT_FOR_A_CONFIG |= {"scheduler_cls", "host", "dashboard_address"}
_SHORTEST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 2, 60
_ANSWER_SECONDS = 60
_TRIES = 3


def slurm_keys() -> list[str]:
    """The settings that `[cluster.slurm]` may have."""
    return ["jobs", *sorted(set().union(*map(_arguments, _classes())))]


def check_slurm(settings: dict[str, Any]) -> None:
    """Refuse settings from which no job's script could be written."""
    try:
        between(1, 10_000)(settings.get("jobs", 1))
    except InputError as error:
        raise InputError(f"jobs: {error}") from None
    _, job_class, base_class = _classes()
    # A job makes its log directory at once, and its security is an object by then.
    own = (_arguments(job_class) | _arguments(base_class)) - {"log_directory", "security"}
    arguments = {key: value for key, value in _with_defaults(settings).items() if key in own}
    try:
        job_class("tcp://scheduler:8786", **arguments).job_script()
    except (ValueError, TypeError, ArithmeticError, AttributeError) as error:
        lacks_size = "how much cores and memory" in str(error)
        raise InputError("give each job's `cores` and `memory`" if lacks_size else error) from None


@contextlib.contextmanager
def slurm_jobs(settings: dict[str, Any]) -> Iterator["Jobs"]:
    from distributed import Client

    arguments = _with_defaults(settings)
    wanted = int(arguments.pop("jobs", 1))
    with contextlib.ExitStack() as stack:
        try:
            cluster = stack.enter_context(_classes()[0](**arguments))
            stack.callback(_delete_keys, cluster)
            client = stack.enter_context(contextlib.closing(Client(cluster, set_as_default=False)))
        except (OSError, ValueError, TypeError, RuntimeError, ImportError) as error:
            raise SweepError(f"the scheduler for SLURM can't start: {error}") from error
        jobs = stack.enter_context(contextlib.closing(Jobs(client, wanted)))
        jobs.fill()
        _log.info("Submitted %s to SLURM.", counted(wanted, "job"))
        yield jobs


class Jobs:
    def __init__(self, client: Any, wanted: int) -> None:
        self.client, self._wanted = client, wanted
        self._jobs: list[Any] = []
        # An interrupt must not cut `sbatch` short, or we would never learn which job to cancel.
        self._submitter = ThreadPoolExecutor(1)
        self._numbers = itertools.count()
        self._workers = self._failed_starts = 0
        self._pause, self._looked = _SHORTEST_PAUSE_SECONDS, time.monotonic()

    def tend(self, workers: int) -> None:
        """Replace the jobs that have ended. While nothing changes, SLURM is asked ever less."""
        if workers != self._workers:
            self._workers, self._pause = workers, _SHORTEST_PAUSE_SECONDS
        if workers:
            self._failed_starts = 0
        elif self._failed_starts >= _TRIES * self._wanted:
            raise SweepError("SLURM's jobs keep ending with no worker started: see their logs")
        if time.monotonic() - self._looked < self._pause:
            return
        self._pause = min(2 * self._pause, _LONGEST_PAUSE_SECONDS)
        try:
            self._forget_ended()
            if self._failed_starts < _TRIES * self._wanted:
                self.fill()
        except SweepError as error:  # The workers that we have go on, and we will ask again.
            _log.warning("%s", error)
        self._looked = time.monotonic()

    def fill(self) -> None:
        cluster = self.client.cluster
        address = cluster.scheduler.contact_address or cluster.scheduler.address
        while len(self._jobs) < self._wanted:
            name = f"sweep-{next(self._numbers)}"
            job = cluster.new_spec["cls"](address, name=name, **cluster.new_spec["options"])
            self._submitter.submit(self._submit, job).result()

    def close(self) -> None:
        self._submitter.shutdown()
        if numbers := [job.job_id for job in self._jobs]:
            try:
                _ask([*shlex.split(self._jobs[0].cancel_command), *numbers])
            except SweepError as error:
                _log.warning("SLURM's jobs %s may still be there: %s", " ".join(numbers), error)

    def _submit(self, job: Any) -> None:
        with job.job_file() as script:
            answer = _ask([*shlex.split(job.submit_command), script])
        if not (found := re.search(job.job_id_regexp, answer)):
            raise SweepError(f"sbatch gave no job's number: {quoted(answer)}")
        job.job_id = found["job_id"]
        self._jobs.append(job)

    def _forget_ended(self) -> None:
        lines = _ask(["squeue", "--noheader", "--all", "--me", "--format=%i %T"]).splitlines()
        alive = {line.partition(" ")[0] for line in lines if not line.endswith("COMPLETING")}
        for job in [job for job in self._jobs if job.job_id not in alive]:
            _log.info("SLURM job %s has ended.", job.job_id)
            self._jobs.remove(job)
            self._failed_starts += not self._workers
            self._pause = _SHORTEST_PAUSE_SECONDS


def _ask(command: list[str]) -> str:
    try:
        # In a session of its own, so that the terminal's Ctrl-C doesn't reach it.
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=_ANSWER_SECONDS, start_new_session=True
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise SweepError(f"{command[0]} failed: {error}") from None
    if done.returncode:
        reason = " ".join(done.stderr.split()) or f"its exit status was {done.returncode}"
        raise SweepError(f"{command[0]} failed: {reason}")
    return done.stdout


def _delete_keys(cluster: Any) -> None:
    """dask-jobqueue leaves its temporary TLS files to the garbage collector, which may not come."""
    for name in ("ca_file", "cert", "key"):
        if file := getattr(cluster, f"_job_{name}", None):
            with contextlib.suppress(OSError):
                file.close()


def _with_defaults(settings: dict[str, Any]) -> dict[str, Any]:
    """Ours, unless the config, or Dask's own configuration, says otherwise."""
    import dask.config

    # Kernels release the GIL, so one process can fill a job's cores.
    defaults = {"processes": 1, "python": shlex.quote(sys.executable)}
    defaults = {
        key: dask.config.get(f"jobqueue.slurm.{key}", None) or value
        for key, value in defaults.items()
    }
    scheduler = {
        "dashboard_address": "127.0.0.1:0",
        **dask.config.get("jobqueue.slurm.scheduler-options", {}),
        **settings.get("scheduler_options", {}),
    }
    scheduler = {key.replace("-", "_"): value for key, value in scheduler.items()}
    return {"silence_logs": "critical", **defaults, **settings, "scheduler_options": scheduler}


def _classes() -> tuple[Any, Any, Any]:
    """`SLURMCluster`, and the two classes to which it hands most of its arguments."""
    on_interrupt = signal.getsignal(signal.SIGINT)
    try:
        from dask_jobqueue.core import Job
        from dask_jobqueue.slurm import SLURMCluster, SLURMJob
    except ImportError:
        raise InputError("it needs dask-jobqueue: install puzzle-sweep's `slurm` extra") from None
    finally:
        # Importing dask-jobqueue makes Ctrl-C exit with status 0.
        if signal.getsignal(signal.SIGINT) is not on_interrupt:
            signal.signal(signal.SIGINT, on_interrupt)
    return SLURMCluster, SLURMJob, Job


def _arguments(cls: Any) -> set[str]:
    parameters = inspect.signature(cls.__init__).parameters.values()
    return {each.name for each in parameters if each.kind != each.VAR_KEYWORD} - _NOT_FOR_A_CONFIG
