import json
import random
import string
import sys
import time

import numpy as np
import pytest

from pipeline.errors import InputError
from pipeline.puzzles.sudoku import AnswerLimitError, check
from pipeline.puzzles.sudoku.checking import FAULTS, is_grid
from tests.commands import ended, started
from tests.reference import sudoku as plain

PUZZLE = "53..7....6..195....98....6.8...6...34..8.3..17...2...6.6....28....419..5....8..79"
RIGHT = "534678912672195348198342567859761423426853791713924856961537284287419635345286179"
WRONG = RIGHT[:2] + "1" + RIGHT[3:]
SMALL, SMALL_RIGHT = "1...........4...", "1234341221434321"


def chunks(items, size):
    return [items[at : at + size] for at in range(0, len(items), size)]


ROWS = chunks(RIGHT, 9)
BLOCK = "\n".join(ROWS)


def lines(rows, form="{row}", gap=" ", end="\n"):
    return end.join(
        form.format(row=gap.join(row), number=at + 1, letter=chr(65 + at))
        for at, row in enumerate(rows)
    )


def compact(rows):
    return " " * (max(len(cell) for row in rows for cell in row) > 1)


def boxed(rows, between_bands):
    height, width = plain.BOXES[len(rows)]
    drawn = [f"| {' | '.join(map(' '.join, chunks(row, width)))} |" for row in rows]
    return between_bands.join(map("\n".join, chunks(drawn, height)))


def table(rows, header, form="| {row} |"):
    return f"| {' | '.join(header)} |\n{'|:---:' * len(header)}|\n{lines(rows, form, ' | ')}"


def counting(rows, prefix=""):
    return [f"{prefix}{number + 1}" for number in range(len(rows))]


def each_cell(rows, form):
    return [[cell if cell == "." else form % cell for cell in row] for row in rows]


def values(rows):
    return [[int(cell) if cell.isdigit() else cell for cell in row] for row in rows]


def latex(rows):
    return lines(rows, gap=" & ", end=" \\\\ \\hline\n")


RED = r"\textcolor{red}{\mathbf{%s}}"
WIDE = {code: code + 0xFEE0 for code in range(33, 127)}
NOTATIONS = {
    "one line": lambda rows: lines(rows, gap=compact(rows), end=compact(rows)),
    "compact rows": lambda rows: lines(rows, gap=compact(rows)),
    "spaces": lines,
    "Windows": lambda rows: lines(rows, end="\r\n"),
    "commas": lambda rows: lines(rows, "{row},", ", "),
    "tabs": lambda rows: lines(rows, gap="\t"),
    "borders": lambda rows: boxed(rows, "\n+-------+-------+\n"),
    "box drawing": lambda rows: boxed(rows, "\n├───┼───┤\n").replace("|", "│"),
    "bands": lambda rows: boxed(rows, "\n\n"),
    "empty header": lambda rows: table(rows, [" "] * len(rows)),
    "named header": lambda rows: table(rows, counting(rows, "C")),
    "numbered header": lambda rows: table(rows, counting(rows)),
    "numbered table": lambda rows: table(rows, ["", *counting(rows)], "| **{number}** | {row} |"),
    "named table": lambda rows: table(rows, ["", *counting(rows, "C")], "| R{number} | {row} |"),
    "lettered rows": lambda rows: lines(rows, "{letter} | {row}"),
    "named rows": lambda rows: lines(rows, "Row {number}: {row}"),
    "bold names": lambda rows: lines(rows, "- **Row {number}:** [{row}]", ", "),
    "numbered list": lambda rows: lines(rows, "{number}. {row}"),
    "bullets": lambda rows: lines(rows, "- {row}"),
    "fence": lambda rows: f"```text\n{lines(rows)}\n```",
    "Python": lambda rows: f"grid = {values(rows)}",
    "JSON": lambda rows: json.dumps({"solution": values(rows)}, indent=2),
    "JSON string": lambda rows: json.dumps({"solution": lines(rows)}),
    "array": lambda rows: f"\\begin{{array}}{{|ccc|ccc|}} \\hline {latex(rows)} \\end{{array}}",
    "matrix": lambda rows: f"$$\\begin{{pmatrix}}{latex(each_cell(rows, RED))}\\end{{pmatrix}}$$",
    "bold": lambda rows: lines(each_cell(rows, "**%s**")),
    "full width": lambda rows: lines(rows).translate(WIDE),
}
WRAPPERS = [
    "%s",
    "Here is the 9x9 grid, after 2 tries:\n\n%s\n\nI used 1, 2, 3, 4 in row 1.",
    f"<think><answer>{WRONG}</answer></think>\n<answer>\n%s\n</answer> {WRONG}",
    f"{WRONG} fails, so $\\boxed{{%s}}$.",
    f"{WRONG} fails.\nAnswer: %s",
    "**Final Answer:**\n%s\nAll 9 rows hold 1 to 9.",
    "The answer is as follows:\n\n%s\n\n1. Row 1 is complete.\n2. So is column 2.",
]
ALPHABETS = [
    *([str(digit + 1) for digit in range(side)] for side in plain.BOXES),
    *map(list, ["0123456789ABCDEF", "123456789ABCDEFG", string.ascii_lowercase[:16]]),
    list(string.ascii_uppercase[:25]),
]


