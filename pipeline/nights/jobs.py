"""A config's `[jobs.NAME]` tables, and the search and options that each stands for."""

import dataclasses
import difflib
import glob
import os
import re
from pathlib import Path
from typing import Any

from pipeline import puzzles
from pipeline.engine.planning import RunOptions
from pipeline.errors import InputError
from pipeline.nights.keys import (
    Keys,
    as_table,
    errors_in,
    known_keys,
    path_from,
    read_key,
)
from pipeline.options import Option, between, boolean, build, options_of, quoted
from pipeline.own_searches import find_search
from pipeline.search import Search

NIGHTS = "nights"
"""The folder under `out` for dated runs, beside those that `sweep run` names for its jobs."""
NIGHT_KEYS = {"keep": between(1), "repeat": boolean}

_RUN_KEYS = ("shards", "max_time", "overwrite", "force")
_JOB_NAME = re.compile(r"[^\W_][\w.-]{0,59}")


@dataclasses.dataclass(frozen=True)
class Job:
    name: str
    search: Search[Any]
    options: RunOptions
    keep: int | None = None
    repeat: bool = False


@dataclasses.dataclass(frozen=True)
class JobTable:
    """A job as its config has it. Its search is imported, and its keys checked, only by `load`."""

    name: str
    keys: Keys
    folder: Path

    def load(self, defaults: Keys) -> Job:
        with errors_in(f"[jobs.{self.name}]"):
            cls = self._search_class()
            options = options_of(cls)
            aliases = {
                alias.lstrip("-").replace("-", "_"): name
                for name, option in options.items()
                for alias in option.aliases
            }
            keys = known_keys(self.keys, ["search", *options, *_RUN_KEYS, *NIGHT_KEYS], aliases)
            own = {name: keys.pop(name) for name in options if name in keys}
            for name in own:
                if options[name].paths:
                    own[name] = _rebased(options[name], own[name], self.folder)
            run_options = RunOptions(**{name: keys[name] for name in _RUN_KEYS if name in keys})
            return Job(self.name, build(cls, own), run_options, **defaults | night_keys(keys))

    def _search_class(self) -> type[Search[Any]]:
        if "search" not in self.keys:
            close = difflib.get_close_matches("search", self.keys, 1, 0.7)
            names = ", ".join(puzzles.search_names())
            hint = f", not {quoted(close[0])}" if close else f": file.py:Class, or one of {names}"
            raise InputError(f"it needs the key search{hint}")
        return find_search(str(self.keys["search"]), self.folder)


def job_tables(tables: object, folder: Path) -> list[JobTable]:
    """The jobs in a config's `jobs`, with their names checked."""
    if not isinstance(tables, dict) or not tables:
        raise InputError('it has no job: add a table such as [jobs.game], with search = "cubes"')
    found: dict[str, JobTable] = {}
    for name, table in tables.items():
        with errors_in(f"[jobs.{name}]"):
            if not _JOB_NAME.fullmatch(name) or name.casefold() == NIGHTS:
                raise InputError(
                    "a job's name becomes a folder: it begins with a letter or a digit, has up to "
                    f"60 of those or . _ -, and is not {NIGHTS}"
                )
            if name.casefold() in found:
                raise InputError("another job has this name but for case, which some disks ignore")
            found[name.casefold()] = JobTable(name, as_table(table), folder)
    return list(found.values())


def night_keys(keys: Keys) -> Keys:
    return {name: read_key(keys, name, read) for name, read in NIGHT_KEYS.items() if name in keys}


def _rebased(option: Option, value: object, folder: Path) -> object:
    """An option's value, with the relative paths and globs in it starting at the folder."""
    if isinstance(value, list):
        return [_rebased(option, item, folder) for item in value]
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        return value  # The option's reader will say what is wrong with it.
    exists = os.path.lexists(path_from(folder, value))
    if value == "-" or (option.is_inline and option.is_inline(value) and not exists):
        return value
    is_glob = glob.has_magic(value) and not exists
    return path_from(Path(glob.escape(str(folder))) if is_glob else folder, value)
