"""Any Parquet reader gets a run's values right, and our own never give rows from a damaged part."""

import dataclasses
import hashlib
import json
import random
import shutil
from pathlib import Path

import duckdb
import fastparquet
import numpy as np
import pandas as pd
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from fastparquet.cencoding import NumpyIO, ThriftObject
from fastparquet.parquet_thrift import Encoding

import pipeline
from pipeline.clusters.local import local_client
from pipeline.puzzles import search_class, search_names
from pipeline.puzzles.hanoi import Hanoi
from tests.commands import ROOT, sweep
from tests.examples import EMPTY, SMALL

CASES = [*SMALL, *EMPTY, ("numbers grade", {"sources": ROOT / "data/games/answers.jsonl"})]
CASES += [("sudoku grade", {"sources": ROOT / "data/games/sudoku-answers.jsonl"})]
PART = "moves/part-00001.parquet"
DAMAGE = r"part-00001\.parquet can't be read.*sweep verify"


@dataclasses.dataclass(frozen=True, kw_only=True)
class Varied(pipeline.Search):
    """Each type in each encoding, with few values and with many. The second shard has no row."""

    name = "varied"
    ROWS = 150_000

    def tables(self):
        columns = [
            pipeline.Column(f"{kind}_{encoding}_{variety}", kind, "", encoding)
            for kind in ("int32", "int64", "float64", "bool", "string")
            for encoding in ("plain", "dictionary")
            for variety in (5, 2**31)
        ]
        return [pipeline.Table("varied", "", columns)]

    def shards(self, about):
        return [self.ROWS, 0]

    def scan(self, shard):
        [table], chance, values = self.tables(), np.random.default_rng(0), {}
        for column in table.columns:
            numbers = chance.integers(int(column.name.rpartition("_")[2]), size=shard)
            values[column.name] = {
                "int32": lambda numbers: -numbers,
                "int64": lambda numbers: numbers * -(2**32 - 1),
                "float64": lambda numbers: numbers / 7,
                "bool": lambda numbers: numbers % 2 == 0,
                "string": lambda numbers: [f"é{n}" if n % 5 else None for n in numbers.tolist()],
            }[column.type](numbers)
        yield table.batch(**values)


@pytest.fixture(scope="module")
def client():
    with local_client(2, dashboard=False) as client:
        yield client


def by_every_reader(folder):
    return {
        "pyarrow": pd.read_parquet(folder),
        "fastparquet": fastparquet.ParquetFile(folder).to_pandas(),
        "polars": polars.read_parquet(f"{folder}/*.parquet").to_pandas(),
        "duckdb": duckdb.read_parquet(f"{folder}/*.parquet").df(),
    }


def as_lists(frame):
    """By column, with None for a null or a NaN."""
    return pa.Table.from_pandas(frame, preserve_index=False).to_pydict()


def pages(part):
    """Each page's column, header, and the place of its data. pyarrow shows no page header."""
    content = part.read_bytes()
    for group in pq.read_metadata(part).to_dict()["row_groups"]:
        for chunk in group["columns"]:
            start = chunk["dictionary_page_offset"] or chunk["data_page_offset"]
            stream = NumpyIO(np.frombuffer(content, np.uint8))
            stream.seek(start)
            while stream.tell() < start + chunk["total_compressed_size"]:
                header = ThriftObject.from_buffer(stream, "PageHeader")
                yield chunk["path_in_schema"], header, stream.tell()
                stream.seek(header.compressed_page_size, 1)


def assert_every_reader_agrees(run, search):
    for name, rows in pipeline.scan(search).items():
        # Those rows depend on the shards, and the contract tests check their sums.
        expected = as_lists(run.read(name) if name == "subtotals" else rows)
        for reader, frame in by_every_reader(f"{run.out}/{name}").items():
            found = as_lists(frame)
            assert [each for each in expected if found[each] != expected[each]] == [], reader
    for part in Path(run.out).glob("*/*.parquet"):
        assert all(header.crc is not None for _, header, _ in pages(part))
        for group in pq.read_metadata(part).to_dict()["row_groups"]:
            used = {each for column in group["columns"] for each in column["encodings"]}
            assert used <= {"PLAIN", "RLE_DICTIONARY", "RLE"}  # The last marks the nulls.


def test_every_search_has_a_case():
    assert {name for name, _ in CASES} == set(search_names())


