"""A config's `[jobs.NAME]` tables, and the search and options that each stands for."""

import dataclasses
import glob
import hashlib
import itertools
import json
import math
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import msgspec

from pipeline import puzzles
from pipeline.engine.planning import RunOptions
from pipeline.errors import InputError, errors_in
from pipeline.locations import Location, numbering
from pipeline.nights.findings import check_expect
from pipeline.nights.keys import Keys, convert, known_keys
from pipeline.options import Option, build, options_of, quoted
from pipeline.output_names import NIGHTS
from pipeline.own_searches import find_search
from pipeline.runs.spec import map_strings
from pipeline.runs.store import Store
from pipeline.search import Search
from pipeline.wording import suggestion

DATE = "${DATE}"
"""In a job's `seed`, it stands for the UTC date on which the command began."""

_RUN_KEYS = ("shards", "max_time", "stop_after", "overwrite", "force")
_JOB_NAME = re.compile(r"[^\W_][\w.-]{0,59}")
_MAX_JOBS = 500
"""A night holds a lock for each job, and cron may allow it only 1,024 open files."""


class NightKeys(msgspec.Struct):
    """The keys that a job takes from the top of the config, unless it has its own."""

    keep: Annotated[int, msgspec.Meta(ge=1)] | None = None
    repeat: bool = False
    expect: str | list[str] = msgspec.field(default_factory=list)


@dataclasses.dataclass(frozen=True)
class Job:
    name: str
    search: Search[Any]
    options: RunOptions
    keep: int | None
    repeat: bool
    expect: list[str]
    seed_template: str | None
    """Its `seed` as the config has it, if that holds `DATE`."""

    def search_to_resume(self, run: Store | None) -> Search[Any]:
        """An unfinished run keeps its own date, or a job that needs two nights would never end."""
        if self.seed_template and run and not run.marked_finished:
            seed = run.manifest.spec.options.get("seed")
            on_any_date = "[0-9]{8}".join(map(re.escape, self.seed_template.split(DATE)))
            if re.fullmatch(on_any_date, str(seed)):
                return type(self.search)(**self.search.options() | {"seed": seed})
        return self.search


@dataclasses.dataclass(frozen=True)
class JobTable:
    """A job as its config has it. Its search is imported, and its keys checked, only by `load`."""

    name: str
    table_name: str
    """The name of its table, which the jobs of one `each` share."""
    keys: Keys
    folder: Path

    @property
    def search_name(self) -> str:
        return " ".join(str(self.keys.get("search")).split())

    def load(self, defaults: NightKeys, date: str) -> Job:
        with errors_in(f"[jobs.{self.table_name}]"):
            cls = self._search_class()
            options = options_of(cls)
            aliases = {
                flag.lstrip("-").replace("-", "_"): name
                for name, option in options.items()
                for flag in option.flags(name)
            }
            known = ["search", *options, "each", *_RUN_KEYS, *NightKeys.__struct_fields__]
            keys = known_keys(self.keys, known, aliases)
            own = {name: keys.pop(name) for name in options if name in keys}
            if seed_template := _seed_template(own):
                own["seed"] = seed_template.replace(DATE, date)
            for name in own:
                if options[name].paths:
                    own[name] = _resolve_paths(options[name], own[name], self.folder)
            run_options = RunOptions(**{name: keys[name] for name in _RUN_KEYS if name in keys})
            inherited = {name: getattr(defaults, name) for name in NightKeys.__struct_fields__}
            night, search = convert(inherited | keys, NightKeys), build(cls, own)
            expect = [night.expect] if isinstance(night.expect, str) else night.expect
            with errors_in("expect"):
                check_expect(expect, search)
            return Job(
                self.name, search, run_options, night.keep, night.repeat, expect, seed_template
            )

    def _search_class(self) -> type[Search[Any]]:
        if "search" not in self.keys:
            names = ", ".join(puzzles.search_names())
            raise InputError(f"the key 'search' is missing: give file.py:Class, or one of {names}")
        return find_search(str(self.keys["search"]), self.folder)


