"""An S3 service that lacks a feature, refuses some requests, or stops answering."""

import gzip
import threading
import types
import uuid

import pytest

from pipeline.inputs.sources import find_files
from pipeline.inputs.text import read_text
from pipeline.runs.folders import folder_at
from tests.commands import sweep
from tests.servers import s3_at, serving, silent_server

pytestmark = pytest.mark.slow

CODES = {403: "AccessDenied", 500: "InternalError", 501: "NotImplemented"}
CUT = "cut"


@pytest.fixture
def s3():
    """moto, behind `s3.fault`, which is given each request and may return a status or `CUT`."""
    import s3fs
    from moto.server import create_backend_app
    from werkzeug import Request, Response
    from werkzeug.serving import make_server

    s3, moto = types.SimpleNamespace(fault=lambda request: None), create_backend_app("s3")

    def application(environ, start_response):
        if (status := s3.fault(Request(environ))) == CUT:
            body = b"".join(moto(environ, start_response))
            return [body[: len(body) // 2]]
        if status:
            Request(environ).get_data()
            code = (CODES | {409: "ConditionalRequestConflict"})[status]
            error = f"<Error><Code>{code}</Code><Message>{code}</Message></Error>"
            return Response(error, status)(environ, start_response)
        return moto(environ, start_response)

    server = make_server("127.0.0.1", 0, application, threaded=True)
    with serving(server) as port, s3_at(port, AWS_MAX_ATTEMPTS="1"):
        s3.url = f"s3://{uuid.uuid4().hex}"
        s3fs.S3FileSystem().mkdir(s3.url)
        yield s3


def test_a_service_with_no_conditional_write_holds_runs_and_nights(s3, tmp_path):
    s3.fault = lambda request: "If-None-Match" in request.headers and 501
    (tmp_path / "night.toml").write_text(f'out = "{s3.url}"\n[jobs.j]\nsearch = "squares"')
    [job] = sweep("nightly", tmp_path / "night.toml", "--json").json["jobs"]
    assert job["status"] == "finished" and sweep("verify", job["out"]).status == 0
    with pytest.raises(FileExistsError):
        folder_at(job["out"]).write("_run.json", "another run", replace=False)
    found = sweep("status", tmp_path / "night.toml", "--json").json
    assert [run["out"] for run in found["runs"]] == [job["out"]] and len(found["nights"]) == 1


@pytest.mark.parametrize("status", CODES)
def test_an_error_is_not_taken_for_absence(s3, tmp_path, status):
    folder = folder_at(f"{s3.url}/run")
    folder.write("a/1", "")
    s3.fault = lambda request: status
    for act in (folder.size, folder.read, folder.remove, folder.sizes, folder.kinds):
        with pytest.raises(OSError) as raised:
            act("a")
        assert not isinstance(raised.value, FileNotFoundError)
    config = tmp_path / "night.toml"
    config.write_text(f'out = "{s3.url}"\n[jobs.j]\nsearch = "squares"')
    for command in (
        ["status", s3.url],
        *([each, config] for each in ("status", "clean", "nightly")),
    ):
        ended = sweep(*command)
        assert ended.status in (1, 2) and ended.out == "" and s3.url in ended.err, command


def test_one_run_that_is_refused_hides_no_other(s3):
    for name in "ab":
        assert sweep("squares", "--out", f"{s3.url}/{name}").status == 0
    s3.fault = lambda request: "/a/_shards/" in request.path and 403
    found = sweep("status", s3.url, "--json").json
    assert [run["out"] for run in found["runs"]] == [f"{s3.url}/b"]
    assert [problem["path"] for problem in found["problems"]] == [f"{s3.url}/a"]


def test_files_that_cannot_be_deleted_together_go_one_by_one_or_are_reported(s3):
    folder = folder_at(s3.url)
    for name in ("a/1", "a/2"):
        folder.write(name, "")
    s3.fault = lambda request: request.method in ("POST", "DELETE") and 403
    with pytest.raises(PermissionError):
        folder.remove("a")
    s3.fault = lambda request: request.method == "POST" and 501
    folder.remove("a")
    assert list(folder.sizes()) == []


def fail(s3, times, fault, is_struck):
    """Returns the requests that could be struck, of which the first few are."""

    def strike(request):
        if not is_struck(request):
            return None
        seen.append(request.path)
        return len(seen) <= times and fault

    seen, s3.fault = [], strike
    return seen


def is_download(request):
    return request.method == "GET" and request.path.endswith((".txt", ".parquet"))


def test_a_download_that_is_cut_is_tried_again(s3):
    folder = folder_at(s3.url)
    folder.write("a.txt", "0123456789")
    whole = folder.sha256("a.txt")
    for read, expected in (
        (folder.read, b"0123456789"),
        (folder.sha256, whole),
        (lambda name: read_text(*find_files([f"{s3.url}/{name}"]), 100), "0123456789"),
    ):
        seen = fail(s3, 2, CUT, is_download)
        assert read("a.txt") == expected and len(seen) == 3


def test_a_download_that_is_always_cut_is_given_up_with_a_message(s3):
    assert sweep("squares", "--out", f"{s3.url}/run", "--shards", 1).status == 0
    whole = sweep("show", f"{s3.url}/run")
    fail(s3, 1, CUT, is_download)
    assert sweep("show", f"{s3.url}/run") == whole
    seen = fail(s3, 1000, CUT, is_download)
    failed = sweep("show", f"{s3.url}/run")
    assert failed.status == 1 and "can't be read" in failed.err and "Traceback" not in failed.err
    assert len(seen) == 5


def test_a_conditional_write_that_meets_another_is_tried_again(s3):
    def is_conditional(request):
        return "If-None-Match" in request.headers

    folder = folder_at(s3.url)
    fail(s3, 2, 409, is_conditional)
    folder.write("a", "first", replace=False)
    fail(s3, 2, 409, is_conditional)
    with pytest.raises(FileExistsError):
        folder.write("a", "second", replace=False)
    seen = fail(s3, 1000, 409, is_conditional)
    with pytest.raises(OSError, match="Conflict"):
        folder.write("b", "third", replace=False)
    assert (folder.read("a"), folder.read("b"), len(seen)) == (b"first", None, 5)


def test_an_object_with_a_content_encoding_is_read_whole(s3):
    import s3fs

    text = "0123456789" * 1000
    s3fs.S3FileSystem().pipe_file(
        f"{s3.url}/a.txt", gzip.compress(text.encode()), ContentEncoding="gzip"
    )
    assert read_text(*find_files([s3.url]), len(text)) == text


def test_an_upload_that_is_never_read_is_given_up(s3, monkeypatch):
    monkeypatch.setattr("pipeline.runs.folders.remote._TIMEOUT_SECONDS", 1)
    over = threading.Event()
    s3.fault = lambda request: not over.wait()
    with pytest.raises(TimeoutError, match="did not answer in time"):
        folder_at(s3.url).write("a", "text")
    over.set()


def test_a_service_that_says_nothing_is_given_up(s3, monkeypatch):
    monkeypatch.setattr("s3fs.S3FileSystem.read_timeout", 1)
    with silent_server() as port:
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{port}")
        refused = sweep("verify", f"{s3.url}/run")
    assert refused.status == 2 and "timeout" in refused.err
