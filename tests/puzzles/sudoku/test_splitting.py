import random
import tracemalloc

import pytest
from pandas.testing import assert_frame_equal

from pipeline.errors import InputError
from pipeline.puzzles.sudoku import Solve
from pipeline.puzzles.sudoku.notations import pages
from tests.scanning import scan
from tests.sudoku_samples import FULL, PUZZLES


def block(puzzle):
    return "\n".join(puzzle[at : at + 9] for at in range(0, 81, 9))


SETTINGS = {
    "list": lambda puzzle: f"{puzzle}\n",
    "rated list": lambda puzzle: f"a1f3 {puzzle} 7.5\r\n",
    "list with blocks": lambda puzzle: f"{block(puzzle) if puzzle[0] == '1' else puzzle}\n",
    "table": lambda puzzle: f"7,{FULL},{puzzle},x\n",
    "quoted table": lambda puzzle: f'"{FULL}";"{puzzle}"\r\n',
    "titled blocks": lambda puzzle: f"Grid\n{block(puzzle)}\n",
    "spaced blocks": lambda puzzle: f"{block(puzzle)}\n\n",
}


def spoil(path, setting, seed):
    """A file that starts well, and then has many slips, but none that stops the command."""
    dice = random.Random(seed)
    parts = [SETTINGS[setting](puzzle) for puzzle in PUZZLES * 2]
    for index in dice.choices(range(70, len(parts)), k=50):
        part = parts[index]
        at = dice.choice([0, len(part) - 1, dice.randrange(len(part) + 1)])
        slip = dice.choice([*" ,;#%/\r\n\n1.-xqé\t|", "", "// ", "Title\n", "1234\n"])
        parts[index] = part[:at] + slip + part[at + dice.choice([0, 0, 1, 1, 30]) :]
        path.write_text("".join(parts), newline="")
        try:
            Solve(sources=path).shards(1)
        except InputError as error:
            assert "left open" in str(error) or "whole grids" in str(error)
            parts[index] = part
    path.write_text("".join(parts), newline="")


def rows(path, shards=1):
    return scan(Solve(sources=path, near=0, max_guesses=50), shards)["puzzles"]


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("seed", [0, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_rows_do_not_depend_on_the_cuts_or_on_which_reader_takes_a_line(
    setting, seed, tmp_path, monkeypatch
):
    path = tmp_path / "input"
    spoil(path, setting, seed)
    whole = rows(path)
    assert "invalid" in set(whole.status)
    assert whole.line.is_monotonic_increasing
    assert whole.puzzle[:70].tolist() == PUZZLES[:70]

    assert len(Solve(sources=path).shards(150)) > 100
    assert_frame_equal(rows(path, 150), whole)
    assert_frame_equal(rows(path, 5), whole)
    monkeypatch.setattr(pages, "LARGEST_KERNEL_SIDE", 0)
    assert_frame_equal(rows(path), whole)


@pytest.mark.parametrize("setting", ["list", "rated list", "table", "quoted table"])
def test_the_kernel_reads_the_common_forms(setting, tmp_path, monkeypatch):
    path = tmp_path / "input"
    path.write_text("".join(map(SETTINGS[setting], PUZZLES)))
    search = Solve(sources=path)
    search.shards(1)
    monkeypatch.setattr("pipeline.puzzles.sudoku.notations.cells.alphabet_of", None)
    assert scan(search)["puzzles"].puzzle.tolist() == PUZZLES


@pytest.mark.parametrize("line_end", ["\n", "\n\n"])
def test_an_endless_stretch_of_rows_is_shared_among_workers(line_end, tmp_path):
    path = tmp_path / "input"
    path.write_text("".join(block(puzzle) + "\n" for puzzle in PUZZLES).replace("\n", line_end))
    assert len(Solve(sources=path).shards(4)) == 4
    assert rows(path, 4).puzzle.tolist() == PUZZLES


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["list", "table", "spaced blocks"])
def test_memory_does_not_grow_with_the_file(setting, tmp_path):
    def peak(copies):
        path = tmp_path / "input"
        path.write_text("".join(map(SETTINGS[setting], PUZZLES)) * copies)
        tracemalloc.start()
        try:
            [((piece,), _)] = Solve(sources=path).shards(1)
            assert sum(len(page.lines) for page in piece.read()) == 100 * copies
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)  # It loads the kernel.
    assert peak(1000 if "blocks" in setting else 3000) < 1.5 * peak(300)


def test_line_numbers_are_counted_afresh_when_a_file_changes(tmp_path):
    path = tmp_path / "input"
    for preamble in ("###\n", "\n\n\n\n"):
        path.write_text(preamble + "\n".join(PUZZLES))
        assert rows(path, 4).line.iloc[-1] == 100 + preamble.count("\n")


def test_many_small_files_share_a_shard(tmp_path):
    for index, puzzle in enumerate(PUZZLES):
        (tmp_path / f"{index:03}.sdk").write_text(block(puzzle))
    assert len(Solve(sources=tmp_path).shards(4)) == 4
    assert rows(tmp_path, 4).puzzle.tolist() == PUZZLES
