"""A run records a user's own code, and is never the answer once that has been edited."""

import importlib
import os
import sys
import textwrap

import pytest

import pipeline
from tests.commands import run, sweep

SEARCH = """
import dataclasses, pipeline
{top}
VALUES = pipeline.Table("values", "", [pipeline.Column("value", "int64", "")])

@dataclasses.dataclass(frozen=True)
class Scaled(pipeline.Search):
    name = "scaled"
    size: int = pipeline.option(3, int, "")

    def tables(self):
        return [VALUES]

    def shards(self, about):
        return [self.size]

    def scan(self, shard):
        {inside}
        yield VALUES.batch(value=[shard * {scale}])
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Writes files to import, as if for a new process."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", [*sys.path, str(tmp_path)])
    monkeypatch.setattr("sys.dont_write_bytecode", True)

    def reset_shards():
        for name in [name for name in sys.modules if name.startswith(("own_", "_own_search"))]:
            del sys.modules[name]

    def write(files):
        reset_shards()
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
            os.utime(tmp_path / name, (10**9, 10**9))
        importlib.invalidate_caches()

    yield write
    reset_shards()


def values(search, cluster, **options):
    done = pipeline.run(search, client=cluster.client(), **options)
    return done.read()["value"].tolist(), done.out


@pytest.mark.parametrize(
    ("top", "inside", "scale", "edited"),
    [
        ("from own_rules import SCALE", "", "SCALE", "own_rules.py"),
        ("", "import own_rules", "own_rules.SCALE", "own_rules.py"),
        ("import own_kit.front", "", "own_kit.front.SCALE", "own_kit/back.py"),
        ("from own_kit import back", "", "back.SCALE", "own_kit/back.py"),
    ],
)
def test_an_edit_to_an_imported_module_is_noticed(
    project, cluster, out, top, inside, scale, edited
):
    source = SEARCH.format(top=top, inside=inside, scale=scale)
    project({"own_search.py": source, "own_kit/front.py": "from .back import *", edited: "SCALE=1"})
    assert values(importlib.import_module("own_search").Scaled(), cluster, out=out)[0] == [3]
    project({"own_unused.py": ""})
    assert sweep("search", "own_search:Scaled", "--out", out).status == 0
    project({edited: "SCALE=10"})
    refused = sweep("search", "own_search:Scaled", "--out", out)
    assert (refused.status, f"{edited} has changed" in refused.err) == (2, True), refused.err


def test_an_import_may_follow_hundreds_of_constants(project, cluster):
    top = "".join(f"N{each} = {each + 1000}\n" for each in range(300)) + "from own_rules import K"
    project({"own_search.py": SEARCH.format(top=top, inside="", scale="K"), "own_rules.py": "K=2"})
    assert values(importlib.import_module("own_search").Scaled(), cluster)[0] == [6]


def test_a_file_and_its_module_share_a_run_until_it_is_edited(project, cluster):
    project({"own_search.py": SEARCH.format(top="", inside="", scale=1)})
    first = values(importlib.import_module("own_search").Scaled(), cluster)[1]
    assert first.endswith(sweep("search", "own_search.py:Scaled", "--json").json["out"])
    project({"own_search.py": SEARCH.format(top="", inside="", scale=2)})
    assert values(importlib.import_module("own_search").Scaled(), cluster) == ([6], f"{first}-2")


@pytest.mark.parametrize("has_run", [False, True])
def test_a_module_that_was_edited_after_its_import_must_be_reloaded(
    project, cluster, tmp_path, monkeypatch, has_run
):
    monkeypatch.setattr("sys.dont_write_bytecode", has_run)
    project({"own_search.py": SEARCH.format(top="", inside="", scale=1)})
    module = importlib.import_module("own_search")
    if has_run:
        values(module.Scaled(), cluster)
    (tmp_path / "own_search.py").write_text(SEARCH.format(top="", inside="", scale=10))
    with pytest.raises(pipeline.InputError, match="changed since it was imported"):
        values(module.Scaled(), cluster)
    assert values(importlib.reload(module).Scaled(), cluster)[0] == [30]


def test_so_must_a_module_that_imports_it(project, cluster, tmp_path):
    source = SEARCH.format(top="from own_rules import SCALE", inside="", scale="SCALE")
    project({"own_search.py": source, "own_rules.py": "SCALE = 1"})
    module = importlib.import_module("own_search")
    (tmp_path / "own_rules.py").write_text("SCALE = 10")
    importlib.reload(sys.modules["own_rules"])
    with pytest.raises(pipeline.InputError, match="reload own_search too"):
        values(module.Scaled(), cluster)
    assert values(importlib.reload(module).Scaled(), cluster)[0] == [30]


def test_an_edit_that_no_bytecode_shows_is_not_credited_with_the_old_rows(
    project, cluster, tmp_path
):
    project({"own_search.py": SEARCH.format(top="", inside="", scale=1)})
    module = importlib.import_module("own_search")
    (tmp_path / "own_search.py").write_text(SEARCH.format(top="", inside="", scale=10))
    assert values(module.Scaled(), cluster) == values(module.Scaled(), cluster)
    assert values(importlib.reload(module).Scaled(), cluster)[0] == [30]


@pytest.mark.parametrize(
    ("top", "scale"),
    [
        ("import own_rules as holder", "holder.k"),
        ("def holder(): return holder.k", "holder()"),
        ("@dataclasses.dataclass\nclass Holder: pass\nholder = Holder()", "holder.k"),
        (
            "class Holder:\n  __wrapped__ = abs\n  def __call__(self): return self.k\n"
            "holder = Holder()",
            "holder()",
        ),
    ],
)
def test_a_value_that_a_notebook_sets_on_another_object_counts(project, cluster, top, scale):
    project({"own_rules.py": ""})
    exec(SEARCH.format(top=top, inside="", scale=scale), notebook := {"__name__": "__main__"})
    for notebook["holder"].k in (1, 2):
        assert values(notebook["Scaled"](), cluster)[0] == [3 * notebook["holder"].k]


def test_a_notebooks_run_follows_the_cells_that_its_class_uses(project, cluster):
    notebook = {"__name__": "__main__"}
    define = SEARCH.format(top="", inside="", scale="scale()")

    def after(cell):
        exec(cell, notebook)
        return values(notebook["Scaled"](), cluster)

    rows, first = after(f"{define}\nSCALE = 1\ndef scale(): return SCALE")
    assert rows == [3]
    assert after("size = value = 'unrelated'") == after(f"\n\n{define}") == ([3], first)
    assert after("SCALE = 2") == ([6], f"{first}-2")
    assert after("def scale(): return SCALE + 1") == ([9], f"{first}-3")
    assert after(define.replace("shard *", "shard +")) == ([6], f"{first}-4")


@pytest.mark.slow
def test_a_script_finds_its_run_again_in_another_process(tmp_path):
    top = """
        import enum, functools, typing, numba, numpy
        WORDS, TABLE = {"a", "bb", "ccc"}, numpy.arange(3)
        class Kind(enum.Enum): ONE = 1
        class Pair(typing.NamedTuple): first: int

        @numba.njit
        def twice(number): return 2 * number

        @functools.cache
        def scale(): return twice(len(WORDS) + TABLE[Pair(Kind.ONE.value).first])
    """
    script = SEARCH.format(top=textwrap.dedent(top), inside="", scale="scale()")
    script += "\nprint(pipeline.run(Scaled(), 'run').read().value[0])"

    def outcome(text, seed):
        (tmp_path / "script.py").write_text(text)
        return run([sys.executable, "script.py"], cwd=tmp_path, PYTHONHASHSEED=seed)

    assert outcome(script, 1).out == "24\n"
    assert outcome(f"# A comment.\n{script}\nprint('more')", 2).out == "24\nmore\n"
    assert "class Scaled has changed" in outcome(script.replace("2 * number", "3 * number"), 1).err
