"""Executes a plan: opens the run, has the cluster run the remaining shards, and sums up."""

import contextlib
import dataclasses
import logging
import math
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import msgspec

from pipeline.clusters.cluster import Cluster, TimeLimitError
from pipeline.engine.assignment import Assignment
from pipeline.engine.dispatch import check_workers, dispatch
from pipeline.engine.planning import Plan, RunOptions, make_plan
from pipeline.errors import InputError, SweepError
from pipeline.inputs.changes import versions_of
from pipeline.runs import unchecked
from pipeline.runs.format import FAILURES, Failure, Record, Survey, Totals
from pipeline.runs.question import inputs_of
from pipeline.runs.run import Run
from pipeline.runs.status import failure_lines
from pipeline.runs.verify import audit
from pipeline.search import Findings, Search
from pipeline.wording import counted

_log = logging.getLogger(__name__)

_MAX_CONSECUTIVE_FAILURES = 100

_Result = TypeVar("_Result")
OnProgress = Callable[[Totals, int], None]
"""Called with what is done and the run's number of shards: at the start, and as each ends."""


@dataclasses.dataclass
class Outcome:
    """How a command left its run."""

    plan: Plan
    survey: Survey
    swept: int = 0
    """The shards that this command did."""
    seconds: float = 0.0
    findings: Findings = dataclasses.field(default_factory=dict)
    failures: list[Failure] = dataclasses.field(default_factory=list)
    fault: str | None = None
    """What ended the command early, if it was neither time nor an interrupt."""
    interrupted: bool = False

    @property
    def finished(self) -> bool:
        return self.survey.finished and not self.fault

    @property
    def errors(self) -> list[str]:
        """A line for each thing that went wrong."""
        shards = failure_lines((each.shard, each.error) for each in self.failures)
        return [] if self.finished else [*filter(None, [self.fault]), *shards]

    @property
    def run(self) -> Run:
        return Run(self.plan.store, self.survey)

    def summary(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "search": self.plan.search.name,
            "out": self.plan.out,
            "finished": self.finished,
            "shards": len(self.survey.done),
            "shards_done": self.survey.totals.shards,
            "seconds": round(self.seconds, 3),
            "rows": self.run.rows,
            "findings": msgspec.to_builtins(self.findings, enc_hook=_plain),
            "errors": self.errors,
        }


def _plain(value: Any) -> object:
    """A user's findings may hold NumPy's numbers, or anything else."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def sweep(
    search: Search[Any],
    options: RunOptions,
    cluster: Cluster,
    on_progress: OnProgress = lambda totals, shards: None,
) -> Outcome:
    """Begin or resume a run. Once it has begun, errors and interrupts go in the outcome."""
    began = time.monotonic()
    outcome = carry_out(make_plan(search, options), cluster, on_progress, began)
    outcome.seconds = time.monotonic() - began
    return outcome


def carry_out(
    plan: Plan, cluster: Cluster, on_progress: OnProgress, began: float | None = None
) -> Outcome:
    """`--stop-after` counts from `began`, on the monotonic clock, or else from now."""
    stop_after = math.inf if plan.options.stop_after is None else plan.options.stop_after
    stop_at = (time.monotonic() if began is None else began) + stop_after
    try:
        outcome = _survey(plan)
        if not outcome.survey.finished:
            needs_no_shard = outcome.survey.complete and plan.store.inputs_are_checked
            plan.check_space(outcome.survey.done.count(False))
            with cluster.time_limit(stop_at):
                deadline = math.inf if needs_no_shard else _prepare_cluster(plan, cluster)
                with _claimed(plan) as claimed:
                    outcome = outcome if claimed is plan else _survey(claimed)
                    _run_and_finish(outcome, cluster, deadline, on_progress)
        else:
            outcome.fault = _unreadable_input(outcome)
        if outcome.finished:
            outcome.findings = _call_search(outcome, plan.search.findings)
            outcome.plan.store.set_aside(outcome.survey.strays)
    except OSError as error:
        raise SweepError(f"{plan.out}: {error}") from error
    return outcome


def _unreadable_input(outcome: Outcome) -> str | None:
    """Why a complete run has failed, if too little of its input could be read."""
    rows = _call_search(outcome, outcome.plan.search.input_rows)
    if rows is None or rows.read >= max(1, rows.unreadable * outcome.plan.is_job):
        return None
    total = counted(rows.read + rows.unreadable, "row")
    first = f" The first: {rows.first_problem}" if rows.first_problem else ""
    if not rows.unreadable:
        return "its input files hold no row"
    return f"{rows.unreadable:,} of the input's {total} can't be read.{first}"


def _call_search(outcome: Outcome, method: Callable[[Run], _Result]) -> _Result:
    """Call one of the search's methods on the run. If it fails, check for damage."""
    plan = outcome.plan
    try:
        return method(outcome.run)
    except (SweepError, InputError):
        raise
    except Exception as error:  # A corrupt part can keep its size, and then anything may fail.
        if not audit(plan.store).problems:
            raise
        raise SweepError(f"the run in {plan.out} is damaged: see `sweep verify`") from error


