"""`sweep run` and `sweep nightly`."""

import json
import os
import shutil
from pathlib import Path
from unittest import mock

import pytest

import pipeline
from pipeline.errors import InputError
from pipeline.nights.logs import NightLog
from pipeline.runs.folders import folder_at
from pipeline.runs.lookup import open_store
from tests.commands import (
    ROOT,
    SWEEP,
    Ended,
    assert_squares,
    contents,
    ended,
    run,
    started,
    sweep,
    wait_until,
)
from tests.searches import tries


def states(done):
    return [job["status"] for job in done.json["jobs"]]


def runs_of(job_folder):
    return sorted(job_folder.glob("*Z"))


def test_a_failure_stops_no_other_job_and_an_empty_inbox_is_none(config, tmp_path):
    (tmp_path / "fail-0").write_text("3")
    inbox = {"search": "tiles", "files": "inbox/*.toml"}
    path = config(a={"script": tmp_path}, b={"source": "missing"}, c=inbox, d={})
    done = sweep("run", path, "--json")
    assert (done.status, states(done)) == (1, ["failed", "failed", "empty", "finished"])
    assert "Error: a: shard 0 failed" in done.err
    assert f"Error: b: {tmp_path}/missing can't be read" in done.err
    (tmp_path / "missing").touch()
    done = sweep("run", path, "--json")
    assert (done.status, states(done)) == (0, ["finished", "finished", "empty", "skipped"])
    assert_squares(tmp_path / "runs/a")


@pytest.mark.parametrize("command", ["run", "nightly"])
def test_a_fault_in_the_last_job_or_a_dry_run_starts_nothing(config, tmp_path, command):
    assert sweep(command, config(a={}, b={"belo": 5}), "--dry-run").status == 2
    planned = sweep(command, config(a={}, b={"shards": 5}), "--dry-run", "--json")
    assert [job["shards"] for job in planned.json["jobs"]] == [1, 5]
    assert list(contents(tmp_path)) == ["config.toml"]
    assert sweep(command, config(a={}, b={"belo": 5})).status == 2
    assert not list(tmp_path.rglob("a"))


OWN_SEARCH = """
from dataclasses import dataclass
from pipeline.search import Column, Search, Table, split

MULTIPLES = Table("multiples", "Multiples.", (Column("value", "int64", "a multiple"),))

@dataclass(frozen=True)
class Multiples(Search):
    name = "multiples"
    of: int
    how_many: int = 3

    def tables(self):
        return [MULTIPLES]

    def shards(self, about):
        return split(self.how_many, about)

    def scan(self, shard):
        yield MULTIPLES.batch(value=[self.of * number for number in shard])
"""


def test_a_search_of_your_own_is_found_beside_its_config(config, tmp_path, no_reports):
    (tmp_path / "mine.py").write_text(OWN_SEARCH)
    job = {"search": "mine.py:Multiples", "of": 7, "how-many": 4}
    assert states(sweep("nightly", config(j=job), "--json")) == ["finished"]
    assert states(sweep("nightly", config(j=job), "--json")) == ["skipped"]
    (tmp_path / "mine.py").write_text(OWN_SEARCH.replace("self.of *", "self.of +"))
    assert states(sweep("nightly", config(j=job), "--json")) == ["finished"]
    runs = map(pipeline.open_run, runs_of(tmp_path / "runs/nights/j"))
    assert [list(run.read("multiples").value) for run in runs] == [[0, 7, 14, 21], [7, 8, 9, 10]]
    assert "'x' is of the wrong type" in sweep("run", config(j=job | {"of": "x"})).err
    assert "--of has no default" in sweep("run", config(j={"search": job["search"]})).err


def test_a_changed_job_is_refused_until_it_may_overwrite(config, tmp_path):
    sweep("run", config(a={}))
    assert "its --below is 1000, not 5" in sweep("run", config(a={"below": 5})).err
    assert "total: 30" in sweep("run", config(a={"below": 5}), "--overwrite").out


