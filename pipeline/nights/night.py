"""A night: each job goes on with its last run or begins a dated one, and old runs make room."""

import contextlib
import dataclasses
import json
import logging
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import pipeline
from pipeline.engine.planning import OtherRunError, Plan, make_plan
from pipeline.engine.runner import Outcome
from pipeline.errors import InputError, SweepError
from pipeline.logs import attach_log_handler
from pipeline.nights.config import Config
from pipeline.nights.job_queue import JobQueue, JobResult, Progress
from pipeline.nights.jobs import NIGHTS, Job
from pipeline.runs.folders import Folder
from pipeline.runs.format import REPORT, now
from pipeline.runs.locks import BusyError
from pipeline.runs.store import LATEST, TIME_FORMAT, Store, dated_runs, folder_at, time_names

_log = logging.getLogger(__name__)

LOGS = "_logs"


class Night(JobQueue):
    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._nights = folder_at(config.under_out(NIGHTS))
        self._began_at = now()
        self.log_name = ""
        """Under `nights`, and without `.log` or `.json`."""

    def plan(self, job: Job) -> Plan:
        folder = self._nights.inside(job.name)
        last = next(dated_runs(folder), None)
        if last and not (job.repeat and _is_concluded(last)):
            with contextlib.suppress(OtherRunError):
                return self._plan_in(job, last.name)
        return self._plan_in(job, _next_name(time_names(folder)))

    def conclude(self, result: JobResult, outcome: Outcome) -> None:
        job, store = result.job, outcome.plan.store
        folder = self._nights.inside(job.name)
        folder.link(LATEST, store.name)
        older = [run for run in dated_runs(folder) if run.name < store.name and run.marked_finished]
        if job.repeat and older:
            result.errors += self._compare(older[0], store)
        if not _is_concluded(store):
            pipeline.report(store.folder.location)
        if job.keep and not result.errors:  # After another answer, the old one is evidence.
            for run in older[job.keep - 1 :]:
                with contextlib.suppress(BusyError):
                    run.delete()
                    _log.debug("%s: deleted %s", job.name, run.folder.location)

    def run(self, progress: Progress) -> None:
        """`BusyError` if the last night is still running."""
        try:
            self._nights.check_writable()
            self._nights.make(LOGS)
            earlier = [name.partition(".")[0] for name, _ in self._nights.sizes(LOGS)]
        except OSError as error:
            reason = error.strerror or error
            raise InputError(f"{self._nights.location} can't be written: {reason}") from None
        self.log_name = f"{LOGS}/{_next_name(earlier)}"
        with self._lock(), attach_log_handler(_LogFile(self._nights, f"{self.log_name}.log")):
            _log.debug("The night of %s begins.", self.config.path)
            super().run(progress)
            _log.debug("The night ends.")
            text = json.dumps(self.summary(), indent=2) + "\n"
            try:
                self._nights.write(f"{self.log_name}.json", text)
            except OSError as error:
                _log.warning("The night's summary can't be written: %s", error)

    def summary(self) -> dict[str, object]:
        log = self.config.under_out(NIGHTS, f"{self.log_name}.log")
        return {"began": self._began_at, "log": log, **super().summary()}

    @contextlib.contextmanager
    def _lock(self) -> Iterator[None]:
        """Job by job, so that configs with other jobs can share `out` and the hour."""
        with contextlib.ExitStack() as stack:
            for name in sorted(job.name for job in self.config.jobs):
                folder = self._nights.inside(name)
                stack.callback(folder.remove_if_empty)
                stack.enter_context(folder.locked())
            yield

    def _plan_in(self, job: Job, name: str) -> Plan:
        out = self.config.under_out(NIGHTS, job.name, name)
        return make_plan(job.search, dataclasses.replace(job.options, out=out, overwrite=False))

    def _compare(self, last: Store, new: Store) -> list[str]:
        if last.manifest.question != new.manifest.question:
            return []
        try:
            comparison = pipeline.diff(last.folder.location, new.folder.location)
        except (InputError, SweepError, OSError) as error:  # It must not hold up later nights.
            return [f"the run can't be compared with the last: {error}"]
        heading = f"the same question got another answer than in {last.folder.location}:"
        return [] if comparison.same else ["\n".join([heading, *comparison.lines()])]


def _is_concluded(run: Store) -> bool:
    """The report comes after the comparison, so a night that was stopped before it has neither."""
    return run.marked_finished and run.folder.size(REPORT) is not None


def _next_name(taken: list[str]) -> str:
    """The time now, but after every name that is taken, even if the clock has been set back."""
    moment = datetime.now(UTC)
    for name in taken:
        with contextlib.suppress(ValueError, OverflowError):
            then = datetime.strptime(name, TIME_FORMAT).replace(tzinfo=UTC)
            moment = max(moment, then + timedelta(seconds=1))
    return moment.strftime(TIME_FORMAT)


class _LogFile(logging.Handler):
    """Written whole at each line, since an object store can't append and a kill gives no notice."""

    def __init__(self, folder: Folder, name: str) -> None:
        super().__init__()
        self._folder, self._file_name, self._text = folder, name, ""

    def emit(self, record: logging.LogRecord) -> None:
        self._text += f"{now()} {self.format(record)}\n"
        with contextlib.suppress(OSError):  # A full disk is reported by the job that meets it.
            self._folder.write(self._file_name, self._text)