def job_tables(tables: Keys, folder: Path) -> list[JobTable]:
    """The jobs in a config's `jobs`, with a job for every combination of an `each`."""
    if not tables:
        raise InputError('it has no job: add a table such as [jobs.game], with search = "cubes"')
    found: dict[str, JobTable] = {}
    for table_name, table in tables.items():
        with errors_in(f"[jobs.{table_name}]"):
            if not _JOB_NAME.fullmatch(table_name) or table_name.casefold() == NIGHTS:
                raise InputError(
                    "a job's name becomes a folder: it begins with a letter or a digit, has up to "
                    f"60 of those or . _ -, and is not {NIGHTS}"
                )
            keys = convert(table, Keys)
            each = keys.pop("each", {})
            with errors_in("each"):
                combinations = list(_combinations(convert(each, Keys), keys, len(found)))
            for values, shown in zip(combinations, _without_secrets(combinations), strict=True):
                name = _job_name(table_name, shown)
                if other := found.get(name.casefold()):
                    why = "" if other.name == name else ", and some disks ignore case"
                    raise InputError(f"another job is called {other.name}{why}")
                found[name.casefold()] = JobTable(name, table_name, keys | values, folder)
    return list(found.values())


def _combinations(each: Keys, fixed: Keys, jobs_so_far: int) -> Iterator[Keys]:
    for key, values in each.items():
        if key in fixed:
            raise InputError(f"{quoted(key)} is in the job's own table too")
        with errors_in(quoted(key)):
            convert(values, Annotated[list[Any], msgspec.Meta(min_length=1)])
    if each and jobs_so_far + math.prod(map(len, each.values())) > _MAX_JOBS:
        raise InputError(f"it would give the config more than {_MAX_JOBS} jobs")
    return (dict(zip(each, values, strict=True)) for values in itertools.product(*each.values()))


def _without_secrets(combinations: list[Keys]) -> list[Keys]:
    """For the jobs' names, which must outlast a change of password."""
    with_number = numbering()

    def name_of(text: str) -> str:
        url = Location(text)
        return text if url.is_local else str(with_number(url))

    return map_strings(combinations, name_of)


def _job_name(table_name: str, values: Keys) -> str:
    """It depends on no other job's values, so that adding one moves no run."""
    name = table_name
    for key, value in values.items():
        text = value if isinstance(value, str) else json.dumps(value, default=str)
        name += f"-{key.replace('_', '-')}-{text}"
    if _JOB_NAME.fullmatch(name):
        return name
    return f"{table_name[:51]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def selected(tables: list[JobTable], names: list[str] | None) -> list[JobTable]:
    """The jobs that `--job` names, in the config's order. An `each` is named whole or by job."""
    if names is None:
        return tables
    known = dict.fromkeys(name for table in tables for name in (table.table_name, table.name))
    for name in names or [""]:
        if name not in known:
            raise InputError(f"--job: {quoted(name)} is not a job. {suggestion(name, known)}")
    return [table for table in tables if table.name in names or table.table_name in names]


def _seed_template(options: Keys) -> str | None:
    """`DATE` is refused elsewhere: in a glob it would match no file, and no job would fail."""
    for name, value in options.items():
        if DATE in str(value) and not (name == "seed" and isinstance(value, str)):
            raise InputError(f"{name.replace('_', '-')}: {DATE} works only in a job's seed")
    return options["seed"] if DATE in str(options.get("seed")) else None


def _resolve_paths(option: Option, value: object, folder: Path) -> object:
    """An option's value, with the relative paths and globs in it starting at the folder."""
    if isinstance(value, list):
        return [_resolve_paths(option, item, folder) for item in value]
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        return value  # The option's reader will say what is wrong with it.
    path = Location(value)
    exists = os.path.lexists(path.absolute(folder))
    if value == "-" or path.scheme or (option.is_inline and option.is_inline(value) and not exists):
        return value
    is_glob = glob.has_magic(value) and not exists
    return str(path.absolute(glob.escape(str(folder)) if is_glob else folder))
