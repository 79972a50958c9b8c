"""`RowQuery`, against plain Python on the same rows."""

import dataclasses
import itertools
import operator
import random
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import pipeline
from pipeline.analysis import display, merge_sort, sorting
from pipeline.analysis.display import as_records
from pipeline.analysis.rows import RowQuery
from pipeline.api import analysis_of
from pipeline.puzzles.hanoi import Hanoi
from pipeline.runs.reader import RowGroup
from pipeline.tables import fixed_strings
from tests.runs import Floats, Given

TEXTS = [None, "", "a", "b", "null", "' OR 1=1; --", "é"]
SIGNS = {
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
def things(swept):
    chance = random.Random(0)
    rows = [(chance.choice(TEXTS), n // 4 + chance.randint(-2, 2), n % 3 == 0) for n in range(60)]
    return swept(Given(rows=rows), 9)


def meets(cell, sign, value):
    if cell is None or value is None:
        return sign in ("=", "!=") and SIGNS[sign](cell, value)
    return SIGNS[sign](cell, value)


@pytest.mark.parametrize("most_held", [2**16, 3])
def test_rows_are_those_that_plain_python_picks(things, monkeypatch, most_held):
    monkeypatch.setattr(sorting, "MAX_HELD", most_held)
    chance, every, kept = random.Random(most_held), things.head(count=100), 0
    values = {"text": TEXTS, "number": range(-3, 18), "flag": [True, False]}
    for _ in range(60):
        rows, where = every, []
        for name in chance.choices(list(values), k=chance.randint(0, 2)):
            value = chance.choice(values[name])
            sign = chance.choice(["=", "!="] if value is None else list(SIGNS))
            where.append(f"{name} {sign} " + ("null" if value is None else f'"{value}"'))
            rows = [row for row in rows if meets(row[name], sign, value)]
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


def test_a_nan_is_a_null_and_sorts_last_either_way(swept):
    run, name = swept(Floats(values=["2.5", "nan", "-inf", "0.1"])), Floats.COLUMN

    def values(**request):
        return [row[name] for row in found(run, 9, **request)]

    assert values(sort=[name]) == ["-inf", 0.1, 2.5, None]
    assert values(sort=[f"-{name}"]) == [2.5, 0.1, "-inf", None]
    assert values(where=[f"{name}=NaN"]) == values(where=[f"{name}=null"]) == [None]
    assert values(where=[f"{name}!=2.5"]) == [None, "-inf", 0.1]
    assert values(where=[f"{name}>=1e-1"]) == [2.5, 0.1]


def test_only_the_row_groups_that_hold_a_wanted_row_are_read_in_full(swept, monkeypatch):
    run, reads, read = swept(Hanoi(disks=6), 9), [], RowGroup.read

    def noting(group, columns):
        reads.append((group.start, len(columns)))
        return read(group, columns)

    monkeypatch.setattr(RowGroup, "read", noting)
    for request, expected in [
        ({"offset": 31}, [(28, 4)]),
        ({"where": ["move=32"]}, [(28, 1), (28, 4)]),
        ({"sort": ["-disk"]}, [*((start, 1) for start in range(0, 63, 7)), (28, 4)]),
    ]:
        reads.clear()
        assert [row["move"] for row in found(run, 1, **request)] == [32]
        assert reads == expected


def test_a_part_that_is_damaged_behind_a_sound_footer_is_named(swept):
    run = swept(Hanoi())
    part = Path(run.out, "moves/part-00001.parquet")
    part.write_bytes(b"PAR1" + bytes(40) + part.read_bytes()[44:])
    for request in ({}, {"sort": ["move"]}):
        with pytest.raises(pipeline.SweepError, match=r"part-00001.parquet can't be read.*verify"):
            found(run, **request)


@pytest.mark.parametrize("limit", [None, 2, 7])
def test_a_statistic_sorts_alike_on_one_page_and_on_many(monkeypatch, limit):
    frame = pd.DataFrame({"name": list("abcdefgh"), "size": [2, None, 1, 3, 2, 1, None, 3]})
    for page in (100, 3):
        monkeypatch.setattr(display, "_PAGE_ROWS", page)
        for sort, expected in (([], "abcdefgh"), (["-size"], "dhaecfbg")):
            rows = pd.concat(sorting.sorted_frames([frame[:5], frame[5:]], sort, limit))
            assert "".join(rows["name"]) == expected[:limit]


@pytest.mark.parametrize("seed", range(12))
def test_a_sort_through_a_file_is_that_of_pandas(monkeypatch, seed):
    chance = np.random.default_rng(seed)
    monkeypatch.setattr(merge_sort, "RUN_BYTES", chance.choice([1, 20_000, 10**9]))
    values = {".text": TEXTS, "": [0.5, np.nan, -np.inf, 2.0], "flag": [True, False]}
    table = pa.table({name: chance.choice(each, 3000) for name, each in values.items()})
    table = table.append_column("place", [np.arange(3000)])
    names = chance.permutation(table.column_names)[: chance.integers(1, 4)].tolist()
    keys = [sorting.SortKey(name, chance.random() < 0.5) for name in names]
    cuts = sorted([0, 0, *chance.integers(3000, size=20), 3000, 3000])
    pieces = (table[start:stop] for start, stop in itertools.pairwise(cuts))
    rows = pa.concat_tables(sorting.sorted_rows(pieces, keys, None)).to_pandas()
    ascending = [not key.descending for key in keys]
    expected = table.to_pandas().sort_values(names, ascending=ascending, kind="stable")
    pd.testing.assert_frame_equal(rows, expected.reset_index(drop=True))


@dataclasses.dataclass(frozen=True, kw_only=True)
class Wide(pipeline.Search):
    """400 MB, in one batch for each shard."""

    name = "wide"
    ROWS, WIDTH = 200_000, 2000

    def tables(self):
        columns = [pipeline.Column("place", "int64", ""), pipeline.Column("text", "string", "")]
        return [pipeline.Table("wide", "", columns)]

    def shards(self, about):
        return pipeline.split(self.ROWS, about)

    def scan(self, shard):
        letters = np.full((len(shard), self.WIDTH), ord("-"), np.uint8)
        letters[:, :9] = np.random.default_rng(shard.start).integers(97, 123, (len(shard), 9))
        yield self.tables()[0].batch(place=np.array(shard), text=fixed_strings(letters))


@pytest.mark.slow
def test_wide_rows_are_sorted_and_counted_in_bounded_memory(swept, monkeypatch, tmp_path):
    run = swept(Wide(), 2)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    starts = [text[:9] for batch in run.batches() for text in batch["text"].to_pylist()]
    places, before = [], pa.total_allocated_bytes()
    for page in display.pages(RowQuery(analysis_of(run), sort=["-text"]).pieces()):
        assert pa.total_allocated_bytes() - before < Wide.ROWS * Wide.WIDTH / 3
        assert (page["text"].str.len() == Wide.WIDTH).all()
        places += page["place"].tolist()
    assert places == sorted(range(Wide.ROWS), key=starts.__getitem__, reverse=True)
    counted = pipeline.stats(run).pieces("by_text")
    assert [text[:9] for piece in counted for text in piece["text"]] == sorted(set(starts))
    assert not list(tmp_path.iterdir())
