"""Runs, nights and inputs over SFTP, served by paramiko on loopback."""

import base64
import errno
import hmac
import json
import os
import random
import threading
import types
from pathlib import Path
from urllib.parse import quote

import asyncssh
import paramiko
import pytest
from fsspec.asyn import get_loop, sync
from paramiko import SFTPAttributes, SFTPServer

import pipeline
from pipeline.errors import InputError
from pipeline.inputs.changes import fingerprint
from pipeline.inputs.filesystems import server_settings
from pipeline.inputs.sftp import SftpFileSystem
from pipeline.inputs.sources import find_files, named_file
from pipeline.inputs.text import read_text
from pipeline.locations import Location
from pipeline.runs.folders import folder_at
from tests.commands import assert_squares, contents, sweep, wait_until
from tests.searches import tries
from tests.servers import http_server, silent_server, tcp_server


class Login(paramiko.ServerInterface):
    def __init__(self, state):
        self.state = state

    def get_allowed_auths(self, username):
        return "publickey,password"

    def check_auth_password(self, username, password):
        self.state.logins.append((username, password))
        return paramiko.AUTH_SUCCESSFUL if password == self.state.password else paramiko.AUTH_FAILED

    def check_auth_publickey(self, username, key):
        return paramiko.AUTH_SUCCESSFUL if key == self.state.user_key else paramiko.AUTH_FAILED

    def check_channel_request(self, kind, chanid):
        return paramiko.OPEN_SUCCEEDED


class Subsystem(SFTPServer):
    def _send_server_version(self):
        """paramiko serves `posix-rename`, but doesn't announce it as OpenSSH does."""
        self._read_packet()
        version = paramiko.Message()
        version.add_int(3).add("posix-rename@openssh.com", "1")
        self._send_packet(paramiko.sftp.CMD_VERSION, version)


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
    state.logins, state.password, state.user_key = [], "dummy", None
    state.known_hosts = tmp_path / ".ssh/known_hosts"
    state.known_hosts.parent.mkdir()

    def handle(connection, closing):
        if state.is_down:
            return
        with paramiko.Transport(connection) as transport:
            state.transports.append(transport)
            transport.add_server_key(state.key)
            transport.set_subsystem_handler("sftp", Subsystem, Files, state, closing)
            transport.start_server(server=Login(state))
            closing.wait()

    with tcp_server(handle) as state.port:
        state.url = f"sftp://me:dummy@127.0.0.1:{state.port}"
        state.known_hosts.write_text(f"[127.0.0.1]:{state.port} {public(state.key)}\n")
        yield state
    SftpFileSystem.clear_instance_cache()  # A later server may get the same port.


def public(key):
    return f"{key.get_name()} {key.get_base64()}"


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
    system = folder._system
    server.transports[-1].close()
    wait_until(system._connection.is_closed)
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


def known_hosts(server, lines):
    """Write the file. Returns a URL by name, in a letter case that no line has."""
    name, salt = f"[localhost]:{server.port}", bytes(20)
    parts = (salt, hmac.digest(salt, name.encode(), "sha1"))
    text = lines.format(
        name=name,
        port=server.port,
        hashed="|1|" + "|".join(base64.b64encode(each).decode() for each in parts),
        key=public(server.key),
        other=public(paramiko.ECDSAKey.generate()),
        other_type=public(paramiko.ECDSAKey.generate(bits=384)),
    )
    server.known_hosts.write_text(text)
    return server.url.replace("127.0.0.1", "LocalHost")


@pytest.mark.parametrize(
    "lines",
    [
        "{name} {key}",
        "elsewhere,[LOCALHOST]:{port} {key} a comment",
        "[local*]:{port} {key}",
        "{hashed} {key}",
        "{name} {other_type}\n{name} {other}\n{name} {key}",
        "@cert-authority * {other}\n@revoked * {other_type}\n{name} {key}",
        "# café\nnonsense\n@unknown a b\n|1|cut {key}\n{name} {key}",
    ],
)
def test_a_known_host_is_trusted(server, lines):
    assert folder_at(known_hosts(server, lines)).read("a") is None
    assert server.logins == [("me", "dummy")]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ("", "ssh-keyscan -p"),
        ("elsewhere {key}", "not a known host"),
        ("[localhost]:1 {key}", "not a known host"),
        ("[*]:{port},!{name} {key}", "not a known host"),
        ("@cert-authority * {key}", "not a known host"),
        ("{name} {other}", "does not match"),
        ("{name} {other_type}", "does not match"),
        ("[LOCALHOST]:{port} {other}", "does not match"),
        ("[l?calhost]:* {other}", "does not match"),
        ("{hashed} {other}", "ssh-keygen -R"),
        ("{name} {key}\n@revoked * {key}", "revoked"),
    ],
)
def test_any_other_host_is_refused_before_it_gets_the_password(server, lines, cause):
    with pytest.raises(InputError, match=cause):
        find_files([known_hosts(server, lines)])
    assert server.logins == []


def test_a_host_with_a_certificate_needs_its_authority_or_its_key(server):
    class Open(asyncssh.SSHServer):
        def begin_auth(self, username):
            return False

    key, signer, other = (asyncssh.generate_private_key("ssh-ed25519") for _ in range(3))
    keys = [(key, signer.generate_host_certificate(key, "id", principals=["127.0.0.1"]))]

    async def listen():  # paramiko can't serve a certificate.
        return await asyncssh.create_server(
            Open,
            "127.0.0.1",
            0,
            server_host_keys=keys,
            sftp_factory=lambda channel: asyncssh.SFTPServer(channel, bytes(server.root)),
        )

    def read_with(*lines):
        SftpFileSystem.clear_instance_cache()
        text = "".join(f"{start} {each.export_public_key().decode()}" for start, each in lines)
        server.known_hosts.write_text(text)
        return folder_at(f"sftp://me@127.0.0.1:{listener.get_port()}").read("a")

    (server.root / "a").write_text("text")
    listener = sync(get_loop(), listen, timeout=30)
    try:
        assert read_with(("@cert-authority *", signer)) == b"text"
        assert read_with(("@cert-authority *", other), ("*", key)) == b"text"
        with pytest.raises(OSError, match="not a known host"):
            read_with(("@cert-authority *", other))
        with pytest.raises(OSError, match="not a known host"):
            read_with(("@cert-authority *", signer), ("@revoked *", key))
    finally:
        get_loop().call_soon_threadsafe(listener.close)


