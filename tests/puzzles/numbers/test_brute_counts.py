import ast
import re
from collections import Counter

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pipeline
from pipeline.puzzles.numbers import Brute
from tests import numbers_strategies as some
from tests.reference import numbers as plain
from tests.scanning import scan, scan_arrow

COUNTS = ["candidates", "legal", "solutions", "near_misses"]


def pattern_of(rpn):
    template = ["n" if token.isdigit() else "s" for token in rpn.split()]
    return plain.infix(template, re.sub(r"[\d ]", "", rpn))


@settings(max_examples=40)
@given(
    st.lists(some.selections(4), min_size=1, max_size=3, unique=True),
    some.targets,
    st.sampled_from([0, 9, 10**9]),
    st.booleans(),
    st.integers(1, 3),
)
def test_the_counts_equal_the_triple_loop(selections, targets, near, use_all, shards):
    options = {"tiles": selections, "targets": targets, "near": near, "use_all": use_all}
    tables = scan(Brute(**options, count_only=True), shards)
    expected = {"subtotals": Counter(), "selections": Counter()}
    for tiles in selections:
        for value, _, rpn, *_ in plain.candidates(tiles, use_all):
            distance = value and abs(value - plain.nearest(targets, value))
            kinds = (True, bool(value), distance == 0, bool(distance) and distance <= near)
            for kind, applies in zip(COUNTS, kinds, strict=True):
                expected["subtotals"][pattern_of(rpn), kind] += applies
                expected["selections"][" ".join(map(str, tiles)), kind] += applies
    for name, rows in tables.items():
        assert rows.groupby(rows.columns[0]).sum().stack().to_dict() == expected[name]


def assert_the_counts_equal_the_rows(**options):
    with_rows, counts = scan(Brute(**options)), scan(Brute(**options, count_only=True))
    rows = with_rows["solutions"].assign(solutions=lambda rows: rows.distance == 0)
    groups = rows.groupby(["tiles_used", "template", "signs"])
    found = groups.agg(rpn=("rpn", "first"), solutions=("solutions", "sum"), hits=("rpn", "size"))
    sums = counts["subtotals"].eval("hits = solutions + near_misses").query("hits > 0")
    assert sums[["pattern", "solutions", "hits"]].values.tolist() == [
        [pattern_of(rpn), solutions, hits] for rpn, solutions, hits in found.values
    ]
    assert counts["selections"][["tiles", "candidates", "legal"]].equals(with_rows["subtotals"])


@settings(max_examples=8)
@given(some.selections(6, fewest=5), st.integers(1, 70_000), st.integers(0, 3), st.booleans())
def test_the_counts_equal_the_rows(tiles, target, near, use_all):
    assert_the_counts_equal_the_rows(tiles=tiles, targets=target, near=near, use_all=use_all)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("tiles", "targets"),
    [("2 3 5 8 9 25 75", "20000-20020"), ("1 1 1 1 1 1 1", 9), ("1 2 2 4 4 4 16", "1000-1001")],
)
def test_the_counts_equal_the_rows_on_seven_tiles(tiles, targets):
    assert_the_counts_equal_the_rows(tiles=tiles, targets=targets, near=1)


@pytest.mark.parametrize("target", [2**16 - 2, 2**16 - 1, 2**16, 2**16 + 1])
def test_the_counts_are_right_where_the_table_of_outcomes_ends(target):
    assert_the_counts_equal_the_rows(tiles="1 2 256 256", targets=target, near=1)


def test_four_large_tiles_have_their_known_counts():
    tally = scan_arrow(Brute(large=4, count_only=True), shards=3)[1]
    assert [tally[name] for name in COUNTS] == [1_851_597_330, 265_814_461, 56_073_155, 2_530_156]


def test_the_output_stays_small_however_many_shards_are_asked_for():
    assert len(Brute(count_only=True).shards(10**6)) * 46_949 < 10**7
    assert len(Brute(deck="1-60", count_only=True).shards(1000)) == 1000


def six_tiles(stats, name):
    return stats[name].query("tiles_used == 6").set_index(name.removeprefix("by_"))


