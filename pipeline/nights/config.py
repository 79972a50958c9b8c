"""Reads a TOML config into searches and options. All of it is checked before anything runs."""

import contextlib
import dataclasses
import difflib
import glob
import json
import os
import re
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from pipeline.clusters.cluster import ClusterOptions
from pipeline.engine.planning import RunOptions
from pipeline.errors import InputError
from pipeline.options import (
    between,
    boolean,
    declared,
    duration,
    location,
    option,
    quoted,
    read_fields,
    switch,
)
from pipeline.search import Search

NIGHTS = "nights"

_CLUSTER_KEYS = [field.name for field in dataclasses.fields(ClusterOptions)]
_MOST_BYTES = 2**22
_JOB_NAME = re.compile(r"[^\W_][\w.-]{0,59}")
_RUN_KEYS = ("shards", "max_time", "overwrite", "force")
_NIGHT_KEYS = {"keep": between(1), "repeat": boolean}

Catalogue = Mapping[str, Callable[[], type[Search[Any]]]]
"""The searches that a config may name. A class is loaded only if it is named."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class Overrides:
    """What the command line may say in place of the config."""

    out: str | None = option(None, location, "In place of the config's `out`.", metavar="DIR")
    max_time: float | None = option(
        None, duration, "In place of the config's `max-time`.", metavar="TIME"
    )
    overwrite: bool = switch("Replace each job's run. Nothing that is not a run is deleted.")

    def __post_init__(self) -> None:
        read_fields(self)


@dataclasses.dataclass(frozen=True)
class Job:
    name: str
    search: Search[Any]
    options: RunOptions
    keep: int | None = None
    repeat: bool = False


@dataclasses.dataclass(frozen=True)
class Config:
    path: Path
    out: str
    max_time: float | None
    cluster: ClusterOptions
    jobs: tuple[Job, ...]

    def overridden(self, overrides: Overrides) -> "Config":
        replace = dataclasses.replace
        jobs = self.jobs
        if overrides.overwrite:
            jobs = tuple(replace(job, options=replace(job.options, overwrite=True)) for job in jobs)
        max_time = self.max_time if overrides.max_time is None else overrides.max_time
        return replace(self, out=overrides.out or self.out, max_time=max_time, jobs=jobs)

    def under_out(self, *names: str) -> str:
        return "/".join([self.out.rstrip("/"), *names])


def read_config(path: str, searches: Catalogue) -> Config:
    with _about(path):
        whole = Path(os.path.abspath(location(path)))  # noqa: PTH100 - links keep their names
        keys = _keys(_toml(whole), ["out", "max_time", "cluster", "jobs", *_NIGHT_KEYS])
        out = _from(whole.parent, _value(keys, "out", location) or "runs")
        max_time = _value(keys, "max_time", duration)
        with _about("[cluster]"):
            cluster = _cluster(keys.get("cluster", {}), whole.parent)
        jobs = _jobs(keys.get("jobs", {}), _night_keys(keys), whole.parent, searches)
        return Config(whole, out, max_time, cluster, jobs)


def _toml(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise InputError("it is over 4 MB, which is too large for a config")
        return tomllib.loads(content.decode(json.detect_encoding(content)))
    except OSError as error:
        raise InputError(f"it can't be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise InputError(f"line {line} is not UTF-8: save the file as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"it is not TOML: {error}. Text, ranges and times need quotes") from None


def _cluster(table: object, folder: Path) -> ClusterOptions:
    keys = _keys(table, _CLUSTER_KEYS)
    scheduler = _value(keys, "scheduler", location)
    if scheduler and ":" not in scheduler:
        keys["scheduler"] = _from(folder, scheduler)
    if "slurm" in keys:
        with _about("slurm"):
            keys["slurm"] = _slurm(keys["slurm"], folder)
    return ClusterOptions(**keys)


def _slurm(table: object, folder: Path) -> dict[str, Any]:
    from pipeline.clusters.slurm import check_slurm, slurm_keys

    keys = _keys(table, slurm_keys())
    if keys.get("security"):  # Its keys go where the workers can read them, wherever cron starts.
        keys.setdefault("shared_temp_directory", ".")
    for key in ("log_directory", "shared_temp_directory"):
        if (path := _value(keys, key, location)) and not path.startswith("$"):
            keys[key] = _from(folder, path)
    check_slurm(keys)
    return keys


def _jobs(
    tables: object, defaults: dict[str, Any], folder: Path, searches: Catalogue
) -> tuple[Job, ...]:
    if not isinstance(tables, dict) or not tables:
        raise InputError('it has no job: add a table such as [jobs.game], with search = "cubes"')
    jobs: dict[str, Job] = {}
    for name, table in tables.items():
        with _about(f"[jobs.{name}]"):
            if not _JOB_NAME.fullmatch(name) or name.casefold() == NIGHTS:
                raise InputError(
                    "a job's name becomes a folder: it begins with a letter or a digit, has up to "
                    f"60 of those or . _ -, and is not {NIGHTS}"
                )
            if name.casefold() in jobs:
                raise InputError("another job has this name but for case, which some disks ignore")
            jobs[name.casefold()] = _job(name, table, defaults, folder, searches)
    return tuple(jobs.values())


def _job(
    name: str, table: object, defaults: dict[str, Any], folder: Path, searches: Catalogue
) -> Job:
    cls = _search_class(_table(table), searches)
    options = {field.name: each for field in dataclasses.fields(cls) if (each := declared(field))}
    aliases = {
        alias.lstrip("-").replace("-", "_"): key
        for key, each in options.items()
        for alias in each.aliases
    }
    keys = _keys(table, ["search", *options, *_RUN_KEYS, *_NIGHT_KEYS], aliases)
    own = {
        key: _rebased(cls, value, folder) if options[key].paths else value
        for key, value in keys.items()
        if key in options
    }
    rest = {key: value for key, value in keys.items() if key not in own}
    run_options = RunOptions(**{key: rest[key] for key in _RUN_KEYS if key in rest})
    return Job(name, cls(**own), run_options, **defaults | _night_keys(rest))


def _search_class(table: dict[str, Any], searches: Catalogue) -> type[Search[Any]]:
    if "search" not in table:
        close = difflib.get_close_matches("search", table, 1, 0.7)
        hint = f", not {quoted(close[0])}" if close else f": one of {', '.join(searches)}"
        raise InputError(f"it needs the key search{hint}")
    name = " ".join(str(table["search"]).split())
    if name not in searches:
        raise InputError(f"{quoted(name)} is not a search. {_suggestion(name, searches)}")
    return searches[name]()


def _night_keys(keys: dict[str, Any]) -> dict[str, Any]:
    return {key: _value(keys, key, read) for key, read in _NIGHT_KEYS.items() if key in keys}


def _rebased(cls: type[Search[Any]], value: object, folder: Path) -> object:
    """An option's value, with the relative paths and globs in it starting at the folder."""
    if isinstance(value, list):
        return [_rebased(cls, item, folder) for item in value]
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        return value  # The option's reader will say what is wrong with it.
    # The search may know that this is no plain path: a puzzle that is typed out, say.
    own_way = getattr(cls, "_rebased", None)
    if own_way and (own := own_way(value, str(folder))) != str(folder / value):
        return own
    is_glob = glob.has_magic(value) and not os.path.lexists(_from(folder, value))
    return _from(Path(glob.escape(str(folder))) if is_glob else folder, value)


