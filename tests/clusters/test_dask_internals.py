"""Dask's private names. If one fails after an upgrade, fix clusters/dask_internals.py."""

import asyncio
import pkgutil
import re
import signal
import subprocess
import sys
import time

import pytest
from distributed import Client, Status

from pipeline.clusters import dask_internals
from pipeline.clusters.cluster import Cluster, ClusterOptions
from tests.commands import ROOT, wait_until


@pytest.mark.parametrize(
    "name",
    [
        "distributed:Client.sync",
        "distributed:Nanny.kill",
        "distributed:Scheduler.start_http_server",
        "distributed:Worker.start_http_server",
        "distributed:Worker.get_current_task",
        "distributed.stealing:WorkStealing",
        "distributed.utils:silence_logging_cmgr",
        "dask_jobqueue.core:Job.job_script",
        "dask_jobqueue.slurm:SLURMJob",
    ],
)
def test_a_private_name_is_still_there(name):
    dask_internals.slurm_job_classes()
    assert callable(pkgutil.resolve_name(name))


@pytest.mark.parametrize("place", ["this process", "another"])
def test_the_scheduler_still_says_which_workers_are_paused(cluster, place):
    own = cluster.client()
    [worker] = own.cluster.workers.values()
    with Client(dask_internals.contact_address(own.cluster.scheduler), set_as_default=False) as far:
        client = own if place == "this process" else far
        for status, threads in ((Status.paused, 0), (Status.running, 2)):
            own.loop.add_callback(setattr, worker, "status", status)
            expected = {worker.address: threads}
            wait_until(lambda e=expected: dask_internals.worker_threads(client, 60) == e)


def test_a_running_task_is_still_listed_and_still_learns_that_it_is_cancelled(cluster, tmp_path):
    def task():
        is_cancelled = dask_internals.cancellation_check()
        while not is_cancelled():
            (tmp_path / "began").touch()
            time.sleep(0.01)
        (tmp_path / "ended").touch()

    client = cluster.client()
    future = client.submit(task)
    wait_until((tmp_path / "began").exists)
    assert [*map(list, dask_internals.keys_by_worker(client, 60).values())] == [[future.key]]
    future.release()
    wait_until((tmp_path / "ended").exists)


def test_an_in_process_address_can_still_be_given_its_host(monkeypatch):
    monkeypatch.setattr("distributed.comm.inproc.global_manager._ip", None)
    monkeypatch.setattr("distributed.comm.inproc.get_ip", lambda: pytest.fail("it looked for one"))
    with Cluster(ClusterOptions(workers=1)) as local:
        assert local.client().scheduler.address.startswith("inproc://127.0.0.1/")


def test_a_call_on_the_workers_can_still_time_out(cluster):
    with pytest.raises(TimeoutError):
        dask_internals.call_on_workers(cluster.client(), 0.1, asyncio.sleep, 1)


def test_a_slurm_jobs_header_can_still_be_quoted(tmp_path):
    arguments = {"cores": 1, "memory": "1GB", "log_directory": f"{tmp_path}/a b"}
    script = dask_internals.slurm_script("tcp://host:1", "name", arguments)
    assert f"#SBATCH -e '{tmp_path}/a b/dask-worker-%J.err'\n" in script


@pytest.mark.slow
def test_importing_dask_jobqueue_leaves_ctrl_c_alone():
    code = """
import signal
from pipeline.clusters.dask_internals import slurm_job_classes
signal.signal(signal.SIGINT, signal.SIG_DFL)
slurm_job_classes()
signal.raise_signal(signal.SIGINT)
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == -signal.SIGINT


def test_no_other_module_reaches_inside_dask():
    inside = re.compile(
        r"(from|import) (distributed\.|dask_jobqueue|dask\.(?!config|dataframe|utils))"
        r"|client\.(sync|scheduler|loop|status)\b|scheduler\.workers|worker\.(state|status)"
    )
    sources = [*ROOT.glob("pipeline/**/*.py"), *ROOT.glob("jobs/*.py")]
    assert [path.name for path in sources if inside.search(path.read_text())] == [
        "dask_internals.py"
    ]


def test_a_timer_that_expires_as_our_cluster_closes_is_not_reported_and_other_errors_are(caplog):
    with Cluster(ClusterOptions(workers=1)) as cluster:
        loop = cluster.client().loop.asyncio_loop
    for error in (TimeoutError("a timer"), ValueError("a fault")):
        asyncio.Future(loop=loop).set_exception(error)
    reported = [str(each.exc_info[1]) for each in caplog.records if each.name == "asyncio"]
    assert reported == ["a fault"]