def test_with_no_known_hosts_file_no_host_is_trusted(server):
    server.known_hosts.unlink()
    refused = sweep("squares", "--out", f"{server.url}/run")
    assert refused.status == 2 and "not a known host" in refused.err
    with pytest.raises(InputError, match="can't be chained"):
        find_files([f"simplecache::{server.url}/a"])
    assert server.logins == []


def test_a_key_in_the_home_folder_logs_in(server):
    server.user_key = paramiko.ECDSAKey.generate()
    server.user_key.write_private_key_file(server.known_hosts.with_name("id_ecdsa"))
    assert folder_at(server.url.replace(":dummy", "")).read("a") is None


@pytest.mark.parametrize("name", ["a#1", "what?x=1", "100%25", "a::b", "127.0.0.1:{}"])
def test_a_name_is_taken_as_it_is_written_and_a_password_is_decoded(server, name):
    name, server.password = name.format(server.port), "p@ss/w:rd#?%"
    url = f"sftp://me%40home:p%40ss%2Fw%3Ard%23%3F%25@127.0.0.1:{server.port}/{name}"
    folder = folder_at(url)
    folder.make()
    folder.write(name, "text")
    assert contents(server.root) == {name: None, f"{name}/{name}": b"text"}
    assert (folder.read(name), list(folder.sizes())) == (b"text", [(name, 4)])
    for source in (url, f"{url}/*", f"{url}/{name}"):
        [file] = find_files([source])
        assert (file.location.with_secrets, read_text(file, 10)) == (f"{url}/{name}", "text")
    assert server.logins == [("me@home", server.password)]


@pytest.mark.slow
def test_a_run_and_its_input_may_have_any_name(server):
    (server.root / "in#1?.txt").write_text("..23........34..\n" * 50_000)
    out = f"{server.url}/run#2?x"
    command = ["sudoku", "solve", f"{server.url}/in#1?.txt", "--out", out, "--shards", 3]
    assert sweep(*command).status == sweep("verify", out).status == 0
    assert len(pipeline.open_run(server.root / "run#2?x").read("puzzles")) == 50_000


@pytest.mark.parametrize("seed", range(3))
def test_a_url_gives_back_what_it_was_made_of(seed):
    dice = random.Random(seed)
    for _ in range(200):
        user, password, name = ("".join(dice.choices("aZé2 %#?@:/[]", k=6)) for _ in range(3))
        host, port = dice.choice(["a.b", "10.0.0.1", "[::1]"]), dice.randrange(1, 2**16)
        login = f"{quote(user, safe='')}:{quote(password, safe=dice.choice(['', '#?@:[]']))}"
        server = {"host": host.strip("[]"), "port": port, "username": user, "password": password}
        url = Location(f"sftp://{login}@{host}:{port}/a{name}z")
        assert (server_settings(url), url.path) == (server, f"/a{name}z")
    assert server_settings(Location("ftp://Host")) == {"host": "host"}


@pytest.mark.parametrize("url", ["sftp:///a", "ftp://host:65536"])
def test_a_url_with_no_valid_host_is_refused(url):
    with pytest.raises(OSError, match="host or port is not valid"):
        server_settings(Location(url))


def test_a_large_file_and_a_long_listing_arrive_whole(server):
    folder, text = folder_at(server.url), "".join(map(str, range(150_000)))
    folder.write("large", text)
    assert folder.read("large") == (server.root / "large").read_bytes() == text.encode()
    for number in range(250):
        (server.root / str(number)).touch()
    assert len(dict(folder.sizes())) == 251


def test_an_upload_that_stalls_is_given_up(server, monkeypatch):
    folder, over = folder_at(server.url), threading.Event()
    folder._system.timeout = 0.5
    monkeypatch.setattr(Handle, "write", lambda *_: over.wait(30))
    with pytest.raises(TimeoutError, match="did not answer in time"):
        folder.write("a", "text")
    over.set()
    assert not (server.root / "a").exists()


def test_a_download_that_ends_early_is_an_error(server, monkeypatch):
    (server.root / "a").write_text("0123456789")
    monkeypatch.setattr(Handle, "read", lambda self, offset, length: b"01234"[offset:])
    with pytest.raises(InputError, match="ended after 5 of 10 bytes"):
        read_text(named_file(Location(f"{server.url}/a")), 100)
    for act in (
        lambda: fingerprint(Location(server.url) / "a"),
        lambda: folder_at(server.url).read("a"),
    ):
        with pytest.raises(OSError, match="ended after 5 of 10 bytes"):
            act()


@pytest.mark.slow
def test_a_server_that_says_nothing_is_given_up(server, monkeypatch):
    monkeypatch.setattr("pipeline.inputs.filesystems._SILENCE_SECONDS", 3)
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
    system = folder._system
    system.timeout = 0.1
    server.is_frozen = True  # This connection then stays so, as one that a router has dropped.
    with pytest.raises(TimeoutError):
        getattr(folder, method)("a")
    wait_until(lambda: server.has_frozen)
    server.is_frozen, system.timeout = False, 30
    assert folder.read("a") == b"text"
