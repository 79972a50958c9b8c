"""Every statistic of every search, against plain pandas on the same run."""

import hashlib
import itertools
import json
import math
from collections import Counter
from pathlib import Path

import pandas as pd
import pyarrow.parquet as pq
import pytest

import pipeline
from pipeline.puzzles.hanoi import Hanoi
from pipeline.puzzles.numbers import Reach
from pipeline.puzzles.tiles import Tiles
from tests.reference.numbers import infix, templates
from tests.reference.sampling import pass_at_k
from tests.runs import SEARCHES, Floats, Given, search_for
from tests.searches import Squares


def counted(table, keys, name):
    return table.groupby(keys, dropna=False).size().reset_index(name=name)


def with_share(table, column):
    return table.assign(share=table[column] / table[column].sum())


def hits_and_misses(table, key):
    marked = table.assign(solutions=table.distance == 0, near_misses=table.distance > 0)
    return marked.groupby(key, dropna=False)[["solutions", "near_misses"]].sum().reset_index()


def cells(grids, side, symbol, name):
    found = Counter(
        (place // side + 1, place % side + 1, each)
        for grid in grids
        for place, each in enumerate(grid)
    )
    rows = [(*key, found[key]) for key in sorted(found)]
    return pd.DataFrame(rows, columns=["row", "column", symbol, name])


def plain_reach(options, reach):
    reach = reach.assign(solved=reach.distance == 0, won=(reach.distance == 0) * reach.weight)
    points = reach.distance.map(lambda d: 10 if d == 0 else 7 if d <= 5 else 5 if d <= 10 else 0)
    reach = reach.assign(points=points * (reach.distance >= 0) * reach.weight)

    held = reach.assign(tile=[{*map(int, tiles.split())} for tiles in reach.tiles]).explode("tile")

    def by(keys, games=reach, **order):
        groups = games.groupby(keys, **order)
        found = groups.agg(
            selections=("tiles", "nunique"),
            targets=("target", "nunique"),
            games=("solved", "size"),
            solved=("solved", "sum"),
            share=("solved", "mean"),
        )
        weights = groups.weight.sum()
        found = found.assign(chance=groups.won.sum() / weights, score=groups.points.sum() / weights)
        return found.reset_index()

    by_tiles = by(["tiles", "large", "weight"], sort=False)
    perfect = (by_tiles.solved == by_tiles.targets).groupby(by_tiles.large).sum()
    by_large = by("large").drop(columns="targets")
    by_large.insert(len(by_large.columns) - 1, "perfect", perfect.to_numpy())
    return {
        "by_target": by("target").drop(columns=["targets", "games"]),
        "by_large": by_large,
        "by_tiles": by_tiles.drop(columns=["selections", "games", "chance"]),
        "by_tile": by("tile", held)[["tile", "selections", "share", "chance"]],
        "by_distance": with_share(counted(reach, "distance", "games"), "games"),
        "by_tiles_used": with_share(counted(reach[reach.solved], "tiles_used", "games"), "games"),
        "by_large_and_target": by(["large", "target"]).drop(
            columns=["targets", "games", "chance", "score"]
        ),
    }


def plain_expressions(options, solutions):
    targets = pipeline.options.expanded(options["targets"])
    away = [(solutions.value - target).abs() for target in targets]
    by_target = {
        "target": targets,
        "solutions": [(each == 0).sum() for each in away],
        "near_misses": [each.between(1, options["near"]).sum() for each in away],
    }
    return {
        "by_distance": counted(solutions, "distance", "expressions"),
        "by_tiles_used": hits_and_misses(solutions, "tiles_used"),
        "by_target": pd.DataFrame(by_target),
    }


def plain_solutions(options, solutions, counts):
    plain, counts = (
        plain_expressions(options, solutions),
        counts.assign(solved=counts.solutions > 0),
    )
    plain["by_target"].insert(1, "selections", counts.tiles.nunique())
    plain["by_target"].insert(2, "solved", counts.groupby("target").solved.sum().to_numpy())
    by_tiles = counts.groupby(["tiles", "weight"], sort=False).agg(
        targets=("target", "size"), solved=("solved", "sum"), solutions=("solutions", "sum")
    )
    return plain | {
        "by_tiles": by_tiles.reset_index(),
        "by_solutions": counted(counts, "solutions", "games"),
        "one_solution": counts[counts.solutions == 1][["tiles", "target"]],
    }


def plain_brute(options, solutions, subtotals):
    by_tiles = subtotals.groupby("tiles").sum().reset_index()
    by_tiles = by_tiles.merge(hits_and_misses(solutions, "tiles"), how="left").fillna(0)
    sizes = {len(tiles.split()) for tiles in subtotals.tiles}
    sizes = sorted(sizes) if options["use_all"] else range(1, max(sizes, default=0) + 1)
    keys = ["tiles_used", "template", "signs"]
    every = [
        (size, template, rank, infix(shape, "?" * size), "".join(signs), infix(shape, signs))
        for size in sizes
        for template, shape in enumerate(templates(size))
        for rank, signs in enumerate(itertools.product("+-*/", repeat=size - 1))
    ]
    patterns = pd.DataFrame(every, columns=[*keys, "by_template", "by_signs", "by_pattern"])
    rows = solutions.assign(solutions=solutions.distance == 0, near_misses=solutions.distance > 0)
    counts = ["solutions", "near_misses"]
    patterns = patterns.join(rows.groupby(keys)[counts].sum(), on=keys).fillna(0)
    by = {"by_template": keys[:2], "by_signs": keys[::2], "by_pattern": keys}
    sums = {
        name: patterns.rename(columns={name: "pattern"})
        .groupby([*by[name], "pattern"], as_index=False)[counts]
        .sum()
        for name in by
    }
    return plain_expressions(options, solutions) | {"by_tiles": by_tiles} | sums


def plain_sudoku(options, puzzles, near_misses):
    by_clues = puzzles.groupby(["side", "clues"]).guesses.agg(
        puzzles="size", guesses="sum", mean_guesses="mean"
    )
    solved = puzzles[puzzles.status.isin(["unique", "multiple", "solved"])]
    ranked = puzzles[puzzles.status != "invalid"].sort_values(
        "guesses", ascending=False, kind="stable"
    )
    columns = ["source", "line", "side", "clues", "status", "guesses", "puzzle", "solution"]
    return {
        "by_status": with_share(counted(puzzles, "status", "puzzles"), "puzzles"),
        "by_clues": by_clues.reset_index(),
        "by_guesses": counted(solved, "guesses", "puzzles"),
        "by_source": counted(puzzles, ["source", "status"], "puzzles"),
        "hardest": ranked.head(20)[columns],
    }


def plain_canonical(options, puzzles):
    forms = puzzles.dropna(subset="canonical")
    same = forms[forms.canonical.duplicated(keep=False)].sort_values("canonical", kind="stable")
    same = same.assign(group=pd.factorize(same.canonical)[0] + 1)
    copies = forms.groupby("canonical").size().to_frame("copies")
    return {
        "duplicates": same[["group", "source", "line", "canonical"]],
        "by_copies": copies.groupby("copies").copies.agg(forms="size", puzzles="sum").reset_index(),
    }


def plain_grade(options, answers, unread):
    def by(key):
        groups = answers.groupby(key).right
        return groups.agg(answers="size", right="sum", accuracy="mean").reset_index()

    is_sudoku = "puzzle" in answers
    order = "wrong_tiles unused_tiles illegal_step wrong_value"
    order = f"no_answer unreadable {'changed_clue incomplete clash' if is_sudoku else order}"
    faults = answers.fault.value_counts().reindex(order.split(), fill_value=0)
    problems = answers.groupby(["puzzle"] if is_sudoku else ["tiles", "target"]).right.agg(list)
    tables = {
        "accuracy": by(lambda _: 0).drop(columns="index"),
        "pass_at_k": pd.DataFrame(pass_at_k(problems), columns=["k", "problems", "pass_at_k"]),
        "by_fault": pd.DataFrame({"answers": faults, "share": faults / len(answers)}).reset_index(),
        "by_source": by("source"),
    }
    if is_sudoku:
        return tables
    return tables | {"by_tile_count": by(answers.tiles.str.split().map(len).rename("tile_count"))}


def plain_grids(options, grids=None, subtotals=None, classes=None):
    if classes is not None:
        count = int((classes.bands * classes.completions).sum()) * math.factorial(9) * 72**2
        return {"totals": pd.DataFrame({"side": [9], "grids": [count]})}
    count = subtotals.grids.sum() if grids is None else len(grids)
    totals = {"totals": pd.DataFrame({"side": [4], "grids": [count]})}
    return (
        totals if grids is None else totals | {"by_cell": cells(grids.grid, 4, "symbol", "grids")}
    )


def plain_cubes(options, arrangements):
    numbers = arrangements.missing.dropna().str.split().explode().to_frame("number")
    cubes = arrangements.query("distance == 0").cubes.str.split().explode().to_frame("cube")
    return {
        "by_distance": counted(arrangements, "distance", "arrangements"),
        "by_missing": counted(numbers, "number", "near_misses"),
        "by_cube": counted(cubes, "cube", "uses"),
    }


def plain_magic(options, squares=None, subtotals=None):
    if squares is None:
        return {"by_distance": subtotals.groupby("distance").sum().reset_index()}
    kinds = ["squares", "canonical", "pandiagonal", "associative"]
    magic = [map(int, text.split()) for text in squares.query("distance == 0").cells]
    return {
        "by_distance": squares.assign(squares=1).groupby("distance")[kinds].sum().reset_index(),
        "by_cell": cells(magic, 3, "number", "squares"),
    }


def plain_tiles(options, boards):
    nothing = pd.DataFrame({"puzzle": [float("nan")], "solutions": [0], "near_misses": [0]})
    return {
        "by_distance": counted(boards, "distance", "boards"),
        "by_puzzle": hits_and_misses(boards, "puzzle") if len(boards) else nothing,
    }


def plain_hanoi(options, moves):
    return {
        "by_disk": counted(moves, "disk", "moves"),
        "by_rods": counted(moves, ["from_rod", "to_rod"], "moves"),
    }


def plain_label(options, games, unread=None):
    is_made = unread is None
    games = games.assign(
        tile_count=games.tiles.str.split().str.len(),
        solved=games.distance == 0,
        single=games.solutions == 1,
    )
    measures = {
        "games": ("solved", "size"),
        "solved": ("solved", "sum"),
        "share": ("solved", "mean"),
        "one_solution": ("single", "sum"),
        "mean_solutions": ("solutions", "mean"),
    }
    solved = games[games.solved]
    where = ["source", "row"] * (not is_made) + ["tiles", "target"]
    peaks = solved.sort_values(where).sort_values("peak", ascending=False, kind="stable").head(100)
    return {
        **{
            f"by_{key}": games.groupby(key).agg(**measures).reset_index()
            for key in ["tile_count", "target"] + ["source"] * (not is_made)
        },
        **{
            f"by_{key}": with_share(counted(games, key, "games"), "games")
            for key in ["solutions"] + ["distance"] * (not is_made)
        },
        **{f"by_{key}": counted(solved, key, "games") for key in ("tiles_used", "peak")},
        "highest_peaks": peaks[[*where, "solutions", "peak", "peak_expression"]],
    }


def plain_decks(options, choices):
    def with_shares(sums):
        return sums.assign(
            share=sums.solved / sums.games, chance=sums.weighted_solved / sums.weighted_games
        )

    counts, pool = choices.set_index("large_tiles"), pipeline.options.expanded(options["pool"])
    rows = [
        {"large": large, "tile": deck, "deck": " ".join(map(str, deck))}
        | counts.loc[[" ".join(map(str, some)) for some in itertools.combinations(deck, large)]]
        .drop(columns="large")
        .sum()
        .to_dict()
        for large in range(1, options["choose"] + 1)
        for deck in itertools.combinations(pool, options["choose"])
    ]
    decks = with_shares(pd.DataFrame(rows))
    by_large = with_shares(
        choices.drop(columns="large_tiles").assign(choices=1).groupby("large").sum()
    )
    plain = {
        "by_large": by_large[
            ["choices", "selections", "games", "solved", "share", "chance"]
        ].reset_index(),
        "by_tile": decks.explode("tile")
        .groupby(["large", "tile"])[["share", "chance"]]
        .mean()
        .reset_index(),
    }
    for end in ("best", "worst"):
        for suffix, key in (("", "solved"), ("_by_chance", "weighted_solved")):
            ranked = decks.sort_values(["large", key], ascending=[True, end == "worst"])
            plain[f"{end}_decks{suffix}"] = ranked[
                ["large", "deck", "games", "solved", "share", "chance"]
            ]
    return plain


def plain_techniques(puzzles):
    groups = puzzles.dropna(subset="level").groupby(["rating", "technique", "level"], dropna=False)
    return groups.size().reset_index(name="puzzles")


def plain_ratings(options, ratings):
    by_level = ratings.groupby("level", dropna=False).clues.agg(puzzles="size", mean_clues="mean")
    by_level.insert(1, "share", by_level.puzzles / len(ratings))
    order = {"easy": 0, "medium": 1, "hard": 2, "expert": 3}
    ranked = ratings.dropna(subset="level").sort_values(
        "rating", ascending=False, kind="stable", na_position="first"
    )
    return {
        "by_level": by_level.sort_index(key=lambda levels: levels.map(order)).reset_index(),
        "by_technique": plain_techniques(ratings),
        "by_source": counted(ratings, ["source", "level"], "puzzles"),
        "hardest": ranked.head(20)[
            ["source", "line", "clues", "rating", "technique", "level", "puzzle"]
        ],
    }


def plain_made_sudoku(options, puzzles):
    measure = "rating" if "rating" in puzzles else "guesses"
    ranked = puzzles.sort_values([measure, "puzzle"], ascending=[False, True], na_position="first")
    by_clues = puzzles.groupby("clues").guesses.agg(puzzles="size", mean_guesses="mean")
    return {
        "by_clues": by_clues.reset_index(),
        "by_guesses": counted(puzzles, "guesses", "puzzles"),
        "hardest": ranked.head(20),
        "sparsest": puzzles.sort_values(["clues", "puzzle"]).head(20),
    } | ({"by_technique": plain_techniques(puzzles)} if measure == "rating" else {})


def plain_made_tiles(options, puzzles):
    tiles = (puzzles.across + " " + puzzles.down).str.split()
    return {
        "by_tiles": counted(tiles.str.len().to_frame("tiles"), "tiles", "puzzles"),
        "by_length": counted(tiles.explode().str.len().to_frame("length"), "length", "tiles"),
    }


PLAIN = {
    "numbers label": plain_label,
    "numbers decks": plain_decks,
    "make numbers": plain_label,
    "make sudoku": plain_made_sudoku,
    "make tiles": plain_made_tiles,
    "numbers reach": plain_reach,
    "numbers solutions": plain_solutions,
    "numbers brute": plain_brute,
    "numbers grade": plain_grade,
    "sudoku solve": plain_sudoku,
    "sudoku grade": plain_grade,
    "sudoku rate": plain_ratings,
    "sudoku canonical": plain_canonical,
    "sudoku grids": plain_grids,
    "cubes": plain_cubes,
    "magic": plain_magic,
    "tiles": plain_tiles,
    "hanoi": plain_hanoi,
}


def assert_as_pandas(run):
    tables = {name: pd.read_parquet(f"{run.out}/{name}") for name in run.tables}
    expected, stats = PLAIN[run.search](run.options, **tables), pipeline.stats(run)
    assert set(stats) == set(expected)
    for name, plain in expected.items():
        plain = plain.reset_index(drop=True)
        pd.testing.assert_frame_equal(stats[name], plain, check_dtype=False, obj=name)
        assert not any(kind.kind == "u" for kind in stats[name].dtypes)
        assert not [column for column in stats[name] if hasattr(pd.DataFrame, column)]


WITH_STATISTICS = [name for name, (kind, _) in SEARCHES.items() if kind in PLAIN]


def test_every_built_in_search_is_tested_here_unless_it_has_only_the_general_statistics(run_of):
    assert {kind for kind, _ in SEARCHES.values()} == set(pipeline.puzzles.search_names())
    for name in SEARCHES.keys() - WITH_STATISTICS:
        assert "columns" in pipeline.stats(run_of(name)), f"{name} needs an entry in PLAIN"


@pytest.mark.parametrize("name", WITH_STATISTICS)
def test_every_statistic_equals_plain_pandas(run_of, tiny_chunks, name):
    assert_as_pandas(run_of(name))


@pytest.mark.parametrize("name", WITH_STATISTICS)
def test_stats_extend_the_searchs_own_findings_and_words(run_of, name):
    run, search = run_of(name), search_for(name)
    stats, own = pipeline.stats(run), search.findings(run)
    assert json.loads(json.dumps(stats.findings, allow_nan=False)) == stats.findings
    counted = {"puzzles": len(own["puzzles"])} if run.search == "tiles" else {}
    assert (own | counted).items() <= stats.findings.items()
    assert all(line.endswith(".") and line[0] != " " for line in stats.lines())
    if run.search not in ("tiles", "sudoku solve"):  # These word one puzzle in another way.
        assert any(line.startswith(stats.lines()[0]) for line in search.describe(own))


@pytest.mark.parametrize(
    ("name", "statistic", "keys"),
    [
        ("reach", "by_large", "selections games solved"),
        ("solutions", "by_target", "solved solutions"),
        ("brute", "by_tiles", "candidates legal solutions near_misses"),
        ("numbers decks", "by_large", "selections games solved"),
        ("label", "by_tile_count", "games solved one_solution"),
        ("sudoku", "by_status", "puzzles"),
        ("hanoi", "by_disk", "moves"),
    ],
)
def test_the_findings_of_an_unfinished_run_are_those_of_its_rows(shards_run, name, statistic, keys):
    out = Path(shards_run(search_for(name)).out)
    (out / "_shards/00000.json").unlink()
    stats = pipeline.stats(pipeline.open_run(out, partial=True))
    sums = stats[statistic][keys.split()].sum().to_dict()
    assert all(sums.values())
    assert sums.items() <= stats.findings.items()


def test_a_run_has_findings_even_if_its_options_would_now_be_refused(shards_run):
    path = Path(shards_run(Hanoi()).out, "_run.json")
    manifest = json.loads(path.read_text())
    manifest["options"] |= {"to_rod": "A", "since_removed": True}
    path.write_text(json.dumps(manifest))
    assert pipeline.stats(path.parent).findings["moves"] == 7


def rewrite(run, table, change):
    """Change a run's parts, and their records to match."""
    for record_path in Path(run.out).glob("_shards/*.json"):
        part = Path(run.out, table, f"part-{record_path.stem}.parquet")
        pq.write_table(change(pq.read_table(part)), part, row_group_size=7)
        record = json.loads(record_path.read_text())
        record["parts"][table]["bytes"] = part.stat().st_size
        record["parts"][table]["sha256"] = hashlib.sha256(part.read_bytes()).hexdigest()
        record_path.write_text(json.dumps(record))
    return pipeline.open_run(run.out)


def test_a_selection_may_straddle_chunks(shards_run, tiny_chunks):
    run = shards_run(Reach(deck="1-5,25", count=3, targets="1-10"))
    assert_as_pandas(rewrite(run, "reach", lambda rows: rows))


def test_games_out_of_order_are_refused_and_not_miscounted(shards_run):
    run = shards_run(Reach(deck="1-5,25", count=3, targets="1-10"))
    with pytest.raises(pipeline.SweepError, match="a row for each selection and target"):
        pipeline.stats(rewrite(run, "reach", lambda rows: rows.sort_by("target")))["by_target"]


@pytest.mark.slow
def test_weights_may_add_up_to_more_than_a_column_holds(shards_run):
    run = shards_run(Reach(deck="1-3x100", count=8, targets="1-20000"))
    found = pipeline.stats(run).findings
    assert found["weighted_games"] == math.comb(300, 8) * 20_000 > 2**63
    assert found["weighted_solved"] == run.tally["weighted_solved"]


def test_the_games_missed_are_all_accounted_for(shards_run):
    lines = pipeline.stats(shards_run(Reach(tiles="1", targets="1-13"))).lines()
    each = "1 by 1, 1 by 2, 1 by 3, 7 by 4 to 10 and 2 by more than 10"
    assert f"Games missed: 12, of which {each}." in lines


@pytest.mark.parametrize("targets", ["1", "1-20"])
@pytest.mark.parametrize("games", [{"tiles": "2 3"}, {"deck": "2-9", "count": 2}])
def test_a_game_with_no_legal_expression_is_missed(shards_run, tmp_path, games, targets):
    run = shards_run(Reach(**games, targets=targets, operators="/", use_all=True))
    stats, none = pipeline.stats(run), run.read().expression.isna().sum()
    assert stats.findings["no_expression"] == none > 0
    assert any(f"{none} with no legal expression" in line for line in stats.lines())
    page = Path(pipeline.report(run, tmp_path / "report.html")).read_text(encoding="utf-8")
    assert "-1 away" not in page


def test_a_puzzle_with_no_board_is_still_listed(shards_run, tmp_path):
    (tmp_path / "none.toml").write_text('across = ["12", "34"]')
    (tmp_path / "two.toml").write_text('across = ["07", "70"]')
    run = shards_run(Tiles(files=[tmp_path], near=0))
    for path in tmp_path.iterdir():
        path.unlink()
    assert pipeline.stats(run)["by_puzzle"].to_numpy().tolist() == [
        ["none.toml", 0, 0],
        ["two.toml", 2, 0],
    ]


def test_a_users_own_search_gets_statistics_from_its_declared_tables(shards_run, tiny_chunks):
    big = 2**62 + 1
    run = shards_run(Given(rows=[("b", big, True), (None, big, False), ("b", -5, True)]))
    stats = pipeline.stats(run)
    assert list(stats) == ["columns", "by_text", "by_number", "by_flag"]
    columns = stats["columns"].set_index("column")
    assert columns["nulls"].tolist() == [1, 0, 0]
    assert columns.loc["number", ["least", "greatest"]].tolist() == [-5, big]
    assert columns["average"].tolist()[1:] == pytest.approx([(2 * big - 5) / 3, 2 / 3])
    assert stats["by_text"].fillna("null").to_numpy().tolist() == [["null", 1], ["b", 2]]
    assert stats["by_flag"].to_numpy().tolist() == [[False, 1], [True, 2]]


def test_a_nan_is_a_null_in_the_statistics_of_a_float(shards_run):
    stats = pipeline.stats(shards_run(Floats(values=["nan", "2.5", "-0.5", "nan", "2.5"])))
    (summary,) = stats["columns"].itertuples()
    assert (summary.nulls, summary.least, summary.greatest, summary.average) == (2, -0.5, 2.5, 1.5)
    assert stats[f"by_{Floats.COLUMN}"].fillna(9).to_numpy().tolist() == [
        [-0.5, 1],
        [2.5, 2],
        [9, 2],
    ]


def test_a_users_search_with_a_built_in_name_is_not_taken_for_it(shards_run):
    class Namesake(Squares):
        name = "hanoi"

    stats = pipeline.stats(shards_run(Namesake(below=10)))
    assert stats.findings == {"rows": {"squares": 10, "negatives": 0}, "tally": {"total": 285}}

    class Subclass(Hanoi):
        pass

    assert pipeline.stats(shards_run(Subclass())).findings == {"rows": {"moves": 7}, "tally": {}}


@pytest.mark.parametrize("name", ["reach", "solutions", "brute", "sudoku", "magic count", "cubes"])
def test_an_unfinished_run_has_the_statistics_of_the_shards_that_are_done(shards_run, name):
    out = Path(shards_run(search_for(name)).out)
    for path in out.glob("*/*00001.*"):
        path.unlink()
    run = pipeline.open_run(out, partial=True)
    assert_as_pandas(run)
    covered = f"covers {run.shards - 1} of {run.shards} shards"
    assert pipeline.stats(run).lines()[0] == f"The run is unfinished: this {covered}."
    for path in out.glob("_shards/*"):
        path.unlink()
    stats = pipeline.stats(pipeline.open_run(out, partial=True))
    assert stats.findings == {}
    assert all(len(stats[table].columns) for table in stats)


def test_a_table_can_be_changed_without_changing_the_next_answer(shards_run):
    stats = pipeline.stats(shards_run(Hanoi()))
    changed = stats["by_disk"]
    changed["moves"] = 0
    assert stats["by_disk"]["moves"].tolist() == [4, 2, 1]
    with pytest.raises(KeyError, match="no statistic 'by_peg': it has by_disk, by_rods"):
        stats["by_peg"]


@pytest.mark.slow
def test_the_whole_game_has_its_published_figures(shards_run):
    stats = pipeline.stats(shards_run(Reach(), 10))
    found, by_large = stats.findings, stats["by_large"]
    assert (found["solved"], found["games"]) == (10_871_986, 11_918_700)
    assert (found["weighted_solved"], found["weighted_games"]) == (113_554_259, 121_136_400)
    assert found["hardest"] == {"targets": [947], "tied": 1, "solved": 9017}
    assert found["easiest"] == {"targets": [100, 102, 104, 108], "tied": 4, "solved": 13_240}
    assert (found["perfect_selections"], found["further"]) == (1226, 104_890)
    assert by_large["solved"].tolist() == [1_966_573, 4_971_884, 3_195_793, 693_971, 43_765]
    assert by_large["score"].round(5).tolist() == [9.35951, 9.93191, 9.94564, 9.84033, 9.71113]
    assert by_large["perfect"].tolist() == [5, 614, 603, 4, 0]
    assert stats["by_target"].query("target > 100")["solved"].sum() == 10_858_746
    assert (len(stats["by_tiles"]), stats["by_tiles"]["weight"].sum()) == (13_243, 134_596)
    assert stats["by_distance"]["games"][1:4].tolist() == [744_562, 100_767, 36_158]
    used = [3982, 60_855, 704_282, 3_146_280, 4_597_513, 2_359_074]
    assert stats["by_tiles_used"]["games"].tolist() == used
