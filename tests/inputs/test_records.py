import bz2
import csv
import gzip
import io
import json
import lzma
import tracemalloc
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.errors import InputError
from pipeline.inputs import records
from pipeline.inputs.files import File
from pipeline.inputs.records import json_rows
from pipeline.locations import Location


def file_of(content):
    data = content.encode() if isinstance(content, str) else content
    return File("some.data", "", len(data), content=data)


def header_of(content, *names):
    return records.find_header(file_of(content), [[name] for name in names])


def rows_in(shards):
    """Each row as its number, and then its cells or its problem."""
    return [
        (batch.first_row + place, batch.problems.get(place, cells))
        for shard in shards
        for piece in shard
        for batch in records.read(piece)
        for place, cells in enumerate(zip(*map(records.as_list, batch.columns), strict=True))
    ]


def read(content, *names, shards=1):
    rows = rows_in(records.cut([records.index(header_of(content, *names))], shards))
    assert [number for number, _ in rows] == list(range(len(rows)))
    return [row for _, row in rows]


def as_csv(rows, **dialect):
    stream = io.StringIO()
    writer = csv.DictWriter(stream, ["id", "text"], **dialect)
    writer.writeheader()
    writer.writerows(rows)
    return stream.getvalue()


def as_parquet(rows, **options):
    stream = io.BytesIO()
    table = pa.Table.from_pylist(rows) if isinstance(rows, list) else rows
    pq.write_table(table, stream, **options)
    return stream.getvalue()


def as_lines(rows, end="\n", **options):
    return "".join(json.dumps(row, ensure_ascii=False, **options) + end for row in rows)


WRITERS = {
    "csv": lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL),
    "semicolons": lambda rows: as_csv(rows, delimiter=";", quoting=csv.QUOTE_ALL),
    "utf-16 tabs": lambda rows: as_csv(rows, delimiter="\t", quoting=csv.QUOTE_ALL).encode(
        "utf-16"
    ),
    "gzipped csv": lambda rows: gzip.compress(as_csv(rows, quoting=csv.QUOTE_ALL).encode()),
    "lines": as_lines,
    "lines with gaps": lambda rows: "\ufeff" + as_lines(rows, "\r\n \r\n"),
    "bzip2 lines": lambda rows: bz2.compress(as_lines(rows).encode()),
    "indented values": lambda rows: as_lines(rows, indent=2),
    "array": lambda rows: json.dumps(rows, ensure_ascii=False),
    "indented array": lambda rows: "\ufeff" + json.dumps(rows, indent=1, ensure_ascii=False),
    "fenced array": lambda rows: f"```json\n// Games\n{json.dumps(rows, indent=1)}\n```\n",
    "xz array": lambda rows: lzma.compress(json.dumps(rows).encode()),
    "parquet": lambda rows: as_parquet(rows, row_group_size=11),
    "gzipped parquet": lambda rows: gzip.compress(as_parquet(rows)),
}
_AWKWARD = st.sampled_from(["\n", "\r\n", "\n\n", '"', ",", ";", "]", "é×", "7,x\n", '\n{"a": 1}'])


@pytest.mark.parametrize("shape", WRITERS)
@settings(max_examples=8)
@given(st.lists(st.lists(_AWKWARD, max_size=4).map("".join), min_size=1, max_size=40), st.data())
def test_any_sharding_gives_back_the_rows_that_were_written(shape, texts, data):
    rows = [{"id": f"n{place}", "text": each} for place, each in enumerate(texts)]
    with mock.patch.object(json_rows, "_CHUNK", data.draw(st.sampled_from([1, 7, 100]))):
        found = read(WRITERS[shape](rows), "text", "id", shards=data.draw(st.integers(1, 9)))
    assert found == [(row["text"], row["id"]) for row in rows]


@pytest.mark.parametrize("shape", WRITERS)
def test_a_large_file_is_cut_evenly(shape):
    rows = [{"id": f"n{place}", "text": "é\n" * 9} for place in range(2000)]
    shards = records.cut([records.index(header_of(WRITERS[shape](rows), "id"))], 4)
    assert [300 < len(span) < 800 for ((_, _, span, _),) in shards] == [True] * 4
    assert rows_in(shards) == [(place, (row["id"],)) for place, row in enumerate(rows)]


def test_small_files_share_a_shard():
    indexes = [records.index(header_of("a\n" + "1\n" * rows, "a")) for rows in (1, 0, 1, 2, 4)]
    spans = [[piece[2] for piece in shard] for shard in records.cut(indexes, 2)]
    assert spans == [[range(1), range(1), range(2)], [range(4)]]


@pytest.mark.parametrize(
    "content",
    [
        "a,b\n1,x y\n2,z",
        "\ufeffA , B\r\n1,x y\r\n\r\n,\r\n2,z\r\n",
        "a,b\r1,x y\r2,z\r",
        "sep=;\na;b\n1;x y\n;;\n2;z;;\n",
        "Results, as of May; first draft\n\nb\n\ta\tb\n0\t1\tx y\n1\t2\tz\n",
        'a,"Two\nlines",b\n1,,x y\n2,,z\n',
        'b|c|a\nx y|"3,4"|1\nz||2\n',
        'a, b\n1, "x y"\n2, "z"\n',
    ],
)
def test_csv_is_read_as_people_save_it(content):
    assert read(content, "a", "b") == [("1", "x y"), ("2", "z")]


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        ("a,b\n1,2\n3,4,5\n6,7\n", "it has 3 fields, and the header has 2"),
        ("a,b,\n1,2,\n3,4,5\n6,7,\n", "it has 3 fields, and the header has 2"),
        ('a,b\n1,2\n"3,4\n5,"x"\n6,7\n', "2 lines count as this one row"),
        ('{"a": "1", "b": "2"}\n{"a": "3", \n{"A": "6", "b": "7"}', "it is not valid JSON"),
        ('{"a": "1", "b": "2"}\n' + "[" * 10**5 + '\n{"a": "6", "b": "7"}', "nested too deeply"),
        ('{"a": "1", "b": "2"}\n' + "9" * 10**4 + '\n{"a": "6", "b": "7"}', "number is too long"),
    ],
    ids=["fields", "no heading", "quote", "json", "deep", "long"],
)
def test_a_broken_row_keeps_its_number_and_spoils_no_later_one(content, problem):
    first, broken, last = read(content, "a", "b", shards=3)
    assert (first, last) == (("1", "2"), ("6", "7"))
    assert problem in broken


