"""The conditions of `expect`, and the findings that a notification gives."""

import math

import pytest

import pipeline
from pipeline.nights.findings import check_expect, headline, unmet
from tests.commands import sweep
from tests.test_contract import CASES, made

FINDINGS = {
    "unique": 100,
    "grids": 2**70 + 1,
    "share": 0.1,
    "mean": math.nan,
    "first": None,
    "proven": True,
    "level": "hard",
    "faults": {"no_answer": 2},
    "examples": [1],
}


@pytest.mark.parametrize(
    ("true", "false", "found"),
    [
        ("unique >= 100", "unique>100", "100"),
        ("unique < 100.5", "unique <> 1e2", "100"),
        ("unique != null", "unique = null", "100"),
        (f"grids = {2**70 + 1}", f"grids = {2**70}", str(2**70 + 1)),
        ("share == 0.1", "share <= 0", "0.1"),
        ("mean = null", "mean >= 0", "null"),
        ("first != 0", "first < 1", "null"),
        ("proven = yes", "proven = false", "True"),
        ("level = 'hard'", "level = 5", "'hard'"),
        ("faults.no_answer = 2", "faults.no_answer = 0", "2"),
        ("examples != null", "examples = null", "[1]"),
    ],
)
def test_a_false_condition_is_given_with_the_value_found(true, false, found):
    assert list(unmet([true, false], FINDINGS)) == [f"expected {false!r}, but found {found}"]


@pytest.mark.parametrize(
    ("condition", "cause"),
    [
        ("unique != many", "not a number"),
        ("unique !=", "not a number"),
        ("examples != 0", "is a list"),
        ("faults != 0", "a table"),
        ("faults.typo != 0", "level and faults.no_answer"),
        ("level != easy and unique = 1", "second operator"),
    ],
)
def test_a_condition_that_makes_no_sense_never_passes(condition, cause):
    [error] = unmet([condition], FINDINGS)
    assert cause in error


@pytest.mark.parametrize(
    ("search", "condition", "cause"),
    [
        ("sudoku solve", "uniqe = 0", "puzzles, unique, multiple"),
        ("sudoku solve", "unique.x = 0", "no finding"),
        ("sudoku solve", "unique = all", "not a number"),
        ("sudoku solve", "passed_over = 0", "is a list"),
        ("sudoku solve", "unique", "not a condition"),
        ("numbers grade", "faults.none = 0", "faults.no_answer"),
    ],
)
def test_a_bad_condition_is_refused_with_the_config(config, search, condition, cause):
    path = config(j={"search": search, "sources": "inbox/*.txt", "expect": [condition]})
    refused = sweep("nightly", path, "--dry-run")
    assert refused.status == 2 and "[jobs.j]: expect: " in refused.err and cause in refused.err


@pytest.mark.slow
@made(dict(CASES).items())
def test_no_finding_of_a_real_run_is_refused_with_the_config(search, cluster, tmp_path):
    findings = search.findings(pipeline.run(search, out=tmp_path, client=cluster.client()))
    tables = {name: value for name, value in findings.items() if isinstance(value, dict)}
    names = [*findings, *(f"{name}.{key}" for name in tables for key in tables[name])]
    check_expect(
        [f"{name} != {0 if findings.get(name) is True else 'null'}" for name in names], search
    )


def test_a_headline_is_a_few_numbers_with_plain_names():
    odd = {"s3://me:hunter2@bucket": 1, "two\nlines": 1, "..23........34..": 1}
    assert headline(odd | FINDINGS | {"grids": 1000}) == (
        "unique: 100; grids: 1,000; share: 0.1; faults.no_answer: 2"
    )
    assert headline(dict.fromkeys("abcdefghijk", 1)).endswith("h: 1")
