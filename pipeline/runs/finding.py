"""Finds the run that a user means, and the dated runs of a nightly job."""

import contextlib
import itertools
import logging
from collections.abc import Iterator

from pipeline.errors import InputError
from pipeline.locations import Location
from pipeline.runs.folders import Folder, folder_at
from pipeline.runs.format import MANIFEST, decode_manifest
from pipeline.runs.store import Store
from pipeline.runs.time_names import time_names
from pipeline.wording import listed

_log = logging.getLogger(__name__)

LATEST = "latest"
"""Beside runs that are named for their times, it stands for the newest that is finished."""

_MAX_FOLDERS_SEARCHED = 100


def open_store(location: str) -> Store:
    """The run at a path or a URL, which may be a nightly job's `latest`."""
    location = Location(location)
    folder = folder_at(location)
    parent, name = folder.location.parent, folder.location.name
    try:
        if name == LATEST and (store := _newest_finished(folder_at(parent))):
            return store
    except OSError as error:
        raise InputError(f"{location} can't be read: {error}") from None
    try:
        found = Store.find(folder)
    except InputError as error:
        if isinstance(error.__cause__, OSError):  # To look for a hint would only fail again.
            raise
        if _newest_finished(folder):
            hint = location / LATEST
            raise InputError(f"{location} holds a job's runs: the newest is {hint}") from None
        if name and folder_at(parent).size(MANIFEST) is not None:
            raise InputError(f"{location} is not a run, but lies in one: {parent}") from None
        if runs := listed(location / path for path in _runs_under(folder)):
            raise InputError(f"{location} holds runs, such as {runs}: name one") from None
        raise
    if found is None:
        raise InputError(f"there is no {'finished ' * (name == LATEST)}run at {location}")
    return found


def dated_runs(job: Folder) -> Iterator[Store]:
    """A nightly job's runs, the newest first."""
    for name in time_names(job):
        content = None if job.is_link(name) else job.read(f"{name}/{MANIFEST}")
        if content is not None:
            try:
                yield Store(job.inside(name), decode_manifest(content, job.location / name))
            except InputError as error:  # It must not stop the job's later runs.
                _log.warning("%s. It is passed over.", error)


def _newest_finished(job: Folder) -> Store | None:
    with contextlib.suppress(NotADirectoryError):
        return next((store for store in dated_runs(job) if store.marked_finished), None)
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
