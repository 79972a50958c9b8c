"""Programs and runs from any release keep working. tests/release.py records them."""

import json
import shutil
import subprocess
import sys

import pandas as pd
import pytest

import pipeline
from pipeline.engine.planning import RunOptions, make_plan
from pipeline.puzzles import search_class, search_names
from tests.commands import contents, sweep
from tests.release import (
    NAMES,
    RELEASED,
    public_names,
    released_inputs,
    stored_runs,
    unfinished_runs,
)

RUNS, UNFINISHED = stored_runs(), unfinished_runs()
PLANS = json.loads((RELEASED / "plans.json").read_text())


@pytest.fixture(autouse=True)
def inputs():
    with released_inputs():
        yield


@pytest.fixture(params=RUNS, ids=[f"{path.parent.name}/{path.name}" for path in RUNS])
def stored(request, tmp_path):
    """A copy of a released run, and what that release said of it."""
    answer = json.loads(request.param.with_suffix(".json").read_text())
    return shutil.copytree(request.param, tmp_path / "run"), answer


def test_every_released_name_is_still_there():
    assert set(NAMES.read_text().splitlines()) - public_names() == set()


def test_no_name_is_public_by_accident():
    assert public_names() - set(NAMES.read_text().splitlines()) == set(), "python -m tests.release"


def test_a_released_run_opens_whole(stored):
    out, answer = stored
    run = pipeline.open_run(out)
    assert run.rows == answer["rows"]
    for table, rows in answer["rows"].items():
        assert len(run.read(table)) == rows
        pd.testing.assert_frame_equal(run.read(table), pd.read_parquet(out / table))
    findings = search_class(run.search)(**run.options).findings(run)
    assert answer["findings"].items() <= json.loads(json.dumps(findings)).items()
    for command in ("verify", "status", "stats"):
        assert sweep(command, out).status == 0


def is_of_this_revision(path):
    manifest = json.loads((path / "_run.json").read_text())
    return manifest["revision"] == search_class(manifest["search"]).revision


def test_every_search_has_a_stored_run_of_its_revision():
    current = {pipeline.open_run(path).search for path in RUNS if is_of_this_revision(path)}
    assert current == {*search_names()}, "python -m tests.release"


def test_a_released_run_is_reused_only_if_a_fresh_one_has_its_rows(stored, tmp_path, cluster):
    out, _ = stored
    before, files = pipeline.open_run(out), contents(out)
    search = search_class(before.search)(**before.options)
    if is_of_this_revision(out):
        shards = json.loads(files["_run.json"])["shards_asked"]  # Subtotals depend on them.
        fresh = pipeline.run(search, tmp_path / "fresh", shards=shards, client=cluster.client())
        reused = pipeline.run(search, out)
        for table in fresh.tables:
            pd.testing.assert_frame_equal(
                reused.read(table), fresh.read(table), obj="raise revision"
            )
    else:
        with pytest.raises(pipeline.InputError, match="revision"):
            pipeline.run(search, out)
    assert contents(out) == files


@pytest.mark.parametrize("path", UNFINISHED, ids=[path.name for path in UNFINISHED])
def test_an_unfinished_run_opens_and_its_command_ends(path, tmp_path, monkeypatch, cluster):
    monkeypatch.chdir(tmp_path)
    out = shutil.copytree(path, tmp_path / "runs" / path.name)
    before, files = pipeline.open_run(out, partial=True), contents(out)
    assert not before.finished
    assert {table: len(before.read(table)) for table in before.tables} == before.rows

    after = pipeline.run(search_class(before.search)(**before.options), client=cluster.client())
    assert (after.out, after.finished, contents(out)) == (f"{before.out}-2", True, files)


@pytest.mark.parametrize("is_repaired", [False, True])
def test_a_released_run_that_is_damaged_can_be_made_whole(tmp_path, cluster, is_repaired):
    out = shutil.copytree(RELEASED / "format-1/hanoi-moves-r1-205508a", tmp_path / "run")
    before = pipeline.open_run(out)
    rows = before.read()
    (out / "moves/part-00001.parquet").write_text("damaged")
    if is_repaired:
        assert sweep("verify", out, "--repair").status == 3
    search = search_class(before.search)(**before.options)
    pd.testing.assert_frame_equal(pipeline.run(search, out, client=cluster.client()).read(), rows)


def test_a_night_begins_a_new_run_beside_an_outdated_one(tmp_path):
    night = shutil.copytree(RELEASED / "unfinished/night", tmp_path / "night")
    (out,) = night.glob("runs/nights/towers/*")
    (job,) = sweep("nightly", night / "night.toml", "--json").json["jobs"]
    assert (job["status"], job["out"] != str(out), out.exists()) == ("finished", True, True)


@pytest.mark.parametrize("released", PLANS, ids=[each["out"] for each in PLANS])
def test_a_large_request_keeps_its_default_folder_and_its_cuts(released, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    search = search_class(released["search"])(**released["options"])
    plan = make_plan(search, RunOptions(shards=released["shards_asked"]))
    assert (plan.out, plan.store.manifest.plan) == (released["out"], released["plan"])


def test_every_command_has_an_example_in_its_help():
    commands = [name for name in public_names() if name.startswith("sweep") and "--" not in name]
    assert len(commands) > 20
    for command in commands:
        ended = sweep(*command.split()[1:], "--help")
        assert (ended.status, command in ended.out.partition("Example")[2]) == (0, True), command
        assert "<list[" not in ended.out, command


def test_no_module_needs_unix():
    code = """
import importlib, pkgutil, sys
import jobs, pipeline
import asyncssh, distributed, filelock, fsspec, matplotlib.figure, numba, pandas
import rich.progress, typer
for name in ("fcntl", "grp", "posix", "pty", "pwd", "resource", "syslog", "termios", "tty"):
    sys.modules[name] = None
walks = [pkgutil.walk_packages(top.__path__, top.__name__ + ".") for top in (jobs, pipeline)]
names = [each.name for walk in walks for each in walk]
print(len([importlib.import_module(name) for name in names if name != "jobs.__main__"]))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 100
