"""Runs, inputs and nights in S3, as moto serves it on loopback."""

import contextlib
import json
import shutil
import socket
import time
import uuid
from unittest import mock

import pytest

from pipeline.runs.folders import folder_at
from pipeline.runs.lookup import open_store
from tests.commands import ROOT, SWEEP, assert_squares, ended, run, started, sweep, wait_until
from tests.searches import tries
from tests.servers import s3_at


@pytest.fixture(scope="module")
def s3():
    import boto3
    from moto.server import ThreadedMotoServer

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    with s3_at(server.get_host_and_port()[1]):
        yield boto3.client("s3")
    server.stop()


class Bucket:
    """A bucket as seen by other means than the code under test."""

    def __init__(self, s3):
        self.s3, self.name = s3, uuid.uuid4().hex
        self.url = f"s3://{self.name}"
        s3.create_bucket(Bucket=self.name)

    def listed(self, prefix=""):
        listed = self.s3.list_objects_v2(Bucket=self.name, Prefix=prefix)
        return [each["Key"] for each in listed.get("Contents", [])]

    def put(self, key, content):
        self.s3.put_object(Bucket=self.name, Key=key, Body=content)

    def get(self, key):
        return self.s3.get_object(Bucket=self.name, Key=key)["Body"].read()

    def assert_squares(self, prefix, scratch, below=1000):
        for key in self.listed(f"{prefix}/"):
            (scratch / key).parent.mkdir(parents=True, exist_ok=True)
            (scratch / key).write_bytes(self.get(key))
        assert_squares(scratch / prefix, below)


@pytest.fixture
def bucket(s3):
    return Bucket(s3)


@pytest.fixture(params=["disk", "memory", "s3"])
def folder(request, tmp_path):
    if request.param == "s3":
        root = request.getfixturevalue("bucket").url
    else:
        root = tmp_path if request.param == "disk" else f"memory://{uuid.uuid4().hex}"
    return folder_at(f"{root}/a [run]*")


def test_every_kind_of_folder_keeps_the_same_contract(folder):
    assert (list(folder.sizes()), folder.read("a/1"), folder.size("a/1")) == ([], None, None)
    folder.check_writable()
    for subfolder in ("a", "ab"):
        folder.make(subfolder)
    for name in ("a/1", "a/2", "ab/1"):
        folder.write(name, name, replace=False)
    with pytest.raises(FileExistsError):
        folder.write("a/1", "other", replace=False)
    assert list(folder.read_each(["a/1", "a/3", "ab/1"])) == [b"a/1", None, b"ab/1"]
    assert sorted(folder.sizes("a")) == [("1", 3), ("2", 3)]
    folder.move("a/2", "ab/2")
    folder.remove("a")
    folder.remove("a")
    assert [name for name, _ in folder.sizes()] == ["ab"]
    assert (folder.size("ab/1"), folder.read("ab/2")) == (4, b"a/2")


def test_a_url_with_no_bucket_is_not_taken_for_a_local_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    refused = sweep("squares", "--out", "s3://")
    assert (refused.status, refused.err) == (2, "Error: s3:// names no bucket or host\n")


def test_a_run_in_s3_resumes_and_is_repaired(bucket, script, tmp_path):
    out = f"{bucket.url}/run"
    command = ["squares", "--out", out, "--shards", 3, "--script", script]
    (script / "fail-0").write_text("3")
    assert sweep(*command).status == 1
    assert sweep("status", out, "--json").json["shards_left"] == 1
    assert sweep(*command).status == 0
    bucket.put("run/squares/part-00002.parquet", b"cut")
    bucket.put("run/squares/extra.parquet", b"stray")
    for key in ("old/", "old/inner/", "old/inner/a.txt", "empty/"):  # As a console makes folders.
        bucket.put(f"run/squares/{key}", b"")
    assert sweep("verify", out).status == 1
    assert sweep("verify", out, "--repair").status == 3
    assert sweep(*command).status == 0
    assert sweep("verify", out).status == 0
    assert tries(script) == {0: 4, 333: 1, 666: 2}
    bucket.assert_squares("run", tmp_path)


@pytest.mark.slow
def test_overwrite_in_s3_replaces_a_run_and_nothing_else(bucket, tmp_path):
    bucket.put("run-2/thesis.txt", b"mine")
    sweep("squares", "--out", f"{bucket.url}/run", "--shards", 5)
    assert sweep("squares", "--below", 9, "--out", f"{bucket.url}/run", "--overwrite").status == 0
    assert sweep("squares", "--out", f"{bucket.url}/run-2", "--overwrite").status == 2
    assert bucket.listed("run-2") == ["run-2/thesis.txt"]
    bucket.assert_squares("run", tmp_path, below=9)


@pytest.mark.slow
def test_an_input_in_s3_is_checked_on_a_resume(bucket, out):
    command = ["squares", "--out", out, "--source", f"{bucket.url}/source"]
    assert "source can't be read" in sweep(*command).err
    bucket.put("source", b"one")
    assert sweep(*command).status == sweep(*command).status == 0
    bucket.put("source", b"two")
    assert "source has changed" in sweep(*command).err