def test_one_selection_has_its_known_templates_and_signs(out, cluster):
    search = Brute(tiles="3 6 25 50 75 100", count_only=True)
    stats = pipeline.stats(pipeline.run(search, out, client=cluster.client()))
    templates = six_tiles(stats, "by_template")
    assert (templates.solutions.idxmax(), templates.solutions.max()) == (41, 42_731)
    assert (templates.solutions.idxmin(), templates.solutions.min()) == (0, 7_632)
    assert templates.pattern[[0, 41]].tolist() == ["a?(b?(c?(d?(e?f))))", "((((a?b)?c)?d)?e)?f"]
    assert (six_tiles(stats, "by_signs").solutions == 0).sum() == 137


@pytest.mark.slow
def test_the_whole_game_has_its_known_counts(out, cluster):
    run = pipeline.run(Brute(count_only=True), out, client=cluster.client())
    stats, totals = pipeline.stats(run), [445_830_971_658, 63_330_736_053, 22_576_140_568]
    assert [stats.findings[name] for name in COUNTS] == [*totals, 1_254_936_840]
    assert stats["by_pattern"][COUNTS].sum().tolist() == [*totals, 1_254_936_840]
    assert six_tiles(stats, "by_template").solutions[[41, 0]].tolist() == [904_458_896, 209_170_514]
    signs = six_tiles(stats, "by_signs").set_index("pattern").solutions
    assert ((signs == 0).sum(), signs["-----"], signs["/////"]) == (16, 0, 24_620)
    assert len(stats["by_pattern"].query("tiles_used == 6 and solutions == 0")) == 9_661
    assert sum(part.stat().st_size for part in out.glob("*/*.parquet")) < 20e6


@pytest.mark.parametrize("use_all", [False, True])
def test_a_run_with_rows_has_the_same_statistics(tmp_path, cluster, use_all):
    options = {"tiles": ["2 3 4 25", "5 5 1"], "targets": "20-29", "near": 2, "use_all": use_all}
    runs = [
        pipeline.run(Brute(**options, count_only=on), tmp_path / str(on), client=cluster.client())
        for on in (False, True)
    ]
    with_rows, counted = map(pipeline.stats, runs)
    for name in ("by_template", "by_signs", "by_pattern"):
        expected = counted[name].drop(columns=["candidates", "legal"])
        pd.testing.assert_frame_equal(with_rows[name], expected)
    pd.testing.assert_frame_equal(with_rows["by_tiles"], counted["by_tiles"])

    rows = (
        runs[0]
        .read()
        .merge(counted["by_pattern"])
        .merge(counted["by_signs"], on=["tiles_used", "signs"])
    )
    for row in rows.itertuples():
        numbers = dict(zip("abcd", re.findall(r"\d+", row.rpn), strict=False))
        spelled = row.pattern_x.translate(str.maketrans(numbers))
        assert ast.unparse(ast.parse(spelled)) == row.expression
        assert row.pattern_y == re.sub(r"[\d ]", "", row.rpn)
    with pytest.raises(pipeline.InputError, match="--count-only"):
        pipeline.near(runs[1], 24)


def test_runs_with_other_shards_hold_the_same_counts(tmp_path, cluster):
    search, client = Brute(deck="1-5,25", count=4, count_only=True), cluster.client()
    runs = [pipeline.run(search, tmp_path / str(n), shards=n, client=client) for n in (1, 4)]
    assert pipeline.diff(*runs).same


def test_the_report_draws_each_template_and_lists_what_finds_nothing(out, cluster):
    search = Brute(tiles="2 3 4 25", targets=24, count_only=True)
    run = pipeline.run(search, out, client=cluster.client())
    pipeline.report(run)
    page = (out / "_report.html").read_text(encoding="utf-8")
    templates = pipeline.stats(run)["by_template"].query("tiles_used == 4")
    ranked = templates.sort_values("solutions", ascending=False, kind="stable")
    assert re.findall(r"</svg>\s*<span>\d+: (.*?)<", page) == ranked.pattern.tolist()
    assert page.count("<circle") == 5 * 3
    assert "<li>***</li>" in page.partition("sign patterns that never")[2]
