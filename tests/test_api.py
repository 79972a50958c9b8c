"""`pipeline.run`, and the package's public names."""

import ast
import asyncio
import importlib
import inspect
import signal
import sys
import textwrap
from unittest import mock

import pytest
from distributed import Client, LocalCluster

import pipeline
from pipeline.puzzles import package_of, search_names
from pipeline.puzzles.sudoku import Solve
from pipeline.puzzles.tiles import Tiles
from tests import commands
from tests.commands import assert_squares, ended, recorded, started, wait_until
from tests.searches import SQUARES, Squares, tries

OWN_SEARCH = """
    import dataclasses, sys
    import pipeline

    ODD = pipeline.Table("odd", "Odd numbers.", (pipeline.Column("number", "int64", "one"),))

    @dataclasses.dataclass(frozen=True)
    class Odd(pipeline.Search):
        name = "odd"
        below: int = 20

        def tables(self):
            return [ODD]

        def shards(self, about):
            return pipeline.split(self.below, about)

        def scan(self, shard):
            yield ODD.batch(number=[number for number in shard if number % 2])
"""
ON_PROCESSES = """
    if __name__ == "__main__":
        from distributed import Client, LocalCluster

        loopback = dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0")
        with LocalCluster(n_workers=2, host="127.0.0.1", **loopback) as cluster:
            with Client(cluster) as client:
                run = pipeline.run(Odd(), "run", client=client, shards=4)
                print(run.read_dask()["number"].sum().compute())
"""


@pytest.fixture
def client():
    loopback = dict.fromkeys(["dashboard_address", "worker_dashboard_address"], "127.0.0.1:0")
    details = {"processes": False, "protocol": "tcp://", "host": "127.0.0.1", **loopback}
    with LocalCluster(n_workers=2, **details) as cluster, Client(cluster) as client:
        yield client


def python(code, **details):
    return commands.run([sys.executable, "-c", textwrap.dedent(code)], **details)


def test_importing_the_package_imports_nothing_but_its_lazy_loader():
    code = "import sys, ast, lazy_loader; old = {*sys.modules}; import pipeline; "
    assert python(code + "print({*sys.modules} - old)").out == "{'pipeline'}\n"


def test_every_public_name_is_there():
    assert [getattr(pipeline, name).__name__ for name in pipeline.__all__] == dir(pipeline)
    assert not hasattr(pipeline, "no_such_name")


@pytest.mark.parametrize("package", ["pipeline", *sorted({*map(package_of, search_names())})])
def test_every_public_name_has_a_docstring_of_its_own(package):
    module = importlib.import_module(package)
    for name in module.__all__:
        # From the source, since a dataclass or a named tuple makes up a `__doc__`.
        (definition,) = ast.parse(inspect.getsource(getattr(module, name))).body
        assert ast.get_docstring(definition), name


@pytest.mark.slow
def test_a_type_checker_sees_every_public_name_and_no_other(tmp_path):
    names = "".join(f"pipeline.{name}\n" for name in [*pipeline.__all__, "opn_run"])
    (tmp_path / "user.py").write_text(f"import pipeline\n{names}pipeline.open_run('a').rows + 1\n")
    mypy = [sys.executable, "-m", "mypy", "--follow-imports=silent", tmp_path / "user.py"]
    with started(mypy) as process:
        errors = [line for line in ended(process, 600).out.splitlines() if ": error:" in line]
    assert len(errors) == 2
    assert "opn_run" in errors[0]
    assert "dict[str, int]" in errors[1]


def test_a_run_tells_of_itself_and_of_its_progress(tmp_path):
    steps = []
    run = pipeline.run(Squares(), tmp_path, shards=4, on_progress=lambda *step: steps.append(step))
    assert_squares(tmp_path)
    assert steps == [(done, 4) for done in range(5)]
    for each in (run, pipeline.open_run(tmp_path)):
        assert (each.out, each.search, each.options["below"]) == (str(tmp_path), "squares", 1000)
        assert (each.finished, each.shards, each.shards_done) == (True, 4, 4)
        assert each.rows == {"squares": 1000, "negatives": 0}
        assert Squares().findings(each) == {"total": 332_833_500}


def test_a_run_on_the_callers_client_leaves_it_open_and_the_default(client, tmp_path):
    pipeline.run(Squares(), tmp_path / "theirs", client=client, shards=4)
    pipeline.run(Squares(), tmp_path / "joined", scheduler=client.scheduler.address, shards=4)
    pipeline.run(Squares(), tmp_path / "ours", workers=1, shards=4)
    for out in tmp_path.iterdir():
        assert_squares(out)
    assert Client.current() is client
    assert client.submit(abs, -1).result() == 1
    with pytest.raises(pipeline.InputError, match="client gives the cluster"):
        pipeline.run(Squares(), tmp_path / "both", client=client, workers=2)


def test_a_run_works_inside_a_running_event_loop_as_in_a_notebook(tmp_path):
    async def cell():
        return pipeline.run(Squares(), tmp_path, shards=2)

    assert asyncio.run(cell()).finished