@pytest.mark.slow
def test_a_long_job_starves_no_other_and_goes_on_the_next_night(config, tmp_path, no_reports):
    long = {"shards": 12, "pause": 1}
    path = config("[cluster]\nworkers = 1", long=long, short={})
    first = sweep("nightly", path, "--max-time", 5, "--json")
    assert (first.status, states(first)) == (3, ["unfinished", "finished"])
    with pytest.raises(InputError, match="no finished run"):
        open_store(str(tmp_path / "runs/nights/long/latest"))
    second = sweep("nightly", config("[cluster]\nworkers = 12", long=long, short={}), "--json")
    assert (second.status, states(second)) == (0, ["finished", "skipped"])
    [only] = runs_of(tmp_path / "runs/nights/long")
    assert_squares(only)


@pytest.mark.slow
def test_the_time_that_later_jobs_leave_goes_back_to_a_long_one(config):
    quick = {f"quick-{number}": {} for number in range(9)}
    path = config(
        'max-time = "20s"\n[cluster]\nworkers = 1', long={"shards": 4, "pause": 1}, **quick
    )
    done = sweep("run", path)
    assert done.status == 0 and done.err.rindex("long: ") > done.err.rindex("quick-8: ")


def test_a_night_skips_a_finished_question_and_begins_a_changed_one(config, tmp_path, no_reports):
    source, folder = tmp_path / "source", tmp_path / "runs/nights/j"
    source.write_text("one")
    path = config(j={"source": "source"})
    assert states(sweep("nightly", path, "--json")) == ["finished"]
    assert states(sweep("nightly", path, "--json")) == ["skipped"]
    source.write_text("two")
    assert sweep("nightly", path, "--max-time", 0).status == 3
    first, second = runs_of(folder)
    assert open_store(f"{folder}/latest").folder.location == str(first)
    last = sweep("nightly", path, "--json").json
    assert runs_of(folder) == [first, second] and (folder / "latest").resolve() == second
    (folder / "latest").unlink()
    assert sweep("status", folder / "latest", "--json").json["out"] == str(second)
    assert len(pipeline.open_run(folder / "latest").read("squares")) == 1000
    assert f"the newest is {folder}/latest" in sweep("verify", folder).err
    log = Path(last["log"])
    assert "j: resuming" in log.read_text() and "j: finished" in log.read_text()
    assert json.loads(log.with_suffix(".json").read_text())["jobs"] == last["jobs"]
    assert len(list(log.parent.iterdir())) == 8
    skipping = sorted(log.parent.glob("*.log"))[1].read_text()
    assert "j: skipped" in skipping and "resuming" not in skipping


def test_keep_deletes_only_this_jobs_own_older_finished_runs(config, tmp_path, no_reports):
    folder = tmp_path / "runs/nights/j"
    sweep("nightly", config(j={}, other={}))
    [oldest] = runs_of(folder)
    unfinished = shutil.copytree(oldest, folder / "2001-01-01T000000Z")
    (unfinished / "_SUCCESS").unlink()
    saved = shutil.copytree(oldest, folder / "saved")
    (folder / "2002-01-01T000000Z").symlink_to(saved)
    (folder / "2003-01-01T000000Z").mkdir()
    (folder / "2003-01-01T000000Z/_SUCCESS").touch()
    annotated = shutil.copytree(oldest, folder / "2004-01-01T000000Z")
    (annotated / "notes.txt").write_text("mine")
    (annotated / "squares/_notes.txt").write_text("also")
    spared = [unfinished, saved, folder / "2003-01-01T000000Z", folder.parent / "other"]
    before = list(map(contents, spared))
    nights = [sweep("nightly", config("keep = 2", j={"below": n}), "--json") for n in (5, 6)]
    assert [str(path) for path in runs_of(folder)[4:]] == [
        each.json["jobs"][0]["out"] for each in nights
    ]
    assert list(map(contents, spared)) == before
    assert contents(annotated) == {
        "notes.txt": b"mine",
        "squares": None,
        "squares/_notes.txt": b"also",
    }


