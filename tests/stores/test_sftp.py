"""Runs, nights and inputs over SFTP, served by paramiko on loopback."""

import errno
import json
import os
import types
from pathlib import Path

import paramiko
import pytest
from paramiko import SFTPAttributes, SFTPServer

import pipeline
from pipeline.runs.folders import folder_at
from tests.commands import assert_squares, contents, sweep, wait_until
from tests.searches import tries
from tests.servers import http_server, silent_server, tcp_server


class Login(paramiko.ServerInterface):
    def check_auth_password(self, username, password):
        return paramiko.AUTH_SUCCESSFUL if password == "dummy" else paramiko.AUTH_FAILED

    def check_channel_request(self, kind, chanid):
        return paramiko.OPEN_SUCCEEDED


class Handle(paramiko.SFTPHandle):
    def stat(self):
        return SFTPAttributes.from_stat(os.fstat(self.readfile.fileno()))


def answer(act):
    """A request on paths under the server's root, with an error as its status."""

    def method(self, *arguments):
        if self.state.is_frozen:
            self.state.has_frozen = True
            self.closing.wait()
        paths = [
            self.state.root / each.lstrip("/") if isinstance(each, str) else each
            for each in arguments
        ]
        try:
            if paths[0].name in self.state.forbidden:
                raise OSError(errno.EACCES, "forbidden")
            result = act(*paths)
        except OSError as error:
            return SFTPServer.convert_errno(error.errno)
        return paramiko.SFTP_OK if result is None else result

    return method


def opened(path, flags, attributes):
    handle = Handle(flags)
    mode = "wb" if flags & os.O_WRONLY else "rb"
    handle.readfile = handle.writefile = os.fdopen(os.open(path, flags, 0o644), mode, 0)
    return handle


def listing(path):
    return [SFTPAttributes.from_stat(each.lstat(), each.name) for each in path.iterdir()]


class Files(paramiko.SFTPServerInterface):
    def __init__(self, server, state, closing):
        self.state, self.closing = state, closing

    open, list_folder = answer(opened), answer(listing)
    stat = answer(lambda path: SFTPAttributes.from_stat(path.stat()))
    lstat = answer(lambda path: SFTPAttributes.from_stat(path.lstat()))
    mkdir = answer(lambda path, attributes: path.mkdir())
    remove, rmdir, posix_rename = answer(os.unlink), answer(os.rmdir), answer(os.rename)
    rename = answer(lambda old, new: (os.link(old, new), old.unlink())[1])  # As OpenSSH does.


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))  # No key or known host of the user's.
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    state = types.SimpleNamespace(root=tmp_path / "served", forbidden=[], is_frozen=False)
    state.is_down = state.has_frozen = False
    state.root.mkdir()
    state.key, state.transports = paramiko.ECDSAKey.generate(), []

    def handle(connection, closing):
        if state.is_down:
            return
        with paramiko.Transport(connection) as transport:
            state.transports.append(transport)
            transport.add_server_key(state.key)
            transport.set_subsystem_handler("sftp", SFTPServer, Files, state, closing)
            transport.start_server(server=Login())
            closing.wait()

    with tcp_server(handle) as state.port:
        state.url = f"sftp://me:dummy@127.0.0.1:{state.port}"
        yield state


def test_a_folder_keeps_the_contract_and_outlives_a_connection(server):
    folder = folder_at(f"{server.url}/deep/a [run]*")
    assert (list(folder.sizes()), folder.read("a/1"), folder.size("a/1")) == ([], None, None)
    folder.check_writable()
    folder.make("a")
    folder.write("a/1", "first", replace=False)
    with pytest.raises(FileExistsError):
        folder.write("a/1", "second", replace=False)
    folder.write("a/1", "third")
    folder.move("a/1", "kept")
    (server.root / "deep/a [run]*/a/link").symlink_to(server.root / "deep")
    folder.remove("a")
    assert contents(server.root / "deep") == {"a [run]*": None, "a [run]*/kept": b"third"}
    client = folder._system.client
    server.transports[-1].close()
    client.get_transport().join(30)
    assert folder.read("kept") == b"third"


