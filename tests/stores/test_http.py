"""Inputs from a web server that offers little, or fails."""

import gzip
import ssl
import types

import fsspec
import pandas as pd
import pytest

import pipeline
from pipeline.errors import InputError
from pipeline.inputs.changes import fingerprint
from pipeline.inputs.sources import find_files
from pipeline.inputs.text import read_text
from pipeline.locations import Location
from pipeline.puzzles.numbers import Grade
from pipeline.puzzles.sudoku import Solve
from tests.commands import sweep
from tests.searches import tries
from tests.servers import http_server, only_by_proxy, ranged, silent_server

TEXT = "".join(f"{number}\n" for number in range(20_000))


@pytest.fixture
def site():
    """It gives no ETag and no date, and ignores ranges."""
    site = types.SimpleNamespace(status=lambda: 200, content=b"one", has_length=True)

    def answer(request):
        headers = {"Content-Length": len(site.content)} if site.has_length else {}
        return site.status(), headers, site.content

    with http_server(answer) as port:
        site.url = f"http://127.0.0.1:{port}/input.txt"
        yield site


@pytest.mark.parametrize("has_length", [True, False])
def test_a_change_is_seen_with_no_etag(site, out, has_length):
    site.has_length = has_length
    command = ["squares", "--out", out, "--source", site.url]
    assert sweep(*command).status == sweep(*command).status == 0
    site.content = b"two"
    refused = sweep(*command)
    assert refused.status == 2 and "input.txt has changed" in refused.err


@pytest.mark.slow
@pytest.mark.parametrize("has_length", [True, False])
def test_a_large_file_is_read_whole_without_ranges(site, out, has_length):
    site.has_length, site.content = has_length, b"..23........34..\n" * 400_000
    assert sweep("sudoku", "solve", site.url, "--out", out, "--shards", 4).status == 0
    assert pipeline.open_run(out).rows["puzzles"] == 400_000


@pytest.mark.parametrize("has_length", [True, False])
@pytest.mark.parametrize("form", ["parquet", "csv", "gzip"])
def test_a_table_is_read_without_ranges(site, has_length, form):
    answers = pd.DataFrame({"nums": "2 3", "target": [5, 6, 7], "answer": "2*3"})
    text = answers.to_csv(index=False).encode()
    forms = {"parquet": answers.to_parquet(), "csv": text, "gzip": gzip.compress(text)}
    site.has_length, site.content = has_length, forms[form]
    assert list(pipeline.scan(Grade(sources=site.url))["answers"].right) == [False, True, False]


@pytest.mark.parametrize("status", [403, 500, 501])
def test_an_error_is_not_taken_for_a_missing_file(site, tmp_path, status):
    site.status = lambda: status
    (tmp_path / "config.toml").write_text(f'[jobs.j]\nsearch = "tiles"\nfiles = "{site.url}?v=1"')
    failed = sweep("run", tmp_path / "config.toml")
    assert failed.status == 1 and f"the server answered {status}" in failed.err
    assert f"the server answered {status}" in sweep("status", site.url).err


def test_a_missing_file_with_a_query_is_not_taken_for_a_glob_that_matches_nothing(site, tmp_path):
    site.status = lambda: 404
    (tmp_path / "config.toml").write_text(f'[jobs.j]\nsearch = "tiles"\nfiles = "{site.url}?v=1"')
    failed = sweep("run", tmp_path / "config.toml")
    assert failed.status == 1 and "there is no such file" in failed.err


def test_lines_are_counted_afresh_when_an_input_has_changed(tmp_path):
    puzzle, contents = "..23........34..\n", []
    with http_server(lambda request: ranged(request, contents[-1].encode())) as port:
        # The same size, with no date and no ETag.
        for run, lines in enumerate(
            [[puzzle] * 40_000 + ["\n"] * 900, ["\n"] * 900 + [puzzle] * 40_000]
        ):
            contents.append("".join(lines))
            search = Solve(sources=f"http://127.0.0.1:{port}/input.txt")
            found = pipeline.run(search, tmp_path / str(run), shards=4).read("puzzles")["line"]
            assert found.tolist() == [n for n, line in enumerate(lines, 1) if line == puzzle]


