"""Runs a config's jobs in turn on one cluster, so that none fails or starves another.

Each job is guaranteed an equal share of the time. What the quick ones leave goes to those after
them, and then, round after round, to those that were cut short.
"""

import contextlib
import dataclasses
import functools
import logging
import math
import time
import traceback
from collections.abc import Callable
from typing import Any, Literal

from pipeline.clusters.cluster import Cluster
from pipeline.engine.planning import Plan, make_plan
from pipeline.engine.runner import OnProgress, Outcome, execute
from pipeline.errors import InputError, NoInputError, SweepError
from pipeline.locations import without_secrets
from pipeline.nights.config import Config
from pipeline.nights.findings import unmet
from pipeline.nights.jobs import Job
from pipeline.runs.folders import folder_at
from pipeline.runs.format import Totals
from pipeline.runs.store import Store
from pipeline.wording import counted, time_text

_log = logging.getLogger(__name__)

State = Literal["finished", "skipped", "empty", "unfinished", "failed"]
Progress = Callable[[str], contextlib.AbstractContextManager[OnProgress]]
"""Shows the progress of the job with this name."""


@dataclasses.dataclass
class JobResult:
    job: Job
    state: State = "unfinished"
    outcome: Outcome | None = None
    """Of its last turn."""
    seconds: float = 0.0
    shards_gained: int = 0
    errors: list[str] = dataclasses.field(default_factory=list)
    note: str = ""
    needs_more_time: bool = False
    """It stopped only because its share of the config's time ran out."""

    def summary(self) -> dict[str, Any]:
        """A search command's summary, with the job's `status`."""
        not_started: dict[str, Any] = {
            "search": self.job.search.name,
            "out": None,
            "finished": False,
        }
        not_started |= {"shards": 0, "shards_done": 0, "rows": {}, "findings": {}}
        run = self.outcome.summary() if self.outcome else not_started
        own = {"shards_gained": self.shards_gained, "seconds": round(self.seconds, 3)}
        return {"job": self.job.name, "status": self.state, **run, **own, "errors": self.errors}

    def line(self) -> str:
        words = f"{self.job.name}: {self.state}"
        if self.outcome:
            progress = self.outcome.progress
            words += f", {progress.totals.shards:,} of {counted(len(progress.done), 'shard')}"
            words += f" in {self.outcome.plan.out}, {time_text(self.seconds)}"
        return f"{words} ({self.note})" if self.note else words

    def time_left(self, limit: float | None) -> float:
        """Of one of the job's own limits."""
        return math.inf if limit is None else max(0.0, limit - self.seconds)


class JobQueue:
    """The jobs of `sweep run`, each with its own folder under `out`."""

    def __init__(self, config: Config, *, overwrite: bool = False) -> None:
        self.config, self._overwrite = config, overwrite
        self.results: list[JobResult] = []
        """Empty until it runs."""
        self._began = time.monotonic()

    @property
    def finished(self) -> bool:
        states = {result.state for result in self.results}
        return bool(states) and not states & {"unfinished", "failed"}

    def plan(self, job: Job) -> Plan:
        out, overwrite = self.config.out / job.name, self._overwrite or job.options.overwrite
        search = job.search_to_resume(None if overwrite else Store.find(folder_at(out)))
        return make_plan(search, dataclasses.replace(job.options, out=out, overwrite=overwrite))

    def finalize(self, result: JobResult, outcome: Outcome) -> None:
        """What follows once a job's run is finished, even if it was so already."""
        errors = list(unmet(result.job.expect, outcome.summary()["findings"]))
        result.errors += errors
        outcome.plan.store.set_rejection("; ".join(errors) or None)

    def run(self, progress: Progress) -> None:
        """Whatever goes wrong in a job, and an interrupt too, is recorded in `results`."""
        waiting = self.results = [JobResult(job) for job in self.config.jobs]
        budget = min(self.config.limits.values())
        ends, min_share = time.monotonic() + budget, budget / len(waiting)
        try:
            with Cluster(self.config.cluster) as cluster:
                while waiting:
                    for place, result in enumerate(waiting):
                        share = max((ends - time.monotonic()) / (len(waiting) - place), min_share)
                        if share > 0 or result.outcome is None:
                            self._run_job(result, share, cluster, progress)
                    has_time = time.monotonic() < ends
                    waiting, min_share = (
                        [each for each in waiting if has_time and each.needs_more_time],
                        0.0,
                    )
        except KeyboardInterrupt:
            _log.info("Stopped by a signal.")

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "config": str(self.config.path),
            "finished": self.finished,
            "seconds": round(time.monotonic() - self._began, 3),
            "jobs": [result.summary() for result in self.results],
        }

    def _run_job(
        self, result: JobResult, share: float, cluster: Cluster, progress: Progress
    ) -> None:
        began, options = time.monotonic(), result.job.options
        try:
            plan = self._next_plan(result, share, began)
            with progress(result.job.name) as on_progress:
                if result.job.expect:
                    on_progress = _rejecting_until_judged(plan.store, on_progress)
                outcome = result.outcome = execute(plan, cluster, on_progress)
            result.errors += outcome.errors
            result.shards_gained += outcome.shards_run
            if outcome.finished:
                self.finalize(result, outcome)
                result.state = "finished" if outcome.shards_run or result.seconds else "skipped"
            if outcome.interrupted:
                raise KeyboardInterrupt
        except NoInputError as error:
            result.state, result.note = "empty", str(error)
        except Exception as error:
            if not isinstance(error, InputError | SweepError):
                trace = without_secrets(traceback.format_exc().rstrip())
                _log.debug("%s raised an error:\n%s", result.job.name, trace)
            result.errors.append(error_text(error))
        finally:
            spent = time.monotonic() - began
            result.seconds += spent
            result.state = "failed" if result.errors else result.state
            has_time = all(map(result.time_left, (options.max_time, options.stop_after)))
            result.needs_more_time = result.state == "unfinished" and spent >= share and has_time
            for line in (result.line(), *result.errors):
                _log.debug("%s", line)

    def _next_plan(self, result: JobResult, share: float, began: float) -> Plan:
        job = result.job
        if result.outcome:
            plan = dataclasses.replace(result.outcome.plan, resumes=True, replaces=None)
        else:
            plan = self.plan(job)
        is_finished = plan.resumes and plan.store.marked_finished
        verb = "checking" if is_finished else "resuming" if plan.resumes else "making"
        _log.debug("%s: %s %s", job.name, verb, plan.out)
        own_stop = began + result.time_left(job.options.stop_after)
        stop_at = min(own_stop, self._began + self.config.limits["stop_after"])
        options = dataclasses.replace(
            plan.options,
            max_time=_as_option(min(share, result.time_left(job.options.max_time))),
            stop_after=_as_option(stop_at - time.monotonic()),
        )
        return dataclasses.replace(plan, options=options, is_job=True)


def _rejecting_until_judged(run: Store, on_progress: OnProgress) -> OnProgress:
    """So that a kill just after the last shard can't leave an unjudged run as `latest`.

    The first report of progress is the first moment at which the run exists.
    """
    reject_once = functools.cache(run.set_rejection)

    def report(totals: Totals, shards: int) -> None:
        reject_once("its findings have not been checked against `expect`")
        on_progress(totals, shards)

    return report


def error_text(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return "It was stopped by a signal."
    is_ours = isinstance(error, InputError | SweepError)
    return str(error) if is_ours else without_secrets(f"{type(error).__name__}: {error}")


def _as_option(seconds: float) -> float | None:
    return None if seconds == math.inf else round(max(0.0, seconds), 3)
