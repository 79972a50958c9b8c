"""Reads a config into jobs and a cluster. All of it is checked before anything runs."""

import contextlib
import dataclasses
import os
from functools import cached_property
from pathlib import Path
from typing import Any

from pipeline.clusters.cluster import ClusterOptions
from pipeline.errors import InputError, errors_in
from pipeline.inputs.files import read_text
from pipeline.inputs.sources import named_file
from pipeline.nights import toml, variables
from pipeline.nights.jobs import NIGHT_KEYS, NIGHTS, Job, JobTable, job_tables, night_keys, selected
from pipeline.nights.keys import CLUSTER_KEYS, Keys, known_keys, path_from, read_key
from pipeline.nights.notifications import Notifier, check_url
from pipeline.options import duration, location, option, options_of, read_fields, switch, words
from pipeline.runs.folders import Folder
from pipeline.runs.store import folder_at

TOP_KEYS = ["out", "max_time", "stop_after", "notify", "notify_on", "cluster", "jobs", *NIGHT_KEYS]
_MAX_BYTES = 2**22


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
        None,
        options_of(ClusterOptions)["workers"].read,
        "A local cluster of this many cores, in place of the config's cluster.",
    )
    scheduler: str | None = option(
        None, location, "An existing cluster, in place of the config's.", metavar="ADDRESS"
    )
    overwrite: bool = switch("Replace each job's run. Nothing that is not a run is deleted.")

    def __post_init__(self) -> None:
        read_fields(self)
        if self.workers and self.scheduler:
            raise InputError("--workers is for a local cluster, not --scheduler")


@dataclasses.dataclass(frozen=True)
class Config:
    path: Path
    out: str
    max_time: float | None
    stop_after: float | None
    cluster: ClusterOptions
    jobs: tuple[Job, ...]


def read_config(path: str, overrides: Overrides | None = None) -> Config:
    return ConfigFile(path, overrides).load()


def under(out: str, *names: str) -> str:
    return "/".join([out.rstrip("/"), *names])


class ConfigFile:
    """A config whose parts are read when they are asked for, each without the others.

    So a night can log and notify that the rest is broken, and `status` imports no search.
    """

    def __init__(self, path: str, overrides: Overrides | None = None) -> None:
        self._name = location(path)
        self.path = Path(os.path.abspath(path))  # noqa: PTH100 - links keep their names
        self._given = overrides or Overrides()

    def load(self) -> Config:
        jobs, cluster, out, limits = self._jobs(), self._cluster(), self.out(), self._limits()
        self._check_notify()
        return Config(self.path, out, *limits, cluster, jobs)

    def check(self) -> None:
        """Check all that `load` does, but for the values whose variables aren't set."""
        for read in (self._jobs, self._cluster, self.out, self._limits, self._check_notify):
            with contextlib.suppress(variables.UnsetVariableError):
                read()

    def out(self) -> str:
        if self._given.out:
            return self._given.out
        keys = self._salvaged("out")
        with errors_in(self._name):
            return path_from(self.path.parent, read_key(keys, "out", _expanded_location, "runs"))

    def nights_folder(self) -> Folder:
        return folder_at(under(self.out(), NIGHTS))

    def job_tables(self) -> list[JobTable]:
        keys = self._keys
        with errors_in(self._name):
            return job_tables(keys.get("jobs"), self.path.parent)

    def notifier(self) -> Notifier:
        """It has every URL that can still be read, however broken the config is."""
        urls, always = {}, False
        with contextlib.suppress(InputError):
            for number, url in enumerate(_url_list(self._salvaged("notify").get("notify", [])), 1):
                with contextlib.suppress(InputError):
                    urls[number] = variables.expand(url)
            always = self._salvaged("notify_on").get("notify_on") == "always"
        return Notifier(urls, always)

    def variable_names(self) -> list[str]:
        """The variables that it needs. It must have been checked."""
        texts = [self._keys.get("out", ""), self._cluster_table.get("scheduler", "")]
        texts += _url_list(self._keys.get("notify", []))
        return list(dict.fromkeys(name for text in texts for name in variables.names_in(text)))

    @property
    def uses_slurm(self) -> bool:
        return "slurm" in self._cluster_table

    @cached_property
    def _text(self) -> str:
        return read_text(named_file(str(self.path)), _MAX_BYTES)

    @cached_property
    def _keys(self) -> Keys:
        text = self._text
        with errors_in(self._name):
            return known_keys(toml.parse(text), TOP_KEYS)

    @cached_property
    def _cluster_table(self) -> Keys:
        keys = self._keys
        with errors_in(f"{self._name}: [cluster]"):
            return known_keys(keys.get("cluster", {}), CLUSTER_KEYS)

    def _salvaged(self, name: str) -> Keys:
        """Keys that have this top-level one if the file does, even if others are at fault."""
        try:
            return self._keys
        except InputError:
            if (keys := toml.salvage(self._text, name)) is None:
                raise
            return keys

    def _jobs(self) -> tuple[Job, ...]:
        tables = self.job_tables()
        with errors_in(self._name):
            defaults = night_keys(self._keys)
            by_name = {table.name: table.load(defaults) for table in tables}
            jobs = [by_name[table.name] for table in selected(tables, self._given.job)]
        return tuple(map(_overwriting, jobs) if self._given.overwrite else jobs)

    def _limits(self) -> tuple[float | None, float | None]:
        return self._limit("max_time"), self._limit("stop_after")

    def _limit(self, name: str) -> float | None:
        with errors_in(self._name):
            own, given = read_key(self._keys, name, duration), getattr(self._given, name)
        return own if given is None else given

    def _cluster(self) -> ClusterOptions:
        keys, given, folder = dict(self._cluster_table), self._given, self.path.parent
        with errors_in(f"{self._name}: [cluster]"):
            if given.scheduler:
                kept = {name: keys[name] for name in keys.keys() & {"wait"}}
                return ClusterOptions(**kept, scheduler=given.scheduler)
            if given.workers:
                keys.update(workers=given.workers, scheduler=None, slurm=None)
                return ClusterOptions(**keys)
            if scheduler := read_key(keys, "scheduler", _expanded_location):
                keys["scheduler"] = scheduler if ":" in scheduler else path_from(folder, scheduler)
            if "slurm" in keys:
                with errors_in("slurm"):
                    keys["slurm"] = _slurm_options(keys["slurm"], folder)
            return ClusterOptions(**keys)

    def _check_notify(self) -> None:
        with errors_in(self._name):
            if self._keys.get("notify_on", "failure") not in ("failure", "always"):
                raise InputError('notify-on: it must be "failure" or "always"')
            for number, url in enumerate(read_key(self._keys, "notify", _url_list, []), 1):
                with errors_in(f"notify: URL {number}"):
                    check_url(variables.expand(url))


def _expanded_location(value: object) -> str:
    return variables.expand(location(value))


def _url_list(value: object) -> list[str]:
    urls: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(url, str) for url in urls):
        raise InputError("it must be a list of URLs, each in quotes")
    return urls


def _overwriting(job: Job) -> Job:
    return dataclasses.replace(job, options=dataclasses.replace(job.options, overwrite=True))


def _slurm_options(table: object, folder: Path) -> Keys:
    from pipeline.clusters.slurm_settings import known_settings, read_settings

    return read_settings(known_keys(table, known_settings()), lambda path: path_from(folder, path))