def _from(folder: Path, path: str) -> str:
    if "://" in path:
        return path
    return os.path.normpath(folder / os.path.expanduser(path))  # noqa: PTH111 - it never raises


def _table(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{quoted(value)} is not a table")
    return value


def _keys(
    table: object, known: Collection[str], aliases: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """A table's values by their names in Python."""
    found = {}
    for key, value in _table(table).items():
        name = key.replace("-", "_")
        name = (aliases or {}).get(name, name)
        if name not in known:
            spelt = [each.replace("_", "-") for each in known]
            is_misplaced = name in _CLUSTER_KEYS
            hint = "It belongs in [cluster]." if is_misplaced else _suggestion(key, spelt)
            raise InputError(f"{quoted(key)} is not a key{' here' * is_misplaced}. {hint}")
        if name in found:
            raise InputError(f"{quoted(key)} is given twice, in two spellings")
        found[name] = value
    return found


def _value(keys: dict[str, Any], name: str, read: Callable[[Any], Any]) -> Any:
    with _about(name.replace("_", "-")):
        return read(keys[name]) if name in keys else None


def _suggestion(word: str, choices: Collection[str]) -> str:
    if close := difflib.get_close_matches(word.lower(), choices, 1, 0.5):
        return f"Did you mean {close[0]!r}?"
    return f"The choices are {', '.join(choices)}."


@contextlib.contextmanager
def _about(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