def test_a_column_that_runs_on_under_empty_headings_is_refused():
    with pytest.raises(InputError, match="the column after a has values and no heading"):
        read("a,,,b\n1,2,3,6\n", "a", "b")
    assert read("a,,b,note,\n1,,2,x,y\n", "a", "b") == [("1", "2")]


def test_comments_and_fences_are_no_rows_of_json_lines():
    content = '```json\n# Two rows\n{"a": 1},\n// and\n\ufeff{"a": 2}\n```\n'
    assert read(content, "a", shards=2) == [(1,), (2,)]


@pytest.mark.parametrize("chunk", range(1, 9))
def test_comments_and_fences_are_no_items_of_a_json_array(chunk, monkeypatch):
    monkeypatch.setattr(json_rows, "_CHUNK", chunk)
    stream = io.StringIO('```json\n[\n// one\n{"a":\n1}, # two\n\n22]\n```')
    items = json_rows.JsonItems.from_the_top(stream)
    assert [(items.line, item) for item in items] == [(4, {"a": 1}), (7, 22)]


def test_json_may_hold_what_python_writes():
    ((missing, half),) = read(json.dumps({"a": float("nan"), "b": "\ud83d"}), "a", "b")
    assert (str(missing), half) == ("nan", "\ud83d")


_NESTED = [
    {"Meta": {"game": {"n": 1}, "other": "x"}, "chat": [{"say": "a"}, {"say": "b"}]},
    {"Meta": None, "chat": []},
    {"Meta": {"game": {"n": 3}, "other": "y"}, "chat": [{"say": "c"}]},
]
_NESTED_AS_TEXT = [{name: json.dumps(value) for name, value in row.items()} for row in _NESTED]


@pytest.mark.parametrize(
    "content",
    [
        as_lines(_NESTED),
        as_parquet(_NESTED),
        as_parquet(_NESTED_AS_TEXT),
        as_lines([{"meta.game.n": 1, "chat": [{"say": "b"}]}, {}, _NESTED[2] | {"meta.game.n": 3}]),
        'Meta.game,chat\n"{""n"": 1}","[{""say"": ""b""}]"\nx,\n"{""n"": 3}","[{""say"": ""c""}]"',
    ],
    ids=["json", "parquet", "json in parquet", "flattened", "json in csv"],
)
def test_dots_lead_into_nested_values(content):
    assert read(content, "meta.game.n", "chat.-1.say") == [(1, "b"), (None, None), (3, "c")]


def test_a_header_tells_which_names_were_found_and_what_there_is():
    header = records.find_header(file_of(as_parquet(_NESTED)), [["x", "chat", "meta"], ["n"]])
    assert header.found == [["chat", "meta"], []]
    assert {"Meta.game.n", "Meta.other", "chat"} <= set(header.names)
    assert header_of("My games\n\nid;hand;goal\n1;2 3;5\n", "x").names == ["id", "hand", "goal"]


@pytest.mark.parametrize("content", ["", " \r\n", "[]", " [\n]\n"])
def test_an_empty_file_has_no_header(content):
    assert header_of(content, "a") is None


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a,a\n1,2\n", "two columns are called a"),
        (as_parquet(pa.table([[1], [2]], ["a", "a"])), "two columns are called a"),
        ('{"A": 1, " a": 2}', "could be a"),
        ('[{"a": 1}, {"a": 2}', "array is never closed"),
        ('[{"a": 1}, {"a": 2]', "JSON is not valid"),
        ('[{"a": 1}]\n[{"a": 2}]', "more follows"),
        ('{"a": {"0": 1, "1": 2}}', "orient='records'"),
        ('{"n": 1, "results": [{"a": 1}]}', "under the key 'results'"),
        ("{'a': 1}\n", "not valid JSON"),
        (b"PK\x03\x04\x00\x00", "save it as CSV"),
        (as_parquet([{"a": 1}])[:-9], "can't be read"),
        (gzip.compress(b"a\n1\n" * 9)[:-9], "can't be read"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "binary",
)
def test_a_file_that_is_broken_or_ambiguous_is_refused_by_name(content, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        read(content, "a")
    assert str(refusal.value).count("some.data") == 1


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["csv", "lines", "array"])
def test_memory_does_not_grow_with_the_file(shape, tmp_path):
    def peak(count):
        path = tmp_path / f"{count}.data"
        path.write_text(WRITERS[shape]([{"id": "n", "text": "word " * 2000}] * count))
        tracemalloc.start()
        try:
            file = File(path.name, Location(path), path.stat().st_size)
            index = records.index(records.find_header(file, [["text"]]))
            ((piece,),) = records.cut([index], 1)
            assert sum(len(batch.columns[0]) for batch in records.read(piece)) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(8000) < 1.5 * peak(1000)
