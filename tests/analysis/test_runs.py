import shutil
import uuid
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

import pipeline
from pipeline.puzzles.cubes import Cubes
from pipeline.puzzles.hanoi import Hanoi
from tests.commands import sweep
from tests.engine.test_s3 import s3  # noqa: F401 - a fixture
from tests.runs import search_for
from tests.searches import Squares

REQUESTS = [
    {},
    {"columns": ["expression", "target"]},
    {"columns": ["tiles"], "filters": [("target", "==", 47), ("distance", ">", 0)]},
    {"filters": [[("tiles", "in", ["1 1 2 2"])], [("target", "==", 1000)]]},
    {"filters": [("target", "==", 999)]},
]


@pytest.mark.parametrize("details", REQUESTS)
def test_read_and_read_dask_give_what_pandas_gives(run_of, details):
    run = run_of("reach")
    plain = pd.read_parquet(f"{run.out}/reach", **details)
    pd.testing.assert_frame_equal(run.read("reach", **details), plain)
    lazy = run.read_dask(**details)
    assert lazy.npartitions == 3
    assert lazy.compute().to_dict("list") == plain.to_dict("list")


def test_dask_can_group_and_count(run_of):
    run = run_of("reach")
    lazy, plain = run.read_dask(), run.read()
    assert len(lazy) == len(plain)
    found = lazy[lazy.distance == 0].groupby("target").weight.sum().compute()
    assert found.to_dict() == plain[plain.distance == 0].groupby("target").weight.sum().to_dict()


def test_batches_and_head_give_the_same_rows(run_of):
    run = run_of("hanoi")
    plain = run.read()
    assert pa.Table.from_batches(run.batches()).to_pandas().equals(plain)
    assert run.head(count=2, disk=3) == plain.query("disk == 3").head(2).to_dict("records")


@pytest.mark.parametrize(
    ("details", "message"),
    [
        ({"table": "move"}, "has no table 'move': it has moves"),
        ({"columns": ["peg"]}, "has no column 'peg': it has move, disk"),
        ({"filters": [("peg", "==", 1)]}, "filters: .*disk \\(int32\\)"),
        ({"filters": [("disk", "==", "one")]}, "filters: "),
        ({"filters": ("disk", "==", 1)}, "must be a list of"),
        ({"filters": "disk == 1"}, "must be a list of"),
    ],
)
def test_a_bad_request_names_what_there_is(run_of, details, message):
    for read in (run_of("hanoi").read, run_of("hanoi").read_dask):
        with pytest.raises(pipeline.InputError, match=message):
            read(**details)


@pytest.mark.parametrize("equal", [{"disk": "1"}, {"disk": 1.5}, {"disk": None}, {"to_rod": 1}])
def test_head_names_a_value_that_does_not_suit_its_column(run_of, equal):
    with pytest.raises(pipeline.InputError, match=rf"{min(equal)} \(\w+\) can't equal"):
        run_of("hanoi").head(**equal)


@pytest.mark.parametrize("tiles", ["1 2 25 50", "50 2 25 1", "[25, 1,50,  2]", (50, 25, 2, 1)])
def test_tiles_may_be_given_in_any_order(run_of, tiles):
    plain = pd.read_parquet(f"{run_of('reach').out}/reach").query("tiles == '1 2 25 50'")
    for run in (run_of("reach"), pipeline.open_run(run_of("reach").out)):
        assert run.head(tiles=tiles) == plain.head().to_dict("records")
        for filters in ([("tiles", "==", tiles)], [[("tiles", "in", [tiles, "9 9"])]]):
            assert run.read(filters=filters).equals(plain.reset_index(drop=True))
        assert len(run.read(filters=[("tiles", "in", pd.Series([tiles]))])) == len(plain)
        assert len(run.read(filters=[("tiles", "!=", tiles)])) == run.rows["reach"] - len(plain)
        assert run.head(tiles="no tiles") == []


def test_head_finds_nulls(shards_run):
    run = shards_run(Cubes(show="7,70", near=1))
    assert [row["missing"] for row in run.head(count=2, missing=None)] == [None, None]


def test_only_parts_with_a_record_are_read(shards_run):
    out = Path(shards_run(Squares(below=9)).out)
    shutil.copy(out / "squares/part-00000.parquet", out / "squares/copy.parquet")
    (out / "_shards/00001.json").unlink()
    with pytest.raises(pipeline.InputError, match=r"2 of 3 shards done.*partial=True"):
        pipeline.open_run(out)
    run = pipeline.open_run(out, partial=True)
    assert (run.finished, run.shards_done, run.rows["squares"]) == (False, 2, 6)
    for rows in (run.read(), run.read_dask().compute()):
        assert rows["number"].tolist() == [0, 1, 2, 6, 7, 8]


def test_a_rotten_part_is_named_however_it_is_read(shards_run):
    run = shards_run(Hanoi())
    part = Path(run.out, "moves/part-00000.parquet")
    part.write_bytes(bytes(part.stat().st_size))
    for read in (run.read, run.head, lambda: list(run.batches()), lambda: pipeline.report(run)):
        with pytest.raises(pipeline.SweepError, match=r"/moves.* can't be read.*sweep verify"):
            read()


def test_a_run_with_no_shard_done_has_empty_tables_with_their_columns(tmp_path):
    run = pipeline.run(Hanoi(), tmp_path, max_time=0)
    for rows in (run.read(), run.read_dask().compute()):
        assert (len(rows), list(rows)) == (0, ["move", "disk", "from_rod", "to_rod"])


def test_a_folders_name_is_never_taken_for_a_pattern_or_a_partition(shards_run, tmp_path):
    out = shutil.copytree(shards_run(Hanoi()).out, tmp_path / "disk=9" / "run [1]*")
    run = pipeline.open_run(out)
    for rows in (run.read(), run.read_dask().compute()):
        assert rows["disk"].tolist() == [1, 2, 1, 3, 1, 2, 1]


@pytest.mark.slow
def test_a_run_in_s3_is_read_compared_and_reported(s3, run_of):  # noqa: F811
    bucket, local = uuid.uuid4().hex, run_of("solutions")
    s3.create_bucket(Bucket=bucket)
    url = pipeline.run(search_for("solutions"), f"s3://{bucket}/run", shards=2).out
    run = pipeline.open_run(url)
    assert run.read().equals(local.read())
    assert run.read_dask()["value"].sum().compute() == local.read()["value"].sum()
    assert pipeline.near(url, 30).equals(pipeline.near(local, 30))
    assert pipeline.stats(url).findings == pipeline.stats(local).findings
    assert pipeline.diff(url, local).same
    request = ["--where", "distance>0", "--sort", "-value", "--json"]
    assert sweep("show", url, *request).json == sweep("show", local.out, *request).json != []
    for out, key in ((None, "run/_report.html"), (f"s3://{bucket}/page.html", "page.html")):
        assert pipeline.report(url, out) == f"s3://{bucket}/{key}"
        assert b"The rich targets" in s3.get_object(Bucket=bucket, Key=key)["Body"].read()
