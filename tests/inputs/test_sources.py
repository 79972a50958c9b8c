import errno
import glob
import io
import os
import random
import sys
import threading

import fsspec
import pytest
from fsspec.implementations.memory import MemoryFileSystem
from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.handlers import FTPHandler
from pyftpdlib.servers import FTPServer

from pipeline.errors import InputError, NoInputError
from pipeline.inputs import stdin
from pipeline.inputs.changes import fingerprint
from pipeline.inputs.sources import FileFilter, find_files, locations, read_sources
from pipeline.inputs.text import read_text
from pipeline.locations import Location
from pipeline.puzzles.tiles import Tiles
from tests.scanning import scan


def fill(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)


def names(folder, *sources, **selection):
    files = find_files(read_sources(folder / each for each in sources), FileFilter(**selection))
    return [os.path.relpath(file.location, folder) for file in files]


def test_a_folder_gives_its_files_in_order_but_for_hidden_ones_and_runs(tmp_path):
    fill(tmp_path, "b.txt", "a/c.TOML", ".d.txt", "_e/f.txt", "run/_run.json", "run/t/g.txt")
    (tmp_path / "link").symlink_to("b.txt")
    (tmp_path / "circle").symlink_to("a/nothing")
    os.mkfifo(tmp_path / "pipe")
    assert names(tmp_path, ".") == ["a/c.TOML", "b.txt", "link"]
    assert names(tmp_path, "**/[a-g].txt") == ["_e/f.txt", "b.txt"]
    assert names(tmp_path, "run") == names(tmp_path, "run/*/*") == ["run/t/g.txt"]
    assert names(tmp_path, "r*", skips_output=False) == ["run/t/g.txt"]
    assert names(tmp_path, ".", "a", pattern="*.toml", recursive=False) == ["a/c.TOML"]


def test_a_glob_passes_over_the_logs_of_nights_unless_it_begins_among_them(tmp_path):
    fill(tmp_path, "a.json", "runs/nights/_logs/b.json")
    assert names(tmp_path, "**") == names(tmp_path, "**/*.json") == ["a.json"]
    assert names(tmp_path, "runs/nights/_logs/*") == ["runs/nights/_logs/b.json"]


def test_sources_are_empty_only_if_all_of_them_are(tmp_path, caplog):
    fill(tmp_path, "a.txt")
    with caplog.at_level("INFO", "pipeline"):
        assert names(tmp_path, "*.csv", "*.txt", "gone/*") == ["a.txt"]
    assert caplog.messages == [f"No file is found in {tmp_path}/*.csv or {tmp_path}/gone/*."]
    with pytest.raises(NoInputError, match=r"\*\.csv or .*\*\.tsv"):
        names(tmp_path, "*.csv", "*.tsv")
    with pytest.raises(InputError, match=r"b\.txt can't be read: there is no such file"):
        names(tmp_path, "a.txt", "b.txt")


def test_a_glob_works_in_a_folder_with_brackets_in_its_name(tmp_path):
    fill(tmp_path, "set [2026]/in/a.txt", "set 2/in/b.txt")
    assert names(tmp_path, "set [2026]/in/*.txt") == ["set [2026]/in/a.txt"]
    assert names(tmp_path, "set [0-9]/in/*.txt") == ["set 2/in/b.txt"]


def test_a_name_that_is_not_utf8_is_shown_with_an_escape(tmp_path):
    (tmp_path / os.fsdecode(b"caf\xe9.toml")).write_text('across = ["07", "70"]')
    assert set(scan(Tiles(files=tmp_path))["boards"].puzzle) == {r"caf\xe9.toml"}


def test_a_file_that_the_store_refuses_is_named_and_not_dropped(monkeypatch):
    store = fsspec.filesystem("memory")
    store.pipe({"/guarded/a.txt": b"a", "/guarded/b.txt": b"b"})

    def refusing(method):
        def refuse(self, path, *arguments, **options):
            if path.endswith("b.txt"):
                raise PermissionError("Forbidden")
            return method(self, path, *arguments, **options)

        return refuse

    for name in ("info", "_open"):
        monkeypatch.setattr(MemoryFileSystem, name, refusing(getattr(MemoryFileSystem, name)))
    for source in ("memory://guarded", "memory://guarded/*.txt", "memory://guarded/b.txt"):
        with pytest.raises(InputError, match=r"b\.txt can't be read: Forbidden"):
            [read_text(file, 10) for file in find_files([source])]


class ClientError(Exception):
    """As botocore's, aiohttp's and asyncssh's errors, it is no OSError."""


@pytest.mark.parametrize("error", [PermissionError("Refused"), ClientError("Refused")])
@pytest.mark.parametrize("path", ["", "/*.txt", "/**/*.txt"])
def test_a_folder_that_cannot_be_listed_is_not_taken_for_an_empty_one(error, path, monkeypatch):
    class Unlistable(fsspec.AbstractFileSystem):
        def info(self, path):
            if path != "inbox":
                raise FileNotFoundError(path)
            return {"name": path, "type": "directory", "size": 0}

        def ls(self, path, detail=True):
            raise error

    monkeypatch.setattr(fsspec, "url_to_fs", lambda url, **_: (Unlistable(), f"inbox{path}"))
    with pytest.raises(InputError, match=r"can't be read: .*Refused"):
        find_files([f"store://inbox{path}"])


