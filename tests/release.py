"""Records what is public, for `test_promises`: `python -m tests.release`, before a release.

It only adds. A name or a run that is in tests/released/ must stay there, unchanged.
"""

import contextlib
import dataclasses
import functools
import importlib
import inspect
import json
import pkgutil
import tempfile
from hashlib import sha256
from pathlib import Path
from unittest import mock

import typer
from fsspec.implementations.memory import MemoryFileSystem

import pipeline
from jobs.app import app
from pipeline import puzzles
from pipeline.nights.config import TOP_KEYS
from pipeline.nights.jobs import RUN_KEYS
from pipeline.nights.keys import CLUSTER_KEYS
from pipeline.runs.format import FORMAT
from tests.commands import sweep
from tests.examples import SMALL
from tests.serving import serving

RELEASED = Path(__file__).parent / "released"
NAMES = RELEASED / "names.txt"
FROM_FILES = [
    ("numbers grade", {"sources": ["memory://released/answers.jsonl"]}),
    ("numbers label", {"sources": ["memory://released/tasks.csv"], "use_all": True}),
    ("sudoku solve", {"sources": ["memory://released/sudokus.txt", "memory://released/formats"]}),
]
ROUTES = {
    "POST /api/numbers/solve": {"tiles": [2, 3], "target": 6},
    "POST /api/numbers/check": {"tiles": [2, 3], "target": 6, "answer": "2 * 3"},
    "POST /api/sudoku/solve": {"puzzle": "..23........34.."},
    "POST /api/tiles/solve": {"across": ["07", "70"], "down": []},
    **dict.fromkeys(
        f"GET /{path}" for path in ("api/runs", "", "numbers", "sudoku", "tiles", "runs")
    ),
}


@contextlib.contextmanager
def released_inputs():
    """A run names its files by absolute paths, so these are put where any machine can have them."""
    memory = MemoryFileSystem()
    for path in filter(Path.is_file, (RELEASED / "inputs").rglob("*")):
        memory.pipe(f"released/{path.relative_to(RELEASED / 'inputs')}", path.read_bytes())
    with mock.patch.object(
        MemoryFileSystem, "ukey", lambda _, url: sha256(memory.cat(url)).hexdigest()
    ):
        yield


def stored_runs():
    return sorted(path.parent for path in RELEASED.glob("format-*/*/_run.json"))


def unfinished_runs():
    """Each is named as its default folder is, and lacks every other shard."""
    return sorted(path.parent for path in RELEASED.glob("unfinished/format-*/*/_run.json"))


@functools.cache
def public_names():
    """A line for each command, flag, function, argument, attribute, column, route and key."""
    packages = [each.name for each in pkgutil.iter_modules(puzzles.__path__) if each.ispkg]
    modules = ["pipeline", "pipeline.search", "pipeline.puzzles"]
    modules += [f"pipeline.puzzles.{package}" for package in packages]
    names = set(_of_command("sweep", typer.main.get_command(app)))
    for module in map(importlib.import_module, modules):
        for name in module.__all__:
            names.update(_of_object(f"{module.__name__}.{name}", getattr(module, name)))
    for name, options in SMALL + FROM_FILES:
        for table in puzzles.search_class(name)(**options).tables():
            names.update(f"{name}: {table.name}.{each.name} {each.type}" for each in table.columns)
    for table, keys in {"top": TOP_KEYS, "[cluster]": CLUSTER_KEYS, "a job": RUN_KEYS}.items():
        names.update(f"config key of {table}: {key}" for key in keys)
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
            "nightly": [config],
            "clean": [config],
            "numbers solve": [2, 3, "--target", 6],
            "numbers check": ["2 * 3", "--tiles", "2 3", "--target", 6],
        }.items():
            yield from _of_keys(
                f"JSON of {command}: ", sweep(*command.split(), *arguments, "--json").json
            )
        yield from _of_keys("JSON of status CONFIG: ", sweep("status", config, "--json").json)
        with serving(scratch) as server:
            for route, body in ROUTES.items():
                response = server.request(*route.split(), json=body).raise_for_status()
                yield route
                yield from _of_keys(f"{route}: ", response.json() if "/api/" in route else {})


def _of_keys(prefix, value):
    """Those of the objects in its lists too."""
    for key, inner in value.items():
        yield prefix + key
        if isinstance(inner, list) and inner and isinstance(inner[0], dict):
            yield from _of_keys(f"{prefix}{key}[].", inner[0])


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
    for name, options in SMALL + FROM_FILES:
        search = puzzles.search_class(name)(**options)
        title = "-".join([*name.split(), search.tables()[0].name, f"r{search.revision}"])
        title += "-symmetric" * options.get("symmetric", False)
        out = RELEASED / f"format-{FORMAT}" / (title + "-file" * bool(search.inputs()))
        if not out.exists():
            with mock.patch("socket.gethostname", return_value="localhost"):
                run = pipeline.run(search, out=out, shards=2)
            answer = {"rows": run.rows, "findings": search.findings(run)}
            out.with_suffix(".json").write_text(json.dumps(answer, indent=1) + "\n")


if __name__ == "__main__":
    RELEASED.mkdir(exist_ok=True)
    with released_inputs():
        _store_runs()
    known = set(NAMES.read_text().splitlines()) if NAMES.exists() else set()
    NAMES.write_text("".join(f"{name}\n" for name in sorted(known | public_names())))
