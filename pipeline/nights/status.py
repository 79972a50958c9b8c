"""Gathers the status of every run under a folder, or of a config's runs and nights.

It only reads. It imports no search, follows no link, and a damaged run hides no other.
"""

import os
from collections import Counter
from collections.abc import Iterator
from typing import Any, TypedDict

from pipeline.errors import InputError
from pipeline.nights.config import Config
from pipeline.nights.logs import is_log_of, log_files, summaries
from pipeline.output_names import LOGS
from pipeline.runs.folders import EntryKind, Folder, folder_at
from pipeline.runs.format import (
    FAILURES,
    MANIFEST,
    RECORDS,
    REJECTED,
    SUCCESS,
    UNCHECKED,
    decode_manifest,
)
from pipeline.runs.lookup import open_store
from pipeline.runs.status import RunStatus, run_status
from pipeline.runs.store import Store

NO_SUMMARY = "this night has no summary: it is still running, or it was killed"
_NIGHTS_PER_JOB = 7


class Overview(TypedDict):
    runs: list[RunStatus]
    nights: list[dict[str, Any]]
    """Their summaries, the oldest first."""
    problems: list[dict[str, str]]
    """The `path` and `error` of each run, folder or night that could not be read."""


def status_of(location: str) -> Overview | RunStatus:
    """What `sweep status --json` prints: an overview, or for one run's folder its own status."""
    if os.path.isfile(location):  # noqa: PTH113 - it never raises
        return _config_overview(Config(location))
    folder = folder_at(location)
    try:
        is_a_run = folder.size(MANIFEST) is not None
    except NotADirectoryError:
        is_a_run = True  # Opening it says what is wrong.
    except OSError as error:
        raise InputError(f"{folder.location} can't be read: {error}") from None
    if not is_a_run:
        overview = folder_overview(folder)
        if overview["runs"] or overview["problems"]:
            return overview
    return run_status(open_store(location))


def folder_overview(folder: Folder) -> Overview:
    """Every run at or under a folder, in the order of their paths, and its jobs' last nights."""
    overview = Overview(runs=[], nights=[], problems=[])
    _add_runs(overview, folder)
    if (problems := overview["problems"]) and problems[0]["path"] == folder.location:
        raise InputError(f"{folder.location} can't be read: {problems[0]['error']}")
    return overview


def _config_overview(config: Config) -> Overview:
    names = [table.name for table in config.job_tables]
    overview = Overview(runs=[], nights=[], problems=[])
    for parent in (folder_at(config.out), config.nights_folder):
        try:
            folders = {name for name, kind in parent.kinds() if kind == "folder"}
        except OSError as error:
            raise InputError(f"{parent.location} can't be read: {error}") from None
        for name in filter(folders.__contains__, names):
            _add_runs(overview, parent.inside(name))
        if LOGS in folders and parent is config.nights_folder:
            _add_nights(overview, parent.inside(LOGS), names, str(config.path))
    return overview


def _add_runs(overview: Overview, top: Folder) -> None:
    stack = [top]
    while stack:
        folder = stack.pop()
        try:
            kinds = dict(folder.kinds())
            if MANIFEST in kinds:
                overview["runs"].append(run_status(_open_without_links(folder, kinds)))
                continue
        except Exception as error:  # A damaged file can raise almost anything.
            _add_problem(overview, folder.location, error)
            continue
        inner = [name for name, kind in kinds.items() if kind == "folder" and name[0] != "."]
        if LOGS in inner:
            inner.remove(LOGS)
            _add_nights(overview, folder.inside(LOGS), inner)
        stack += map(folder.inside, sorted(inner, reverse=True))


def _open_without_links(folder: Folder, kinds: dict[str, EntryKind]) -> Store:
    links = [name for name, kind in kinds.items() if kind == "other"]
    own_names = (MANIFEST, SUCCESS, UNCHECKED, REJECTED, RECORDS, FAILURES)
    _reject_links(name for name in links if name in own_names)
    store = Store(folder, decode_manifest(folder.read(MANIFEST) or b"", folder.location))
    _reject_links(name for name in links if name in store.table_names)
    for inner in (RECORDS, FAILURES):
        _reject_links(f"{inner}/{name}" for name, kind in folder.kinds(inner) if kind == "other")
    return store


def _reject_links(links: Iterator[str]) -> None:
    if name := next(links, None):
        raise InputError(f"its {name} is a link or a special file: ask for this run by itself")


def _add_nights(overview: Overview, logs: Folder, jobs: list[str], config: str = "") -> None:
    """Without a config, those of any config count."""
    try:
        names = log_files(logs)
        oldest = _add_summaries(overview, logs, jobs, config)
        without_summary = (name for name in names if name.replace(".log", ".json") not in names)
        for name in (name for name in without_summary if name > oldest):
            if not config or is_log_of(config, logs, name):
                _add_problem(overview, logs.location / name, NO_SUMMARY)
    except OSError as error:
        _add_problem(overview, logs.location, error)


def _add_summaries(overview: Overview, logs: Folder, jobs: list[str], config: str) -> str:
    """Each job's last few, and the last few of all. Gives the name at which it had enough."""
    wanted = Counter(dict.fromkeys(jobs, _NIGHTS_PER_JOB))
    nights, first = overview["nights"], len(overview["nights"])
    for name, summary in summaries(logs):
        if summary is None:
            _add_problem(overview, logs.location / name, "it is not a night's summary")
            continue
        ran = Counter(job["job"] for job in summary["jobs"])
        is_recent = len(nights) - first < _NIGHTS_PER_JOB
        if wanted & ran or (is_recent and config in ("", summary["config"])):
            nights.insert(first, summary)
            wanted -= ran
        if not (wanted or is_recent):
            return name
    return ""


def _add_problem(overview: Overview, path: str, error: object) -> None:
    overview["problems"].append({"path": path, "error": str(error)})
