"""`sweep status` and `sweep verify`."""

import json
import os
import shutil

import pytest

from pipeline.runs.lookup import open_store
from tests.commands import assert_squares, contents, sweep

PART = "squares/part-00002.parquet"
RECORD = "_shards/00002.json"


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    out = tmp_path_factory.mktemp("finished")
    sweep("squares", "--out", out, "--shards", 4)
    return out


@pytest.fixture
def out(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


def flip_a_bit(path):
    content = bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)


def test_a_finished_run_is_sound(out):
    checked = sweep("verify", out)
    assert (checked.status, checked.out) == (
        0,
        "4 of 4 shards done and intact. The run is finished.\n",
    )
    assert sweep("status", out, "--json").json["finished"]


@pytest.mark.parametrize(
    ("file", "damage", "kind"),
    [
        (PART, os.unlink, "missing"),
        (PART, lambda path: os.truncate(path, 9), "cut"),
        (PART, lambda path: os.truncate(path, 99_999), "altered"),
        (PART, flip_a_bit, "altered"),
        (RECORD, os.unlink, "missing"),
        (RECORD, lambda path: os.truncate(path, 9), "altered"),
    ],
)
def test_damage_is_found_and_just_that_shard_is_redone(out, file, damage, kind):
    damage(out / file)
    before = contents(out)
    checked = sweep("verify", out, "--json")
    assert (checked.status, contents(out)) == (1, before)
    assert checked.json["problems"] == [{"file": file, "kind": kind, "shard": 2}]
    assert sweep("verify", out, "--repair").status == sweep("verify", out).status == 3
    assert "(3 done before)" in sweep("squares", "--out", out).out
    assert sweep("verify", out).status == 0
    assert_squares(out)


@pytest.mark.parametrize("name", ["part-00004.parquet", "part-2.parquet", "copy", "_copy.parquet"])
@pytest.mark.parametrize("command", [["verify", "--repair"], ["squares", "--out"]])
def test_a_stray_is_found_and_moved_aside(out, name, command):
    shutil.copy(out / PART, out / "squares" / name)
    checked = sweep("verify", out)
    assert checked.status == 1 and f"stray: squares/{name}" in checked.out
    moved = sweep(*command, out)
    assert moved.status == 0 and name in moved.err
    assert [path.read_bytes() for path in out.glob(f"_strays/*/squares/{name}")] == [
        (out / PART).read_bytes()
    ]
    assert_squares(out)


def test_a_part_whose_record_is_yet_to_come_is_no_damage(out):
    for name in ("_SUCCESS", RECORD):
        (out / name).unlink()
    assert sweep("verify", out).status == 3


def test_while_a_command_works_a_run_can_be_checked_but_not_repaired(out):
    with open_store(str(out)).folder.locked():
        assert sweep("status", out).status == sweep("verify", out).status == 0
        assert "another command is working" in sweep("verify", out, "--repair").err


def test_status_tells_what_is_done_left_and_failed(tmp_path):
    (tmp_path / "fail-0").write_text("3")
    sweep("squares", "--out", tmp_path / "run", "--shards", 4, "--script", tmp_path)
    (tmp_path / "run/_failures/00001.json").write_text("{")
    facts, words = (
        sweep("status", tmp_path / "run", "--json").json,
        sweep("status", tmp_path / "run"),
    )
    assert [facts[key] for key in ("finished", "shards_done", "shards_left")] == [False, 3, 1]
    assert [failure["shard"] for failure in facts["failures"]] == [0]
    assert "3 of 4 shards done, 1 left" in words.out
    assert "shard 0 failed: ArithmeticError: a scripted failure" in words.out


def test_the_rate_leaves_out_the_time_between_commands(out):
    (out / "_shards/00003.json").unlink()
    for shard, ended in enumerate(["01T02:00:10", "01T02:00:15", "02T02:00:10"]):
        record = out / f"_shards/{shard:05}.json"
        times = {"ended": f"2026-01-{ended}+00:00", "seconds": 10}
        record.write_text(json.dumps(json.loads(record.read_text()) | times))
    facts = sweep("status", out, "--json").json
    assert facts["shards_per_second"] == pytest.approx(3 / 25)
    assert facts["seconds_left"] == pytest.approx(25 / 3)


@pytest.mark.parametrize("command", ["status", "verify"])
def test_a_folder_with_no_run_is_bad_input(tmp_path, command):
    refused = sweep(command, tmp_path / "nothing")
    assert (refused.status, refused.err) == (2, f"Error: there is no run at {tmp_path}/nothing\n")
    assert contents(tmp_path) == {}
