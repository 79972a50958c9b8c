"""`RowQuery`, against plain Python on the same rows."""

import dataclasses
import hashlib
import itertools
import operator
import os
import random
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import pipeline
from pipeline.analysis import sorting
from pipeline.analysis.display import as_records
from pipeline.analysis.rows import RowQuery
from pipeline.api import analysis_of
from pipeline.puzzles.hanoi import Hanoi
from pipeline.runs import sql
from pipeline.tables import fixed_strings
from tests.runs import Floats, Given

TEXTS = [None, "", "a", "b", "null", "' OR 1=1; --", "é"]
OPERATORS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def found(run, limit=None, offset=0, **request):
    pieces = RowQuery(analysis_of(run), **request).pieces(limit, offset)
    return [row for piece in pieces for row in as_records(piece)]


@pytest.fixture(scope="module")
def things(shards_run):
    chance = random.Random(0)
    rows = [(chance.choice(TEXTS), n // 4 + chance.randint(-2, 2), n % 3 == 0) for n in range(60)]
    return shards_run(Given(rows=rows), 9)


def meets(cell, symbol, value):
    if cell is None or value is None:
        return symbol in ("=", "!=") and OPERATORS[symbol](cell, value)
    return OPERATORS[symbol](cell, value)


@pytest.mark.parametrize("most_held", [pytest.param(2**16, marks=pytest.mark.slow), 3])
def test_rows_are_those_that_plain_python_picks(things, monkeypatch, most_held):
    monkeypatch.setattr(sql, "MAX_IN_MEMORY", most_held)
    chance, every, kept = random.Random(most_held), things.head(count=100), 0
    values = {"text": TEXTS, "number": range(-3, 18), "flag": [True, False]}
    for _ in range(60):
        rows, where = every, []
        for name in chance.choices(list(values), k=chance.randint(0, 2)):
            value = chance.choice(values[name])
            symbol = chance.choice(["=", "!="] if value is None else list(OPERATORS))
            where.append(f"{name} {symbol} " + ("null" if value is None else f'"{value}"'))
            rows = [row for row in rows if meets(row[name], symbol, value)]
        keys = [
            (name, chance.random() < 0.5)
            for name in chance.sample(list(values), chance.randint(0, 2))
        ]
        for name, descending in reversed(keys):
            present = [row for row in rows if row[name] is not None]
            present.sort(key=operator.itemgetter(name), reverse=descending)
            rows = present + [row for row in rows if row[name] is None]
        columns = chance.sample(list(values), chance.randint(1, 3))
        limit, offset = chance.choice([None, 1, 3, 20]), chance.choice([0, 0, 2, 11, 70])
        sort = ["-" * descending + name for name, descending in keys]
        expected = [{name: row[name] for name in columns} for row in rows[offset:][:limit]]
        assert found(things, limit, offset, where=where, columns=columns, sort=sort) == expected
        assert len(found(things, where=where)) == len(rows)
        kept += bool(expected)
    assert kept > 25


def test_a_nan_is_a_null_and_sorts_last_either_way(shards_run):
    run, name = shards_run(Floats(values=["2.5", "nan", "-inf", "0.1"])), Floats.COLUMN

    def values(**request):
        return [row[name] for row in found(run, 9, **request)]

    assert values(sort=[name]) == ["-inf", 0.1, 2.5, None]
    assert values(sort=[f"-{name}"]) == [2.5, 0.1, "-inf", None]
    assert values(where=[f"{name}=NaN"]) == values(where=[f"{name}=null"]) == [None]
    assert values(where=[f"{name}!=2.5"]) == [None, "-inf", 0.1]
    assert values(where=[f"{name}>=1e-1"]) == [2.5, 0.1]


@pytest.mark.parametrize(
    ("request_", "parts"),
    [({"offset": 31}, 1), ({"where": ["move=32"]}, 5), ({"sort": ["-disk"]}, 9)],
)
def test_no_more_is_read_than_a_row_needs_and_no_part_is_hashed_twice(
    shards_run, monkeypatch, request_, parts
):
    run = shards_run(Hanoi(disks=6), 9)
    hashed = mock.Mock(wraps=hashlib.file_digest)
    monkeypatch.setattr(hashlib, "file_digest", hashed)
    read = pq.ParquetFile.read_row_group
    with mock.patch.object(pq.ParquetFile, "read_row_group", autospec=True) as in_full:
        in_full.side_effect = read
        assert [row["move"] for row in found(run, 1, **request_)] == [32]
    assert (hashed.call_count, in_full.call_count) == (parts, 1)


@pytest.mark.parametrize("limit", [None, 5, 10**30])
def test_rows_are_found_across_the_row_groups_of_a_part(shards_run, limit):
    run = shards_run(Hanoi(disks=19), 1)
    assert pq.read_metadata(Path(run.out, "moves/part-00000.parquet")).num_row_groups > 1
    moves = [row["move"] for row in found(run, limit, 1, where=["disk>=17"])]
    assert moves == [n * 2**16 for n in range(2, 8)][:limit]
    assert [row["move"] for row in found(run, 2, 2**18 - 1)] == [2**18, 2**18 + 1]


def test_a_part_that_is_damaged_behind_a_sound_footer_is_named(shards_run):
    run = shards_run(Hanoi())
    part = Path(run.out, "moves/part-00001.parquet")
    part.write_bytes(b"PAR1" + bytes(40) + part.read_bytes()[44:])
    for request in ({}, {"sort": ["move"]}):
        with pytest.raises(pipeline.SweepError, match=r"part-00001.parquet can't be read.*verify"):
            found(run, **request)


@pytest.mark.parametrize("limit", [None, 2, 7])
@pytest.mark.parametrize("copies", [1, 5000])
def test_a_statistic_sorts_alike_on_one_page_and_on_many(copies, limit):
    frame = pd.DataFrame({"name": list("abcdefgh"), "size": [2, None, 1, 3, 2, 1, None, 3]})
    descending = "".join(ties * copies for ties in ("dh", "ae", "cf", "bg"))
    pieces = [frame, pd.concat([frame[:0], *[frame] * (copies - 1)])]
    for sort, expected in (([], "abcdefgh" * copies), (["-size"], descending)):
        rows = pd.concat(sorting.sorted_frames(pieces, sort, limit))
        assert "".join(rows["name"]) == expected[:limit]


@pytest.mark.parametrize("seed", range(12))
def test_a_sort_is_that_of_pandas(seed):
    chance = np.random.default_rng(seed)
    values = {".text": TEXTS, "": [0.5, np.nan, -np.inf, 2.0], "flag": [True, False]}
    table = pa.table({name: chance.choice(each, 3000) for name, each in values.items()})
    table = table.append_column("place", [np.arange(3000)])
    names = chance.permutation(table.column_names)[: chance.integers(1, 4)].tolist()
    keys = [sql.SortKey(name, chance.random() < 0.5) for name in names]
    cuts = sorted([0, 0, *chance.integers(3000, size=20), 3000, 3000])
    pieces = (table[start:stop] for start, stop in itertools.pairwise(cuts))
    rows = pa.concat_tables(sql.select(pieces, table.column_names, sort=keys)).to_pandas()
    ascending = [not key.descending for key in keys]
    expected = table.to_pandas().sort_values(names, ascending=ascending, kind="stable")
    pd.testing.assert_frame_equal(rows, expected.reset_index(drop=True))


@dataclasses.dataclass(frozen=True, kw_only=True)
class Wide(pipeline.Search):
    """Rows of random text, in one batch for each shard."""

    name = "wide"

    rows: int
    width: int

    def tables(self):
        columns = [pipeline.Column("place", "int64", ""), pipeline.Column("text", "string", "")]
        return [pipeline.Table("wide", "", columns)]

    def shards(self, about):
        return pipeline.split(self.rows, about)

    def scan(self, shard):
        letters = np.full((len(shard), self.width), ord("-"), np.uint8)
        letters[:, :9] = np.random.default_rng(shard.start).integers(97, 123, (len(shard), 9))
        yield self.tables()[0].batch(place=np.array(shard), text=fixed_strings(letters))


SORT_AND_COUNT = """
import sys, pipeline
from pipeline.analysis.rows import RowQuery
from pipeline.api import analysis_of
run = pipeline.open_run(sys.argv[1])
for piece in RowQuery(analysis_of(run), sort=["-text"]).pieces():
    assert (piece["text"].str.len() == run.options["width"]).all()
    print(*piece["place"], end=" ")
print()
print(*(text[:9] for piece in pipeline.stats(run).pieces("by_text") for text in piece["text"]))
print(*(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it reads its peak memory from /proc")
@pytest.mark.parametrize(("rows", "width"), [(200_000, 2000), (50_000, 20_000)])
def test_wide_rows_are_sorted_and_counted_in_bounded_memory(shards_run, tmp_path, rows, width):
    run = shards_run(Wide(rows=rows, width=width), 4)
    starts = [text[:9] for batch in run.batches() for text in batch["text"].to_pylist()]
    command, env = [sys.executable, "-c", SORT_AND_COUNT, run.out], {"TMPDIR": str(tmp_path)}
    printed = subprocess.check_output(command, env=os.environ | env, text=True)
    places, counted, [peak_kb] = map(str.split, printed.splitlines())
    assert list(map(int, places)) == sorted(range(rows), key=starts.__getitem__, reverse=True)
    assert counted == sorted(set(starts))
    assert int(peak_kb) < 1_500_000
    assert not list(tmp_path.iterdir())