@pytest.mark.slow
def test_a_missing_bucket_is_refused_and_not_made(s3):
    for command in ("squares --out", "squares --dry-run --out", "stats", "status", "verify"):
        for url in ("s3://no-such-bucket", "s3://no-such-bucket/run", "s3://no-such-bucket/latest"):
            refused = sweep(*command.split(), url)
            assert refused.status == 2 and "its bucket doesn't exist" in refused.err, (command, url)
    assert "no-such-bucket" not in [each["Name"] for each in s3.list_buckets()["Buckets"]]


@pytest.mark.slow
def test_no_credentials_and_no_connection_each_get_one_line(bucket):
    command = [*SWEEP, "squares", "--out", f"{bucket.url}/run"]
    anonymous = run(command, AWS_ACCESS_KEY_ID="", AWS_SECRET_ACCESS_KEY="")
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        cut_off = run(command, AWS_ENDPOINT_URL=endpoint, AWS_MAX_ATTEMPTS=1)
    for refused, cause in ((anonymous, "credentials"), (cut_off, "Could not connect")):
        assert refused.status == 2 and cause in refused.err and refused.err.count("\n") == 1


@pytest.mark.slow
def test_after_kill_9_a_run_in_s3_goes_on(bucket, script, tmp_path):
    command = ["squares", "--out", f"{bucket.url}/run", "--shards", 10, "--script", script]
    (script / "hold-999").touch()
    with started([*SWEEP, *command]) as process:
        wait_until(lambda: len(bucket.listed("run/_shards")) == 9 and tries(script)[900], process)
    (script / "hold-999").unlink()
    assert sweep(*command).status == 0
    assert tries(script).total() == 11
    bucket.assert_squares("run", tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("is_rewritten", [False, True])
def test_a_stopped_commands_shards_are_redone_if_its_input_in_s3_was_written_again(
    bucket, tmp_path, script, is_rewritten
):
    bucket.s3.put_object(Bucket=bucket.name, Key="source", Body=b"one")
    command = ["squares", "--out", f"{bucket.url}/run", "--shards", 4, "--script", script]
    command += ["--source", f"{bucket.url}/source"]
    with mock.patch("pipeline.inputs.changes.Version.has_changed", side_effect=KeyboardInterrupt):
        assert sweep(*command).status == 3
    if is_rewritten:
        time.sleep(1.1)  # S3 tells times to the second.
        bucket.s3.put_object(Bucket=bucket.name, Key="source", Body=b"one")
    assert sweep(*command).status == 0
    assert (tries(script).total(), bucket.listed("run/_unchecked")) == (4 + 4 * is_rewritten, [])
    bucket.assert_squares("run", tmp_path)


@pytest.mark.slow
def test_commands_on_two_machines_share_a_run_in_s3(bucket, tmp_path):
    command = [*SWEEP, "squares", "--out", f"{bucket.url}/run", "--shards", 30, "--pause", 0.1]
    # Made first, since moto, unlike S3, can let two writers both create a key.
    assert run([*command, "--max-time", 0]).status == 3
    with contextlib.ExitStack() as stack:
        rivals = [
            stack.enter_context(started(command, XDG_CACHE_HOME=tmp_path / machine))
            for machine in ("first", "second")
        ]
        assert [ended(process).status for process in rivals] == [0, 0]
    assert sweep("verify", f"{bucket.url}/run").status == 0
    bucket.assert_squares("run", tmp_path)


@pytest.mark.slow
def test_nights_in_s3_keep_their_newest_runs_logs_and_latest(bucket, tmp_path):
    config = tmp_path / "nightly.toml"
    config.write_text(
        f'out = "{bucket.url}"\nkeep = 1\n[jobs.j]\nsearch = "squares"\nrepeat = true\n'
    )
    nights = [sweep("nightly", config, "--json") for _ in range(2)]
    assert [night.status for night in nights] == [0, 0], nights
    newest = nights[1].json["jobs"][0]["out"]
    assert open_store(f"{bucket.url}/nights/j/latest").folder.location == newest
    assert {
        f"{bucket.url}/" + "/".join(key.split("/")[:3]) for key in bucket.listed("nights/j")
    } == {newest}
    assert [key for key in bucket.listed("nights/j") if key.endswith("/_report.html")]
    summary, log = bucket.listed("nights/_logs")[-2:]
    assert json.loads(bucket.get(summary))["finished"] and b"j: finished" in bucket.get(log)


@pytest.mark.slow
def test_the_example_config_writes_to_s3(bucket, tmp_path):
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    done = sweep("run", tmp_path / "configs/s3.toml", "--out", f"{bucket.url}/runs", "--json")
    assert [job["status"] for job in done.json["jobs"]] == ["finished", "empty"]
    assert "runs/four-large/_SUCCESS" in bucket.listed()
