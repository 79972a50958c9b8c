"""`sweep warm`."""

import json
import sys

import psutil
import pytest

from pipeline.nights.warming import searches_named
from pipeline.puzzles import search_names
from tests.commands import SWEEP, ended, run, started, sweep, wait_until
from tests.processes import is_alive


def test_searches_are_named_whole_or_by_puzzle_with_or_without_quotes():
    assert searches_named([]) == search_names()
    sudoku = ("solve", "rate", "canonical", "grade", "grids")
    expected = ["numbers reach", *(f"sudoku {name}" for name in sudoku), "magic"]
    assert searches_named(["numbers", "reach", "sudoku", "magic", "sudoku solve"]) == expected
    refused = sweep("warm", "magik")
    assert refused.status == 2 and "Did you mean 'magic'?" in refused.err


def test_a_cache_that_cannot_be_written_is_an_error(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file"))
    failed = sweep("warm", "cubes")
    assert (failed.status, failed.out) == (1, "") and "can't be kept in" in failed.err


@pytest.mark.slow
def test_after_it_a_command_compiles_nothing(tmp_path):
    cache = tmp_path / "cache"
    warmed = run([*SWEEP, "warm", "cubes", "hanoi"], NUMBA_CACHE_DIR=cache)
    assert (warmed.status, warmed.out, warmed.err) == (0, "hanoi: ready\ncubes: ready\n", "")
    compiled = {path: path.stat().st_mtime_ns for path in cache.rglob("*.bin")}
    command = [*SWEEP, "cubes", "--show", "calendar", "--out", tmp_path / "run"]
    assert run(command, NUMBA_CACHE_DIR=cache).status == 0
    assert {path: path.stat().st_mtime_ns for path in cache.rglob("*.bin")} == compiled != {}


@pytest.mark.slow
def test_a_signal_leaves_no_process_compiling(tmp_path):
    with started([*SWEEP, "warm"], NUMBA_CACHE_DIR=tmp_path) as process:
        wait_until(lambda: list(tmp_path.rglob("*.lock")), process)
        children = psutil.Process(process.pid).children(recursive=True)
        process.terminate()
        stopped = ended(process, patience=30)
    assert stopped.status == 3 and "Traceback" not in stopped.err
    wait_until(lambda: not any(map(is_alive, children)), patience=10)


@pytest.mark.slow
def test_a_killed_command_leaves_no_process(tmp_path):
    with started([*SWEEP, "warm"], NUMBA_CACHE_DIR=tmp_path) as process:
        wait_until(lambda: list(tmp_path.rglob("*.lock")), process)
        children = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    wait_until(lambda: not any(map(is_alive, children)), patience=10)


KERNELS_MISSED = """
import importlib, json, pkgutil, tempfile
from numba.extending import is_jitted
import pipeline
from pipeline import puzzles
from pipeline.nights.warming import run_request, warm_ups
from tests.examples import EMPTY, SMALL

kernels = {
    f"{each.py_func.__module__}.{each.__name__}": each
    for module in pkgutil.walk_packages(pipeline.__path__, "pipeline.")
    for each in vars(importlib.import_module(module.name)).values()
    if is_jitted(each) and each.targetoptions.get("nogil")
}
def loaded():
    return {(name, str(types)) for name, each in kernels.items() for types in each.signatures}

with tempfile.TemporaryDirectory() as scratch:
    for name in puzzles.search_names():
        for options in warm_ups(name):
            run_request(name, options, scratch)
warmed = loaded()
for name, options in SMALL + EMPTY:
    pipeline.scan(puzzles.search_class(name)(**options))
never_called = kernels.keys() - {name for name, _ in warmed}
print(json.dumps([len(kernels), sorted(never_called), sorted(loaded() - warmed)]))
"""


@pytest.mark.slow
def test_the_searches_warm_ups_reach_every_kernel_with_every_type():
    with started([sys.executable, "-c", KERNELS_MISSED]) as process:
        done = ended(process, patience=600)
    assert done.status == 0, done.err
    kernels, never_called, other_types = json.loads(done.out)
    assert kernels > 10 and (never_called, other_types) == ([], [])
