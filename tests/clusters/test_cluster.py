"""An existing cluster, whose scheduler and workers are processes of their own on loopback."""

import contextlib
import json
import shutil
import signal
import socket
import subprocess
import sys

import pytest
from distributed import Client

from tests.commands import (
    ROOT,
    SWEEP,
    assert_squares,
    contents,
    ended,
    environment,
    run,
    started,
    sweep,
    wait_until,
)
from tests.searches import last_pid, tries
from tests.tls import tls_settings

LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
DASK = [sys.executable, "-P", "-m", "dask"]
DASK_WITHOUT_THE_PACKAGE = [
    *(sys.executable, "-c"),
    "import sys; sys.modules['pipeline'] = None; from dask.__main__ import main; main()",
]


class Site(contextlib.ExitStack):
    """A scheduler, which lacks the package as it doesn't need it, and any workers."""

    def __init__(self, folder, *scheduler_options, **settings):
        super().__init__()
        self.folder, self.file, self.settings = folder, folder / "scheduler.json", settings
        options = ["--port", 0, *scheduler_options]
        self.scheduler = self._start([*DASK_WITHOUT_THE_PACKAGE, "scheduler", *options])
        wait_until(lambda: self.file.exists() and self.file.read_text().endswith("}"))
        self.address = json.loads(self.file.read_text())["address"]

    def worker(self, *options, dask=DASK, **changes):
        return self._start([*dask, "worker", "--no-nanny", "--nthreads", 1, *options], **changes)

    def await_workers(self, count):
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=60)

    def _start(self, command, **changes):
        process = subprocess.Popen(
            list(map(str, [*command, *LOOPBACK, "--scheduler-file", self.file])),
            cwd=self.folder,
            env=environment(**self.settings, **changes),
            stderr=self.enter_context((self.folder / "dask.log").open("a")),
        )
        self.callback(process.wait)
        self.callback(process.kill)
        return process


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as made:
        yield made


@pytest.fixture(scope="module")
def staffed(tmp_path_factory):
    with Site(tmp_path_factory.mktemp("site")) as made:
        made.worker()
        yield made


@pytest.fixture
def job(out, script):
    return ["squares", "--out", out, "--shards", 10, "--script", script]


@pytest.mark.parametrize("way", ["address", "file"])
def test_a_relative_out_is_the_clients_and_not_the_workers(staffed, tmp_path, monkeypatch, way):
    monkeypatch.chdir(tmp_path)
    assert (
        sweep("squares", "--out", "run", "--shards", 5, "--scheduler", getattr(staffed, way)).status
        == 0
    )
    assert_squares(tmp_path / "run")


def test_a_worker_that_does_not_see_the_folder_is_named_before_any_shard(staffed, script):
    # The same path, but each process has a folder of its own there.
    out = "/proc/self/cwd/run"
    with contextlib.chdir(script):
        failed = sweep("squares", "--out", out, "--script", script, "--scheduler", staffed.address)
    assert (failed.status, tries(script)) == (1, {})
    assert "worker tcp://127.0.0.1:" in failed.err and f"doesn't see the run in {out}" in failed.err


@pytest.mark.parametrize(
    ("theirs", "cause"), [(None, "can't read the input"), ("two", "a different file"), ("one", "")]
)
def test_a_worker_needs_the_same_input_or_a_copy(staffed, tmp_path, out, theirs, cause):
    name, margin = f"source-{theirs}", "-" * 2**20
    (tmp_path / name).write_text(f"{margin}one{margin}")
    if theirs:
        (staffed.folder / name).write_text(f"{margin}{theirs}{margin}")
    options = ["--source", f"/proc/self/cwd/{name}", "--scheduler", staffed.address]
    with contextlib.chdir(tmp_path):
        done = sweep("squares", "--out", out, "--shards", 2, *options)
    assert (done.status, out.exists()) == ((1, False) if cause else (0, True))
    assert cause in done.err


@pytest.mark.slow
def test_a_scheduler_that_does_not_answer_is_named_and_no_run_is_deleted(out):
    sweep("squares", "--out", out)
    before = contents(out)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        failed = sweep("squares", "--out", out, "--overwrite", "--scheduler", address, "--wait", 0)
    assert (failed.status, contents(out)) == (1, before)
    assert failed.err.startswith(f"Error: the scheduler at {address} doesn't answer")


@pytest.mark.slow
def test_with_no_worker_the_command_gives_up_after_the_stated_wait(site, out):
    failed = sweep("squares", "--out", out, "--scheduler", site.address, "--wait", "0.5s")
    assert failed.status == 1 and not out.exists()
    assert "Waiting up to 0.5 seconds" in failed.err and "no worker for 0.5 seconds" in failed.err
    assert (
        sweep("squares", "--out", out, "--scheduler", site.address, "--max-time", 0.5).status == 3
    )


@pytest.mark.slow
def test_a_worker_that_is_paused_for_its_memory_is_not_waited_for_for_ever(site, out):
    site.worker("--memory-limit", "10MB")
    with Client(site.address, set_as_default=False) as client:
        wait_until(lambda: client.nthreads() and not client.sync(client.scheduler.ncores_running))
    failed = run([*SWEEP, "squares", "--out", out, "--scheduler", site.address, "--wait", 1])
    assert failed.status == 1 and "low on memory" in failed.err