def test_an_error_is_not_taken_for_absence(server):
    (server.root / "a").mkdir()
    server.forbidden, folder = ["a"], folder_at(server.url)
    for act in (folder.size, folder.read, folder.remove, folder.make, folder.sizes):
        with pytest.raises(PermissionError):
            act("a")


@pytest.mark.slow
def test_a_run_resumes_is_repaired_and_is_read(server, script):
    out = f"{server.url}/run"
    command = ["squares", "--out", out, "--shards", 6, "--script", script, "--workers", 3]
    (script / "fail-0").write_text("3")
    assert [sweep(*command).status for _ in range(2)] == [1, 0]
    (server.root / "run/squares/part-00005.parquet").write_text("cut")
    (server.root / "run/squares/stray").touch()
    assert sweep("verify", out, "--repair").status == 3
    assert sweep(*command).status == 0 and tries(script).total() == 10
    assert_squares(server.root / "run")
    assert list(pipeline.open_run(out).read("squares").number) == list(range(1000))
    assert [run["finished"] for run in sweep("status", server.url, "--json").json["runs"]] == [True]


@pytest.mark.slow
def test_nights_keep_their_newest_run_and_see_a_changed_input(server, tmp_path):
    source = server.root / "source"
    path = tmp_path / "night.toml"
    path.write_text(
        f'out = "{server.url}"\nkeep = 1\n'
        f'[jobs.j]\nsearch = "squares"\nsource = "{server.url}/source"'
    )
    for text, read_at, state in (("1", 1, "finished"), ("1", 2, "skipped"), ("2", 2, "finished")):
        source.write_text(text)
        os.utime(source, (read_at, 1))
        [job] = sweep("nightly", path, "--json").json["jobs"]
        assert job["status"] == state, job
    [kept] = (server.root / "nights/j").iterdir()
    assert kept.name == Path(job["out"]).name and (kept / "_report.html").exists()


@pytest.mark.slow
def test_a_night_whose_server_goes_away_fails_and_is_notified(server, tmp_path, monkeypatch):
    def go_away(location):
        server.is_down = True
        for transport in server.transports:
            transport.close()

    def receive(request):
        messages.append(json.loads(request.body)["message"])
        return 200, {}, b""

    messages, path = [], tmp_path / "night.toml"
    monkeypatch.setattr("pipeline.report", go_away)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http_server(receive) as port:
        jobs = '[jobs.a]\nsearch = "squares"\n[jobs.b]\nsearch = "squares"'
        path.write_text(f'out = "{server.url}"\nnotify = "json://127.0.0.1:{port}"\n{jobs}')
        assert sweep("nightly", path).status == 1
    [message] = messages
    assert "b: failed" in message and "summary can't be written" in message
    assert "dummy" not in message


def test_a_host_whose_key_has_changed_is_refused(server, tmp_path):
    other = paramiko.ECDSAKey.generate()
    (tmp_path / ".ssh").mkdir()
    line = f"[127.0.0.1]:{server.port} {other.get_name()} {other.get_base64()}\n"
    (tmp_path / ".ssh/known_hosts").write_text(line)
    refused = sweep("squares", "--out", f"{server.url}/run")
    assert refused.status == 2 and "does not match" in refused.err and "dummy" not in refused.err


@pytest.mark.slow
def test_a_server_that_says_nothing_is_given_up(server, monkeypatch):
    monkeypatch.setattr("pipeline.inputs.locations._SILENCE_SECONDS", 3)
    with silent_server() as port:
        refused = sweep("squares", "--out", f"sftp://me:dummy@127.0.0.1:{port}/run")
    assert refused.status == 2 and "can't be read" in refused.err
    server.is_frozen = True
    refused = sweep("squares", "--out", f"{server.url}/run")
    assert refused.status == 2 and "did not answer in time" in refused.err


@pytest.mark.parametrize("method", ["read", "size", "make", "remove"])
def test_the_request_after_a_silence_gets_a_new_connection(server, method):
    (server.root / "a").write_text("text")
    folder = folder_at(server.url)
    folder._system.ftp.get_channel().settimeout(0.1)
    server.is_frozen = True  # This connection then stays so, as one that a router has dropped.
    with pytest.raises(TimeoutError):
        getattr(folder, method)("a")
    wait_until(lambda: server.has_frozen)
    server.is_frozen = False
    assert folder.read("a") == b"text"