def _prepare_cluster(plan: Plan, cluster: Cluster) -> float:
    """Start and check the cluster, before an old run is deleted.

    Returns the time on the monotonic clock after which no shard is to start.
    """
    assignment = Assignment(plan.search, plan.store)
    assignment.pickled()  # A search that can't be sent is refused before a cluster starts.
    max_time, deadline = plan.options.max_time, math.inf
    try:
        cluster.client()
        deadline = math.inf if max_time is None else time.monotonic() + max_time
        if not cluster.in_process:
            cluster.await_worker(math.inf if plan.replaces else deadline)
            trial = dataclasses.replace(
                assignment.with_versions(),
                store=plan.replaces or plan.store,
                run_exists=plan.resumes or plan.replaces is not None,
            )
            check_workers(cluster, trial)
    except TimeLimitError:  # The run is still begun, and then stops at once.
        if plan.replaces:
            raise SweepError(
                f"--stop-after ran out before the cluster was ready, so {plan.out} was not replaced"
            ) from None
    return deadline


def _survey(plan: Plan) -> Outcome:
    if plan.resumes:
        return Outcome(plan, plan.store.survey())
    return Outcome(plan, Survey(bytearray(len(plan.shards))))


@contextlib.contextmanager
def _claimed(plan: Plan) -> Iterator[Plan]:
    """Make the folder this run's. If another command made a run there first, resume that."""
    with contextlib.ExitStack() as stack:
        try:
            plan.store.folder.make()
            stack.enter_context(plan.store.locked())
            if plan.replaces:
                plan.replaces.check_current()
                plan.replaces.clear()
            if not plan.resumes:
                plan.store.create(replace=plan.replaces is not None)
        except FileExistsError:
            options = dataclasses.replace(plan.options, out=plan.out, overwrite=False)
            plan = dataclasses.replace(make_plan(plan.search, options), is_job=plan.is_job)
        except OSError as error:
            raise SweepError(f"{plan.out} can't be written: {error}") from error
        yield plan


def _run_and_finish(
    outcome: Outcome, cluster: Cluster, deadline: float, on_progress: OnProgress
) -> None:
    store = outcome.plan.store
    try:
        store.reopen()
        outcome.survey.marked_finished = False
        inputs = versions_of(inputs_of(outcome.plan.search), store.manifest.question.inputs)
        if unchecked.recover(store, inputs):
            outcome.survey = store.survey()
        with unchecked.inputs_checked(store, inputs, outcome.survey.done):
            try:
                if not outcome.survey.complete:
                    _run_remaining_shards(outcome, cluster, deadline, on_progress)
            except KeyboardInterrupt:
                outcome.interrupted = True
            except TimeLimitError:
                _log.info("The time of --stop-after has run out.")
        if outcome.survey.complete or not outcome.interrupted:
            _reload_progress(outcome)
        if outcome.survey.complete:
            if reason := _unreadable_input(outcome):
                raise SweepError(reason)
            store.finish()
            outcome.survey.marked_finished = True
    except unchecked.InputChangedError as error:
        outcome.survey, outcome.swept, outcome.fault = store.survey(), 0, str(error)
    except (SweepError, OSError) as error:
        outcome.fault = str(error)
    if outcome.fault:
        store.write_error(outcome.fault)


def _reload_progress(outcome: Outcome) -> None:
    """What the folder holds counts, and not what the workers said."""
    store, seemed_complete = outcome.plan.store, outcome.survey.complete
    store.check_current()
    outcome.survey = store.survey()
    if seemed_complete and not outcome.survey.complete:
        lost = next(outcome.survey.left())
        raise SweepError(f"the files of shard {lost} were removed or changed during the command")


def _run_remaining_shards(
    outcome: Outcome, cluster: Cluster, deadline: float, on_progress: OnProgress
) -> None:
    plan, survey = outcome.plan, outcome.survey
    assignment = Assignment(plan.search, plan.store)
    if not cluster.in_process:
        assignment = assignment.with_versions()
        check_workers(cluster, assignment)
    on_progress(survey.totals, len(plan.shards))
    failures_in_a_row = 0
    results = dispatch(cluster, assignment, plan.shards, survey.left(), deadline)
    with contextlib.closing(results):
        for result in results:
            if isinstance(result, Record):
                survey.add(result)
                outcome.swept, failures_in_a_row = outcome.swept + 1, 0
                on_progress(survey.totals, len(plan.shards))
                continue
            _record_failure(outcome, result, cluster)
            if (failures_in_a_row := failures_in_a_row + 1) == _MAX_CONSECUTIVE_FAILURES:
                raise SweepError(f"{failures_in_a_row} shards in a row failed: no more were tried")


def _record_failure(outcome: Outcome, failure: Failure, cluster: Cluster) -> None:
    store = outcome.plan.store
    if failure.fatal:
        store.check_current()  # If it isn't, that is the cause, and the worker isn't at fault.
        worker = f"worker {failure.worker}" if failure.worker else "a worker"
        raise SweepError(failure.error if cluster.in_process else f"{worker}: {failure.error}")
    outcome.failures.append(failure)
    with contextlib.suppress(OSError):  # The outcome reports it in any case.
        store.folder.make(FAILURES)
        store.write(store.manifest.failure_name(failure.shard), failure)
