"""`sweep status`: a run's state, and the runs of a folder or a config."""

import contextlib
import errno
import fcntl
import json
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

from pipeline.runs.folders import folder_at
from pipeline.runs.locks import BusyError
from tests.commands import SWEEP, contents, ended, started, sweep, wait_until
from tests.searches import tries


def state(run):
    status = sweep("status", run, "--json").json
    text = sweep("status", run).out
    assert status["state"] in text and (status["reason"] or "") in text
    return status["state"], status["reason"]


@pytest.mark.slow
def test_a_run_is_running_until_its_command_is_killed(out, script):
    (script / "hold-0").touch()
    command = ["squares", "--out", out, "--script", script, "--shards", 1]
    with started([*SWEEP, *command]) as process:
        wait_until(lambda: tries(script), process)
        assert state(out) == ("running", None)
        process.kill()
        ended(process)
    before = contents(out)
    assert (state(out), contents(out)) == (("stopped", None), before)
    (script / "hold-0").unlink()
    (script / "fail-0").write_text("3")
    assert (sweep(*command).status, state(out)) == (1, ("failed", "1 shard failed"))
    assert (sweep(*command).status, state(out)) == (0, ("finished", None))


@pytest.mark.parametrize("name", ["squares/part-00001.parquet", "_shards/00000.json"])
@pytest.mark.parametrize("damage", [os.unlink, lambda path: os.truncate(path, 9)])
def test_a_finished_run_that_lost_a_file_is_damaged_and_names_it(finished, out, name, damage):
    damage(shutil.copytree(finished, out) / name)
    found, reason = state(out)
    assert found == "damaged" and reason.startswith(name)
    assert name in sweep("status", out.parent).out
    sweep("verify", out, "--repair")
    assert state(out) == ("stopped", None)


def test_a_run_whose_rows_are_unreadable_has_failed_and_says_why(config, tmp_path):
    (tmp_path / "answers.csv").write_text("nums,target,answer\ntwo three,6,2*3\n")
    path = config(j={"search": "numbers grade", "sources": "answers.csv"})
    for _ in ("new", "resumed"):
        [job] = sweep("run", path, "--json").json["jobs"]
        assert state(job["out"]) == ("failed", *job["errors"])
        assert "can't be read" in job["errors"][0]
    (tmp_path / "answers.csv").write_text("nums,target,answer\n2 3,6,2*3\n")
    assert sweep("run", path, "--overwrite").status == 0
    assert state(job["out"]) == ("finished", None)
    assert not list(tmp_path.rglob("run.txt"))


def test_a_run_is_only_unfinished_where_its_lock_cannot_be_seen(out):
    for run in (out, f"memory://{out}"):
        assert sweep("squares", "--out", run, "--max-time", 0).status == 3
    assert (state(out), state(f"memory://{out}")) == (("stopped", None), ("unfinished", None))
    no_locks = mock.patch("fcntl.flock", side_effect=OSError(errno.ENOSYS, "no locks"))
    with no_locks, folder_at(out).locked():
        assert state(out) == ("unfinished", None)


def test_a_look_at_the_lock_is_no_command_and_turns_none_away(out):
    assert sweep("squares", "--out", out, "--max-time", 0).status == 3
    with (out / ".sweep.lock").open("w") as look:
        fcntl.flock(look, fcntl.LOCK_SH)
        assert state(out) == ("stopped", None)
        threading.Timer(0.5, fcntl.flock, [look, fcntl.LOCK_UN]).start()
        with folder_at(out).locked():
            assert state(out) == ("running", None)


def test_only_one_of_several_rivals_holds_a_lock_at_a_time(out):
    def hold(_):
        with contextlib.suppress(BusyError), folder_at(out).locked():
            (out / "holder").touch(exist_ok=False)
            assert folder_at(out).is_locked()
            (out / "holder").unlink()
            return True

    with ThreadPoolExecutor(4) as pool:
        assert any(list(pool.map(hold, range(200))))


def test_a_folder_lists_every_run_under_it_and_changes_nothing(finished, tmp_path):
    runs = [shutil.copytree(finished, tmp_path / name) for name in ("a", "b/c/d", "e")]
    (runs[1] / "_shards/00001.json").unlink()
    before = contents(tmp_path)
    each = [sweep("status", run, "--json").json for run in runs]
    assert sweep("status", tmp_path, "--json").json == {"runs": each, "nights": [], "problems": []}
    _, *lines = sweep("status", tmp_path).out.partition("\n\n")[0].splitlines()
    assert [line.split()[:6] for line in lines] == [
        [str(runs[0]), "squares", "finished", "2", "of", "2"],
        [str(runs[1]), "squares", "damaged", "1", "of", "2"],
        [str(runs[2]), "squares", "finished", "2", "of", "2"],
    ]
    assert contents(tmp_path) == before


