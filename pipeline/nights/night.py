"""A night: it runs a config's jobs into dated runs, keeps a log, and notifies of failures."""

import contextlib
import dataclasses
import logging
import socket
from collections.abc import Collection, Iterator
from typing import Any

import pipeline
from pipeline.engine.planning import OtherRunError, Plan, make_plan
from pipeline.engine.runner import Outcome
from pipeline.errors import InputError
from pipeline.logs import attach_log_handler
from pipeline.nights.config import Config
from pipeline.nights.findings import headline
from pipeline.nights.job_queue import JobQueue, JobResult, Progress, error_text
from pipeline.nights.jobs import Job
from pipeline.nights.logs import FIRST_LINE, NightLog
from pipeline.nights.notifications import notify
from pipeline.output_names import NIGHTS
from pipeline.runs.folders import Folder
from pipeline.runs.format import REPORT
from pipeline.runs.locks import BusyError
from pipeline.runs.lookup import ALIASES, dated_runs, good_runs, next_time_name, time_names
from pipeline.runs.status import run_status
from pipeline.runs.store import Store
from pipeline.search import Search
from pipeline.wording import listed

_log = logging.getLogger(__name__)

_MAX_ERRORS_PER_JOB, _MAX_BODY_CHARACTERS = 3, 4000
_REPORT_FAILED = "_report_failed"
"""In a job's folder, it names a run that lacks only its report, so that the job can move on."""


class Night:
    def __init__(self, config: Config) -> None:
        self._config = config
        self.queue, self.log = NightlyQueue(config), NightLog()
        self.errors: list[str] = []
        """What went wrong outside any job."""
        self._is_notified = False

    def run(self, progress: Progress) -> None:
        """An error that stops the whole night is logged, notified, and then raised.

        If the last night is still running, that is only notified, and this one writes no file.
        """
        with attach_log_handler(self.log):
            _log.debug(FIRST_LINE, self._config.path)
            try:
                self._run_jobs(progress)
            except BusyError:
                out = self._config.out
                self.errors.append(f"The last night is still running in {out}, so this one exits.")
                _log.warning("%s", self.errors[-1])
            except (Exception, KeyboardInterrupt) as error:
                self.errors.append(error_text(error))
                _log.debug("%s", self.errors[-1])
                raise
            finally:
                self._end()

    def failures(self) -> list[str]:
        """What someone must be told, if anything."""
        job_errors = (
            f"{result.job.name}: {error}"
            for result in self.queue.results
            for error in result.errors[:_MAX_ERRORS_PER_JOB]
        )
        return [*self.errors, *job_errors, *self.stalled_jobs()]

    def stalled_jobs(self) -> list[str]:
        return [
            f"{result.job.name}: it is unfinished, and made no progress"
            for result in self.queue.results
            if result.state == "unfinished" and not result.shards_gained
        ]

    def needs_attention(self) -> bool:
        """A notification that isn't sent counts too: one about a failure would not be either."""
        return bool(self.failures()) or not self._is_notified

    def summary(self) -> dict[str, Any]:
        """What `--json` prints, and what is kept beside the log."""
        jobs = self.queue.summary()
        jobs["finished"] &= not self.errors
        began = self._config.began
        return {"began": began, "log": self.log.location, **jobs, "errors": self.errors}

    def _run_jobs(self, progress: Progress) -> None:
        try:
            self._config.checked()
        except Exception:
            with contextlib.suppress(InputError):  # The config's own error matters more.
                self._open_log()
            raise
        with self.queue.locked():
            self._open_log()
            self.queue.run(progress)

    def _open_log(self) -> None:
        nights = self._config.nights_folder
        try:
            self.log.open(nights)
        except OSError as error:
            reason = error.strerror or error
            raise InputError(f"{nights.location} can't be written: {reason}") from None

    def _end(self) -> None:
        """The results are stored first, so that a notification can't cost any."""
        _log.debug("The night ends.")
        try:
            self.log.finish(self.summary())
        except Exception as error:  # Whatever it is, the notification must still go.
            self.errors.append(f"The night's log and summary can't be written: {error}")
            _log.warning("%s", self.errors[-1])
        failed = bool(self.failures())
        state = "failed" if failed else "done" if self.summary()["finished"] else "unfinished"
        title = f"puzzle-sweep: {self._config.path.name} on {socket.gethostname()}: {state}"
        urls = self._config.urls_to_notify(failed=failed)
        self._is_notified = notify(urls, title, self._message(), failed=failed)

    def _message(self) -> str:
        """The log is named first, since some services cut a message shorter than this does."""
        log = f"Log: {self.log.location}" if self.log.location else "This night has no log."
        text = "\n".join([log, *self.failures(), *map(_job_text, self.queue.results)])
        return text[:_MAX_BODY_CHARACTERS] + " ..." * (len(text) > _MAX_BODY_CHARACTERS)


