"""Only its own command can use the local cluster. test_slurm.py checks the same of SLURM."""

import dataclasses
import re
import sys
from pathlib import Path

import dask.config
import httpx
import pytest
from distributed import LocalCluster

import pipeline
from tests.clusters.open_clusters import LOOPBACK
from tests.clusters.strangers import admitted, family, listening
from tests.commands import SWEEP, assert_squares, ended, started, sweep, wait_until
from tests.searches import Squares, tries


@pytest.fixture
def held(out, script):
    (script / "hold-0").touch()
    return [*SWEEP, "squares", "--out", out, "--shards", 2, "--script", script, "--workers", 2]


def finish(process, out, script):
    (script / "hold-0").unlink()
    assert ended(process).status == 0
    assert_squares(out)


@pytest.mark.slow
def test_the_stranger_of_these_tests_gets_into_an_open_cluster():
    http = {"worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=1, processes=False, **http, **LOOPBACK) as cluster:
        ports = [cluster.scheduler.port, cluster.workers[0].port]
        assert len(admitted([("127.0.0.1", port) for port in ports])) == 2


def test_threads_listen_on_no_port(held, out, script):
    with started(held) as process:
        wait_until(lambda: tries(script)[0], process)
        assert listening(family(process.pid)) == []
        finish(process, out, script)


@pytest.mark.slow
def test_no_port_of_the_processes_admits_a_stranger_and_no_key_shows(held, out, script, tmp_path):
    (temp := tmp_path / "temp").mkdir()
    with started([*held, "--processes"], TMPDIR=temp) as process:
        wait_until(lambda: tries(script)[0], process)
        processes = family(process.pid)
        addresses = listening(processes)
        assert admitted(addresses) == []
        assert [host for host, _ in addresses] == ["127.0.0.1"] * 5  # Scheduler, workers, nannies.
        shown = [str((each.cmdline(), each.environ())) for each in processes]
        shown += [path.read_text() for path in temp.rglob("*") if path.is_file()]
        assert "PRIVATE KEY" not in "".join(shown)
        finish(process, out, script)
    assert not list(temp.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize(("flags", "ports"), [([], 1), (["--processes"], 6)])
def test_the_dashboard_only_shows(held, out, script, flags, ports):
    pytest.importorskip("bokeh")
    theirs = {"DASK_DISTRIBUTED__SCHEDULER__HTTP__ROUTES": ["distributed.http.scheduler.api"]}
    with started([*held, "--dashboard", *flags], **theirs) as process:
        wait_until(lambda: tries(script)[0], process)
        link = re.search(r"http://127.0.0.1:\d+", process.stderr.readline())[0]
        addresses = listening(family(process.pid))
        assert admitted(addresses) == []
        assert [host for host, _ in addresses] == ["127.0.0.1"] * ports
        with httpx.Client(base_url=link, timeout=60, trust_env=False) as browser:
            assert browser.get("/status").is_success
            assert browser.get("/info/main/workers.html").is_success
            assert not re.search("/api|/proxy", browser.get("/sitemap.json").text)
            assert browser.post("/api/v1/retire_workers", json={"n": 1}).is_client_error
        finish(process, out, script)


@dataclasses.dataclass(frozen=True, kw_only=True)
class ImportPath(Squares):
    def scan(self, shard):
        folders = [each for each in sys.path if "dask-scratch" in each and Path(each).exists()]
        Path(self.script, "path").write_text("\n".join(folders))
        yield from super().scan(shard)


@pytest.mark.parametrize("processes", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_nothing_is_imported_from_a_folder_that_others_may_own(out, script, tmp_path, processes):
    with dask.config.set({"temporary-directory": str(tmp_path)}):
        pipeline.run(ImportPath(script=script), out, shards=1, workers=1, processes=processes)
    # Dask's own choice, which anyone may have made first, is TMPDIR/dask-scratch-space.
    folders = (script / "path").read_text().splitlines()
    assert folders and all(re.search(r"sweep-\w{8}.dask-scratch", each) for each in folders)


@pytest.mark.parametrize(
    "address",
    [
        "tcp://me:hunter2@127.0.0.1:1",
        "me:hunter2@127.0.0.1:1",
        "me:hunter2/x@127.0.0.1:1",
        "me:hunter2@localhost",
        "tls://127.0.0.1:1/?token=hunter2",
        "127.0.0.1:1?token=hunter2",
    ],
)
def test_a_secret_in_a_schedulers_address_is_never_printed(out, tmp_path, address):
    config = tmp_path / "config.toml"
    config.write_text(f"[cluster]\nscheduler = '{address}'\n[jobs.j]\nsearch = 'squares'")
    for command in (
        ["squares", "--out", out, "--scheduler", address, "--wait", 0],
        ["run", config, "--dry-run"],
    ):
        refused = sweep(*command)
        assert refused.status == 2 and "no password" in refused.err
        assert "hunter2" not in refused.out + refused.err


def test_nor_is_one_in_dasks_configuration(out):
    with dask.config.set({"scheduler-address": "tcp://me:hunter2@127.0.0.1:1"}):
        done = sweep("squares", "--out", out, "--shards", 1)
    assert done.status == 0 and "--scheduler" in done.err and "hunter2" not in done.err