def test_a_server_that_fails_as_the_command_ends_costs_no_shard(site, out, script):
    command = ["squares", "--out", out, "--source", site.url, "--script", script]
    site.status = lambda: 500 if tries(script) else 200
    failed = sweep(*command)
    assert failed.status == 1 and "answered 500" in failed.err and "changed" not in failed.err
    site.status = lambda: 200
    assert sweep(*command).status == 0 and tries(script).total() == 1


def test_a_server_that_says_nothing_is_given_up(out, monkeypatch):
    monkeypatch.setattr("pipeline.inputs.filesystems._SILENCE_SECONDS", 0.2)
    with silent_server() as port:
        refused = sweep("squares", "--out", out, "--source", f"http://127.0.0.1:{port}/input")
    assert refused.status == 2 and "Timeout" in refused.err


def downloaded(port, scheme="http", host="127.0.0.1"):
    [file] = find_files([f"{scheme}://{host}:{port}/input.txt"])
    return read_text(file, len(TEXT))


@pytest.mark.parametrize("unasked", [False, True])
def test_a_server_that_compresses_and_honours_ranges_is_read(unasked):
    def answer(request):
        if not unasked and "gzip" not in request.headers["Accept-Encoding"]:
            return ranged(request, TEXT.encode())
        status, headers, body = ranged(request, gzip.compress(TEXT.encode(), 1))
        return status, headers | {"Content-Encoding": "gzip"}, body

    with http_server(answer) as port:
        assert downloaded(port) == TEXT


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_a_compulsory_proxy_is_used(scheme, tmp_path, monkeypatch):
    from werkzeug.serving import make_ssl_devcert

    tls = None
    if scheme == "https":
        certificate, key = make_ssl_devcert(str(tmp_path / "site"), cn="localhost")
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, key)
        trust = {"ssl": ssl.create_default_context(cafile=certificate)}
        for each in ("http", "https"):
            monkeypatch.setitem(fsspec.config.conf, each, trust)
    with (
        http_server(lambda request: ranged(request, TEXT.encode())) as port,
        only_by_proxy(port, tls) as shut,
    ):
        assert downloaded(shut, scheme, "localhost") == TEXT
        monkeypatch.setenv("no_proxy", "localhost")
        with pytest.raises(InputError, match="Cannot connect"):
            downloaded(shut, scheme, "localhost")


def test_a_range_that_is_cut_or_short_is_asked_for_again():
    def answer(request):
        status, headers, body = ranged(request, TEXT.encode())
        if status == 206 and len(body) > 30_000:
            body = body[:30_000]
            headers |= {} if cuts and cuts.pop() else {"Content-Length": len(body)}
        return status, headers, body

    cuts = [True, False, True, True]
    with http_server(answer) as port:
        assert downloaded(port) == TEXT and not cuts


HALF = TEXT.encode()[: len(TEXT) // 2]
CUT_ANSWERS = {
    "short of its length": lambda request: (200, {"Content-Length": len(TEXT)}, HALF),
    "with a length only for HEAD": lambda request: (200, {}, HALF),
    "with ranges of less": lambda request: ranged(request, HALF),
    "in chunks": lambda request: (200, {"Transfer-Encoding": "chunked"}, b"2\r\n0\n\r\n"),
}


@pytest.mark.parametrize("how", [*CUT_ANSWERS, "compressed"])
def test_a_cut_download_is_never_taken_for_the_file(how):
    def answer(request):
        if how == "compressed":
            return 200, {"Content-Encoding": "gzip"}, gzip.compress(TEXT.encode(), 1)[:9000]
        if request.command == "HEAD" and how != "in chunks":
            return 200, {"Content-Length": len(TEXT)}, b""
        return CUT_ANSWERS[how](request)

    cause = "ended|not completed"
    with http_server(answer) as port:
        with pytest.raises(InputError, match=cause):
            downloaded(port)
        with pytest.raises(OSError, match=cause):
            fingerprint(Location(f"http://127.0.0.1:{port}/input.txt"))


def test_a_web_server_is_refused_as_out(site):
    site.status = lambda: 404
    refused = sweep("squares", "--out", site.url)
    assert refused.status == 2 and "serve only for input" in refused.err
