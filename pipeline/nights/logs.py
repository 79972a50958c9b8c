"""The files that nights leave in `nights/_logs`: for each, a log and a JSON summary."""

import json
import logging
import math
import time
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NotRequired, TypedDict

import msgspec

from pipeline.output_names import LOGS
from pipeline.runs.folders import TRIES, Folder
from pipeline.runs.format import now
from pipeline.runs.lookup import next_time_name, time_of

FIRST_LINE = "The night of %s begins."
"""With the config's path."""

_SECONDS_BEFORE_RETRY = 60


class _JobSummary(TypedDict):
    job: str
    status: str
    errors: list[str]


class _Summary(TypedDict):
    """The keys that its readers rely on."""

    began: str
    log: str
    config: str
    jobs: list[_JobSummary]
    errors: NotRequired[list[str]]


class NightLog(logging.Handler):
    """Written whole at each line, since an object store can't append and a kill gives no notice.

    Until it is opened it only buffers lines.
    """

    def __init__(self) -> None:
        super().__init__()
        self.location: str | None = None
        self._folder: Folder | None = None
        self._name = self._text = ""
        self._retry_at = -math.inf

    def open(self, nights: Folder) -> None:
        """Take a name that no other night has: two configs may begin in the same second."""
        folder = nights.inside(LOGS)
        folder.make()
        for tries_left in reversed(range(TRIES)):
            self._name = next_time_name([name.partition(".")[0] for name, _ in folder.sizes()])
            try:
                folder.write(f"{self._name}.log", self._text, replace=False)
                break
            except FileExistsError:
                if not tries_left:
                    raise
        self._folder, self.location = folder, folder.location / f"{self._name}.log"

    def emit(self, record: logging.LogRecord) -> None:
        self._text += f"{now()} {self.format(record)}\n"
        if self._folder and time.monotonic() >= self._retry_at:
            try:
                self._folder.write(f"{self._name}.log", self._text)
            except OSError:  # A store that is down must not cost a timeout for every line.
                self._retry_at = time.monotonic() + _SECONDS_BEFORE_RETRY

    def finish(self, summary: dict[str, Any]) -> None:
        if self._folder:
            self._folder.write(f"{self._name}.log", self._text)
            self._folder.write(
                f"{self._name}.json", json.dumps(summary, indent=2, default=str) + "\n"
            )
            self._retry_at = -math.inf


def log_files(logs: Folder) -> dict[str, datetime]:
    """The logs and summaries in a folder, the newest first, and when their nights began."""
    files = (name for name, kind in logs.kinds() if kind == "file")
    names = (name for name in files if name.endswith((".log", ".json")))
    times = {name: time_of(name.rpartition(".")[0]) for name in sorted(names, reverse=True)}
    return {name: began for name, began in times.items() if began}


def is_log_of(config: str, logs: Folder, name: str) -> bool:
    """For a night that has no summary to say so."""
    return (FIRST_LINE % config).encode(errors="backslashreplace") in (logs.read(name) or b"")


def summaries(logs: Folder) -> Iterator[tuple[str, dict[str, Any] | None]]:
    """Each summary by its file's name, the newest first. A damaged one is None."""
    names = [name for name in log_files(logs) if name.endswith(".json")]
    for name, content in zip(names, logs.read_each(names), strict=True):
        try:
            summary = json.loads(content or b"")
            msgspec.convert(summary, _Summary)
        except (ValueError, RecursionError, msgspec.ValidationError):
            summary = None
        yield name, summary
