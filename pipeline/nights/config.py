"""Reads a config into jobs and a cluster."""

import contextlib
import dataclasses
import math
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from pipeline.clusters.cluster import ClusterOptions
from pipeline.errors import InputError, errors_in
from pipeline.inputs import toml
from pipeline.inputs.files import read_text
from pipeline.inputs.sources import named_file
from pipeline.locations import Location
from pipeline.nights import variables
from pipeline.nights.jobs import NIGHT_KEYS, Job, JobTable, job_tables, night_keys, selected
from pipeline.nights.keys import CLUSTER_KEYS, Keys, known_keys, read_key
from pipeline.nights.notifications import check_url
from pipeline.options import Reader, duration, integer, location, option, read_fields, words
from pipeline.output_names import NIGHTS
from pipeline.runs.folders import Folder, folder_at

TOP_KEYS = ["out", "max_time", "stop_after", "notify", "notify_on", "cluster", "jobs", *NIGHT_KEYS]
_MAX_BYTES = 2**22
_PARTS = ("jobs", "cluster", "out", "limits", "_notify_on", "_notify")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Overrides:
    """What the command line may say in place of the config."""

    job: list[str] | None = option(
        None, words, "Do only this job. It may be repeated.", metavar="NAME", repeated=True
    )
    out: str | None = option(None, location, "In place of the config's `out`.", metavar="DIR")
    max_time: float | None = option(
        None, duration, "In place of the config's `max-time`.", metavar="TIME"
    )
    stop_after: float | None = option(
        None, duration, "In place of the config's `stop-after`.", metavar="TIME"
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
    """Its parts are read when they are asked for, each without the others.

    So a night can log and notify that the rest is broken, and `status` imports no search.
    """

    def __init__(self, path: str, overrides: Overrides | None = None) -> None:
        self._name = location(path)
        self.path = Path(self._name.absolute())
        if not self._name.is_local:
            raise InputError(f"{self._name} is a URL: a config is a file on this machine")
        self._given = overrides or Overrides()

    def checked(self, *, notifies: bool = True, needs_variables: bool = True) -> Self:
        """Read every part now. Only a command that notifies needs the URLs to be usable."""
        allowed = () if needs_variables else (variables.UnsetVariableError,)
        for part in _PARTS:
            with contextlib.suppress(*allowed):
                getattr(self, part)
        for number, url in enumerate(self._notify if notifies else (), 1):
            with contextlib.suppress(*allowed), errors_in(f"{self._name}: notify: URL {number}"):
                check_url(variables.expand(url))
        return self

    @cached_property
    def job_tables(self) -> list[JobTable]:
        tables = self._keys.get("jobs")
        with errors_in(self._name):
            return job_tables(tables, self.path.parent)

    @cached_property
    def jobs(self) -> list[Job]:
        """Those that are to run. The others are checked too."""
        tables = self.job_tables
        with errors_in(self._name):
            defaults = night_keys(self._keys)
            by_name = {table.name: table.load(defaults) for table in tables}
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
            elif scheduler := read_key(keys, "scheduler", _expanded_location):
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
        return self._top_key("out", _expanded_location, Location("runs")).absolute(self.path.parent)

    @cached_property
    def nights_folder(self) -> Folder:
        return folder_at(self.out / NIGHTS)

    @cached_property
    def limits(self) -> dict[str, float]:
        """The seconds of `max_time` and of `stop_after`, which may be infinite."""
        own = {name: self._top_key(name, duration, math.inf) for name in ("max_time", "stop_after")}
        given = {name: getattr(self._given, name) for name in own}
        return {name: own[name] if given[name] is None else given[name] for name in own}

    def urls_to_notify(self, *, failed: bool) -> dict[int, str]:
        """By place from 1, each one that can still be read, however broken the config is."""
        urls = {}
        with contextlib.suppress(InputError):
            if failed or self._notify_on == "always":
                for number, url in enumerate(self._notify, 1):
                    with contextlib.suppress(InputError):
                        urls[number] = variables.expand(url)
        return urls

    def variable_names(self) -> list[str]:
        """The variables that it needs. It must have been checked."""
        texts = [self._keys.get("out", ""), self._cluster_table.get("scheduler", ""), *self._notify]
        return list(dict.fromkeys(name for text in texts for name in variables.names_in(text)))

    @property
    def _notify(self) -> list[str]:
        return self._top_key("notify", _url_list, [])

    @property
    def _notify_on(self) -> str:
        return self._top_key("notify_on", _read_notify_on, "failure")

    def _top_key(self, name: str, read: Reader, default: object = None) -> Any:
        """It is read even if other keys are at fault."""
        try:
            keys = self._keys
        except InputError:
            if (salvaged := toml.salvage(self._text, name)) is None:
                raise
            keys = salvaged
        with errors_in(self._name):
            return read_key(keys, name, read, default)

    @cached_property
    def _cluster_table(self) -> Keys:
        table = self._keys.get("cluster", {})
        with errors_in(f"{self._name}: [cluster]"):
            return known_keys(table, CLUSTER_KEYS)

    @cached_property
    def _keys(self) -> Keys:
        text = self._text
        with errors_in(self._name):
            return known_keys(toml.parse(text), TOP_KEYS)

    @cached_property
    def _text(self) -> str:
        return read_text(named_file(Location(self.path)), _MAX_BYTES)


def _expanded_location(value: object) -> Location:
    return location(variables.expand(value) if isinstance(value, str) else value)


def _url_list(value: object) -> list[str]:
    urls: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(url, str) for url in urls):
        raise InputError("it must be a list of URLs, each in quotes")
    return urls


def _read_notify_on(value: object) -> object:
    if value not in ("failure", "always"):
        raise InputError('it must be "failure" or "always"')
    return value


def _slurm_options(table: object, folder: Path) -> Keys:
    from pipeline.clusters.slurm_settings import known_settings, read_settings

    with errors_in("slurm"):
        keys = known_keys(table, known_settings())
        return read_settings(keys, lambda path: str(Location(path).absolute(folder)))
