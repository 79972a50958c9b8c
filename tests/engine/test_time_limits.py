"""`--max-time` and `--stop-after` on the local clusters. Other kinds are in tests/clusters."""

import dataclasses
import itertools
import logging
import os
import sys
import time
import types
from collections import Counter

import pytest

import pipeline
from jobs.progress import progress
from pipeline.clusters import tasks
from pipeline.clusters.cluster import Cluster, ClusterOptions
from pipeline.compile_time import compiling
from pipeline.engine.planning import RunOptions
from pipeline.engine.runner import sweep
from pipeline.runs.format import Totals
from tests import commands
from tests.commands import assert_squares, contents, recorded, wait_until
from tests.searches import Squares, tries
from tests.time_limits import Loading, Spinning, ran_out_of_time, stop_once


def test_max_time_lets_the_shards_under_way_end_and_starts_no_other(out, script):
    with Cluster(ClusterOptions(workers=1)) as own:
        options = RunOptions(out=out, shards=10, max_time=1.5)
        outcome = sweep(Squares(script=script, pause=2.5), options, own)
    assert (outcome.shards_run, recorded(out), tries(script), outcome.errors) == (1, 1, {0: 1}, [])


def test_max_time_ignores_a_clock_that_is_set_back(cluster, out, monkeypatch):
    def clock():  # Only ours: Dask has bound the real one in places, and the two would disagree.
        return real() - 3600 * sys._getframe(1).f_globals["__name__"].startswith("pipeline.")

    def set_back(totals, shards):
        monkeypatch.setattr(time, "time", clock)

    real, options = time.time, RunOptions(out=out, shards=200, max_time=0.3)
    assert sweep(Squares(pause=0.1), options, cluster, set_back).shards_run < 100


def test_stop_after_cancels_the_shards_under_way_and_the_same_command_goes_on(out, script):
    (script / "hold-0").touch()
    command = ["squares", "--out", out, "--shards", 10, "--script", script]
    stopped = commands.sweep(*command, "--stop-after", "1s")
    assert stopped.status == 3 and "--stop-after has run out" in stopped.err
    assert not list(out.rglob("*.tmp"))
    (script / "hold-0").unlink()
    assert commands.sweep(*command, "--stop-after", "1h").status == 0
    assert_squares(out)


def test_stop_after_0_starts_no_cluster_and_replaces_no_run(out, tmp_path):
    never = tmp_path / "never.json"
    assert not pipeline.run(Squares(), out, scheduler=never, stop_after=0).finished
    before = contents(out)
    with pytest.raises(pipeline.SweepError, match="was not replaced"):
        pipeline.run(Squares(below=5), out, scheduler=never, stop_after=0, overwrite=True)
    assert contents(out) == before


@pytest.mark.parametrize("news_is_late", [False, True])
def test_stop_after_interrupts_a_shard_that_never_yields(
    cluster, out, script, monkeypatch, news_is_late
):
    monkeypatch.setattr(tasks, "_INTERRUPT_SECONDS", 60)
    if news_is_late:
        monkeypatch.setattr(tasks.TaskPool, "_running", lambda self: {})
    client, limit = cluster.client(), stop_once((script / "began").exists, cluster, monkeypatch)
    outcome = sweep(Spinning(script=script), RunOptions(out=out, stop_after=limit), cluster)
    assert ran_out_of_time(outcome)
    wait_until((script / "ended-0").exists)
    assert cluster.client() is client, "the cluster was restarted"


@pytest.mark.parametrize("inside", ["import", "compilation"])
def test_stop_after_interrupts_a_shard_only_once_its_code_is_loaded(
    cluster, out, script, monkeypatch, inside
):
    def interrupt(pool):
        if next(calls) == 3:
            (script / "go-on").touch()
        return real(pool)

    real, calls = tasks.TaskPool._interrupt, itertools.count()
    monkeypatch.setattr(tasks.TaskPool, "_interrupt", interrupt)
    monkeypatch.setattr(tasks, "_INTERRUPT_SECONDS", 60)
    client, limit = cluster.client(), stop_once((script / "loading").exists, cluster, monkeypatch)
    options = RunOptions(out=out, shards=1, stop_after=limit)
    assert ran_out_of_time(sweep(Loading(script=script, inside=inside), options, cluster))
    assert (script / "loaded").exists() and (script / "left").exists()
    assert cluster.client() is client, "the cluster was restarted"


@pytest.mark.slow
@pytest.mark.parametrize("processes", [False, True])
def test_a_shard_that_cannot_be_interrupted_does_not_starve_the_next_job(
    out, script, tmp_path, monkeypatch, processes
):
    os.mkfifo(script / "fail-0")  # Reading it blocks, outside Python.
    with Cluster(ClusterOptions(workers=1, processes=processes)) as own:
        limit = stop_once(lambda: tries(script)[0], own, monkeypatch)
        options = RunOptions(out=out, stop_after=limit)
        assert ran_out_of_time(sweep(Squares(script=script), options, own))
        assert sweep(Squares(), RunOptions(out=tmp_path / "next", shards=2), own).finished
    reader_is_left = True
    try:
        os.close(os.open(script / "fail-0", os.O_WRONLY | os.O_NONBLOCK))
    except OSError:
        reader_is_left = False
    assert reader_is_left == (not processes), "a process is killed; a thread can't be"


def test_a_long_silence_is_explained(cluster, out, script, monkeypatch, caplog):
    monkeypatch.setattr(tasks, "_FIRST_NOTE_SECONDS", 0)
    caplog.set_level(logging.INFO, "pipeline")
    (script / "hold-999").touch()
    limit = stop_once(lambda: "for shard 1 on inproc://" in caplog.text, cluster, monkeypatch)
    options = RunOptions(out=out, shards=2, stop_after=limit / 60)
    sweep(Squares(script=script), options, cluster)
    assert "Waiting for shard 1 on inproc://" in caplog.text


@dataclasses.dataclass(frozen=True, kw_only=True)
class Compiling(Squares):
    def scan(self, shard):
        began = time.perf_counter()
        with compiling(), compiling():
            time.sleep(0.3)
        yield Counter(compiling_ms=int(1000 * (time.perf_counter() - began)))


def test_compiling_is_no_part_of_a_shards_time(cluster, out):
    outcome = sweep(Compiling(), RunOptions(out=out, shards=1), cluster)
    compile_seconds = outcome.findings["compiling_ms"] / 1000
    assert 0 < outcome.progress.totals.seconds < outcome.seconds - compile_seconds


def test_the_time_left_counts_from_the_first_shards_own_start(monkeypatch, capsys):
    monkeypatch.setattr("jobs.progress.time", types.SimpleNamespace(monotonic=lambda: now))
    with progress("job") as on_progress:
        for done, now in enumerate([100, 400, 420]):  # noqa: B007
            on_progress(Totals(shards=5 + done, seconds=9 + 20 * done), 8)
    assert capsys.readouterr().err.splitlines() == [
        "job: 5 of 8 shards",
        "job: 6 of 8 shards, 0.05 shards/s, 40 seconds left",
        "job: 7 of 8 shards, 0.05 shards/s, 20 seconds left",
    ]
