"""What `expect` and `${DATE}` do to a job's runs, and `previous` beside `latest`."""

import json
from unittest import mock

import pytest

import pipeline
from pipeline.errors import InputError
from tests.commands import assert_squares, sweep
from tests.nights.test_nights import OWN_SEARCH, runs_of, states

pytestmark = pytest.mark.usefixtures("no_reports")

SMALL = "total < 100"
"""True of `squares` for a `below` of up to 7."""


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "runs/nights/j"


def option_of(run, name="below"):
    return pipeline.open_run(run, partial=True).options[name]


def aliases(folder):
    """The `below` of `latest` and of `previous`. On a disk, the links must agree."""
    found = []
    for alias in (f"{folder}/latest", f"{folder}/previous"):
        try:
            found.append(option_of(alias))
        except InputError:
            found.append(None)
    if not isinstance(folder, str):
        links = (folder / "latest", folder / "previous")
        assert [option_of(each.resolve()) if each.is_symlink() else None for each in links] == found
    return found


def on(day):
    return mock.patch("pipeline.nights.config.now", return_value=f"2027-03-{day:02}T23:59:59+00:00")


@pytest.mark.parametrize("command", ["run", "nightly"])
def test_a_job_fails_until_its_expect_is_edited_and_searches_once(config, command):
    path = config(f'expect = ["{SMALL}"]', j={}, free={"expect": []})
    assert states(sweep(command, path, "--json")) == ["failed", "finished"]
    again = sweep(command, path)
    assert again.status == 1 and f"j: expected '{SMALL}', but found 332833500" in again.err
    run, _ = sweep("status", path, "--json").json["runs"]
    assert run["state"] == "failed" and SMALL in run["reason"]
    assert_squares(run["out"])
    assert states(sweep(command, config(j={"expect": "total > 100"}), "--json")) == ["skipped"]
    assert sweep("status", run["out"], "--json").json["state"] == "finished"


def test_an_unfinished_job_is_not_judged(config):
    assert states(sweep("run", config("max-time = 0", j={"expect": SMALL}), "--json")) == [
        "unfinished"
    ]


@pytest.mark.slow
def test_rejected_runs_delete_nothing_and_push_out_no_good_run(config, folder):
    for below, kept, named in [
        (1, [1], [1, None]),
        (2, [1, 2], [2, 1]),
        (11, [1, 2, 11], [2, 1]),
        (12, [1, 2, 11, 12], [2, 1]),
        (13, [1, 2, 11, 12, 13], [2, 1]),
        (14, [1, 2, 11, 12, 13, 14], [2, 1]),
        (1, [2, 11, 12, 13, 14, 1], [1, 2]),
        (3, [1, 3], [3, 1]),
    ]:
        path = config("keep = 2", j={"below": below, "expect": SMALL})
        assert sweep("nightly", path).status == (below > 7)
        assert sweep("clean", path, "--yes").status == 0
        assert (list(map(option_of, runs_of(folder))), aliases(folder)) == (kept, named)
    assert len(sweep("status", folder, "--json").json["runs"]) == 2


def test_a_stricter_expect_rejects_the_latest_run_but_never_deletes_it(config, folder):
    sweep("nightly", config("keep = 1", j={"below": 5}))
    for below in (5, 6, 7):
        sweep("nightly", config("keep = 1", j={"below": below, "expect": "total = 0"}))
        assert aliases(folder) == [None, None]
    assert list(map(option_of, runs_of(folder))) == [5, 6, 7]


def test_a_run_that_was_stopped_before_its_verdict_is_not_latest(config, folder):
    sweep("nightly", config(j={"below": 1}))
    path = config(j={"below": 2, "expect": SMALL})
    with mock.patch("tests.searches.Squares.findings", side_effect=KeyboardInterrupt):
        assert sweep("nightly", path).status == 3
    assert pipeline.open_run(runs_of(folder)[1]).finished and aliases(folder) == [1, None]
    assert (sweep("nightly", path).status, aliases(folder)) == (0, [2, 1])


def test_an_unknown_finding_of_your_own_fails_after_the_run(config, tmp_path):
    (tmp_path / "mine.py").write_text(OWN_SEARCH)
    failed = sweep("run", config(j={"search": "mine.py:Multiples", "of": 7, "expect": "odd = 0"}))
    assert failed.status == 1 and "there is no finding 'odd'" in failed.err
    assert pipeline.open_run(tmp_path / "runs/j").finished


@pytest.mark.parametrize("is_remote", [False, True])
def test_previous_lasts_while_keep_holds_two(config, tmp_path, folder, is_remote):
    out = f"memory://{tmp_path.name}" if is_remote else "runs"
    folder = f"{out}/nights/j" if is_remote else folder
    for keep, below, named in [(2, 1, [1, None]), (2, 2, [2, 1]), (1, 2, [2, None])]:
        sweep("nightly", config(f"keep = {keep}\nout = {json.dumps(out)}", j={"below": below}))
        assert aliases(folder) == named


def test_clean_leaves_no_dangling_link(config, folder):
    for below in (1, 2):
        sweep("nightly", path := config(j={"below": below}))
    (folder / "previous/squares/part-00000.parquet").unlink()
    sweep("verify", folder / "previous", "--repair")
    assert "Deleted 1 unfinished run" in sweep("clean", path, "--yes").out
    assert aliases(folder) == [2, None]


@pytest.fixture
def seeded(tmp_path):
    (tmp_path / "mine.py").write_text(OWN_SEARCH.replace("of: int", "of: int\n    seed: int"))
    return {"search": "mine.py:Multiples", "of": 7, "seed": "${DATE}"}


def test_each_date_has_one_run_whatever_the_environment_says(config, seeded, folder, monkeypatch):
    monkeypatch.setenv("DATE", "5")
    for day, state in [(1, "finished"), (1, "skipped"), (2, "finished")]:
        with on(day):
            assert states(sweep("nightly", config(j=seeded), "--json")) == [state]
    assert [option_of(run, "seed") for run in runs_of(folder)] == [20270301, 20270302]


@pytest.mark.parametrize("command", ["run", "nightly"])
def test_an_unfinished_run_keeps_its_date(config, seeded, command):
    path = config(j=seeded)
    with on(1):
        assert sweep(command, path, "--max-time", 0).status == 3
    with on(2):
        assert sweep(command, path).status == 0
    [run] = sweep("status", path, "--json").json["runs"]
    assert (run["state"], option_of(run["out"], "seed")) == ("finished", 20270301)


def test_clean_takes_an_unfinished_run_for_another_seed_but_not_for_another_date(config):
    job = {"search": "make tiles", "seed": "${DATE}1"}
    with on(1):
        assert sweep("nightly", config(j=job), "--max-time", 0).status == 3
    with on(2):
        assert "nothing to clean" in sweep("clean", config(j=job)).out
        assert "outdated" in sweep("clean", config(j=job | {"seed": "${DATE}2"})).out


def test_the_date_is_refused_outside_a_seed(config, monkeypatch):
    monkeypatch.delenv("DATE", raising=False)
    for top, job in [("", {"source": "${DATE}/*.txt"}), ('out = "${DATE}"', {})]:
        refused = sweep("run", config(top, j=job))
        assert refused.status == 2 and "only in a job's seed" in refused.err


def test_a_skipped_night_gives_its_numbers_and_draws_nothing_again(config):
    path = config(j={"search": "sudoku solve", "sources": ["..23........34.."]})
    assert "----+----" in sweep("nightly", path).out
    again = sweep("nightly", path).out
    assert "skipped" in again and "unique: 1" in again and "----+----" not in again