def altered_copy(tmp_path, package, file):
    shutil.copytree(ROOT / package, tmp_path / "other" / package)
    with (tmp_path / "other" / package / file).open("a") as source:
        source.write("# Another version.\n")
    return {"PYTHONPATH": str(tmp_path / "other")}


INCOMPATIBLE = {
    "can't import puzzle-sweep": lambda tmp: {"dask": DASK_WITHOUT_THE_PACKAGE},
    "puzzle-sweep code differs": lambda tmp: altered_copy(tmp, "pipeline", "search.py"),
    "module tests.searches differs": lambda tmp: altered_copy(tmp, "tests", "searches.py"),
}


@pytest.mark.slow
@pytest.mark.parametrize("cause", INCOMPATIBLE)
def test_an_incompatible_worker_is_named_before_anything_is_written(
    site, job, out, tmp_path, cause
):
    site.worker(**INCOMPATIBLE[cause](tmp_path))
    failed = sweep(*job, "--scheduler", site.address)
    assert failed.status == 1 and not out.exists()
    assert "Error: worker tcp://127.0.0.1:" in failed.err and cause in failed.err


@pytest.mark.slow
def test_a_file_that_hides_the_package_from_a_worker_is_blamed(site, job):
    (site.folder / "pipeline.py").touch()
    site.worker(dask=[sys.executable, "-m", "dask"])
    failed = sweep(*job, "--scheduler", site.address)
    assert failed.status == 1 and "pipeline.py hides it" in failed.err


@pytest.mark.slow
@pytest.mark.parametrize("cause", INCOMPATIBLE)
def test_an_incompatible_worker_that_joins_later_writes_nothing(
    site, job, out, script, tmp_path, cause
):
    first = site.worker()
    (script / "hold-0").touch()
    with started([*SWEEP, *job, "--scheduler", site.address]) as process:
        wait_until(lambda: tries(script)[0], process)
        site.worker(**INCOMPATIBLE[cause](tmp_path))
        first.kill()
        failed = ended(process)
    assert failed.status == 1 and cause in failed.err
    assert last_pid(script, 0) == first.pid


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM])
def test_workers_may_leave_and_join_part_way(site, job, out, script, stop):
    first = site.worker()
    (script / "hold-500").touch()
    with started([*SWEEP, *job, "--scheduler", site.address]) as process:
        wait_until(lambda: tries(script)[500], process)
        first.send_signal(stop)
        first.wait()
        (script / "hold-500").unlink()
        second = site.worker()
        assert ended(process).status == 0
    assert last_pid(script, 500) == second.pid
    assert_squares(out)


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGSTOP])
def test_a_scheduler_that_dies_or_freezes_ends_the_command(site, job, out, script, stop):
    site.worker()
    site.await_workers(1)
    (script / "hold-500").touch()
    with started([*SWEEP, *job, "--scheduler", site.address, "--wait", 3]) as process:
        wait_until(lambda: tries(script)[500], process)
        site.scheduler.send_signal(stop)
        failed = ended(process, patience=30)
    assert failed.status == 1
    said = [line for line in failed.err.splitlines() if not line.startswith("squares: ")]
    assert len(said) == 1 and "scheduler has stopped answering" in said[0]
    (script / "hold-500").unlink()
    assert sweep(*job).status == 0
    assert_squares(out)


@pytest.mark.slow
def test_a_frozen_worker_is_given_up_and_another_does_its_shards(tmp_path, job, out, script):
    (script / "hold-500").touch()
    with (
        Site(tmp_path, DASK_DISTRIBUTED__SCHEDULER__WORKER_TTL="6s") as site,
        started([*SWEEP, *job, "--scheduler", site.address]) as process,
    ):
        first = site.worker()
        wait_until(lambda: tries(script)[500], process)
        first.send_signal(signal.SIGSTOP)
        (script / "hold-500").unlink()
        site.worker()
        assert ended(process).status == 0
    assert_squares(out)


@pytest.mark.slow
def test_a_signal_does_not_wait_for_a_frozen_scheduler(site, job, script):
    site.worker()
    (script / "hold-0").touch()
    with started([*SWEEP, *job, "--scheduler", site.address]) as process:
        wait_until(lambda: tries(script)[0], process)
        site.scheduler.send_signal(signal.SIGSTOP)
        process.terminate()
        assert ended(process, patience=15).status == 3


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_client_that_goes_leaves_the_workers_free(staffed, job, out, script, tmp_path, stop):
    (script / "hold-500").touch()
    with started([*SWEEP, *job, "--scheduler", staffed.address]) as process:
        wait_until(lambda: tries(script)[500], process)
        process.send_signal(stop)
        ended(process)
    other = [*SWEEP, "squares", "--out", tmp_path / "other", "--scheduler", staffed.address]
    assert run(other).status == 0, "the only thread is still in the shard that waits"
    (script / "hold-500").unlink()
    assert sweep(*job, "--scheduler", staffed.address).status == 0
    assert_squares(out)


@pytest.mark.slow
def test_tls_comes_from_dasks_own_configuration(tmp_path, out):
    settings = tls_settings(tmp_path)
    with Site(tmp_path, "--protocol", "tls", **settings) as secure:
        secure.worker()
        assert secure.address.startswith("tls://")
        command = [*SWEEP, "squares", "--out", out, "--scheduler", secure.address]
        refused = run(command)
        assert refused.status == 1 and "Traceback" not in refused.err
        assert run(command, **settings).status == 0
    assert_squares(out)
    assert run([*SWEEP, "squares", "--out", tmp_path / "local"], **settings).status == 0
