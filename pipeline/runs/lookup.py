"""Finds the run that a user means, and the dated runs of a nightly job."""

import contextlib
import itertools
import logging
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from pipeline.errors import InputError
from pipeline.locations import Location
from pipeline.runs.folders import Folder, folder_at
from pipeline.runs.format import MANIFEST, decode_manifest
from pipeline.runs.store import Store
from pipeline.wording import listed

_log = logging.getLogger(__name__)

LATEST = "latest"
ALIASES = (LATEST, "previous")
"""Beside runs that are named for their times, they stand for the newest two of `good_runs`."""

_TIME_FORMAT = "%Y-%m-%dT%H%M%SZ"
"""Of the names of a night's runs and logs, such as `2025-03-01T040000Z`. They sort by time."""
_MAX_FOLDERS_SEARCHED = 100


def open_store(location: str) -> Store:
    """The run at a path or a URL, which may be a nightly job's `latest` or `previous`."""
    location = Location(location)
    folder = folder_at(location)
    parent, name = folder.location.parent, folder.location.name
    try:
        if name in ALIASES and (store := _aliased(folder_at(parent), name)):
            return store
    except OSError as error:
        raise InputError(f"{location} can't be read: {error}") from None
    try:
        found = Store.find(folder)
    except InputError as error:
        if isinstance(error.__cause__, OSError):  # To look for a hint would only fail again.
            raise
        if _aliased(folder, LATEST):
            hint = location / LATEST
            raise InputError(f"{location} holds a job's runs: the newest is {hint}") from None
        if name and folder_at(parent).size(MANIFEST) is not None:
            raise InputError(f"{location} is not a run, but lies in one: {parent}") from None
        if runs := listed(location / path for path in _runs_under(folder)):
            raise InputError(f"{location} holds runs, such as {runs}: name one") from None
        raise
    if found is None:
        raise InputError(f"there is no {'finished ' * (name in ALIASES)}run at {location}")
    return found


def dated_runs(job: Folder) -> Iterator[Store]:
    """A nightly job's runs, the newest first."""
    for name in time_names(job):
        content = None if job.is_link(name) else job.read(f"{name}/{MANIFEST}")
        if content is not None:
            try:
                yield Store(job.inside(name), decode_manifest(content, job.location / name))
            except InputError as error:  # It must not stop the job's later runs.
                _log.warning("%s. It is skipped.", error)


def good_runs(job: Folder) -> Iterator[Store]:
    """Those that were finished, and not rejected.

    One may be `damaged` since: its readers must say so, and not fall back on an older run.
    """
    return (run for run in dated_runs(job) if run.marked_finished and not run.rejection())


def time_of(name: str) -> datetime | None:
    with contextlib.suppress(ValueError):
        moment = datetime.strptime(name, _TIME_FORMAT).replace(tzinfo=UTC)
        return moment if moment.strftime(_TIME_FORMAT) == name else None
    return None


def time_names(folder: Folder) -> list[str]:
    """The names in a nightly job's folder that are times, the newest first."""
    return sorted((name for name, _ in folder.sizes() if time_of(name)), reverse=True)


def next_time_name(taken: list[str]) -> str:
    """The time now, but after every name that is taken, even if the clock has been set back."""
    moment = datetime.now(UTC)
    for then in filter(None, map(time_of, taken)):
        with contextlib.suppress(OverflowError):
            moment = max(moment, then + timedelta(seconds=1))
    return moment.strftime(_TIME_FORMAT)


def _aliased(job: Folder, alias: str) -> Store | None:
    with contextlib.suppress(NotADirectoryError):
        return next(itertools.islice(good_runs(job), ALIASES.index(alias), None), None)
    return None


def _runs_under(top: Folder) -> Iterator[str]:
    """Paths such as `a/b`, the nearest first. It is for a hint, so it gives up in a large tree."""
    folders = [top]
    for folder in itertools.islice(folders, _MAX_FOLDERS_SEARCHED):
        with contextlib.suppress(OSError):
            kinds = dict(folder.kinds())
            if MANIFEST not in kinds:
                folders += (folder.inside(key) for key in sorted(kinds) if kinds[key] == "folder")
            elif folder is not top:
                yield folder.location.removeprefix(top.location).lstrip("/")