def test_a_glob_names_a_folder_that_it_cannot_list_unless_it_has_no_need_to(monkeypatch):
    fsspec.filesystem("memory").pipe({"/inbox/open/a.txt": b"a", "/inbox/shut/b.txt": b"b"})
    listing = MemoryFileSystem.ls

    def refuse(self, path, *arguments, **options):
        if path.endswith("shut"):
            raise PermissionError(errno.EACCES, "Permission denied", path)
        return listing(self, path, *arguments, **options)

    monkeypatch.setattr(MemoryFileSystem, "ls", refuse)
    for pattern in ("*/*.txt", "**/*.txt", "*"):
        with pytest.raises(InputError, match="can't be read: Permission denied"):
            find_files([f"memory://inbox/{pattern}"])
    assert [file.size for file in find_files(["memory://inbox/o*/*.txt"])] == [1]


@pytest.mark.parametrize("seed", range(5))
def test_a_glob_finds_the_files_that_pythons_does(seed, tmp_path):
    dice = random.Random(seed)
    folders, files = ["a", "ab", "B", ".h"], ["x.txt", "y.csv", ".z.txt"]
    for _ in range(30):
        fill(tmp_path, "/".join([*dice.choices(folders, k=dice.randrange(4)), dice.choice(files)]))
    for _ in range(40):
        parts = dice.choices(["*", "**", "a*", "?", "[aB]", ".*", "ab"], k=dice.randrange(4))
        pattern = str(tmp_path.joinpath(*parts, dice.choice(["*.txt", "[xy].*", ".*.txt"])))
        found = find_files([pattern, str(next(tmp_path.rglob("*.txt")))])
        expected = sorted(set(glob.glob(pattern, recursive=True)))  # noqa: PTH207
        assert [file.location for file in found if not file.named] == expected, pattern


@pytest.fixture
def ftp(tmp_path):
    class Handler(FTPHandler):
        authorizer = DummyAuthorizer()

    Handler.authorizer.add_user("ada", "secret", str(tmp_path))
    Handler.authorizer.add_user("bo@home", "p/w#?%", str(tmp_path))
    (tmp_path / ".shut").mkdir()
    Handler.authorizer.override_perm("ada", str(tmp_path / ".shut"), "e")
    server, done = FTPServer(("127.0.0.1", 0), Handler), threading.Event()

    def serve():
        while not done.is_set():
            server.serve_forever(timeout=0.02, blocking=False)

    thread = threading.Thread(target=serve)
    thread.start()
    yield f"127.0.0.1:{server.address[1]}"
    done.set()
    thread.join()
    server.close_all()


@pytest.mark.parametrize("path", ["/in", "/in/", "/in/a.txt", "/*/*.txt", "/"])
def test_a_url_keeps_its_host_and_shows_no_password(path, ftp, tmp_path):
    fill(tmp_path, "in/a.txt")
    (file,) = find_files([f"ftp://ada:secret@{ftp}{path}"])
    assert (file.name, read_text(file, 100)) == (f"ftp://ada@{ftp}/in/a.txt", "in/a.txt")


@pytest.mark.parametrize("name", ["a#1", "what?x=1", "100%25", "a::b", "{}"])
def test_an_ftp_name_is_taken_as_it_is_written_and_a_password_is_decoded(name, ftp, tmp_path):
    name = name.format(ftp)
    fill(tmp_path, f"{name}/{name}")
    url = f"ftp://bo%40home:p%2Fw%23%3F%25@{ftp}/{name}"
    for source in (url, f"{url}/*", f"{url}/{name}"):
        (file,) = find_files([source])
        assert file.location.with_secrets == f"{url}/{name}"
        assert read_text(file, 100) == f"{name}/{name}"
    assert fingerprint(file.location) == fingerprint(Location(tmp_path / name / name))


def test_an_ftp_folder_that_cannot_be_listed_is_not_taken_for_an_empty_one(ftp, tmp_path):
    fill(tmp_path, ".shut/a.txt")
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="refused to list"):
        find_files([f"ftp://ada:secret@{ftp}/.shut"])
    with pytest.raises(NoInputError):
        find_files([f"ftp://ada:secret@{ftp}/empty"])


def test_an_ftp_download_that_ends_early_is_an_error(ftp, tmp_path, monkeypatch):
    fill(tmp_path, "input.txt")
    monkeypatch.setattr(
        "pyftpdlib.filesystems.AbstractedFS.open", lambda *_: (tmp_path / "cut").open("rb")
    )
    (tmp_path / "cut").write_text("input")
    with pytest.raises(InputError, match="ended after 5 of 9 bytes"):
        read_text(*find_files([f"ftp://ada:secret@{ftp}/input.txt"]), 100)


def test_stdin_is_read_once_and_only_when_it_is_needed(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"piped")))
    sources = read_sources("-")
    assert (sources, sys.stdin.buffer.tell()) == (["-"], 0)
    (file,) = find_files(sources)
    assert (file.name, read_text(file, 10), locations([file])) == ("stdin", "piped", [])
    assert find_files(read_sources(stdin.pin_stdin(sources))) == [file]


def test_a_dry_run_keeps_no_copy_of_stdin(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b'across = ["07", "70"]')))
    with stdin.no_copy_kept():
        assert Tiles(files="-").estimate().size == 2
    assert not list(tmp_path.iterdir())
