"""`accuracy` and `pass_at_k`, against a direct count of subsets."""

import json
import random

import pandas as pd
import pytest

import pipeline
from pipeline.puzzles.numbers import Grade
from tests.commands import sweep
from tests.reference.sampling import pass_at_k

ODD_NAME = 'x" FROM answers; --{}'
_SAMPLES = {"large": (8, 11), "small": (2, 5), None: (1, 3)}


@pytest.fixture(scope="module")
def graded(tmp_path_factory, cluster):
    def grade(rows, **options):
        folder = tmp_path_factory.mktemp("graded")
        (folder / "log.jsonl").write_text("\n".join(map(json.dumps, rows)))
        search = Grade(sources=folder / "log.jsonl", **options)
        return pipeline.run(search, folder / "run", shards=3, client=cluster.client())

    return grade


@pytest.fixture(scope="module")
def run(graded):
    seeded, rows = random.Random(1), []
    for model, samples in _SAMPLES.items():
        for tile in range(2, 14):
            skill = seeded.choice([0, 0.2, 0.6, 1])
            for _ in range(seeded.randint(*samples)):
                answer = f"{tile} {'+' if seeded.random() < skill else '-'} 1"
                game = {"nums": seeded.sample([1, tile], 2), "target": tile + 1}
                rows.append(game | {"answer": answer, "model": model, "k": 1, ODD_NAME: tile % 2})
    seeded.shuffle(rows)
    return graded(rows, keep_columns=["model", "k", ODD_NAME])


@pytest.mark.parametrize("by", [[], ["model"], ["model", ODD_NAME], ["tiles"]], ids=str)
def test_they_are_the_share_of_subsets_with_a_right_answer(run, by):
    answers, stats = run.read().fillna({"model": ""}), pipeline.stats(run, by=by)
    passes, accuracies = [], []
    for key, rows in answers.groupby(by) if by else [((), answers)]:
        problems = rows.groupby(["tiles", "target"])["right"].agg(list)
        passes += [(*key, *row) for row in pass_at_k(problems)]
        accuracies.append((*key, len(rows), rows["right"].sum(), rows["right"].mean()))
    for name, expected, columns in [
        ("pass_at_k", passes, ["k", "problems", "pass_at_k"]),
        ("accuracy", accuracies, ["answers", "right", "accuracy"]),
    ]:
        expected = pd.DataFrame(expected, columns=[*by, *columns])
        found = stats[name].fillna({"model": ""})
        pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-12)


def test_thousands_of_samples_do_not_overflow(graded):
    run = graded([{"nums": [4, 6], "target": 24, "answer": ["4*6"] + ["4+6"] * 4999}])
    passes = pipeline.stats(run)["pass_at_k"]
    assert passes["k"].tolist() == [2**power for power in range(13)]
    assert passes["pass_at_k"].tolist() == pytest.approx(passes["k"] / 5000, rel=1e-9)


def test_targets_that_are_one_float_are_two_problems(graded):
    targets = ["25/3", 25 / 3]
    run = graded(
        [{"nums": [3, 25], "target": t, "answer": "25/3"} for t in targets], fractions=True
    )
    assert pipeline.stats(run)["pass_at_k"].to_numpy().tolist() == [[1, 2, 0.5]]


def test_the_command_splits_by_a_column_or_says_why_it_cannot(run):
    rows = sweep("stats", run.out, "--table", "pass_at_k", "--by", "k", "--json").json
    assert list(rows[0]) == ["input_k", "k", "problems", "pass_at_k"]
    assert "small" in sweep("stats", run.out, "--by", "model").out
    for flags, cause in [
        (["--by", "modle"], "no column 'modle'"),
        (["--by", "model", "--table", "by_fault"], "accuracy or pass_at_k"),
    ]:
        refused = sweep("stats", run.out, *flags)
        assert refused.status == 2 and cause in refused.err
