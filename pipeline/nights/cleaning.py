"""Finds what a config's nights have left that is of no more use, and deletes it if asked to.

Several configs may share `out`, so a job or a log counts only if it is known to be this config's.
"""

import contextlib
import dataclasses
import os
import socket
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from pipeline import puzzles
from pipeline.engine.planning import OtherRunError, RunOptions, make_plan
from pipeline.errors import InputError, SweepError
from pipeline.nights.config import Config
from pipeline.nights.jobs import JobTable, NightKeys
from pipeline.nights.logs import is_log_of, log_files, summaries
from pipeline.output_names import LOGS
from pipeline.runs.folders import Folder
from pipeline.runs.format import REPORT, SUCCESS
from pipeline.runs.locks import BusyError
from pipeline.runs.lookup import ALIASES, dated_runs
from pipeline.runs.status import run_status
from pipeline.runs.store import Store

_SECONDS_UNTIL_IDLE = 3600
"""A lock may not be seen from another machine, so a run that one has written to is left so long."""


@dataclasses.dataclass(frozen=True)
class Leftover:
    path: str
    kind: str
    """`run` or `log`."""
    bytes: int
    reason: str


def clean(config: Config, older_than: float, *, delete: bool) -> Iterator[Leftover]:
    """Each abandoned run and old log. With `delete`, it is gone by the time it is yielded."""
    tables, nights = {table.name: table for table in config.job_tables}, config.nights_folder
    logs = nights.inside(LOGS)
    try:
        past = {name: summary for name, summary in summaries(logs) if summary}
        own_jobs = tables.keys() | _jobs_last_run_by(str(config.path), past)
        jobs = [nights.inside(name) for name, _ in sorted(nights.kinds()) if name in own_jobs]
        for job in jobs:
            yield from _clean_job(job, tables.get(job.location.name), config.date, delete)
        for name, size in _logs_older_than(logs, older_than):
            if summary := past.get(name.replace(".log", ".json")):
                keep = _belongs_to_other_config(config, summary)
            else:  # The night was killed, or is still running.
                is_running = any(job.is_locked() for job in jobs)
                keep = is_running or not is_log_of(str(config.path), logs, name)
            if not keep:
                if delete:
                    logs.remove(name)
                yield Leftover(logs.location / name, "log", size, "it is old")
    except OSError as error:
        raise SweepError(f"{nights.location} can't be cleaned: {error}") from error


def _logs_older_than(logs: Folder, seconds: float) -> Iterator[tuple[str, int]]:
    sizes, now = dict(logs.sizes()), datetime.now(UTC)
    for name, began in reversed(log_files(logs).items()):
        if max(0, (now - began).total_seconds()) >= seconds:
            yield name, sizes.get(name, 0)


def _jobs_last_run_by(config: str, nights: dict[str, dict[str, Any]]) -> set[str]:
    oldest_first = (nights[name] for name in sorted(nights))
    owners = {job["job"]: night["config"] for night in oldest_first for job in night["jobs"]}
    return {name for name, owner in owners.items() if owner == config}


def _belongs_to_other_config(config: Config, summary: dict[str, Any]) -> bool:
    other = summary["config"]
    return os.path.exists(other) and not config.path.samefile(other)  # noqa: PTH110 - it never raises


def _clean_job(job: Folder, table: JobTable | None, date: str, delete: bool) -> Iterator[Leftover]:
    for place, run in enumerate(list(dated_runs(job))):
        is_last = place == 0
        if _was_finished(run) or not (reason := _why_abandoned(run, table, date, is_last=is_last)):
            continue
        # A night that began before the config changed may come back to its last run.
        guards = [job, run.folder] if is_last else [run.folder]
        status = run_status(run)
        is_idle = status["state"] in ("stopped", "failed", "unfinished")
        if not is_idle or (is_last and job.is_locked()) or _is_in_use_elsewhere(run):
            continue
        if not delete or _delete(run, guards):
            yield Leftover(run.folder.location, "run", status["bytes"], reason)
    if delete:  # A link may have led to a run whose repair was abandoned.
        job.remove_files([name for name in ALIASES if job.is_link(name) and job.size(name) is None])


def _delete(run: Store, guards: list[Folder]) -> bool:
    """Under these folders' locks. False if a command has taken the run up meanwhile."""
    try:
        with contextlib.ExitStack() as locks:
            for folder in guards:
                locks.enter_context(folder.locked())
            if _was_finished(run) or not run.is_current:
                return False
            run.delete_files()
    except BusyError:
        return False
    run.folder.remove_if_empty()
    return True


def _was_finished(run: Store) -> bool:
    """Even if it has been damaged since. A repair takes the mark away, but not the report."""
    return any(run.folder.size(name) is not None for name in (SUCCESS, REPORT))


def _why_abandoned(run: Store, table: JobTable | None, date: str, *, is_last: bool) -> str | None:
    if not is_last:
        return "a later run has replaced it"
    if table is None:
        return "its job is no longer in the config"
    # Only its class can tell of a user's own search, and that is code, which `clean` never runs.
    if table.search_name in puzzles.search_names():
        try:
            search = table.load(NightKeys(), date).search_to_resume(run)
            make_plan(search, RunOptions(out=run.folder.location))
        except OtherRunError:
            return "it is outdated: its job's options, input files or code have changed"
        except InputError:  # Once that is fixed, it may be resumed.
            return None
    return None


def _is_in_use_elsewhere(run: Store) -> bool:
    now, here = datetime.now(UTC), socket.gethostname()
    return any(
        (now - datetime.fromisoformat(record.ended)).total_seconds() < _SECONDS_UNTIL_IDLE
        for record in run.records()
        if record.worker.rpartition(":")[0] != here
    )
