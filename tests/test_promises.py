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
from tests.commands import sweep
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


def test_every_search_has_a_stored_run():
    for runs in (RUNS, UNFINISHED):
        assert {pipeline.open_run(path, partial=True).search for path in runs} == {*search_names()}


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


def test_a_released_run_is_finished_with_the_same_rows_or_is_refused_for_its_revision(stored):
    out, _ = stored
    before = pipeline.open_run(out)
    search = search_class(before.search)(**before.options)
    tables = {table: before.read(table) for table in before.tables}
    (out / "_shards/00000.json").unlink()
    if json.loads((out / "_run.json").read_text())["revision"] != search.revision:
        with pytest.raises(pipeline.InputError, match="revision"):
            pipeline.run(search, out=out)
        return
    after = pipeline.run(search, out=out)
    for table, rows in tables.items():
        pd.testing.assert_frame_equal(after.read(table), rows)


def finished_twin(run):
    """The released run of the same question."""
    twins = (each for each in map(pipeline.open_run, RUNS) if each.search == run.search)
    return next(each for each in twins if each.options == run.options)


@pytest.mark.parametrize("path", UNFINISHED, ids=[path.name for path in UNFINISHED])
def test_an_unfinished_run_is_resumed_in_its_default_folder(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    out = shutil.copytree(path, tmp_path / "runs" / path.name)
    before = pipeline.open_run(out, partial=True)
    kept = {record: record.read_bytes() for record in out.glob("_shards/*.json")}
    assert not before.finished

    after = pipeline.run(search_class(before.search)(**before.options))
    assert (after.out, after.finished, after.shards) == (before.out, True, before.shards)
    assert {record: record.read_bytes() for record in kept} == kept
    for table in pipeline.diff(after, finished_twin(before)).summary()["tables"].values():
        assert (table["same"], table["reordered"]) == (True, False)


def test_an_unfinished_night_is_resumed(tmp_path):
    night = shutil.copytree(RELEASED / "unfinished/night", tmp_path / "night")
    (out,) = night.glob("runs/nights/towers/*")
    (job,) = sweep("nightly", night / "night.toml", "--json").json["jobs"]
    assert (job["status"], job["out"]) == ("finished", str(out))
    assert pipeline.diff(out, finished_twin(pipeline.open_run(out))).same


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
import distributed, filelock, fsspec, matplotlib.figure, numba, pandas, rich.progress, typer
for name in ("fcntl", "grp", "posix", "pty", "pwd", "resource", "syslog", "termios", "tty"):
    sys.modules[name] = None
walks = [pkgutil.walk_packages(top.__path__, top.__name__ + ".") for top in (jobs, pipeline)]
names = [each.name for walk in walks for each in walk]
print(len([importlib.import_module(name) for name in names if name != "jobs.__main__"]))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert int(done.stdout) > 100
