"""The run format: what reads, and what "finished" means."""

import json

import pytest

import pipeline
from pipeline.runs.format import Failure, decode, decode_manifest
from tests.commands import sweep
from tests.searches import Squares


@pytest.fixture
def manifest(out, cluster):
    pipeline.run(Squares(), out, shards=2, client=cluster.client())
    return out / "_run.json"


def edit(path, change):
    fields = json.loads(path.read_text())
    change(fields)
    path.write_text(json.dumps(fields))


def verdicts(out):
    told = [sweep(command, out, "--json").json["finished"] for command in ("status", "verify")]
    return {*told, pipeline.open_run(out, partial=True).finished}


@pytest.mark.parametrize(
    "damage",
    [
        lambda out: (out / "_SUCCESS").unlink(),
        lambda out: (out / "_shards/00001.json").unlink(),
        lambda out: edit(out / "_shards/00001.json", lambda fields: fields.update(ended="never")),
        lambda out: (out / "squares/part-00000.parquet").unlink(),
        lambda out: (out / "_unchecked.json").write_text("{}"),
        lambda out: (out / "negatives/0-unfinished-run.parquet").touch(),
    ],
)
def test_every_reader_agrees_on_whether_a_run_is_finished(manifest, out, cluster, damage):
    assert verdicts(out) == {True}
    damage(out)
    assert verdicts(out) == {False}
    with pytest.raises(pipeline.InputError, match="unfinished"):
        pipeline.open_run(out)
    assert pipeline.run(Squares(), out, client=cluster.client()).finished
    assert verdicts(out) == {True}


@pytest.mark.parametrize(
    "change",
    [
        lambda fields: fields.pop("code"),
        lambda fields: fields.update(added_later=[1]),
        lambda fields: fields["tables"][0]["columns"][1].update(encoding="rle"),
    ],
)
def test_a_manifest_from_another_release_opens(manifest, out, change):
    edit(manifest, change)
    assert len(pipeline.open_run(out).read()) == 1000


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "has run format 3, and this puzzle-sweep reads up to 2"),
        ({"shards": 0}, "damaged or foreign"),
        ({"id": "../other"}, "damaged or foreign"),
        ({"revision": "one"}, "damaged or foreign"),
        ({"tables": 3}, "damaged or foreign"),
    ],
)
def test_a_manifest_that_cannot_be_trusted_is_refused(manifest, out, change, message):
    edit(manifest, lambda fields: fields.update(change))
    with pytest.raises(pipeline.InputError, match=message):
        pipeline.open_run(out)


def test_a_field_with_a_default_may_be_missing_from_a_record():
    assert decode(b'{"shard": 3, "error": "\\udcff"}', Failure) == Failure(3, "\udcff")
    assert decode(b'{"shard": 3}', Failure) is None


def test_only_a_shards_own_names_are_taken_for_its_files(manifest):
    shard_of = decode_manifest(manifest.read_bytes(), "run").shard_of
    own = ["squares/part-00001.parquet", "_shards/00001.json", "_failures/00001.json"]
    others = [
        *(f"squares/part-{number}.parquet" for number in ("1", "000001", "00002", "0000\u0661")),
        *("squares/00001.json", "_shards/part-00001.parquet", "squares/old-part-00001.parquet"),
        *("_shards/00001.json.bak", "_shards/00001.json\n"),
    ]
    assert [*map(shard_of, own + others)] == [1] * len(own) + [None] * len(others)
