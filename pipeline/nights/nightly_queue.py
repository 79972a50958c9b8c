"""A night's jobs: each resumes its last run or begins a dated one, and old runs make room."""

import contextlib
import dataclasses
import logging
from collections.abc import Iterator

import pipeline
from pipeline.engine.planning import OtherRunError, Plan, make_plan
from pipeline.engine.runner import Outcome
from pipeline.errors import InputError
from pipeline.nights.job_queue import JobQueue, JobResult, error_text
from pipeline.nights.jobs import Job
from pipeline.output_names import NIGHTS
from pipeline.runs.finding import LATEST, dated_runs
from pipeline.runs.folders import Folder
from pipeline.runs.format import REPORT
from pipeline.runs.locks import BusyError
from pipeline.runs.status import run_status
from pipeline.runs.store import Store
from pipeline.runs.time_names import next_time_name, time_names
from pipeline.wording import listed

_log = logging.getLogger(__name__)

_REPORT_FAILED = "_report_failed"
"""In a job's folder, it names a run that lacks only its report, so that the job can move on."""


class NightlyQueue(JobQueue):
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
        if last and not (job.repeat and _is_concluded(last, folder)):
            with contextlib.suppress(OtherRunError):
                return self._plan_in(job, last.name)
        plan = self._plan_in(job, next_time_name(time_names(folder)))
        if good := next((each for each in dated_runs(folder) if each.marked_finished), None):
            _check_no_file_is_lost(plan, good)
        return plan

    def conclude(self, result: JobResult, outcome: Outcome) -> None:
        """A step that fails is the job's error tonight, and holds up no later night."""
        job, run = result.job, outcome.plan.store
        folder = self.config.nights_folder.inside(job.name)
        folder.link(LATEST, run.name)
        older = [
            each for each in dated_runs(folder) if each.name < run.name and each.marked_finished
        ]
        if job.repeat and older and _have_one_question(older[0], run, job):
            with _step(result, "the run can't be compared with the last"):
                _compare(result, older[0], run)
        if not _is_concluded(run, folder):
            with _step(result, "the run is finished, but has no report"):
                _write_report(run, folder)
        if job.keep and not result.errors:  # After a failure, an old run may be the only good one.
            for old in _beyond(older, job.keep - 1):
                with _step(result, f"{old.name} can't be deleted"), contextlib.suppress(BusyError):
                    old.delete()
                    _log.debug("%s: deleted %s", job.name, old.folder.location)

    def _plan_in(self, job: Job, name: str) -> Plan:
        out = self.config.out / NIGHTS / job.name / name
        return make_plan(job.search, dataclasses.replace(job.options, out=out, overwrite=False))


@contextlib.contextmanager
def _step(result: JobResult, failure: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        result.errors.append(f"{failure}: {error_text(error)}")


def _check_no_file_is_lost(plan: Plan, last_good: Store) -> None:
    """A skipped file is usually a README. But one that used to be read has been spoilt."""
    old, new = last_good.manifest.question, plan.store.manifest.question
    if (old.search, old.revision) != (new.search, new.revision):
        return
    if lost := [each for each in plan.search._skipped_files() if each in old.inputs]:
        raise InputError(
            f"nothing can be read in {listed(lost)}, which {last_good.name} read: fix or remove it"
        )


def _have_one_question(last: Store, new: Store, job: Job) -> bool:
    return not any(new.manifest.question.differences(last.manifest.question, job.search))


def _beyond(runs: list[Store], kept: int) -> Iterator[Store]:
    """The runs after the first `kept` that are whole: a damaged one is no copy to count on."""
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
        heading = f"the same question got another answer than in {last.folder.location}:"
        result.errors.append("\n".join([heading, *comparison.lines()]))


def _write_report(run: Store, job_folder: Folder) -> None:
    try:
        pipeline.report(run.folder.location)
    except Exception:
        with contextlib.suppress(OSError):  # Then the next night tries the report again.
            job_folder.write(_REPORT_FAILED, run.name)
        raise
    job_folder.remove(_REPORT_FAILED)


def _is_concluded(run: Store, job_folder: Folder) -> bool:
    """The report follows the comparison, so a night stopped before it may not have compared."""
    return run.marked_finished and (
        run.folder.size(REPORT) is not None or job_folder.read(_REPORT_FAILED) == run.name.encode()
    )