def test_a_damaged_run_does_not_count_as_kept(config, tmp_path, no_reports):
    def after_a_night(below):
        assert sweep("nightly", config("keep = 2", j={"below": below})).status == 0
        return [pipeline.open_run(run, partial=True).options["below"] for run in runs_of(folder)]

    folder = tmp_path / "runs/nights/j"
    assert (after_a_night(1), after_a_night(2)) == ([1], [1, 2])
    (folder / "latest/squares/part-00000.parquet").unlink()
    assert (after_a_night(3), after_a_night(4)) == ([1, 2, 3], [3, 4])


def test_a_night_that_finds_the_last_one_running_says_so_and_exits(config, tmp_path):
    with folder_at(tmp_path / "runs/nights/b").locked():
        left = sweep("nightly", config(a={}, b={}))
    assert left.status == 3 and "The last night is still running" in left.err
    assert not [path for path in (tmp_path / "runs").rglob("*") if path.is_file()]


@pytest.mark.slow
def test_a_repeat_writes_a_report_and_fails_on_different_rows(config, tmp_path):
    path, folder = (
        config("keep = 1", j={"script": tmp_path, "repeat": True}),
        tmp_path / "runs/nights/j",
    )
    first, second = (sweep("nightly", path) for _ in range(2))
    assert (first.status, second.status) == (0, 0)
    assert "the repeat has the same rows" in second.out and "the same rows" not in first.out
    [kept] = runs_of(folder)
    assert "<html" in (kept / "_report.html").read_text()
    (tmp_path / "offset").write_text("1")
    failed = sweep("nightly", path)
    assert failed.status == 1 and f"different rows than in {kept}" in failed.err
    assert len(runs_of(folder)) == 2, "the evidence was deleted"
    assert sweep("nightly", config(j={"below": 5, "repeat": True})).status == 0


@pytest.mark.slow
def test_a_comparison_that_a_signal_stopped_is_made_the_next_night(config, tmp_path):
    path = config("keep = 1", j={"script": tmp_path, "repeat": True})
    assert sweep("nightly", path).status == 0
    (tmp_path / "offset").write_text("1")
    with mock.patch("pipeline.diff", side_effect=KeyboardInterrupt):
        assert sweep("nightly", path).status == 3
    failed = sweep("nightly", path)
    assert failed.status == 1 and "different rows" in failed.err
    assert len(runs_of(tmp_path / "runs/nights/j")) == 2


@pytest.mark.slow
def test_a_damaged_run_fails_one_comparison_and_the_nights_go_on(config, tmp_path):
    path = config(j={"repeat": True})
    assert sweep("nightly", path).status == 0
    (tmp_path / "runs/nights/j/latest/squares/part-00000.parquet").unlink()
    failed = sweep("nightly", path)
    assert failed.status == 1 and "can't be compared with the last" in failed.err
    assert sweep("nightly", path).status == 0
    assert len(runs_of(tmp_path / "runs/nights/j")) == 3


@pytest.mark.slow
@pytest.mark.parametrize("stop", ["terminate", "kill"])
def test_a_night_that_is_stopped_has_a_log_and_the_next_goes_on(config, tmp_path, stop, no_reports):
    (tmp_path / "hold-999").touch()
    path, nights = config(a={"script": tmp_path, "shards": 4}, b={}), tmp_path / "runs/nights"
    with started([*SWEEP, "nightly", path]) as process:
        wait_until(lambda: tries(tmp_path)[750], process)
        assert "still running" in sweep("nightly", path).err
        getattr(process, stop)()
        assert ended(process, patience=15).status == (3 if stop == "terminate" else -9)
    [log] = nights.glob("_logs/*.log")
    assert "a: making" in log.read_text() and not runs_of(nights / "b")
    (tmp_path / "hold-999").unlink()
    assert sweep("nightly", path).status == 0
    [only] = runs_of(nights / "a")
    assert_squares(only)


