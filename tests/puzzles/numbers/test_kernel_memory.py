"""Selections that outgrow a kernel's first pool of entries, between others that don't."""

import pandas as pd
import pytest

from pipeline.puzzles.numbers import Label, Reach, Solutions, check, solve
from tests.scanning import scan

SMALL, SEVEN, OTHER_SMALL = "4 9 75", "1 3 7 10 25 50 75", "2 5 8 9 75"
NEVER_MADE = 10**12 + 39  # So that no search ends early.


@pytest.mark.parametrize(
    ("shared", "rules"),
    [
        ("3 7 11 19 29 53 79", {}),
        ("3 7 11 19 29 53 79", {"zero": True, "use_all": True}),
        pytest.param("7 11 19 29 53 79", {"fractions": True}, marks=pytest.mark.slow),
    ],
)
def test_reach_gives_each_selection_the_rows_that_it_has_alone(shared, rules):
    def rows(*tiles):
        found = scan(Reach(tiles=tiles, targets=[952, NEVER_MADE], **rules))["reach"]
        return found.astype({"tiles": str})

    selections = [SMALL, f"{shared} 97", f"{shared} 101", OTHER_SMALL]
    together = rows(*selections)
    assert together.equals(pd.concat(map(rows, selections), ignore_index=True))
    for row in together.itertuples():
        assert check(row.expression, row.tiles, row.closest, **rules)


def test_solutions_and_label_agree_with_solve():
    selections = [SMALL, SEVEN, OTHER_SMALL]
    answers = [solve(tiles, 952) for tiles in selections]
    listed = scan(Solutions(tiles=selections, targets=952))
    games = scan(Label(tiles=selections, targets=952))["games"]
    counts = [answer.solutions for answer in answers]
    assert listed["counts"].solutions.tolist() == games.solutions.tolist() == counts
    assert games.closest.tolist() == [answer.closest for answer in answers]
    for row in listed["solutions"].query("distance == 0").itertuples():
        assert check(row.expression, row.tiles, 952)
