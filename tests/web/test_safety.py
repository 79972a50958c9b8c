"""What the server must never do, and how it starts and stops."""

import asyncio
import contextlib
import http.client
import itertools
import json
import os
import shutil
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import psutil
import pytest

from pipeline.errors import InputError
from pipeline.web.workers import UnavailableError, WorkerPool
from tests.commands import ROOT, contents, ended, sweep, wait_until
from tests.processes import is_alive
from tests.serving import MARKUP, serving

PAGES = ["/", "/numbers", "/sudoku", "/tiles", "/runs", "/static/site.js", "/api/runs", "/other"]
TABS = ["question", "report.html", "statistics", "rows", "download.csv"]
EASY = {"tiles": [25, 50, 75, 100, 3, 6], "target": 952}
HARD = {
    "tiles": [1, 2, 3, 4, 5, 6, 7],
    "target": 0,
    "use_all": True,
    "zero": True,
    "fractions": True,
}


def family(server):
    return psutil.Process(server.process.pid).children(recursive=True)


def running(server):
    """Its workers that are using the processor."""
    found = []
    for process in family(server):
        with contextlib.suppress(psutil.NoSuchProcess):
            found += [process] * (process.status() == psutil.STATUS_RUNNING)
    return found


def test_it_listens_on_loopback_alone(server):
    processes = [psutil.Process(server.process.pid)]
    listening = [each for one in processes for each in one.net_connections() if not each.raddr]
    assert [each.laddr.ip for each in listening] == ["127.0.0.1"]
    assert "log-in" not in server.said


def test_another_address_gets_a_warning(tmp_path):
    # Nothing listens: the socket only says that it has that address.
    listener = mock.MagicMock(**{"__enter__.return_value.getsockname": lambda: ("0.0.0.0", 1)})
    with (
        mock.patch("socket.create_server", return_value=listener),
        mock.patch("uvicorn.Server"),
        mock.patch("pipeline.web.server.start_forkserver"),
    ):
        assert "there is no log-in" in sweep("serve", tmp_path, "--host", "0.0.0.0").err


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]:8000", 200), ("127.0.0.1", 200), ("puzzles.example", 400),
     ("localhost.example", 400), ("127.0.0.1.example", 400), ("localhost@other", 400)],
)  # fmt: skip
def test_the_host_header_is_checked(server, host, status):
    assert server.get("/api/runs", headers={"Host": host}).status_code == status


@pytest.mark.parametrize("kind", ["text/plain", "application/x-www-form-urlencoded", None])
def test_a_post_takes_only_json(server, kind):
    headers = {"Content-Type": kind} if kind else {}
    response = server.post("/api/numbers/solve", content=json.dumps(EASY), headers=headers)
    assert (response.status_code, "only JSON" in response.json()["detail"]) == (415, True)


@pytest.mark.parametrize(
    ("body", "status"),
    [(b"{", 422), (b"\xff", 400), (b"[" * 60_000, 400), (b" " * 70_000, 413),
     ([b" " * 999] * 70, 413)],
    ids=["cut", "not text", "deep", "large", "large in chunks"],
)  # fmt: skip
def test_a_body_is_limited(server, body, status):
    headers = {"Content-Type": "application/json"}
    response = server.post("/api/numbers/solve", content=body, headers=headers)
    assert (response.status_code, "body" in response.json()["detail"]) == (status, True)


@pytest.mark.slow
def test_a_body_that_never_comes_is_not_waited_for(server):
    connection = http.client.HTTPConnection(server.base_url.host, server.base_url.port, timeout=90)
    with contextlib.closing(connection):
        headers = {"Content-Type": "application/json", "Content-Length": "99"}
        connection.request("POST", "/api/numbers/solve", b"{", headers)
        response = connection.getresponse()
        assert (response.status, b"over 10 seconds" in response.read()) == (408, True)


def test_a_request_that_finds_no_free_worker_in_time_is_told_to_try_again():
    async def ask_twice_at_once():
        with contextlib.closing(WorkerPool(max_workers=1, queue_seconds=0.1)) as pool:
            calls = pool.call(time.sleep, 1), pool.call(abs, -2)
            return await asyncio.gather(*calls, return_exceptions=True), await pool.call(abs, -3)

    (first, second), later = asyncio.run(ask_twice_at_once())
    assert (first, later) == (None, 3)
    assert isinstance(second, UnavailableError) and "busy" in str(second)


