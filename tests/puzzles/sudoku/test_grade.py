import json

import pandas as pd
import pytest

from pipeline.errors import InputError
from pipeline.puzzles.sudoku import Grade, check
from tests.commands import ROOT
from tests.scanning import scan

SAMPLE = ROOT / "data/games/sudoku-answers.jsonl"
PUZZLE, RIGHT, WRONG = "1.....1.....4...", "1234341221434321", "1234341221434322"
ROWS = [list(map(int, RIGHT[start : start + 4])) for start in range(0, 16, 4)]


@pytest.fixture
def graded(tmp_path):
    def grade(rows, **options):
        (path := tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return scan(Grade(sources=path, **options))

    return grade


def faults(tables):
    return tables["answers"]["fault"].fillna("right").tolist()


@pytest.mark.parametrize("require_tags", [False, True])
def test_each_sample_has_the_verdict_of_check(require_tags):
    search = Grade(sources=SAMPLE, keep_columns="model", require_tags=require_tags)
    rows = scan(search, 3)["answers"]
    assert list(rows) == "source row sample puzzle right fault reason model".split()  # noqa: SIM905
    expected = [
        [row, sample, given.puzzle, verdict.right, verdict.fault, verdict.reason, given.model]
        for row, given in pd.read_json(SAMPLE, lines=True, dtype=False).iterrows()
        for sample, text in enumerate(given.completion)
        for verdict in [check(text, given.puzzle, require_tags=require_tags)]
    ]
    assert rows.astype(object).where(rows.notna(), None).to_numpy()[:, 1:].tolist() == expected
    assert rows["right"].sum() == (5 if require_tags else 12)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (ROWS, ["right"]),
        (list(map(int, RIGHT)), ["right"]),
        (["".join(map(str, row)) for row in ROWS], ["right"]),
        (int(RIGHT), ["right"]),
        ([ROWS, WRONG], ["right", "clash"]),
        ([RIGHT, WRONG, None, RIGHT], ["right", "clash", "no_answer", "right"]),
        ([{"role": "user", "content": WRONG}, {"role": "assistant", "content": RIGHT}], ["right"]),
        (None, ["no_answer"]),
        ("1 " * 2**16, ["unreadable"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_list_is_one_grid_or_a_chat_or_several_answers(graded, answer, expected):
    assert faults(graded([{"puzzle": PUZZLE, "answer": answer}])) == expected


def test_the_puzzle_is_found_in_a_prompt_though_the_answer_has_blanks_too(graded):
    tables = graded([{"prompt": f"Solve this:\n{PUZZLE}\nThanks!", "response": RIGHT[:-1] + "."}])
    assert faults(tables) == ["incomplete"] and tables["answers"]["puzzle"][0] == PUZZLE


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"puzzle": None}, "empty"),
        ({"puzzle": PUZZLE[1:]}, "15 cells"),
        ({"puzzle": "11" + "." * 14}, "clash"),
        ({"answer": {"text": RIGHT}}, "not text"),
        ({"answer": "5.34679E+80"}, "a spreadsheet has rounded it"),
        ({"answer": 5.34679e80}, "a spreadsheet has rounded it"),
    ],
    ids=str,
)
def test_a_bad_row_is_unread_and_blames_no_answer(graded, change, problem):
    good = {"puzzle": PUZZLE, "answer": RIGHT}
    tables = graded([good, good | change, good])
    assert faults(tables) == ["right", "right"] and tables["unread"]["row"].tolist() == [1]
    assert problem in tables["unread"]["problem"][0]


@pytest.mark.parametrize(
    ("row", "flag"),
    [
        ({"puzzle": PUZZLE, "solution": RIGHT}, "--answer-column"),
        ({"puzzle": PUZZLE, "answer": RIGHT, "completion": WRONG}, "--answer-column"),
        ({"id": 7, "answer": RIGHT}, "--puzzle-column"),
        ({"a": PUZZLE, "b": PUZZLE, "answer": RIGHT}, "--puzzle-column"),
    ],
    ids=str,
)
def test_a_column_in_doubt_is_refused_with_the_flag_to_give(graded, row, flag):
    with pytest.raises(InputError, match=flag):
        graded([row, row])


def test_a_csv_keeps_its_leading_zeros_and_its_line_breaks(tmp_path):
    block = "\n".join(" ".join(map(str, row)) for row in ROWS)
    (tmp_path / "a.csv").write_text(f'Results\n\nQuiz;Response\n0{PUZZLE[1:]};"{block}"\n')
    assert faults(scan(Grade(sources=tmp_path))) == ["right"]


def test_a_prompt_may_be_a_chat(graded):
    texts = {"system": "Be brief.", "user": f"Solve this:\n{PUZZLE}", "assistant": "Let me see."}
    chat = [{"role": role, "content": text} for role, text in texts.items()]
    tables = graded([{"prompt": chat, "completion": [RIGHT, WRONG]}])
    assert faults(tables) == ["right", "clash"] and tables["answers"]["puzzle"][0] == PUZZLE
    assert check(RIGHT, chat)
