import random

import pytest
from pandas.testing import assert_frame_equal

from pipeline.inputs import pieces
from pipeline.puzzles.sudoku import Solve
from pipeline.puzzles.sudoku.reading import blocks, pages
from tests.scanning import scan
from tests.sudoku_samples import PUZZLES


def block(puzzle):
    return "\n".join(puzzle[at : at + 9] for at in range(0, 81, 9))


SETTINGS = {
    "list": lambda puzzle: f"{puzzle}\n",
    "rated list": lambda puzzle: f"a1f3 {puzzle} 7.5\r\n",
    "list with blocks": lambda puzzle: f"{block(puzzle) if puzzle[0] == '1' else puzzle}\n",
    "table": lambda puzzle: f'7,"a, b", {puzzle},x\n',
    "quoted table": lambda puzzle: f'"7";"{puzzle}"\r\n',
    "titled blocks": lambda puzzle: f"Grid\n{block(puzzle)}\n",
    "spaced blocks": lambda puzzle: f"{block(puzzle)}\n\n",
}


def spoilt(setting, seed):
    """A file that starts well, and then has a slip in about every other puzzle."""
    dice = random.Random(seed)
    parts = [SETTINGS[setting](puzzle) for puzzle in PUZZLES * 2]
    for index in dice.choices(range(70, len(parts)), k=90):
        part = parts[index]
        at = dice.choice([0, len(part) - 1, dice.randrange(len(part) + 1)])
        slip = dice.choice([*' ,;"#%/\r\n\n1.-xqé\t|', "", "// ", "Title\n", "1234\n"])
        parts[index] = part[:at] + slip + part[at + dice.choice([0, 0, 1, 1, 30]) :]
    return "".join(parts).encode()


def rows(path, shards=1):
    return scan(Solve(sources=path, near=0, max_guesses=50), shards)["puzzles"]


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("seed", range(2))
def test_rows_do_not_depend_on_the_cuts_or_on_which_reader_takes_a_line(
    setting, seed, tmp_path, monkeypatch
):
    path = tmp_path / "input"
    path.write_bytes(spoilt(setting, seed))
    whole = rows(path)
    assert whole.line.is_monotonic_increasing
    assert whole.puzzle[:70].tolist() == PUZZLES[:70]

    assert len(Solve(sources=path).shards(150)) > 100
    assert_frame_equal(rows(path, 150), whole)
    monkeypatch.setattr(pieces, "_CHUNK_BYTES", 300)
    assert_frame_equal(rows(path, 5), whole)
    monkeypatch.setattr(pages, "_LARGEST_DIGIT_SIDE", 0)
    assert_frame_equal(rows(path), whole)


@pytest.mark.parametrize("setting", ["list", "rated list", "table", "quoted table"])
def test_common_forms_never_reach_the_python_reader(setting, tmp_path, monkeypatch):
    path = tmp_path / "input"
    path.write_text("".join(map(SETTINGS[setting], PUZZLES)))
    monkeypatch.setattr(pages, "entries", lambda lines, layout: iter(()))
    assert rows(path).puzzle.tolist() == PUZZLES


@pytest.mark.parametrize("line_end", ["\n", "\n\n"])
def test_an_endless_stretch_of_rows_is_read_a_part_at_a_time(line_end, tmp_path, monkeypatch):
    path = tmp_path / "input"
    path.write_text("".join(block(puzzle) + "\n" for puzzle in PUZZLES).replace("\n", line_end))
    monkeypatch.setattr(blocks, "_MAX_HELD", 100)
    assert rows(path, 4).puzzle.tolist() == PUZZLES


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