def test_a_worker_is_killed_at_its_limit_even_while_its_client_reads_nothing():
    async def stall():
        with contextlib.closing(WorkerPool()) as pool:
            worker = psutil.Process(await pool.call(os.getpid))
            stream = pool.stream(itertools.count, seconds=0.5)
            await anext(stream)
            await asyncio.to_thread(wait_until, lambda: not is_alive(worker))
            with pytest.raises(InputError, match="takes longer"):
                async for _ in stream:
                    pass

    asyncio.run(stall())


def test_a_worker_that_dies_fails_only_its_own_request():
    async def crash():
        with contextlib.closing(WorkerPool()) as pool:
            calls = pool.call(os._exit, 1), pool.call(abs, -2)
            return await asyncio.gather(*calls, return_exceptions=True), await pool.call(abs, -3)

    (first, second), later = asyncio.run(crash())
    assert (type(first), second, later) == (UnavailableError, 2, 3)


def test_a_worker_that_dies_while_idle_fails_no_request():
    async def kill_between_requests():
        with contextlib.closing(WorkerPool()) as pool:
            (worker := psutil.Process(await pool.call(os.getpid))).kill()
            await asyncio.to_thread(worker.wait, 30)
            return await pool.call(abs, -3)

    assert asyncio.run(kill_between_requests()) == 3


@pytest.mark.parametrize("path", PAGES)
def test_every_response_has_a_content_security_policy(server, path):
    policy = server.get(path).headers["Content-Security-Policy"]
    assert ("default-src 'self'" in policy, "unsafe" in policy) == (True, False)


def test_no_name_leads_outside_the_folder(server, folder):
    secret = folder.parent / "secret"
    (folder / "link").symlink_to(secret)
    for name, inner in {"a": "moves", "b": "moves/part-00000.parquet", "c": "_run.json"}.items():
        inside = shutil.copytree(secret, folder / name) / inner
        (shutil.rmtree if inside.is_dir() else os.remove)(inside)
        inside.symlink_to(secret / inner)
    try:
        names = [
            "../secret",
            "%2e%2e/secret",
            secret,
            f"file://{secret}",
            "link",
            "game/\0",
            *"abc",
        ]
        for name, tab in itertools.product(names, TABS):
            response = server.get(f"/runs/{tab}", params={"run": str(name)})
            assert response.status_code == (409 if name in [*"abc"] else 404), (name, tab)
        assert "/link" not in server.get("/api/runs").text
        assert server.get("/static/%2e%2e/server.py").status_code == 404
    finally:
        (folder / "link").unlink()
        for name in "abc":
            shutil.rmtree(folder / name)


def test_a_puzzles_text_is_never_taken_for_a_path(server):
    sudoku, tiles = ROOT / "data/sudoku/typo.txt", ROOT / "data/tiles/six.toml"
    for text in (str(sudoku), f"file://{sudoku}", "-"):
        assert server.post("/api/sudoku/solve", json={"puzzle": text}).status_code == 422
        assert server.get("/sudoku", params={"puzzle": text}).status_code == 422
    for key in ("across", "files"):
        assert server.post("/api/tiles/solve", json={key: [str(tiles)]}).status_code == 422


def test_it_writes_nothing_and_runs_no_code_that_a_run_names(server, folder):
    run = shutil.copytree(folder.parent / "secret", folder / "own")
    (run / "code.py").write_text(f"open({str(run / 'it ran')!r}, 'w')")
    (run / "_report.html").write_text("<script>planted</script>")
    manifest = json.loads((run / "_run.json").read_text())
    (run / "_run.json").write_text(json.dumps(manifest | {"search": f"{run}/code.py:Search"}))
    try:
        before = contents(folder)
        for path in [*PAGES[:5], *(f"/runs/{tab}?run=own" for tab in TABS)]:
            response = server.get(path)
            assert (response.status_code, "planted" in response.text) == (200, False), path
        assert contents(folder) == before
    finally:
        shutil.rmtree(run)


