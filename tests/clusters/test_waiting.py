"""Clusters that are late, paused, adaptive or busy. No wait for one is without an end."""

import logging
import os
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import dask.config
import psutil
import pytest
from distributed import Client, LocalCluster, Status, Worker

import pipeline
from pipeline.clusters import tasks
from pipeline.clusters.cluster import Cluster, ClusterOptions
from pipeline.engine import runner
from pipeline.engine.planning import RunOptions
from tests.clusters.open_clusters import LOOPBACK
from tests.commands import assert_squares, recorded, sweep, wait_until
from tests.searches import Squares, last_pid, tries
from tests.time_limits import Spinning, ran_out_of_time, stop_once


def dask_cluster(workers, **details):
    return LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        memory_limit=0,
        **{"processes": False} | details,
    )


def test_a_shard_that_waits_on_a_paused_worker_goes_to_another(out, script):
    for start in range(0, 1000, 250):
        (script / f"hold-{start}").touch()
    with (
        # Stealing would sometimes move the shard by luck.
        dask.config.set({"distributed.scheduler.work-stealing": False}),
        dask_cluster(2) as cluster,
        Client(cluster, set_as_default=False) as client,
        ThreadPoolExecutor() as pool,
    ):
        options = {"client": client, "shards": 4, "stop_after": 60}
        running = pool.submit(pipeline.run, Squares(script=script), out, **options)
        worker = cluster.workers[0]
        wait_until(lambda: len(tries(script)) == 2 and worker.state.ready)
        client.loop.add_callback(setattr, worker, "status", Status.paused)
        wait_until(lambda: worker.status == Status.paused)
        for order in script.glob("hold-*"):
            order.unlink()
        assert running.result().finished
    assert set(tries(script).values()) == {1}, "a shard under way was thrown away"
    assert_squares(out)


@pytest.mark.slow
def test_an_adaptive_cluster_grows_from_no_worker_even_for_short_shards(out):
    with dask_cluster(0) as cluster, Client(cluster, set_as_default=False) as client:
        cluster.adapt(minimum=0, maximum=3, interval="100ms")
        sizes, options = [], {"client": client, "shards": 60, "wait": 60}
        pipeline.run(
            Squares(pause=0.3),
            out,
            on_progress=lambda *_: sizes.append(len(cluster.workers)),
            **options,
        )
    assert max(sizes) > 1
    assert_squares(out)


def test_workers_that_are_busy_with_other_work_are_not_waited_for_for_ever(
    cluster, out, tmp_path, monkeypatch
):
    def other_work(name):
        (tmp_path / name).touch()
        while (tmp_path / name).exists():
            time.sleep(0.01)

    monkeypatch.setattr(tasks, "_MIN_IDLE_CHECKS", 1)
    client, names = cluster.client(), ["one", "two"]
    others = client.map(other_work, names)
    wait_until(lambda: all((tmp_path / name).exists() for name in names))
    try:
        with pytest.raises(pipeline.SweepError, match="have started no shard for 1 second"):
            pipeline.run(Squares(), out, client=client, wait=1)
    finally:
        for name in names:
            (tmp_path / name).unlink()
        client.gather(others)


@pytest.mark.parametrize("content", [None, "", '{"type": "Scheduler", "addr'])
def test_a_scheduler_file_is_waited_for_and_then_given_up(out, tmp_path, content):
    file = tmp_path / "scheduler.json"
    if content is not None:
        file.write_text(content)
    failed = sweep("squares", "--out", out, "--scheduler", file, "--wait", 0.2)
    assert failed.status == 1 and not out.exists()
    assert f"for the scheduler file {file}" in failed.err and "no scheduler wrote" in failed.err


@pytest.mark.parametrize("content", ["8786", "[]", '{"port": 1}', "head:8786"])
def test_a_file_that_no_scheduler_wrote_is_refused_at_once(out, tmp_path, content):
    (tmp_path / "file").write_text(content)
    refused = sweep("squares", "--out", out, "--scheduler", tmp_path / "file", "--wait", 5)
    assert refused.status == 2 and "nor a scheduler file" in refused.err


def test_a_scheduler_file_may_come_late(out, tmp_path):
    file = tmp_path / "scheduler.json"
    with dask_cluster(1) as theirs, Client(theirs, set_as_default=False) as client:
        threading.Timer(0.5, client.write_scheduler_file, [file]).start()
        assert sweep("squares", "--out", out, "--shards", 2, "--scheduler", file).status == 0


def test_stop_after_ends_the_wait_for_a_scheduler_file_or_a_worker(out, tmp_path):
    with dask_cluster(0) as empty:
        for scheduler in (tmp_path / "never.json", empty.scheduler_address):
            stopped = sweep("squares", "--out", out, "--scheduler", scheduler, "--stop-after", 0.5)
            assert (stopped.status, recorded(out)) == (3, 0)


def test_a_scheduler_in_dasks_configuration_is_not_used_and_a_note_says_so(out):
    with dask.config.set({"scheduler-address": "tcp://127.0.0.1:1"}):
        done = sweep("squares", "--out", out, "--shards", 1)
    assert done.status == 0 and "add --scheduler tcp://127.0.0.1:1" in done.err


@pytest.mark.slow
def test_stop_after_frees_an_existing_clusters_worker(out, script, tmp_path, monkeypatch, caplog):
    """By an interrupt if the shard runs Python, and else by a restart."""
    caplog.set_level(logging.INFO, "pipeline")
    os.mkfifo(script / "fail-0")  # Reading it blocks, outside Python.
    with (
        dask_cluster(1, processes=True) as theirs,
        Cluster(ClusterOptions(scheduler=theirs.scheduler_address)) as cluster,
    ):
        for search, has_begun, patience in (
            (Spinning(script=script), (script / "began").exists, 60),
            (Squares(script=script), lambda: tries(script)[0], 0.5),
        ):
            assert "Restarting" not in caplog.text
            with monkeypatch.context() as patch:
                patch.setattr(tasks, "_INTERRUPT_SECONDS", patience)
                limit = stop_once(has_begun, cluster, patch)
                options = RunOptions(out=out, shards=1, overwrite=True, stop_after=limit)
                assert ran_out_of_time(runner.sweep(search, options, cluster))
        stuck = last_pid(script, 0)
        (script / "fail-0").unlink()
        assert runner.sweep(Squares(script=script), RunOptions(out=out), cluster).finished
    assert (script / "ended-0").exists() and last_pid(script, 0) != stuck


@pytest.mark.slow
def test_a_restart_waits_for_no_new_worker_and_names_one_with_no_nanny(tmp_path, caplog):
    late = tmp_path / "late"  # While it is there, a new worker doesn't get as far as joining.
    preload = f"import os, time\nwhile os.path.exists({str(late)!r}): time.sleep(0.1)"
    with (
        dask_cluster(1, processes=True, preload=[preload]) as theirs,
        Client(theirs, set_as_default=False) as client,
    ):
        [(first, pid)] = client.run(os.getpid).items()
        details = {"nthreads": 1, "memory_limit": 0, **LOOPBACK}
        alone = client.sync(lambda: Worker(theirs.scheduler_address, **details).start())
        late.touch()
        try:
            Cluster(ClusterOptions(), client).restart({first, alone.address})
            assert not psutil.pid_exists(pid)
        finally:
            late.unlink()
            client.sync(alone.close)
        wait_until(lambda: client.nthreads().keys() - {first, alone.address})
    assert f"may still be running on {alone.address}: no nanny" in caplog.text