@pytest.mark.parametrize(("name", "options"), CASES, ids=[name for name, _ in CASES])
def test_every_reader_gets_a_searchs_values(client, tmp_path, name, options):
    search = search_class(name)(**options)
    assert_every_reader_agrees(pipeline.run(search, tmp_path, shards=3, client=client), search)


@pytest.mark.slow
def test_every_reader_gets_several_pages_and_a_dictionary_that_overflows(client, tmp_path):
    assert_every_reader_agrees(pipeline.run(Varied(), tmp_path, client=client), Varied())
    encodings = {}
    for column, header, _ in pages(tmp_path / "varied/part-00000.parquet"):
        if header.data_page_header:
            encodings.setdefault(column, []).append(header.data_page_header.encoding)
    assert len(encodings["int64_plain_5"]) > 1
    assert set(encodings["int64_dictionary_5"]) == {Encoding.RLE_DICTIONARY}
    for kind in ("int32", "int64", "float64"):
        used = set(encodings[f"{kind}_dictionary_{2**31}"])
        assert used == {Encoding.RLE_DICTIONARY, Encoding.PLAIN}


@pytest.fixture(scope="module")
def sound(client, tmp_path_factory):
    return pipeline.run(Hanoi(disks=7), tmp_path_factory.mktemp("sound"), shards=3, client=client)


@pytest.fixture
def out(sound, tmp_path):
    return shutil.copytree(sound.out, tmp_path / "copy")


def flip(part, bit):
    content = bytearray(part.read_bytes())
    content[bit // 8] ^= 1 << bit % 8
    part.write_bytes(content)


READERS = {
    "read": lambda run: run.read(),
    "read, filtered": lambda run: run.read(filters=[("move", "==", 60)]),
    "read_dask": lambda run: run.read_dask().compute(scheduler="sync"),
    "batches": lambda run: list(run.batches()),
    "head": lambda run: run.head(move=60),
    "stats": lambda run: pipeline.stats(run)["by_disk"],
    "report": pipeline.report,
    "diff": lambda run: pipeline.diff(run, run),
}


@pytest.mark.parametrize("reader", READERS)
def test_a_flipped_bit_anywhere_in_a_part_is_an_error(out, reader):
    """Most of so small a part is page headers and footer, which no page checksum covers."""
    run, part = pipeline.open_run(out), out / PART
    READERS[reader](run)
    for bit in random.Random(reader).sample(range(part.stat().st_size * 8), 15):
        flip(part, bit)
        with pytest.raises(pipeline.SweepError, match=DAMAGE):
            READERS[reader](run)
        flip(part, bit)


def test_a_footer_that_miscounts_its_rows_fails_every_command(sound, out):
    part = out / PART
    content, rows = part.read_bytes(), pq.read_metadata(part).num_rows
    flip(part, content.rindex(bytes([0x16, 2 * rows])) * 8 + 10)  # Thrift's i64, in zigzag form.
    assert pq.read_metadata(part).row_group(0).num_rows != rows
    for command, *flags in (
        ("show", "--limit", "all"),
        ("show", "--where", "move=60"),
        ("show", "--sort", "-disk"),
        ("stats",),
        ("report",),
        ("diff", sound.out),
    ):
        done = sweep(command, out, *flags)
        assert done.status == 1 and PART in done.err and "sweep verify" in done.err


@pytest.mark.parametrize("reader", ["read", "read_dask", "batches", "stats"])
def test_page_checksums_are_verified_even_if_the_whole_part_matched_its_record(out, reader):
    part, path = out / PART, out / "_shards/00001.json"
    header, start = next(each[1:] for each in pages(part) if each[0] == "disk")
    flip(part, (start + header.compressed_page_size - 1) * 8)
    record = json.loads(path.read_text())
    record["parts"]["moves"]["sha256"] = hashlib.sha256(part.read_bytes()).hexdigest()
    path.write_text(json.dumps(record))
    with pytest.raises(pipeline.SweepError, match=r"part-00001.*CRC.*sweep verify"):
        READERS[reader](pipeline.open_run(out))


def test_an_open_run_never_gives_the_rows_of_the_run_that_replaced_it(client, out):
    run = pipeline.open_run(out)
    pipeline.run(Hanoi(disks=4), out, shards=3, overwrite=True, client=client)
    with pytest.raises(pipeline.SweepError, match="deleted or replaced"):
        run.read()