class NightlyQueue(JobQueue):
    """Each job resumes its last run or starts a dated one, and `keep` deletes old runs."""

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Job by job, so that configs with other jobs can share `out` and the hour."""
        with contextlib.ExitStack() as stack:
            for name in sorted(job.name for job in self.config.jobs):
                folder = self.config.nights_folder.inside(name)
                stack.callback(folder.remove_if_empty)
                stack.enter_context(folder.locked())
            yield

    def plan(self, job: Job) -> Plan:
        folder = self.config.nights_folder.inside(job.name)
        last = next(dated_runs(folder), None)
        if last and not (job.repeat and _is_finalized(last, folder)):
            with contextlib.suppress(OtherRunError):
                return self._plan_in(job, job.search_to_resume(last), last.name)
        plan = self._plan_in(job, job.search, next_time_name(time_names(folder)))
        if good := next((each for each in dated_runs(folder) if each.marked_finished), None):
            _check_skipped_files(plan, good)
        return plan

    def finalize(self, result: JobResult, outcome: Outcome) -> None:
        """A step that fails is the job's error tonight, and blocks no later night."""
        super().finalize(result, outcome)
        job, run = result.job, outcome.plan.store
        folder = self.config.nights_folder.inside(job.name)
        _link_aliases(folder)
        older = [
            each for each in dated_runs(folder) if each.name < run.name and each.marked_finished
        ]
        if job.repeat and older and _have_same_spec(older[0], run, job):
            with _recording_errors(result, "the run can't be compared with the last"):
                _compare(result, older[0], run)
        if not _is_finalized(run, folder):
            with _recording_errors(result, "the run is finished, but has no report"):
                _write_report(run, folder)
        if job.keep and not result.errors:  # After a failure, an old run may be the only good one.
            expired = list(_expired(older, job.keep - 1))
            _link_aliases(folder, without=[each.name for each in expired])
            for old in expired:
                with (
                    _recording_errors(result, f"{old.name} can't be deleted"),
                    contextlib.suppress(BusyError),
                ):
                    old.delete()
                    _log.debug("%s: deleted %s", job.name, old.folder.location)

    def _plan_in(self, job: Job, search: Search[Any], name: str) -> Plan:
        out = self.config.out / NIGHTS / job.name / name
        return make_plan(search, dataclasses.replace(job.options, out=out, overwrite=False))


def _job_text(result: JobResult) -> str:
    numbers = headline(result.summary()["findings"])
    return f"{result.line()}\n  {numbers}" if numbers else result.line()


def _link_aliases(job_folder: Folder, without: Collection[str] = ()) -> None:
    """The links are for other programs. Ours go by the runs, so a kill here can't mislead them."""
    names = (run.name for run in good_runs(job_folder) if run.name not in without)
    for alias in ALIASES:
        if name := next(names, None):
            job_folder.link(alias, name)
        elif job_folder.is_link(alias):
            job_folder.remove(alias)


@contextlib.contextmanager
def _recording_errors(result: JobResult, failure: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        result.errors.append(f"{failure}: {error_text(error)}")


def _check_skipped_files(plan: Plan, last_good: Store) -> None:
    """A skipped file is usually a README. But one that used to be read is now corrupt."""
    old, new = last_good.manifest.spec, plan.store.manifest.spec
    if (old.search, old.revision) != (new.search, new.revision):
        return
    if lost := [each for each in plan.search._skipped_files() if each in old.inputs]:
        raise InputError(
            f"nothing can be read in {listed(lost)}, which {last_good.name} read: fix or remove it"
        )


def _have_same_spec(last: Store, new: Store, job: Job) -> bool:
    return not any(new.manifest.spec.differences(last.manifest.spec, job.search))


def _expired(runs: list[Store], kept: int) -> Iterator[Store]:
    """The runs after the first `kept` that are good: a damaged or rejected one is no backup."""
    for run in runs:
        if kept:
            kept -= run_status(run)["state"] == "finished"
        else:
            yield run


def _compare(result: JobResult, last: Store, new: Store) -> None:
    comparison = pipeline.diff(last.folder.location, new.folder.location)
    if comparison.same:
        result.note = f"the repeat has the same rows as {last.name}"
    else:
        heading = f"the same search gave different rows than in {last.folder.location}:"
        result.errors.append("\n".join([heading, *comparison.lines()]))


def _write_report(run: Store, job_folder: Folder) -> None:
    try:
        pipeline.report(run.folder.location)
    except Exception:
        with contextlib.suppress(OSError):  # Then the next night tries the report again.
            job_folder.write(_REPORT_FAILED, run.name)
        raise
    job_folder.remove(_REPORT_FAILED)


def _is_finalized(run: Store, job_folder: Folder) -> bool:
    """The report follows the comparison, so a night stopped before it may not have compared."""
    return run.marked_finished and (
        run.folder.size(REPORT) is not None or job_folder.read(_REPORT_FAILED) == run.name.encode()
    )
