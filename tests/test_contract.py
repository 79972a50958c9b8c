"""What every search promises, whatever its puzzle."""

import json
import pickle

import duckdb
import pandas as pd
import pyarrow.parquet as pq
import pytest

import pipeline
from pipeline.clusters.cluster import Cluster, ClusterOptions
from pipeline.puzzles import search_class, search_names
from pipeline.runs.spec import plan_digest
from tests.commands import ROOT
from tests.examples import EMPTY, SMALL
from tests.scanning import scan

# Typed puzzles make one shard, and a file many.
_SUDOKUS = {"sources": ROOT / "data/sudoku/puzzles.txt"}
CASES = [*SMALL, *((f"sudoku {name}", _SUDOKUS) for name in ("solve", "rate", "canonical"))]
CASES += [("numbers grade", {"sources": ROOT / "data/games/answers.jsonl"})]
CASES += [("sudoku grade", {"sources": ROOT / "data/games/sudoku-answers.jsonl"})]
DIVISIBLE = [case for case in CASES if len(search_class(case[0])(**case[1]).shards(5)) > 1]


def made(cases):
    return pytest.mark.parametrize(
        "search",
        [search_class(name)(**options) for name, options in cases],
        ids=[name for name, _ in cases],
    )


@pytest.fixture(scope="module")
def client():
    with Cluster(ClusterOptions(workers=3)) as cluster:
        yield cluster.client()


def comparable(name, rows):
    """A `subtotals` table has rows by shard, and agrees only in its sums."""
    if name != "subtotals":
        return rows
    keys = [column for column in ("tiles", "distance", "pattern") if column in rows]
    return rows.groupby(keys).sum() if keys else rows.sum().to_frame()


def assert_holds_the_rows(out, search):
    for name, rows in scan(search).items():
        stored = pd.read_parquet(out / name)
        pd.testing.assert_frame_equal(comparable(name, stored), comparable(name, rows))


def test_every_search_has_an_example_that_can_be_cut_into_shards():
    assert {name for name, _ in DIVISIBLE} == set(search_names())


@made(CASES)
@pytest.mark.parametrize("shards", [2, 7, 60])
def test_any_sharding_gives_the_same_rows_in_the_same_order(search, shards):
    whole, cut = scan(search), scan(search, shards)
    assert len(next(iter(whole.values()))) > 0
    for name, rows in whole.items():
        pd.testing.assert_frame_equal(comparable(name, cut[name]), comparable(name, rows))


@made(CASES)
def test_options_are_json_and_give_the_same_search_again(search):
    assert type(search)(**json.loads(json.dumps(search.options()))) == search
    assert pickle.loads(pickle.dumps(search)) == search


@made(CASES)
def test_shards_reach_a_worker_unchanged_and_are_the_same_when_planned_again(search):
    shards = list(search.shards(5))
    assert pickle.loads(pickle.dumps(shards)) == shards
    assert plan_digest(type(search)(**search.options()).shards(5)) == plan_digest(shards)


@made(CASES + EMPTY)
def test_a_run_has_its_declared_schemas_for_every_reader(search, client, tmp_path):
    run = pipeline.run(search, out=tmp_path, shards=3, client=client)
    assert_holds_the_rows(tmp_path, search)
    for table in search.tables():
        names, count = table.schema.names, run.rows[table.name]
        assert {name for name in names if hasattr(pd.DataFrame, name)} <= {"sample"}
        for part in (tmp_path / table.name).iterdir():
            assert pq.read_schema(part).equals(table.schema)
        assert duckdb.sql(f"from '{tmp_path / table.name}/*.parquet'").shape == (count, len(names))
        assert len(run.read_dask(table.name).compute(scheduler="sync")) == count
        for column, values in pd.read_parquet(tmp_path / table.name).items():
            assert f"`{column}`" in (tmp_path / "README.md").read_text(encoding="utf-8")
            assert not (values == "").any()
    assert list(search.describe(json.loads(json.dumps(search.findings(run)))))


@made(EMPTY)
def test_a_search_that_finds_nothing_is_done_and_reads_as_an_empty_table(search, client, tmp_path):
    main = search.tables()[0]
    assert pipeline.run(search, out=tmp_path, client=client).finished
    rows = pd.read_parquet(tmp_path / main.name)
    assert (len(rows), list(rows)) == (0, main.schema.names)


@made(DIVISIBLE)
def test_a_resume_redoes_only_what_is_missing(search, client, tmp_path):
    findings = search.findings(pipeline.run(search, out=tmp_path, shards=5, client=client))
    lost, *kept = sorted((tmp_path / "_shards").iterdir())
    records = {path: path.read_text() for path in kept}
    assert records
    lost.unlink()
    (tmp_path / "_SUCCESS").unlink()
    (tmp_path / search.tables()[0].name / "part-00000.parquet").write_bytes(b"PAR1")

    assert search.findings(pipeline.run(search, out=tmp_path, client=client)) == findings
    assert {path: path.read_text() for path in kept} == records
    assert_holds_the_rows(tmp_path, search)
