"""A plain reader gets a whole table or an error, at whatever moment a command dies."""

import contextlib
import os
import shutil
import sys

import dask.dataframe as dd
import duckdb
import pandas as pd
import polars
import pytest

import pipeline
from pipeline.puzzles.numbers import Label
from pipeline.runs.lookup import open_store
from tests.commands import assert_squares, sweep
from tests.searches import Squares

READERS = {
    "pandas": pd.read_parquet,
    "filtered": lambda table: pd.read_parquet(table, filters=[("number", ">=", 0)]),
    "dask": lambda table: dd.read_parquet(table).compute(scheduler="sync"),
    "duckdb": lambda table: duckdb.sql(f"select * from '{table}/*.parquet' limit 1000").df(),
}
CHANGES = {"os.mkdir", "os.rename", "os.remove", "os.rmdir", "os.link"}
watchers = []
sys.addaudithook(lambda event, _: event in CHANGES and watchers and watchers[0]())


@contextlib.contextmanager
def states_of(table):
    """What the table's folder holds before each change to any file, which is what a kill leaves."""
    states = set()

    def look():
        with contextlib.suppress(FileNotFoundError):
            states.add(frozenset(name for name in os.listdir(table) if name[0] != "."))  # noqa: PTH208

    watchers.append(look)
    try:
        yield states
    finally:
        watchers.clear()
    look()


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_an_unfinished_table_says_so(cluster, tmp_path_factory, script, read):
    out = tmp_path_factory.mktemp("plain") / "run"  # The test's own name is in `tmp_path`.
    search, client = Squares(script=script), cluster.client()
    pipeline.run(search, out, shards=4, max_time=0, client=client)
    with pytest.raises(Exception, match="unfinished"):
        read(out / "squares")
    (script / "fail-999").write_text("3")
    with pytest.raises(pipeline.SweepError):
        pipeline.run(search, out, client=client)
    with pytest.raises(Exception, match="unfinished"):
        read(out / "squares")
    assert len(pipeline.open_run(out, partial=True).read()) == 750
    assert sweep("verify", out, "--json").json["problems"] == []
    pipeline.run(search, out, client=client)
    assert len(read(out / "squares")) == 1000


def test_it_fails_in_readers_that_name_no_file_too(cluster, out, script):
    (script / "fail-999").write_text("3")
    with pytest.raises(pipeline.SweepError):
        pipeline.run(Squares(script=script), out, shards=4, client=cluster.client())
    with pytest.raises(polars.exceptions.ComputeError):
        polars.read_parquet(out / "squares/*.parquet")
    with pytest.raises(OSError):
        pd.read_parquet(out / "squares", engine="fastparquet")


@pytest.mark.parametrize("note", [False, True], ids=["alone", "beside a user's file"])
def test_a_table_is_whole_or_marked_through_all_its_life(cluster, out, note):
    table, marker = out / "squares", "0-unfinished-run.parquet"
    whole = {f"part-0000{shard}.parquet" for shard in range(3)}
    with states_of(table) as states:
        pipeline.run(Squares(), out, shards=3, client=cluster.client())
        pipeline.run(Squares(below=9), out, shards=3, client=cluster.client(), overwrite=True)
        (table / "part-00001.parquet").write_text("damaged")
        assert sweep("verify", out, "--repair").status == 3
        pipeline.run(Squares(below=9), out, client=cluster.client())
        assert_squares(out, below=9)
        if note:
            (table / "notes.txt").touch()
        open_store(str(out)).delete()
    unmarked = {state for state in states if marker not in state}
    assert len(states) > 5
    assert unmarked == {
        frozenset(each) for each in [whole, *[whole | {"notes.txt"}, {"notes.txt"}] * note]
    }


def test_a_resume_marks_a_table_that_was_deleted_whole(cluster, out):
    pipeline.run(Squares(), out, shards=2, client=cluster.client())
    shutil.rmtree(out / "squares")
    pipeline.run(Squares(), out, max_time=0, client=cluster.client())
    with pytest.raises(ValueError, match="unfinished-run"):
        pd.read_parquet(out / "squares")


@pytest.mark.parametrize("command", ["numbers label", "sudoku solve", "tiles"])
@pytest.mark.parametrize("files", ["", "*.parquet"])
def test_an_unfinished_table_is_no_input(cluster, out, command, files):
    pipeline.run(Squares(), out, max_time=0, client=cluster.client())
    refused = sweep(*command.split(), out / "squares" / files, "--dry-run")
    assert refused.status == 2 and "table of an unfinished run" in refused.err


@pytest.mark.parametrize(
    ("lost", "cause"), [("_SUCCESS", "unfinished"), ("games/part-00001.parquet", "damaged")]
)
@pytest.mark.parametrize("files", ["", "part-*"])
def test_nor_is_a_table_that_has_no_marker_and_lacks_rows(cluster, out, lost, cause, files):
    pipeline.run(Label(deck="1-3", count=2, targets=5), out, shards=3, client=cluster.client())
    command = ["numbers", "label", out / "games" / files, "--dry-run"]
    assert sweep(*command).status == 0
    (out / lost).unlink()
    refused = sweep(*command)
    assert refused.status == 2 and f" {cause} run" in refused.err
