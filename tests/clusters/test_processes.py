"""The local cluster of `--processes`."""

import dataclasses
import multiprocessing
import os
import re
import signal
import sys
from concurrent.futures import ProcessPoolExecutor

import psutil
import pytest

import pipeline
from tests.commands import SWEEP, assert_squares, ended, recorded, run, started, sweep, wait_until
from tests.processes import is_alive
from tests.searches import Squares, last_pid, tries


@pytest.fixture
def job(out, script):
    return ["squares", "--out", out, "--shards", 10, "--script", script, "--processes"]


def all_gone(children):
    return not any(map(is_alive, children))


def test_each_core_has_a_process_on_loopback_and_kill_9_leaves_none(job, out, script):
    for number in (0, 100):
        (script / f"hold-{number}").touch()
    with started([*SWEEP, *job, "--workers", 2]) as process:
        wait_until(lambda: len(tries(script)) == 2, process)
        children = psutil.Process(process.pid).children(recursive=True)
        pids = {last_pid(script, start) for start in tries(script)}
        sockets = [each for child in children for each in child.net_connections()]
        os.kill(min(pids), signal.SIGSTOP)  # It can no more run Python than one that holds the GIL.
        process.kill()
        wait_until(lambda: all_gone(children), patience=20)
    assert pids <= {child.pid for child in children} and len(pids) == 2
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


@pytest.mark.slow
@pytest.mark.parametrize(("failures", "status", "shards"), [(2, 0, 10), (99, 1, 0)])
def test_a_process_that_dies_as_it_starts_gets_a_few_attempts(
    job, out, script, failures, status, shards
):
    starts = script / "starts"
    (script / "preload.py").write_text(
        "import os\ndef dask_setup(worker):\n"
        f"    with open({str(starts)!r}, 'a') as file: file.write('x')\n"
        f"    if os.path.getsize(file.name) <= {failures}: os._exit(7)\n"
    )
    preload = {"DASK_DISTRIBUTED__WORKER__PRELOAD": [str(script / "preload.py")]}
    done = run([*SWEEP, *job, "--workers", 1], **preload)
    assert (done.status, recorded(out), starts.read_text()) == (status, shards, "xxx")
    assert ("keep failing to start" in done.err) == bool(status) and "Traceback" not in done.err


@pytest.mark.slow
def test_sigterm_to_every_process_stops_the_command_quietly(job, script):
    (script / "hold-0").touch()
    with started([*SWEEP, *job, "--workers", 1]) as process:
        wait_until(lambda: tries(script)[0], process)
        children = psutil.Process(process.pid).children(recursive=True)
        for each in (process, *children):
            each.terminate()
        stopped = ended(process)
    wait_until(lambda: all_gone(children), patience=20)
    assert stopped.status == 3 and not re.search("Traceback|leaked", stopped.err)


@pytest.mark.slow
@pytest.mark.parametrize("seconds", [0.1, 0.5, 1, 2])
def test_a_stop_while_the_processes_start_is_quiet(job, script, seconds):
    (script / "hold-0").touch()
    stopped = run([*SWEEP, *job, "--workers", 3, "--stop-after", seconds])
    assert stopped.status == 3 and not re.search("Traceback|leaked", stopped.err)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Parent(Squares):
    def scan(self, shard):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            assert (pool.submit(abs, -7).result(), os.read(0, 1)) == (7, b"")
        yield from super().scan(shard)


@pytest.mark.slow
def test_a_shard_may_start_processes_and_finds_stdin_empty(out):
    pipeline.run(Parent(), out, shards=1, workers=1, processes=True)
    assert_squares(out)


def test_it_is_refused_with_any_other_cluster(job, out, cluster):
    refused = sweep(*job, "--scheduler", "127.0.0.1:1")
    assert refused.status == 2 and "--processes is for a local cluster" in refused.err
    with pytest.raises(pipeline.InputError, match="the cluster, so processes can't"):
        pipeline.run(Squares(), out, client=cluster.client(), processes=True)
