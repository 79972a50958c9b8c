"""Records what is public, for `test_promises`: `python -m tests.release`, before a release.

It only adds. A name or a run that is in tests/released/ must stay there, unchanged.
"""

import dataclasses
import functools
import importlib
import inspect
import json
import pkgutil
import tempfile
from pathlib import Path
from unittest import mock

import typer

import pipeline
from jobs.app import app
from pipeline import puzzles
from pipeline.runs.format import FORMAT
from pipeline.runs.question import default_out
from pipeline.runs.store import Store
from tests.commands import sweep
from tests.examples import SMALL

RELEASED = Path(__file__).parent / "released"
NAMES = RELEASED / "names.txt"


def stored_runs():
    return sorted(path.parent for path in RELEASED.glob("format-*/*/_run.json"))


def unfinished_runs():
    """Each is named as its default folder is, and lacks every other shard."""
    return sorted(path.parent for path in RELEASED.glob("unfinished/format-*/*/_run.json"))


@functools.cache
def public_names():
    """A line for each command, flag, function, argument, attribute, column and key of JSON."""
    packages = [each.name for each in pkgutil.iter_modules(puzzles.__path__) if each.ispkg]
    modules = ["pipeline", "pipeline.search", "pipeline.puzzles"]
    modules += [f"pipeline.puzzles.{package}" for package in packages]
    names = set(_of_command("sweep", typer.main.get_command(app)))
    for module in map(importlib.import_module, modules):
        for name in module.__all__:
            names.update(_of_object(f"{module.__name__}.{name}", getattr(module, name)))
    for name, options in SMALL:
        for table in puzzles.search_class(name)(**options).tables():
            names.update(f"{name}: {table.name}.{each.name} {each.type}" for each in table.columns)
    return names | {*_of_statistics(), *_of_json()}


def _of_statistics():
    for run in map(pipeline.open_run, stored_runs()):
        found = pipeline.stats(run)
        yield from (f"{run.search}: stats findings.{key}" for key in found.findings)
        for name, table in found.items():
            yield from (f"{run.search}: stats {name}.{column}" for column in table)


def _of_json():
    with tempfile.TemporaryDirectory() as scratch:
        run, config = Path(scratch, "run"), Path(scratch, "config.toml")
        config.write_text('[jobs.j]\nsearch = "hanoi"\ndisks = 2\n')
        for command, arguments in {
            "hanoi --dry-run": ["--disks", 2, "--out", run],
            "hanoi": ["--disks", 2, "--out", run],
            "status": [run],
            "verify": [run],
            "stats": [run],
            "diff": [run, run],
            "run": [config],
            "numbers solve": [2, 3, "--target", 6],
            "numbers check": ["2 * 3", "--tiles", "2 3", "--target", 6],
        }.items():
            keys = sweep(*command.split(), *arguments, "--json").json
            yield from (f"JSON of {command}: {key}" for key in keys)


def _of_command(path, command):
    yield path
    for parameter in command.params:
        yield from (f"{path} {flag}" for flag in parameter.opts if flag.startswith("--"))
    if hasattr(command, "list_commands"):
        for name in command.list_commands(None):
            yield from _of_command(f"{path} {name}", command.get_command(None, name))


def _of_object(path, value):
    yield path
    if inspect.isfunction(value) or dataclasses.is_dataclass(value):
        for place, parameter in enumerate(inspect.signature(value).parameters.values()):
            where = "" if parameter.kind == parameter.KEYWORD_ONLY else f"{place}: "
            is_plain = isinstance(parameter.default, str | int | float | tuple | None)
            yield f"{path}({where}{parameter.name}{f'={parameter.default!r}' * is_plain})"
    if inspect.isclass(value):
        own = [cls for cls in value.__mro__ if cls.__module__.startswith("pipeline")]
        for name in {name for cls in own for name in vars(cls) if not name.startswith("_")}:
            yield from _of_object(f"{path}.{name}", getattr(value, name))


def _store_runs():
    for name, options in SMALL:
        search = puzzles.search_class(name)(**options)
        title = "-".join([*name.split(), search.tables()[0].name, f"r{search.revision}"])
        out = RELEASED / f"format-{FORMAT}" / title
        if not out.exists():
            with mock.patch("socket.gethostname", return_value="localhost"):
                run = pipeline.run(search, out=out, shards=2)
            answer = {"rows": run.rows, "findings": search.findings(run)}
            out.with_suffix(".json").write_text(json.dumps(answer, indent=1) + "\n")


def _store_unfinished_runs():
    for name, options in SMALL:
        search = puzzles.search_class(name)(**options)
        out = RELEASED / f"unfinished/format-{FORMAT}" / Path(default_out(search)).name
        if not out.exists():
            with mock.patch("socket.gethostname", return_value="localhost"):
                run = pipeline.run(search, out=out, shards=4)
            for shard in range(0, run.shards, 2):
                Store.open(run.out).forget(shard)


if __name__ == "__main__":
    RELEASED.mkdir(exist_ok=True)
    _store_runs()
    _store_unfinished_runs()
    known = set(NAMES.read_text().splitlines()) if NAMES.exists() else set()
    NAMES.write_text("".join(f"{name}\n" for name in sorted(known | public_names())))