def test_a_folder_with_no_run_is_refused_for_what_it_holds(finished, tmp_path):
    (tmp_path / "notes").mkdir()
    for folder, cause in ((tmp_path, "holds notes"), (finished / "squares", "but lies in one")):
        refused = sweep("status", folder, "--json")
        assert (refused.status, refused.out) == (2, "") and cause in refused.err


def set_in(path, **values):
    path.write_text(json.dumps(json.loads(path.read_text()) | values))


@pytest.mark.parametrize(
    "damage",
    [
        lambda run: (run / "_run.json").write_text("{"),
        lambda run: (run / "_run.json").write_text("[" * 100_000),
        lambda run: set_in(run / "_run.json", format=99),
        lambda run: set_in(run / "_shards/00000.json", ended="never"),
        lambda run: (shutil.rmtree(run / "_shards"), (run / "_shards").touch()),
        lambda run: ((run / "_run.json").unlink(), os.mkfifo(run / "_run.json")),
    ],
)
def test_a_damaged_run_is_named_and_hides_no_other(finished, tmp_path, damage):
    first, damaged, last = (shutil.copytree(finished, tmp_path / name) for name in "abc")
    damage(damaged)
    found = sweep("status", tmp_path, "--json").json
    assert [run["out"] for run in found["runs"] if run["finished"]] == [str(first), str(last)]
    assert str(damaged) in sweep("status", tmp_path).out


@pytest.mark.parametrize("link", ["", "_run.json", "_shards", "_shards/00001.json", "squares"])
def test_no_link_is_followed(finished, tmp_path, link):
    kept, linked = (shutil.copytree(finished, tmp_path / name) for name in "ab")
    (shutil.rmtree if (linked / link).is_dir() else os.unlink)(linked / link)
    (linked / link).symlink_to(finished / link)
    (tmp_path / "loop").symlink_to(tmp_path)
    found = sweep("status", tmp_path, "--json").json
    assert [run["out"] for run in found["runs"]] == [str(kept)]
    assert [problem["path"] for problem in found["problems"]] == [str(linked)] * bool(link)


def test_a_config_shows_its_own_runs_and_last_nights(config, tmp_path, no_reports):
    other = config(other={}).rename(tmp_path / "other.toml")
    sweep("nightly", other)
    assert sweep("status", config(a={}), "--json").json["runs"] == []
    sweep("nightly", config("kep = 1", a={}))
    path = config(a={}, b={"source": "missing"})
    night = sweep("nightly", path, "--json").json
    found = sweep("status", path, "--json").json
    assert [run["out"] for run in found["runs"]] == [night["jobs"][0]["out"]]
    assert [each["jobs"] for each in found["nights"]] == [[], night["jobs"]]
    everything = sweep("status", tmp_path, "--json").json
    assert [each["config"] for each in everything["nights"]] == [str(other), str(path), str(path)]
    text = sweep("status", path).out
    assert "Unknown key 'kep'" in text and f"b: failed\n    Error: {tmp_path}/missing" in text

    logs = tmp_path / "runs/nights/_logs"
    for day in range(10, 20):
        only_a = night | {"jobs": night["jobs"][:1], "began": day * "."}
        (logs / f"2100-01-{day}T040000Z.json").write_text(json.dumps(only_a))
    (logs / "2100-01-20T040000Z.json").write_text("{}")
    shutil.copy(night["log"], logs / "2100-01-21T040000Z.log")
    found = sweep("status", path, "--json").json
    assert [len(each["jobs"]) for each in found["nights"]] == [2] + [1] * 7
    damaged, killed = (problem["error"] for problem in found["problems"])
    assert "not a night's summary" in damaged and "still running, or it was killed" in killed


@pytest.mark.parametrize("command", ["status", "clean"])
def test_no_code_is_run_and_no_secret_is_needed(config, finished, tmp_path, command):
    (tmp_path / "mine.py").write_text("open(__file__ + '.ran', 'w')")
    run = shutil.copytree(finished, tmp_path / "runs/nights/j/2030-01-01T040000Z")
    (run / "_SUCCESS").unlink()
    set_in(run / "_run.json", search=f"{tmp_path}/mine.py:Mine")
    path = config('notify = "${NOT_SET_ANYWHERE}"', j={"search": "mine.py:Mine"})
    assert sweep(command, path).status == 0
    assert not (tmp_path / "mine.py.ran").exists()
