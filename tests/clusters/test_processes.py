"""The local cluster of `--processes`."""

import os
import signal
import sys

import psutil
import pytest

import pipeline
from pipeline.clusters import processes
from tests.commands import SWEEP, assert_squares, ended, recorded, run, started, sweep, wait_until
from tests.searches import Squares, last_pid, tries


@pytest.fixture
def job(out, script):
    return ["squares", "--out", out, "--shards", 10, "--script", script, "--processes"]


def all_gone(children):
    def is_gone(child):
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(is_gone, children))


def test_each_core_has_a_process_on_loopback_and_kill_9_leaves_none(job, out, script):
    for number in (0, 100):
        (script / f"hold-{number}").touch()
    with started([*SWEEP, *job, "--workers", 2]) as process:
        wait_until(lambda: len(tries(script)) == 2, process)
        children = psutil.Process(process.pid).children(recursive=True)
        pids = {last_pid(script, start) for start in tries(script)}
        sockets = [each for child in children for each in child.net_connections()]
        if sys.platform == "linux":  # It can then no more run Python than one that holds the GIL.
            children[0].suspend()
        process.kill()
        wait_until(lambda: all_gone(children), patience=20)
    assert pids == {child.pid for child in children} and len(pids) == 2
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}


@pytest.mark.slow
def test_a_script_needs_no_main_guard_and_its_workers_end_with_the_call(tmp_path):
    (tmp_path / "beside.py").write_text(
        "from tests.searches import Squares\nclass Mine(Squares): 0"
    )
    (tmp_path / "script.py").write_text(
        "import beside, pipeline, psutil\n"
        "print(pipeline.run(beside.Mine(), 'run', processes=True, workers=1).finished)\n"
        "print(psutil.Process().children())\n"
    )
    done = run([sys.executable, "script.py"], cwd=tmp_path)
    assert (done.out, done.err) == ("True\n[]\n", "")
    assert_squares(tmp_path / "run")


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGSTOP])
def test_a_process_that_dies_or_freezes_is_replaced(job, out, script, stop):
    (script / "hold-500").touch()
    ttl = {"DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL": "5s"}
    with started([*SWEEP, *job, "--workers", 1], **ttl) as process:
        wait_until(lambda: tries(script)[500], process)
        first = psutil.Process(last_pid(script, 500))
        os.kill(first.pid, stop)
        (script / "hold-500").unlink()
        done = ended(process)
    assert done.status == 0 and "starting another" in done.err and all_gone([first])
    assert_squares(out)


@pytest.mark.slow
def test_a_shard_that_crashes_its_process_fails_alone(job, out, script):
    (script / "crash-100").touch()
    failed = run([*SWEEP, *job, "--workers", 1])
    assert failed.status == 1 and "shard 1 failed: KilledWorker" in failed.err
    assert recorded(out) == 9


def test_processes_that_cannot_start_end_the_command(job, out, monkeypatch):
    monkeypatch.setattr(processes, "_COMMAND", ["sh", "-c", "exit 7"])
    failed = sweep(*job, "--workers", 1)
    assert failed.status == 1 and "keep failing to start: one ended with status 7" in failed.err
    assert not recorded(out)


def test_it_is_refused_with_any_other_cluster(job, out, cluster):
    refused = sweep(*job, "--scheduler", "127.0.0.1:1")
    assert refused.status == 2 and "--processes is for a local cluster" in refused.err
    with pytest.raises(pipeline.InputError, match="the cluster, so processes can't"):
        pipeline.run(Squares(), out, client=cluster.client(), processes=True)
