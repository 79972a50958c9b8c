"""Inputs in Google Cloud Storage, from a stand-in for its JSON API on loopback."""

import gzip
import json
from urllib.parse import parse_qs, unquote, urlsplit

import fsspec
import pytest

import pipeline
from pipeline.inputs.sources import find_files
from pipeline.inputs.text import read_text
from tests.commands import sweep
from tests.servers import http_server, only_by_proxy, ranged

pytestmark = pytest.mark.slow

TEXT = "..23........34..\n" * 5000
STORED = {"in/plain.txt": TEXT.encode(), "in/packed.txt": gzip.compress(TEXT.encode())}


def metadata(name):
    encoding = {"contentEncoding": "gzip"} if "packed" in name else {}
    size = str(len(STORED[name]))
    return {"kind": "storage#object", "bucket": "bucket", "name": name, "size": size} | encoding


def as_json(status, value):
    return status, {"Content-Type": "application/json"}, json.dumps(value).encode()


def answer(request):
    url = urlsplit(request.path)
    query, name = parse_qs(url.query), unquote(url.path.partition("/o/")[2])
    if not name:
        found = [metadata(each) for each in STORED if each.startswith(query.get("prefix", [""])[0])]
        return as_json(200, {"kind": "storage#objects", "items": found})
    if name not in STORED:
        return as_json(404, {"error": {"code": 404, "message": "No such object"}})
    if query.get("alt") != ["media"]:
        return as_json(200, metadata(name))
    if "packed" not in name:
        return ranged(request, STORED[name])
    if "gzip" in request.headers.get("Accept-Encoding", ""):
        status, headers, body = ranged(request, STORED[name])
        return status, headers | {"Content-Encoding": "gzip"}, body
    return 200, {}, TEXT.encode()  # Decompressive transcoding, which ignores a range.


@pytest.fixture
def gcs_at(monkeypatch):
    """Anonymous and with no telemetry, so that gcsfs asks no other host for anything."""
    monkeypatch.setenv("GCSFS_NO_TELEMETRY", "1")
    monkeypatch.setenv("NO_GCE_CHECK", "true")
    monkeypatch.setenv("GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT", "false")  # That part speaks gRPC.

    def point(port):
        settings = {"token": "anon", "project": "none", "endpoint_url": f"http://127.0.0.1:{port}"}
        for scheme in ("gs", "gcs"):
            monkeypatch.setitem(fsspec.config.conf, scheme, settings)

    return point


@pytest.mark.parametrize(("source", "files"), [("in", 2), ("in/*.txt", 2), ("in/packed.txt", 1)])
def test_an_object_that_is_stored_compressed_is_read_whole(gcs_at, out, source, files):
    with http_server(answer) as port:
        gcs_at(port)
        ended = sweep("sudoku", "solve", f"gs://bucket/{source}", "--out", out, "--shards", 4)
    assert ended.status == 0, ended.err
    assert pipeline.open_run(out).rows["puzzles"] == 5000 * files


def test_a_compulsory_proxy_is_used(gcs_at):
    with http_server(answer) as port, only_by_proxy(port) as shut:
        gcs_at(shut)
        assert read_text(*find_files(["gs://bucket/in/plain.txt"]), len(TEXT)) == TEXT