def plain_fault(grid, puzzle):
    if any(clue not in (0, digit) for clue, digit in zip(puzzle, grid, strict=True)):
        return "changed_clue"
    return "incomplete" if 0 in grid else "clash" if plain.clashes(grid) else None


def assert_agrees_with_a_plain_checker(notation, symbols, dice):
    side = len(symbols)
    grid = plain.full_grid(side, dice)
    # The first row shows every symbol, so that the alphabet is beyond doubt.
    puzzle = [digit * (at < side or dice.random() < 0.3) for at, digit in enumerate(grid)]
    for _ in range(dice.choice([0, 0, 1, 2])):
        grid[dice.randrange(side**2)] = dice.choice([0, *[dice.randint(1, side)] * 2])
    given, rows = (chunks([[".", *symbols][d] for d in each], side) for each in (puzzle, grid))
    text = dice.choice(WRAPPERS) % NOTATIONS[notation](rows)
    verdict = check(text, NOTATIONS["one line"](given))
    assert verdict.fault == plain_fault(grid, puzzle), (text, verdict)
    assert bool(verdict) is verdict.right is plain.solves(grid, puzzle)
    assert verdict.grid.replace(" ", "") == lines(rows, gap="", end="")
    # With a cell lost from its middle, no reading of it may be right.
    del rows[side // 2][dice.randrange(side)]
    text = dice.choice(WRAPPERS) % lines(rows)
    assert check(text, NOTATIONS["one line"](given)).fault == "unreadable", text


@pytest.mark.parametrize("notation", NOTATIONS)
@pytest.mark.parametrize("rounds", [1, pytest.param(5, marks=pytest.mark.slow)])
def test_verdicts_agree_with_a_plain_checker(notation, rounds):
    dice = random.Random(f"{notation} {rounds}")
    for symbols in ALPHABETS * rounds:
        assert_agrees_with_a_plain_checker(notation, symbols, dice)


@pytest.mark.parametrize(
    "answer",
    [
        f"The solution is {RIGHT}. I checked all 9 rows.",
        f"Solution: {' '.join(RIGHT)}.",
        f"答案是{RIGHT}。",
        f"Fixing row 3:\n{BLOCK}.",
        f"Attempt 2:\n{BLOCK}\n\n1 2 3 4 5 6 7 8 9 are in each row.",
        f"The puzzle is\n{PUZZLE}\nand its solution is\n{BLOCK}",
        f"{lines(chunks(PUZZLE, 9))}\n{BLOCK}\n\n{RIGHT}",
        f"Answer:\n{BLOCK}\n\nCheck:\n{lines(ROWS, 'Row {number}: {row} ✓')}",
        lines(ROWS, "Row {number}: {row}.", ", ", " "),
        f",{','.join('012345678')}\n" + lines(each_cell(ROWS, "%s.0"), "{number},{row}", ","),
        "".join(("." * (int(digit) - 1) + digit).ljust(9, ".") for digit in RIGHT),
        [{"role": "user", "content": PUZZLE}, {"role": "assistant", "content": BLOCK}],
        ROWS,
        tuple(RIGHT),
        values(ROWS),
        np.array(values(ROWS), float),
        np.array(values(ROWS)).ravel(),
        list(np.array(values(ROWS))),
        int(RIGHT),
    ],
)
def test_a_right_grid_is_found(answer):
    verdict = check(answer, PUZZLE)
    assert (verdict.right, verdict.fault, verdict.reason, verdict.grid) == (True, None, None, RIGHT)


@pytest.mark.parametrize(
    ("answer", "fault", "cause"),
    [
        (None, "no_answer", "empty"),
        (float("nan"), "no_answer", "empty"),
        ([], "no_answer", "empty"),
        ("<answer> </answer>", "no_answer", "empty"),
        (f"<think>{RIGHT}", "no_answer", "never closed"),
        ("Row 1 needs 1, 2, 4, 6, 8 and 9, and I give up.", "no_answer", "no grid"),
        ("Answer: there is none", "unreadable", "no grid"),
        (f"<answer>{RIGHT} or {WRONG}</answer>", "unreadable", "2 different grids"),
        (f"<answer>{WRONG}\n{RIGHT}</answer>", "unreadable", "2 different grids"),
        (f"{RIGHT}\nNo, wait: {WRONG}", "unreadable", "2 different grids"),
        (f"Answer: {RIGHT[:-9]}\nOr else: {RIGHT}", "unreadable", "72 cells"),
        (f"{PUZZLE} gives\n{BLOCK[:-20]}", "unreadable", "63 cells"),
        (RIGHT + "1", "unreadable", "82 cells"),
        ("10 " * 729, "unreadable", "'10' at r1c1"),
        (f"{BLOCK}\n{ROWS[0]}", "unreadable", "90 cells"),
        (BLOCK.replace("8\n1", "\n81"), "unreadable", "row 2 has 8 cells"),
        (lines(ROWS, "Row {number}: {row}").replace("w 2", "w 3"), "unreadable", "labels"),
        (lines(ROWS).replace("4", "A", 1), "unreadable", "'A' at r1c3"),
        (lines(chunks(SMALL_RIGHT, 4)), "unreadable", "4 cells, not 9"),
        ("1" + RIGHT[1:-3] + "...", "changed_clue", "r1c1 is 1, but its clue is 5"),
        ("0" + RIGHT[1:], "changed_clue", "r1c1 is blank"),
        (PUZZLE, "incomplete", "r1c3"),
        (WRONG[:3] + "_" + WRONG[4:], "incomplete", "r1c4"),
        ([5, 3, None, *RIGHT[3:]], "incomplete", "r1c3"),
        (table(ROWS, "ABCDEFGHI").replace("4", " ", 1), "incomplete", "r1c3"),
        (WRONG, "clash", "two 1s in row 1"),
    ],
)
def test_a_wrong_answer_has_its_first_fault(answer, fault, cause):
    verdict = check(answer, PUZZLE)
    assert not verdict
    assert verdict.fault == fault
    assert cause in verdict.reason
    assert (verdict.grid is None) == (fault in FAULTS[:2])


def test_every_valid_completion_is_right_and_a_latin_square_is_not():
    solutions = plain.solutions(plain.grid_of(SMALL))
    assert len(solutions) > 1
    assert all(check(np.int64(plain.text(grid)), SMALL) for grid in solutions)
    assert "box 1" in check("1234234134124123", SMALL).reason


def test_tags_may_be_required():
    assert check(f"<ANSWER>{BLOCK}</ANSWER>", PUZZLE, require_tags=True)
    assert check(f"Answer: {BLOCK}", PUZZLE, require_tags=True).fault == "no_answer"


def test_pencil_marks_bind_as_clues_do():
    assert check(RIGHT, "...45...." + "123456789" * 80)
    verdict = check(RIGHT, "123456789" + "12.456789" + "123456789" * 79)
    assert verdict.fault == "changed_clue"
    assert "r1c2" in verdict.reason


def test_an_answer_is_read_in_the_alphabet_of_its_puzzle():
    grid = plain.full_grid(16, random.Random(1))
    letters = "".join(chr(64 + digit) for digit in grid)
    assert check(letters.lower(), letters[:16] + "." * 240).grid == letters
    assert check(plain.text(grid), letters[:16] + "." * 240).fault == "unreadable"


PROMPTS = [
    f"Solve this sudoku.\n{PUZZLE}\nThank you!",
    f"Fill in this grid:\n{lines(chunks(PUZZLE.replace('.', '_'), 9))}\nUse 1 to 9.",
    f"Solve this 9x9 sudoku, where 0 is a blank: {PUZZLE.replace('.', '0')}.",
]


@pytest.mark.parametrize("puzzle", [*PROMPTS, np.reshape(plain.grid_of(PUZZLE), (9, 9))])
def test_a_puzzle_may_be_a_prompt_or_an_array(puzzle):
    assert check(PUZZLE, puzzle).fault == "incomplete"
    assert check(RIGHT, puzzle)


@pytest.mark.parametrize(
    ("puzzle", "cause"),
    [
        (PUZZLE[1:], "80 cells"),
        (None, "not a puzzle"),
        ("55" + PUZZLE[2:], "two 5s in row 1"),
        (f"{PUZZLE}\n{PUZZLE}", "2 puzzles"),
        (f"{SMALL}\n" * 4, "4 puzzles"),
    ],
)
def test_a_bad_puzzle_is_never_blamed_on_the_answer(puzzle, cause):
    with pytest.raises(InputError, match=cause) as caught:
        check(None, puzzle)
    assert not isinstance(caught.value, AnswerLimitError)


def test_a_completion_that_is_no_text_is_an_error():
    with pytest.raises(InputError, match="not text"):
        check({"grid": RIGHT}, PUZZLE)


def test_one_grid_is_told_from_several_answers():
    large = chunks(plain.full_grid(16, random.Random(1)), 16)
    lettered = ["".join(chr(64 + digit) for digit in row) for row in large]
    for grid in (ROWS, ROWS[:8], values(ROWS), [None, *RIGHT[1:]], large, lettered):
        assert is_grid(grid), grid
    for answer in (RIGHT, ROWS, SMALL_RIGHT, int(SMALL_RIGHT), chunks(SMALL_RIGHT, 4), "No", None):
        assert not any(is_grid([answer] * count) for count in (0, 1, 4, 9, 16, 81)), answer
    assert not is_grid([{"role": "assistant", "content": "1"}])


@pytest.mark.parametrize("make", [lambda: "1" * 2**16 + "1", lambda: 10**5000, lambda: [1] * 2**16])
def test_a_long_answer_is_past_the_limit(make):
    with pytest.raises(AnswerLimitError):
        check(make(), PUZZLE)


PIECES = [
    *'10.-*|,;[]{}\\"Axé²٣ﷺ\ud800\0',
    *["\u0301\u0316", "**", "][", "1,", "16", "5.0"],
    *["8e+00", "nan", " ", "\t", "\n", "\r", "1\n", "a ", "Row 1", "Answer:", "\\boxed{", "|  "],
    *["\\begin{array}{", "\\color{", "<answer>", "</answer>", "</think>", ROWS[0] + "\n"],
]


@pytest.mark.parametrize("rounds", [500, pytest.param(5000, marks=pytest.mark.slow)])
def test_damaged_text_raises_nothing_and_is_right_only_with_the_solution(rounds):
    dice = random.Random(rounds)
    for _ in range(rounds):
        text = dice.choice(WRAPPERS) % dice.choice([*NOTATIONS.values()])([*map(list, ROWS)])
        for _ in range(dice.randint(1, 5)):
            at = dice.randrange(len(text))
            text = text[:at] + dice.choice(PIECES) * dice.choice([1, 1, 9]) + text[at + 1 :]
        verdict = check(text, PUZZLE)
        assert verdict.right == (verdict.grid == RIGHT) == (verdict.fault not in FAULTS)
        assert not check(text, "A" + "." * 255)


@pytest.mark.slow
def test_hostile_text_takes_little_time():
    for piece in PIECES:
        start = time.process_time()
        check(f"1{piece * (2**16 // len(piece) - 2)}1", PUZZLE)
        assert check(f"{piece * (10**6 // len(piece))}</think><answer>{RIGHT}</answer>", PUZZLE)
        assert time.process_time() - start < 2, piece


@pytest.mark.slow
def test_checking_loads_neither_numba_nor_dask():
    code = (
        "import sys; from pipeline.puzzles.sudoku import check\n"
        f"assert all(check({RIGHT!r}, prompt) for prompt in {PROMPTS!r})\n"
        "assert not {'numba', 'dask'} & sys.modules.keys()"
    )
    with started([sys.executable, "-c", code]) as process:
        result = ended(process, 60)
    assert result.status == 0, result.err


def test_an_answer_line_runs_to_the_end_of_its_grid_and_no_further():
    assert check(f"Answer:\n{BLOCK}\n\nMy first try was {WRONG}." + " And so on." * 9999, PUZZLE)
    assert check(f"Answer: {WRONG}\n{RIGHT}", PUZZLE).fault == check(WRONG, PUZZLE).fault


def test_rows_may_be_arrays_in_an_array_as_pandas_reads_them_from_parquet():
    answer, puzzle = (
        np.fromiter((np.array([*map(int, row)]) for row in chunks(text, 9)), object)
        for text in (RIGHT, PUZZLE.replace(".", "0"))
    )
    assert check(answer, puzzle).grid == RIGHT
    assert check(RIGHT, list(puzzle))


@pytest.mark.parametrize("answer", [f"{BLOCK}</s>", f"<p>{RIGHT}</p>", f"<b>5</b>{BLOCK[1:]}"])
def test_a_tag_of_one_letter_is_no_cell(answer):
    assert check(answer, PUZZLE).grid == RIGHT
