import itertools
import json
import random
from collections import Counter

import pytest

import pipeline
from pipeline.puzzles.sudoku import Grids
from pipeline.puzzles.sudoku.bands import reduced_completions
from tests.commands import sweep
from tests.reference import sudoku as plain
from tests.scanning import scan

GRIDS = 6_670_903_752_021_072_936_960  # OEIS A107739


@pytest.fixture(scope="module")
def classes():
    return scan(Grids(side=9, count_only=True), 3)["classes"]


def reduced_bands():
    """In ascending order, by trying every order of each row."""
    for top in itertools.permutations("456789"):
        if not (top[0] < top[1] < top[2] and top[0] < top[3] < top[4] < top[5]):
            continue
        for middle in itertools.permutations("123789"):
            boxes = [{*top[at : at + 3], *middle[at : at + 3]} for at in (0, 3)]
            if all(len(box) == 6 for box in boxes):
                rest = (itertools.permutations(sorted({*"123456789"} - box)) for box in boxes)
                for left, right in itertools.product(*rest):
                    yield "".join(("123", *top, "456", *middle, "789", *left, *right))


def test_the_classes_are_those_of_felgenhauer_jarvis_and_russell(classes):
    assert (len(classes), classes.bands.sum()) == (44, 36_288)
    assert (classes.completions.min(), classes.completions.max()) == (94_888_576, 108_374_976)
    assert (classes.bands * classes.completions).sum() == 3_546_146_300_288


def test_each_class_is_named_by_a_reduced_band_and_they_ascend(classes):
    bands = list(reduced_bands())
    named = set(classes.band)
    assert len(bands) == classes.bands.sum()
    assert [band for band in bands if band in named] == classes.band.tolist()


def test_a_band_in_disguise_has_the_completions_of_its_class(classes):
    dice = random.Random(0)
    for row in classes.itertuples():
        grid = plain.shuffled(plain.grid_of(row.band.ljust(81, ".")), dice)
        assert reduced_completions(plain.text(grid).replace(".", "")) == row.completions


@pytest.mark.slow
def test_bands_drawn_at_random_fall_into_the_classes_by_their_sizes(classes):
    sample = random.Random(0).sample(list(reduced_bands()), 500)
    seen = Counter(map(reduced_completions, sample))
    assert set(seen) <= set(classes.completions)
    for completions, bands in classes.groupby("completions").bands.sum().items():
        expected = len(sample) * bands / classes.bands.sum()
        assert abs(seen[completions] - expected) < 4 * expected**0.5 + 1


@pytest.mark.slow
def test_the_solver_finds_as_many_completions_one_by_one(classes):
    band, _, completions = classes.loc[classes.completions.idxmin()]
    first, *others = sorted(set("123456789") - set(band[::9]))
    puzzles = []
    for pair in itertools.combinations(others, 2):
        column = [first, *pair, *(digit for digit in others if digit not in pair)]
        puzzles.append(plain.grid_of(band + "".join(digit + "." * 8 for digit in column)))
    counts = (scan(Grids(puzzle=each, count_only=True))["subtotals"].grids for each in puzzles)
    assert sum(count.sum() for count in counts) == completions


def test_the_total_is_exact_wherever_it_is_shown(tmp_path, cluster):
    one, other = tmp_path / "one", tmp_path / "other"
    pipeline.run(Grids(puzzle="." * 81, count_only=True), other, shards=3, client=cluster.client())
    made = sweep("sudoku", "grids", "--side", 9, "--count-only", "--out", one, "--json")
    assert made.json["findings"]["grids"] == GRIDS
    assert sweep("stats", one, "--json").json["findings"]["grids"] == GRIDS
    assert sweep("stats", one).out.startswith(f"{GRIDS:,} grids.")
    for table in ([], ["--table", "totals"]):
        rows = json.loads(sweep("stats", one, other, *table, "--json").out)
        assert [row["grids"] for row in rows] == [GRIDS, GRIDS]
        assert sweep("stats", one, other, *table, "--csv").out.count(f",{GRIDS}") == 2
    assert pipeline.diff(one, other).same
    assert sweep("show", one, "--draw", "--limit", 1).out.count("|") == 6