def test_users_text_stays_text(server):
    responses = [
        server.get("/runs"),
        server.get("/runs/question?run=halfway"),
        server.get("/runs/rows", params={"run": "game", "where": MARKUP, "tiles": MARKUP}),
        *(server.get(f"/runs/{tab}", params={"run": MARKUP}) for tab in TABS[:-1]),
    ]
    for response in responses:
        assert ("&lt;img src=x" in response.text, "<img src=x" in response.text) == (True, False)
    refusal = server.get("/tiles", params={"across": MARKUP}).text  # It quotes the first word.
    assert ("&#39;&lt;img&#39;" in refusal, "'<img'" in refusal) == (True, False)
    assert server.get("/runs/download.csv", params={"run": MARKUP}).text.endswith(
        "\n'=1+1,-2,False\n"
    )


@pytest.mark.slow
def test_hard_requests_end_in_time_and_do_not_hold_up_twenty_others(server):
    wait_until(lambda: not server.get("/api/compiling").json()["compiling"], patience=600)
    with ThreadPoolExecutor(24) as users:
        hard = [users.submit(server.post, "/api/numbers/solve", json=HARD) for _ in range(4)]
        wait_until(lambda: len(running(server)) >= 4)
        easy = [users.submit(server.post, "/api/numbers/solve", json=EASY) for _ in range(20)]
        assert [each.result().json()["solutions"] for each in easy] == [2] * 20
        assert not any(each.done() for each in hard)
        for each in hard:
            assert "10 seconds" in each.result().json()["detail"]
    wait_until(lambda: not running(server), patience=5)


@pytest.mark.slow
def test_a_stream_that_nobody_reads_stops_using_the_processor(server):
    game = {"tiles": [1, 1, 2, 2, 3, 3, 4], "target": 6}
    with server.stream("POST", "/api/numbers/brute", json=game) as response:
        lines = response.iter_lines()
        first, (worker,) = json.loads(next(lines)), running(server)
    assert first["candidates"] < first["size"]
    worker.wait(5)


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
@pytest.mark.parametrize("moment", ["at once", "compiling"])
def test_a_signal_stops_it_cleanly(tmp_path, stop, moment):
    with serving(tmp_path, NUMBA_CACHE_DIR=tmp_path / "cache") as server:
        if moment == "compiling":
            assert server.post("/api/numbers/solve", json=EASY).status_code == 200
            assert server.get("/api/compiling").json() == {"compiling": True}
        else:
            server.get("/")
        processes = family(server)
        os.killpg(server.process.pid, stop)
        done = ended(server.process)
    assert (done.status, done.err) == (0, "")
    assert not [each for each in psutil.wait_procs(processes, 10)[1] if each.status() != "zombie"]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["TERM", "HUP", "USR1"])
def test_a_signal_in_the_middle_of_a_request_stops_it(tmp_path, name):
    code = f"""
import signal
from jobs.main import main
from pipeline.web import server
page = server.page
server.page = lambda template: signal.raise_signal(signal.SIG{name}) or page(template)
main()
"""
    with serving(tmp_path, [sys.executable, "-c", code]) as server:
        assert server.get("/").status_code == 200
        done = ended(server.process)
    assert (done.status, done.err) == (0, "")


@pytest.mark.slow
def test_a_killed_server_leaves_no_process(tmp_path):
    with serving(tmp_path, NUMBA_CACHE_DIR=tmp_path / "cache") as server:
        wait_until(lambda: list(tmp_path.rglob("*.lock")), server.process)
        processes = family(server)
        server.process.kill()
    wait_until(lambda: not any(map(is_alive, processes)), patience=10)


def test_a_port_in_use_is_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = sweep("serve", tmp_path, "--port", taken.getsockname()[1])
    assert (done.status, done.err.count("\n"), "already in use" in done.err) == (1, 1, True)


def test_a_missing_extra_is_one_line(tmp_path):
    with mock.patch.dict(sys.modules, uvicorn=None):
        done = sweep("serve", tmp_path)
    assert (done.status, done.err.count("\n"), "`web` extra" in done.err) == (2, 1, True)
