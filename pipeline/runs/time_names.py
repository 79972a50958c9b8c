"""The names of a night's runs and logs, such as `2025-03-01T040000Z`. They sort by time."""

import contextlib
from datetime import UTC, datetime, timedelta

from pipeline.runs.folders import Folder

_FORMAT = "%Y-%m-%dT%H%M%SZ"


def time_of(name: str) -> datetime | None:
    with contextlib.suppress(ValueError):
        moment = datetime.strptime(name, _FORMAT).replace(tzinfo=UTC)
        return moment if moment.strftime(_FORMAT) == name else None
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
    return moment.strftime(_FORMAT)