@pytest.mark.slow
@pytest.mark.parametrize(("command", "name"), [("run", "classics"), ("nightly", "nightly")])
def test_the_examples_run_as_they_are(tmp_path, command, name):
    for folder in ("configs", "data"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    done = sweep(command, tmp_path / f"configs/{name}.toml")
    assert done.status == 0, done.err
    assert list(tmp_path.glob("runs/**/_SUCCESS"))


def test_a_report_that_cannot_be_written_fails_one_night_and_holds_up_no_other(config, tmp_path):
    path, folder = config("keep = 1", j={"repeat": True}, once={}), tmp_path / "runs/nights/j"
    with mock.patch("pipeline.report", side_effect=ZeroDivisionError("no figure")):
        first = sweep("nightly", path, "--json")
        [first_run] = runs_of(folder)
        second = sweep("nightly", path, "--json")
    assert (states(first), states(second)) == (["failed", "failed"], ["failed", "skipped"])
    assert "finished, but has no report: ZeroDivisionError: no figure" in first.err
    assert runs_of(folder)[:-1] == [first_run], "a job that fails deletes nothing"


@pytest.mark.parametrize("fault", ["kep = 1", "keep = 0", "[jobs.k]"])
def test_a_broken_config_leaves_a_log_in_its_own_out(config, tmp_path, fault):
    refused = sweep("nightly", config(f'out = "there"\n{fault}', j={}))
    [log] = tmp_path.glob("there/nights/_logs/*.log")
    cause = refused.err.removeprefix("Error: ").strip()
    assert refused.status == 2 and cause in log.read_text()
    summary = json.loads(log.with_suffix(".json").read_text())
    assert (summary["finished"], summary["jobs"], summary["errors"]) == (False, [], [cause])


def test_a_config_whose_out_is_unknown_leaves_no_log_elsewhere(config, tmp_path):
    for out in ('"there', '"${NOT_SET_ANYWHERE}"'):
        assert sweep("nightly", config(f"out = {out}", j={})).status == 2
    assert sweep("nightly", tmp_path / "missing.toml").status == 2
    assert list(contents(tmp_path)) == ["config.toml"]


def test_two_nights_that_begin_in_one_second_each_keep_their_log(tmp_path):
    nights, first, second = folder_at(tmp_path), NightLog(), NightLog()
    same_second = ["2030-01-01T040000Z", "2030-01-01T040000Z", "2030-01-01T040001Z"]
    with mock.patch("pipeline.nights.logs.next_time_name", side_effect=same_second):
        first.open(nights)
        second.open(nights)
    first.finish({"night": 1})
    second.finish({"night": 2})
    summaries = [Path(each.location).with_suffix(".json") for each in (first, second)]
    assert [json.loads(path.read_text()) for path in summaries] == [{"night": 1}, {"night": 2}]


def test_a_quiet_night_prints_only_on_a_failure(config, tmp_path, no_reports):
    path = config(a={}, inbox={"search": "tiles", "files": "inbox/*.toml"})
    for _ in ("finished", "skipped"):
        assert sweep("nightly", path, "--quiet") == Ended(0, "", "")
    failed = sweep("nightly", config(a={}, b={"source": "missing"}), "--quiet")
    assert failed.status == 1 and "b: failed" in failed.out and "missing can't be" in failed.err
    assert failed.err.endswith(f"Log: {max(tmp_path.glob('runs/nights/_logs/*.log'))}\n")
    stalled = sweep("nightly", config(c={}), "--quiet", "--max-time", 0)
    assert stalled.status == 3 and "c: it is unfinished, and made no progress" in stalled.err
    assert "Unknown key 'kep'" in sweep("nightly", config("kep = 1", a={}), "--quiet").err
    with folder_at(tmp_path / "runs/nights/a").locked():
        assert "still running" in sweep("nightly", config(a={}), "--quiet").err


def test_json_is_printed_by_a_quiet_night_and_by_one_that_leaves(config, tmp_path, no_reports):
    quiet = sweep("nightly", config(a={}), "--quiet", "--json")
    assert (quiet.status, states(quiet), quiet.err) == (0, ["finished"], "")
    with folder_at(tmp_path / "runs/nights/a").locked():
        left = sweep("nightly", config(a={}), "--json")
    assert (left.status, left.json["finished"], left.json["log"]) == (3, False, None)
    assert left.json["errors"] == [left.err.strip()]


def test_only_a_command_that_overwrote_is_to_be_repeated_without_that_flag(config):
    path = config("max-time = 0", a={"overwrite": True})
    assert "the same command again." in sweep("nightly", path).out
    assert "again, without --overwrite" in sweep("run", path).out


@pytest.mark.slow
def test_a_quiet_night_that_ran_out_of_time_but_gained_shards_prints_nothing(config):
    path = config("[cluster]\nworkers = 1", j={"shards": 100, "pause": 1})
    assert run([*SWEEP, "nightly", path, "--quiet", "--max-time", 5]) == Ended(3, "", "")


def test_an_inbox_is_empty_only_if_all_its_sources_are(config, tmp_path):
    (tmp_path / "inbox").mkdir()
    path = config(j={"search": "sudoku solve", "sources": ["inbox/*.txt", "inbox/*.csv"]})
    assert states(sweep("run", path, "--json")) == ["empty"]
    (tmp_path / "inbox/a.txt").write_text("# A file has come, with no puzzle.\n")
    assert states(sweep("run", path, "--json")) == ["failed"]
    (tmp_path / "inbox/b.txt").write_text("..23........34..\n")
    [job] = sweep("run", path, "--json").json["jobs"]
    assert (job["status"], job["rows"]["puzzles"]) == ("finished", 1)


def test_a_bad_cluster_flag_is_refused_before_a_night_begins(config, tmp_path):
    for flags, cause in {
        "1 --scheduler a.json": "for a local cluster",
        "0": "out of range",
    }.items():
        refused = sweep("nightly", config(a={}), "--workers", *flags.split())
        assert refused.status == 2 and cause in refused.err
    assert list(contents(tmp_path)) == ["config.toml"]


def test_only_the_jobs_that_are_named_run(config):
    path = config(a={}, b={}, c={})
    done = sweep("run", path, "--job", "c", "--job", "a", "--workers", 1, "--json")
    assert [(job["job"], job["status"]) for job in done.json["jobs"]] == [
        ("a", "finished"),
        ("c", "finished"),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("place", ["flag", "top", "job"])
def test_stop_after_ends_a_shard_that_never_yields(config, tmp_path, place):
    (tmp_path / "stuck.py").write_text(
        OWN_SEARCH.replace(
            "        yield M", "        __import__('time').sleep(999)\n        yield M"
        )
    )
    stuck = {"search": "stuck.py:Multiples", "of": 1} | (
        {"stop-after": 3} if place == "job" else {}
    )
    top = 'stop-after = "8s"\n' * (place == "top") + "[cluster]\nworkers = 1"
    flags = ["--stop-after", "8s"] * (place == "flag")
    done = run([*SWEEP, "nightly", config(top, stuck=stuck, after={}), "--json", *flags])
    assert done.status == 3 and "stuck: it is unfinished, and made no progress" in done.err
    assert states(done) == ["unfinished", "finished" if place == "job" else "unfinished"]


@pytest.mark.slow
def test_a_folder_whose_name_is_not_utf8_holds_nights_but_a_url_is_refused(config, tmp_path):
    out = tmp_path / os.fsdecode(b"caf\xe9")
    assert [sweep("nightly", config(j={"repeat": True}), "--out", out).status for _ in "12"] == [
        0,
        0,
    ]
    assert len(pipeline.open_run(out / "nights/j/latest").read("squares")) == 1000
    assert "caf\\xe9/nights/j/" in sweep("status", out).out
    refused = sweep("squares", "--out", f"memory://{out.name}")
    assert refused.status == 2 and "a URL must be UTF-8" in refused.err
