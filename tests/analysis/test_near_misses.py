from pathlib import Path

import pandas as pd
import pytest

import pipeline
from pipeline.puzzles.numbers import Brute, Solutions
from tests.runs import DECK


def in_order(rows):
    return rows.sort_values(list(rows.columns), ignore_index=True)


@pytest.mark.parametrize(("name", "cls"), [("solutions", Solutions), ("brute", Brute)])
@pytest.mark.parametrize(
    ("target", "within"),
    [(20, None), (31, None), (100, None), (44, None), (17, 1), (104, 0), (30, 14)],
)
def test_near_gives_just_what_a_sweep_of_that_one_target_gives(
    shards_run, run_of, name, cls, target, within
):
    rows = pipeline.near(run_of(name), target, within=within)
    alone = shards_run(cls(**DECK, targets=target, near=4 if within is None else within), 1).read()
    assert len(rows)
    assert rows["distance"].is_monotonic_increasing
    pd.testing.assert_frame_equal(in_order(rows), in_order(alone))


def test_near_takes_tiles_in_any_order_and_gives_the_known_counts(shards_run):
    run = shards_run(Solutions(tiles=["3 6 25 50 75 100", "1 3 7 10 25 50", "1 1"]))
    distances = pipeline.near(run.out, 952, tiles="25 50 75 100 3 6")["distance"]
    assert ((distances == 0).sum(), (distances > 0).sum()) == (2, 143)
    assert len(pipeline.near(run, 765, tiles=[50, 25, 10, 7, 3, 1])) == 12 + 168
    assert pipeline.near(run, 765, tiles="1 1").empty


@pytest.mark.parametrize(
    ("target", "details", "message"),
    [
        (17, {}, "lacks some values from 13 to 21.*within=1"),
        (48, {"within": 5}, "lacks some values from 43 to 53.*within=4"),
        (70, {"within": 0}, "sweep the target 70"),
        (30, {"tiles": "9 9 9 9"}, "did not search the selection 9 9 9 9"),
        (0, {}, "target: 0 is out of range"),
        (30, {"within": -1}, "within: -1 is out of range"),
    ],
)
def test_near_refuses_what_the_run_cannot_answer_in_full(run_of, target, details, message):
    with pytest.raises(pipeline.InputError, match=message):
        pipeline.near(run_of("solutions"), target, **details)


def test_near_refuses_another_search_and_an_unfinished_run(shards_run, run_of):
    with pytest.raises(pipeline.InputError, match="is a run of numbers reach"):
        pipeline.near(run_of("reach"), 100)
    out = shards_run(Solutions(**DECK, targets=24)).out
    Path(out, "_shards/00000.json").unlink()
    with pytest.raises(pipeline.InputError, match="unfinished"):
        pipeline.near(pipeline.open_run(out, partial=True), 24)
