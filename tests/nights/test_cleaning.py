"""`sweep clean`."""

import json
import shutil
from pathlib import Path
from unittest import mock

import pytest

from pipeline.runs.folders import folder_at
from tests.commands import contents, sweep


@pytest.fixture
def dated(finished, tmp_path):
    """Makes a job's run of a day in 2020, by default with one of its two shards left."""

    def make(job, day, is_finished=False):
        run = tmp_path / f"runs/nights/{job}/2020-01-{day:02}T040000Z"
        shutil.copytree(finished, run)
        for name in () if is_finished else ("_SUCCESS", "_shards/00001.json"):
            (run / name).unlink()
        return run

    return make


def listed(*arguments):
    return [Path(each["path"]) for each in sweep("clean", *arguments, "--json").json["leftovers"]]


def night(folder, day, config, *jobs):
    log = folder / f"runs/nights/_logs/{day}T040000Z.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_text(f"The night of {config} begins.")
    ran = [{"job": job, "status": "unfinished", "errors": []} for job in jobs]
    summary = {"began": day, "log": str(log), "config": str(config), "jobs": ran}
    log.with_suffix(".json").write_text(json.dumps(summary))
    return [log.with_suffix(".json"), log]


def test_only_runs_that_no_night_will_resume_go_and_only_with_yes(config, dated, tmp_path):
    path = config(same={}, changed={"below": 5}, done={"below": 5}, unsure={"source": "missing"})
    abandoned = [dated("changed", 1), dated("same", 2)]
    damaged = dated("same", 1, is_finished=True)
    (damaged / "squares/part-00000.parquet").unlink()
    dated("same", 3), dated("done", 1, is_finished=True), dated("unsure", 1), dated("unknown", 1)
    saved = shutil.copytree(abandoned[1], damaged.with_name("saved"))
    damaged.with_name("2019-01-01T040000Z").symlink_to(saved)
    shutil.copytree(saved, tmp_path / "runs/changed")
    before = contents(tmp_path)
    assert (listed(path), contents(tmp_path)) == (abandoned, before)
    assert "2 unfinished runs and 0 log files" in sweep("clean", path).out

    assert listed(path, "--yes") == abandoned
    assert contents(tmp_path) == {
        name: content
        for name, content in before.items()
        if not any((tmp_path / name).is_relative_to(run) for run in abandoned)
    }
    assert sweep("clean", path).out == "There is nothing to clean.\n"


def test_a_users_files_stay_wherever_they_are_in_a_run(config, dated, tmp_path):
    run, _ = dated("j", 1), dated("j", 2)
    mine = ["notes.txt", "squares/mine.parquet", "squares/.hidden", "_shards/mine.json"]
    for name in mine:
        (run / name).write_text("mine")
    elsewhere = (run / "negatives").rename(tmp_path / "elsewhere")
    (run / "negatives").symlink_to(elsewhere)
    linked = contents(elsewhere)
    assert listed(config(j={}), "--yes") == [run]
    assert {name for name, content in contents(run).items() if content} == set(mine)
    assert contents(elsewhere) == linked != {}


def test_a_run_that_is_being_worked_on_stays(config, dated):
    path, old, last = config(j={"below": 5}), dated("j", 1), dated("j", 2)
    with folder_at(old).locked(), folder_at(last.parent).locked():
        assert listed(path, "--yes") == []
    record = old / "_shards/00000.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"worker": "another-host:1"}))
    assert listed(path, "--yes") == [last]
    assert record.exists()


def test_a_listing_takes_no_lock(config, dated):
    path, runs = config(j={"below": 5}), [dated("j", 1), dated("j", 2)]
    with mock.patch("filelock.FileLock", side_effect=AssertionError):
        assert listed(path) == runs[::-1]


def test_a_config_that_shares_its_out_cleans_only_what_is_its_own(config, dated, tmp_path):
    other = config(theirs={}, moved={}).rename(tmp_path / "other.toml")
    path = config(j={})
    retired, *_ = (dated(job, 1) for job in ("retired", "theirs", "moved"))
    old_logs = night(tmp_path, "2020-01-01", path, "j", "retired", "moved")
    night(tmp_path, "2020-01-02", other, "theirs", "moved")
    night(tmp_path, "2100-01-01", path, "j")
    for name in ("notes.log", "2020-01-01T040000Z.log.gz"):
        old_logs[0].with_name(name).write_text("mine")
    assert listed(path, "--older-than", "36500d") == [retired]
    refused = sweep("clean", path, "--older-than", "7", "--yes")
    assert (refused.status, "write 7d" in refused.err) == (2, True)
    assert listed(path, "--yes") == [retired, *old_logs]
    assert len(contents(old_logs[0].parent)) == 6


def test_the_log_of_a_night_that_is_still_running_stays(config, tmp_path):
    summary, log = night(tmp_path, "2020-01-01", config(j={}), "j")
    summary.unlink()
    with folder_at(tmp_path / "runs/nights/j").locked():
        assert listed(config(j={}), "--yes") == []
    assert listed(config(j={}), "--yes") == [log]


def test_the_log_of_another_configs_killed_night_stays(config, tmp_path):
    summary, _ = night(tmp_path, "2020-01-01", tmp_path / "config.toml.2", "theirs")
    summary.unlink()
    assert listed(config(j={}), "--yes") == []


def test_a_finished_run_stays_after_a_repair(config, dated):
    repaired, _ = dated("j", 1, is_finished=True), dated("j", 2, is_finished=True)
    (repaired / "_report.html").touch()
    (repaired / "squares/part-00000.parquet").unlink()
    assert sweep("verify", repaired, "--repair").status == 3
    assert listed(config(j={}), "--yes") == []
