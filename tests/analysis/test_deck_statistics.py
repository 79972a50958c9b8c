import itertools
import shutil

import pandas as pd
import pytest

import pipeline
from pipeline.puzzles.numbers import Decks
from pipeline.puzzles.numbers.selections import tiles_text
from pipeline.puzzles.numbers.statistics import deck_ranks

# Few targets make many ties, and 9 comes before 10 only as a number.
POOL = [*range(9, 22), 100]
SEARCH = Decks(pool=POOL, choose=3, small="1-3x2,7", count=4, targets="90-110")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return pipeline.run(SEARCH, out=tmp_path_factory.mktemp("decks"), shards=12)


@pytest.fixture(params=["finished", "unfinished"])
def out(request, run, tmp_path, monkeypatch):
    monkeypatch.setattr(deck_ranks, "_DECKS_AT_ONCE", 50)
    shutil.copytree(run.out, tmp_path / "run")
    if request.param == "unfinished":
        for record in sorted((tmp_path / "run/_shards").iterdir())[1::4]:
            record.unlink()
        (tmp_path / "run/_SUCCESS").unlink()
    return tmp_path / "run"


def every_deck(out):
    """The decks whose choices are all there, summed plainly."""
    rows = pipeline.open_run(out, partial=True).read("choices").set_index("large_tiles")
    counts = rows[["games", "solved", "weighted_games", "weighted_solved"]].dropna()
    counts = dict(zip(counts.index, counts.to_numpy(), strict=True))
    decks = []
    for large, deck in itertools.product((1, 2, 3), itertools.combinations(POOL, 3)):
        choices = list(map(tiles_text, itertools.combinations(deck, large)))
        if all(choice in counts for choice in choices):
            games, solved, deals, deals_solved = sum(counts[choice] for choice in choices)
            decks.append((large, deck, games, solved, solved / games, deals_solved / deals))
    return pd.DataFrame(decks, columns=["large", "deck", "games", "solved", "share", "chance"])


@pytest.mark.parametrize(
    ("name", "column", "ascending"),
    [
        ("best_decks", "solved", False),
        ("worst_decks", "solved", True),
        ("best_decks_by_chance", "chance", False),
        ("worst_decks_by_chance", "chance", True),
    ],
)
def test_decks_are_ranked_by_the_sums_of_their_choices(out, name, column, ascending):
    decks = every_deck(out).sort_values(
        ["large", column, "deck"], ascending=[True, ascending, True]
    )
    first = decks.groupby("large").head(100).reset_index(drop=True)
    assert 100 < len(first) < len(decks)
    pd.testing.assert_frame_equal(
        pipeline.stats(pipeline.open_run(out, partial=True))[name],
        first.assign(deck=first.deck.map(tiles_text)),
    )


def test_a_tile_has_the_mean_of_the_decks_that_hold_it(out):
    tiles = every_deck(out).explode("deck").astype({"deck": int}).rename(columns={"deck": "tile"})
    means = tiles.groupby(["large", "tile"])[["share", "chance"]].mean().reset_index()
    pd.testing.assert_frame_equal(
        pipeline.stats(pipeline.open_run(out, partial=True))["by_tile"], means
    )


def test_the_findings_and_the_report_name_the_best_and_worst_decks(run, tmp_path):
    stats, decks = pipeline.stats(run), every_deck(run.out).query("large == 3")
    best, worst = (
        tiles_text(decks.deck[at]) for at in (decks.solved.idxmax(), decks.solved.idxmin())
    )
    assert f"3 large tiles, the best deck is {best} (" in stats.lines()[-1]
    assert f"the worst is {worst} (" in stats.lines()[-1]
    for name in ("decks", "selections", "games", "solved"):
        assert stats.findings[name] == SEARCH.findings(run)[name]
    pipeline.report(run, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(text in page for text in (best, worst, "How each tile does"))


def test_a_run_with_no_large_tile_ranks_no_deck(tmp_path):
    run = pipeline.run(Decks(large=0, count=3), out=tmp_path / "run")
    stats = pipeline.stats(run)
    assert (len(stats["best_decks"]), len(stats["by_tile"]), len(stats.lines())) == (0, 0, 1)
    pipeline.report(run, tmp_path / "report.html")


@pytest.mark.parametrize(
    ("pool", "words"),
    [
        ("11,21,500", "the best decks are 11 and 21 ("),
        ("500-509", "10 decks tie as the best ("),
        ("500-700", "at least 100 decks tie as the worst ("),
    ],
)
def test_decks_that_tie_are_all_counted(shards_run, pool, words):
    run = shards_run(Decks(pool=pool, choose=1, large=1, small="5", count=2, targets=16))
    assert words in pipeline.stats(run).lines()[-1]