def test_a_failed_shard_raises_with_its_traceback_and_the_same_call_goes_on(tmp_path):
    (tmp_path / "fail-500").write_text("3")
    search, out = Squares(script=tmp_path), tmp_path / "run"
    with pytest.raises(pipeline.SweepError, match="shard 2 failed: ArithmeticError") as raised:
        pipeline.run(search, out, shards=4)
    assert "_follow_script" in raised.value.__notes__[0]
    assert pipeline.run(search, out).finished
    assert tries(tmp_path) == {0: 1, 250: 1, 500: 4, 750: 1}
    assert_squares(out)


def test_a_run_that_is_out_of_time_is_returned_unfinished(tmp_path):
    run = pipeline.run(Squares(pause=0.1), tmp_path, shards=10, workers=1, max_time="0.15s")
    assert not run.finished
    assert len(run.read()) == 100 * run.shards_done


@pytest.mark.parametrize(
    ("search", "texts"),
    [
        (lambda inbox: Tiles(files=[inbox]), ['across = "12 21"', 'across = "34 43"']),
        (lambda inbox: Solve(sources=[inbox]), ["1" + "." * 80, "2" + "." * 80]),
    ],
    ids=["tiles", "sudoku"],
)
def test_a_search_that_is_run_again_reads_its_inputs_again(tmp_path, search, texts):
    inbox = tmp_path / "inbox"
    inbox.mkdir()
    (inbox / "first.toml").write_text(texts[0])
    reused = search(inbox)
    before = pipeline.run(reused, tmp_path / "run").read()
    (inbox / "first.toml").write_text(texts[1])
    (inbox / "second.toml").write_text(texts[1])
    after = pipeline.run(reused, tmp_path / "run", overwrite=True).read()
    assert len(after) == 2 * len(before)
    assert after.equals(pipeline.run(search(inbox), tmp_path / "fresh").read())


def test_a_run_is_unfinished_until_its_inputs_have_been_checked(tmp_path):
    (tmp_path / "source").touch()
    search = Squares(source=tmp_path / "source")
    with (
        mock.patch("pipeline.inputs.changes.Version.has_changed", side_effect=KeyboardInterrupt),
        pytest.raises(KeyboardInterrupt),
    ):
        pipeline.run(search, tmp_path / "run")
    stopped = pipeline.open_run(tmp_path / "run", partial=True)
    assert (stopped.shards_done, stopped.finished) == (stopped.shards, False)
    assert pipeline.run(search, tmp_path / "run").finished


def test_an_interrupt_reaches_the_caller(tmp_path):
    code = f"""
        import pipeline, signal
        from tests.searches import Squares
        signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            pipeline.run(Squares(pause=0.2), {str(tmp_path)!r}, shards=500)
        except KeyboardInterrupt:
            print("interrupted")
    """
    with started([sys.executable, "-c", textwrap.dedent(code)]) as process:
        wait_until(lambda: recorded(tmp_path), process)
        process.send_signal(signal.SIGINT)
        assert ended(process).out == "interrupted\n"
    assert not pipeline.open_run(tmp_path, partial=True).finished


@pytest.mark.parametrize(
    ("search", "details", "message"),
    [
        (Squares, {}, r"is a class: give a search, Squares\(...\)"),
        ("numbers reach", {}, "'numbers reach' is not a search"),
        (Squares(), {"shards": 0}, "shards: 0 is out of range"),
        (Squares(), {"max_time": "soon"}, "'soon' is not a length of time"),
        (Squares(), {"client": "a client"}, "is not a distributed.Client"),
    ],
)
def test_a_bad_request_is_refused_before_anything_is_written(tmp_path, search, details, message):
    with pytest.raises(pipeline.InputError, match=message):
        pipeline.run(search, tmp_path / "run", **details)
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_search_in_a_script_is_sharded_resumed_and_read_without_its_class(tmp_path):
    script = OWN_SEARCH + '\n    print(pipeline.run(Odd(), "run", shards=4).shards)'
    assert python(script, cwd=tmp_path).out == "4\n"
    kept = (tmp_path / "run/_shards/00000.json").read_text()
    (tmp_path / "run/odd/part-00002.parquet").unlink()
    assert python(script, cwd=tmp_path).out == "4\n"
    assert (tmp_path / "run/_shards/00000.json").read_text() == kept
    assert pipeline.open_run(tmp_path / "run").read()["number"].tolist() == list(range(1, 20, 2))


@pytest.mark.slow
def test_a_search_in_a_script_runs_on_workers_in_other_processes(tmp_path):
    (tmp_path / "odd.py").write_text(textwrap.dedent(OWN_SEARCH + ON_PROCESSES))
    result = commands.run([sys.executable, "odd.py"], cwd=tmp_path)
    assert result.out == "100\n", result.err


@pytest.mark.parametrize(
    ("method", "mistake", "rule"),
    [
        (
            "shards",
            lambda self, about: iter([range(3)]),
            "must return a list of one or more shards",
        ),
        ("tables", lambda self: SQUARES, "must return a list of one or more tables"),
        ("scan", lambda self, shard: [{"number": [1]}], "must yield Counters, and batches"),
    ],
)
def test_a_mistake_in_a_search_is_told_by_the_rule_it_breaks(method, mistake, rule, tmp_path):
    search = type("Mistaken", (Squares,), {method: mistake})()
    with pytest.raises((pipeline.InputError, pipeline.SweepError), match=rule):
        pipeline.run(search, out=tmp_path)
