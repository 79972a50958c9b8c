"""Reads a config into jobs and a cluster."""

import contextlib
import dataclasses
import math
import os
import re
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec

from pipeline.clusters.cluster import ClusterOptions
from pipeline.errors import InputError, errors_in
from pipeline.inputs import toml
from pipeline.inputs.sources import named_file
from pipeline.inputs.text import read_text
from pipeline.locations import Location
from pipeline.nights.jobs import DATE, Job, JobTable, NightKeys, job_tables, selected
from pipeline.nights.keys import CLUSTER_KEYS, Keys, Seconds, convert, known_keys
from pipeline.nights.notifications import check_url
from pipeline.options import duration, integer, location, option, read_fields, words
from pipeline.output_names import NIGHTS
from pipeline.runs.folders import Folder, folder_at
from pipeline.runs.format import now

_MAX_BYTES = 2**22
_VARIABLE = re.compile(r"\$\$\{|\$\{(?:([A-Za-z_][A-Za-z0-9_]*)\})?")
"""`${NAME}`, or `$${` for a plain `${`."""


class _UnsetVariableError(InputError):
    """The config may be valid in another environment, such as cron's."""


class _Settings(NightKeys):
    """The top level of the file. A job's keys depend on its search, so `JobTable` checks them."""

    out: str = "runs"
    max_time: Seconds = Seconds(math.inf)
    stop_after: Seconds = Seconds(math.inf)
    notify: str | list[str] = msgspec.field(default_factory=list)
    # The error for a `Literal` would quote the value, which may be a misplaced URL.
    notify_on: Annotated[str, msgspec.Meta(pattern="^(failure|always)$")] = "failure"
    cluster: Keys = msgspec.field(default_factory=dict)
    jobs: Keys = msgspec.field(default_factory=dict)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Overrides:
    """The flags that override a config's keys."""

    job: list[str] | None = option(
        None, words, "Run only this job. It may be repeated.", metavar="NAME", repeated=True
    )
    out: str | None = option(None, location, "Overrides the config's `out`.", metavar="DIR")
    max_time: float | None = option(
        None, duration, "Overrides the config's `max-time`.", metavar="TIME"
    )
    stop_after: float | None = option(
        None, duration, "Overrides the config's `stop-after`.", metavar="TIME"
    )
    workers: int | None = option(
        None, integer, "A local cluster of this many cores, in place of the config's cluster."
    )
    scheduler: str | None = option(
        None, location, "An existing cluster, in place of the config's.", metavar="ADDRESS"
    )

    def __post_init__(self) -> None:
        read_fields(self)
        ClusterOptions(workers=self.workers, scheduler=self.scheduler)  # It checks them.


class Config:
    """Its parts are read on demand.

    So a night can log and notify that the rest is invalid, and `status` imports no search.
    """

    def __init__(self, path: str, overrides: Overrides | None = None) -> None:
        self._name = location(path)
        self.path = Path(self._name.absolute())
        if not self._name.is_local:
            raise InputError(f"{self._name} is a URL: a config is a file on this machine")
        self._given = overrides or Overrides()
        self.began = now()
        self.date = self.began[:10].replace("-", "")
        """What `DATE` stands for in all its jobs, even after midnight."""

    def checked(self, *, notifies: bool = True, needs_variables: bool = True) -> Self:
        """Read every part now. Only a command that notifies needs the URLs to be usable."""
        allowed = () if needs_variables else (_UnsetVariableError,)
        for part in ("jobs", "cluster", "out"):
            with contextlib.suppress(*allowed):
                getattr(self, part)
        for number, url in enumerate(self._urls if notifies else (), 1):
            with contextlib.suppress(*allowed), errors_in(f"{self._name}: notify: URL {number}"):
                check_url(_expand(url))
        return self

    @cached_property
    def job_tables(self) -> list[JobTable]:
        tables = self._settings.jobs
        with errors_in(self._name):
            return job_tables(tables, self.path.parent)

    @cached_property
    def jobs(self) -> list[Job]:
        """Those that are to run. The others are checked too."""
        tables = self.job_tables
        with errors_in(self._name):
            by_name = {table.name: table.load(self._settings, self.date) for table in tables}
            return [by_name[table.name] for table in selected(tables, self._given.job)]

    @cached_property
    def cluster(self) -> ClusterOptions:
        keys, given, folder = dict(self._cluster_table), self._given, self.path.parent
        with errors_in(f"{self._name}: [cluster]"):
            if given.scheduler:
                keys = {name: keys[name] for name in keys.keys() & {"wait"}}
                keys["scheduler"] = given.scheduler
            elif given.workers:
                keys.update(workers=given.workers, scheduler=None, slurm=None)
            elif "scheduler" in keys:
                with errors_in("scheduler"):
                    scheduler = location(_expand(convert(keys["scheduler"], str)))
                keys["scheduler"] = scheduler if ":" in scheduler else scheduler.absolute(folder)
            if keys.get("slurm") is not None:
                keys["slurm"] = _slurm_options(keys["slurm"], folder)
            return ClusterOptions(**keys)

    @property
    def uses_slurm(self) -> bool:
        return "slurm" in self._cluster_table

    @property
    def out(self) -> Location:
        if self._given.out:
            return Location(self._given.out)
        text = self._setting("out")
        with errors_in(f"{self._name}: out"):
            return location(_expand(text)).absolute(self.path.parent)

    @cached_property
    def nights_folder(self) -> Folder:
        return folder_at(self.out / NIGHTS)

    @cached_property
    def limits(self) -> dict[str, float]:
        """The seconds of `max_time` and of `stop_after`, which may be infinite."""
        given = {name: getattr(self._given, name) for name in ("max_time", "stop_after")}
        return {name: self._setting(name) if each is None else each for name, each in given.items()}

    def urls_to_notify(self, *, failed: bool) -> dict[int, str]:
        """Those that are usable, by their numbers from 1, even if other keys are invalid."""
        urls = {}
        with contextlib.suppress(InputError):
            if failed or self._setting("notify_on") == "always":
                for number, url in enumerate(self._urls, 1):
                    with contextlib.suppress(InputError):
                        urls[number] = _expand(url)
        return urls

    def variable_names(self) -> list[str]:
        """The variables that it needs. It must have been checked."""
        texts = [self._settings.out, self._cluster_table.get("scheduler", ""), *self._urls]
        names = (name for text in texts for name in _VARIABLE.findall(text) if name)
        return list(dict.fromkeys(names))

    @property
    def _urls(self) -> list[str]:
        urls = self._setting("notify")
        return [urls] if isinstance(urls, str) else urls

    @cached_property
    def _cluster_table(self) -> Keys:
        table = self._settings.cluster
        with errors_in(f"{self._name}: [cluster]"):
            return known_keys(table, CLUSTER_KEYS)

    @cached_property
    def _settings(self) -> _Settings:
        return self._validate(self._document)

    def _setting(self, name: str) -> Any:
        """One top-level value, even if other keys are invalid."""
        own = {key: each for key, each in self._document.items() if key.replace("-", "_") == name}
        return getattr(self._validate(own), name)

    def _validate(self, table: Keys) -> _Settings:
        with errors_in(self._name):
            return convert(known_keys(table, _Settings.__struct_fields__), _Settings)

    @cached_property
    def _document(self) -> Keys:
        text = read_text(named_file(Location(self.path)), _MAX_BYTES)
        with errors_in(self._name):
            return toml.parse(text)


def _expand(text: str) -> str:
    """Substitute environment variables. No error repeats the text, which may be a secret."""
    return _VARIABLE.sub(_variable_value, text)


def _variable_value(reference: re.Match[str]) -> str:
    if reference[0] == "$${":
        return "${"
    if not (name := reference[1]):
        raise InputError("a variable is written ${NAME}, and a plain ${ is written $${")
    # An empty one would turn "${DATA}/runs" into a folder at the root.
    if not (value := os.environ.get(name)):
        hint = ": it is the night's date only in a job's seed" * (reference[0] == DATE)
        raise _UnsetVariableError(
            f"the variable {name} is {'not set' if value is None else 'empty'}{hint}"
        )
    return value


def _slurm_options(table: object, folder: Path) -> Keys:
    from pipeline.clusters.slurm_settings import known_settings, read_settings

    with errors_in("slurm"):
        keys = known_keys(table, known_settings())
        return read_settings(keys, lambda path: str(Location(path).absolute(folder)))
