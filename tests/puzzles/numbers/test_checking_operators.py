"""`check` and `grade` with `--operators` and `--max-peak`."""

import itertools
import json
import math
import random
import time

import pytest

from pipeline.errors import InputError
from pipeline.puzzles.numbers import AnswerLimitError, Grade, check
from pipeline.puzzles.numbers.grading.checking import judge
from pipeline.puzzles.numbers.rules import Rules
from tests.scanning import scan

ALL = "+ - * / pow sqrt fact concat"


@pytest.mark.parametrize(
    ("answer", "tiles", "target"),
    [
        ("2^3^2", "2 2 3", 512),
        ("(2**3)**2", "2 2 3", 64),
        ("2^3!", "2 3", 64),
        ("3!^2", "2 3", 36),
        ("-2^2 + 5", "2 2 5", 1),
        ("(-2)^2", "2 2", 4),
        ("-3! + 7", "3 7", 1),
        ("√9!", "9", 6),
        ("√√16", "16", 2),
        ("0!", "0", 1),
        ("3^0", "0 3", 1),
        ("50", "0 5", 50),
        ("1,025 + 3", "3 10 25", 1028),
        ("121 + 12", "1 1 2 21", 133),
        ("4! = 24, sqrt(4) = 2, 24^2 = 576", "4 4", 576),
        ("1 + 2 = 3, 34 * 3 = 102", "1 2 3 4", 102),
        ("2 - 5 = -3, (-3)^2 = 9", "2 2 5", 9),
        ("4 * 8 = 2^5 = \\sqrt{1024} = 4! + 8 = 2^{70} / 2^{65}", "4 8", 32),
        ("So we get sqrt(4) + 4! = \\boxed{26}.", "4 4", 26),
        ("So $√4 \\times (4!) = \\boxed{48}$!", "4 4", 48),
        ("So $\\sqrt{4}^{3} = \\boxed{8}$", "3 4", 8),
        ("Thus $3 \\times \\sqrt 4 = \\boxed{6}$", "3 4", 6),
        ("Thus 3!**2 = \\boxed{36}", "2 3", 36),
        ("Thus 3**sqrt(4) = \\boxed{9}", "3 4", 9),
        ("We have $\\boxed{24} = 4!$", "4", 24),
        ("We have $\\boxed{4}! = 24$", "4", 24),
        ("We have √\\boxed{16}", "16", 4),
        ("It is \\boxed{4 * 6}!", "4 6", 24),
        ("Done (as 4! = \\boxed{24})!", "4", 24),
        ("In steps: sqrt(9) = 3, 3! = \\boxed{6}", "9", 6),
        ("**Answer:** 2**5", "2 5", 32),
    ],
)
def test_right_answers(answer, tiles, target):
    verdict = check(answer, tiles, target, operators=ALL, use_all=True, negatives=True)
    assert verdict, verdict


@pytest.mark.parametrize(
    ("answer", "tiles", "rules", "fault", "cause"),
    [
        ("6 / 3", "3 6", {"operators": "+ - *"}, "illegal_step", "6 / 3 is not allowed"),
        ("\\frac{6}{3}", "3 6", {"operators": "+"}, "illegal_step", "not allowed"),
        ("5 + -3", "3 5", {"operators": "+", "negatives": True}, "illegal_step", "unary minus"),
        ("2^3", "2 3", {"operators": "+ sqrt fact concat"}, "unreadable", "^"),
        ("√4", "4", {"operators": "+ pow fact concat"}, "unreadable", "√"),
        ("√4 + 1 = \\boxed{5}", "1 4", {"operators": "+ pow"}, "unreadable", "√"),
        ("2!", "2", {"operators": "+ pow sqrt concat"}, "unreadable", "!"),
        ("44", "4 4", {"operators": "+ pow sqrt fact"}, "wrong_tiles", "44"),
        ("3!!", "3", {}, "unreadable", "double factorial"),
        ("2^{3}!", "2 3", {}, "unreadable", "ambiguous"),
        ("\\sqrt[3]{8}", "3 8", {}, "unreadable", "operator is missing"),
        ("2√4", "2 4", {}, "unreadable", "operator is missing"),
        ("^2", "2", {}, "unreadable", "number is missing"),
        ("0^0", "0 0", {"zero": True}, "illegal_step", "undefined"),
        ("1^-1", "1 1", {"negatives": True}, "illegal_step", "negative exponent"),
        ("(-1)!", "1", {"negatives": True}, "illegal_step", "negative"),
        ("sqrt(-4)", "4", {"negatives": True}, "illegal_step", "negative"),
        ("sqrt(8)", "8", {}, "illegal_step", "sqrt(8) is not a whole number"),
        ("15!", "15", {}, "illegal_step", "peak of 1,000,000,000,000"),
        ("05", "0 5", {"zero": True}, "wrong_tiles", "leading 0"),
        ("1 + 2 = 3, 34 = 34", "1 2 4", {}, "wrong_tiles", "34 can't be joined"),
        ("52", "25 1", {}, "wrong_tiles", "52 can't be joined"),
        ("12", "1 2 3", {"use_all": True}, "unused_tiles", "leaves 3"),
        ("44 / 4", "4 4 4", {"max_peak": 43}, "illegal_step", "joined number 44"),
        ("5 * 4 / 2", "2 4 5", {"max_peak": 19}, "illegal_step", "5 * 4 is beyond"),
        ("1 - 9", "1 9", {"max_peak": 7, "negatives": True}, "illegal_step", "peak"),
        ("7 / 2", "2 7", {"operators": "/", "max_peak": 3, "fractions": True}, "illegal_step", "3"),
        ("1 + 1 = 2^2", "1 1", {}, "wrong_value", "says that it makes 4"),
    ],
)
def test_wrong_answers(answer, tiles, rules, fault, cause):
    verdict = check(answer, tiles, 2, **{"operators": ALL} | rules)
    assert (verdict.fault, cause in verdict.reason) == (fault, True), verdict


def test_the_rules_bind_neither_tiles_nor_other_sides():
    assert check("12 / 6", "1 2 6 12", 2, operators=ALL, max_peak=2)
    assert check("1 + 1 = 100 / 50", "1 1", 2, operators=["+"], max_peak=2)


@pytest.mark.parametrize(
    "hostile",
    [
        "9^9^9",
        "(-9)^9^9",
        "999999!",
        "((9!)!)!",
        "9" * 30 + "!",
        "^".join("9" * 900),
        "*".join(["9^99"] * 390),
        "/".join(["1", *["9^99"] * 390]),
        "(1/9)^9^9",
        "√" * 1900 + "9",
    ],
    ids=lambda text: text[:12],
)
@pytest.mark.parametrize("operators", [ALL, "+ - * /"])
def test_a_hostile_answer_is_judged_at_once(hostile, operators):
    rules = {"operators": operators, "negatives": True, "max_peak": 2**63 - 1}
    began = time.process_time()
    for text in ("{}", "9 + 9 = {}", "9 + 9 = 18 = {}, 18 = 18", "So {} = \\boxed{{18}}"):
        assert not check(text.format(hostile), "9 9 9 999999", 18, **rules)
    assert time.process_time() - began < 1


SPELLINGS = {
    "pow": ["{}^{}", "{} ** {}", "{}^{{{}}}"],
    "sqrt": ["sqrt({})", "√({})", "\\sqrt{{{}}}"],
    "fact": ["{}!"],
    **{operator: [f"{{}} {operator} {{}}"] for operator in "+-*"},
    "negate": ["-{}"],
}
# An operator's precedence, and the least that each of its operands may have without brackets.
BINDING = {"+": (0, 0, 1), "-": (0, 0, 1), "*": (1, 1, 2), "negate": (2, 3), "pow": (3, 4, 3)}
BINDING |= {"fact": (4, 5), "sqrt": (5, 0)}
PLAIN = {
    "+": lambda a, b: a + b,
    "-": lambda a, b: a - b,
    "*": lambda a, b: a * b,
    "negate": lambda a: -a,
    "pow": lambda a, b: a**b if b >= 0 and (a or b) and (abs(a) < 2 or b < 99) else None,
    "sqrt": lambda a: math.isqrt(a) if a >= 0 and math.isqrt(a) ** 2 == a else None,
    "fact": lambda a: math.factorial(a) if 0 <= a < 99 else None,
}


def random_expression(seeded, depth, tiles, binding=0):
    """Its text with the fewest brackets, and its value, or None if it is illegal."""
    if not depth or seeded.random() < 0.15:
        tiles.append(seeded.choice([0, 1, 2, 2, 3, 4, 9]))
        return str(tiles[-1]), tiles[-1]
    name = seeded.choice(list(PLAIN))
    own, *operands = BINDING[name]
    made = [random_expression(seeded, depth - 1, tiles, each) for each in operands]
    texts, values = zip(*made, strict=True)
    text = seeded.choice(SPELLINGS[name]).format(*texts)
    value = None if None in values else PLAIN[name](*values)
    is_legal = value is not None and abs(value) <= 10**12
    return f"({text})" if own < binding else text, value if is_legal else None


def test_random_expressions_are_read_as_they_were_built():
    seeded, rules = random.Random(0), {"operators": ALL, "negatives": True, "use_all": True}
    for _ in range(1500):
        text, value = random_expression(seeded, 3, tiles := [])
        for form in ("{}", "We find that ${} = \\boxed{{{}}}$, as asked."):
            verdict = check(form.format(text, value or 0), tiles, 1, **rules)
            assert verdict.value == value, (text, verdict)
            assert (verdict.fault == "illegal_step") == (value is None), (text, verdict)


def test_any_text_gets_a_verdict():
    seeded = random.Random(0)
    pieces = [*"0249^!√(){}=,-*/ ", "**", "sqrt", "\\sqrt", "\\boxed{", "\\frac{"]
    for _ in range(5000):
        text = "".join(seeded.choices(pieces, k=seeded.randint(1, 9)))
        verdict = check(text, "0 2 4 9", 24, operators=ALL, negatives=True)
        assert verdict.right != bool(verdict.reason)


def test_joined_numbers_are_matched_as_by_trying_every_order():
    seeded = random.Random(0)
    for _ in range(300):
        tiles = seeded.choices(["1", "2", "11", "12", "21", "121"], k=4)
        numbers = ["".join(seeded.choices("12", k=seeded.randint(1, 4))) for _ in range(2)]
        spelled = (
            ["".join(order[:cut]), "".join(order[cut:end])]
            for order in itertools.permutations(tiles)
            for cut, end in itertools.combinations(range(1, 5), 2)
        )
        verdict = check("+".join(numbers), tiles, sum(map(int, numbers)), operators="+ concat")
        assert verdict.right == (numbers in spelled), (tiles, numbers)


def test_joining_many_tiles_ends_at_once():
    rules, began = Rules(operators="+ concat"), time.process_time()
    digits = [*range(1, 9)] * 4
    assert judge("+".join(["12345678"] * 4), digits, 4 * 12345678, rules).fault is None
    ones = [int("1" * length) for length in range(1, 17)] * 2
    with pytest.raises(AnswerLimitError, match="too many ways"):
        judge("+".join(["1" * 25] * 9 + ["32"]), [*ones, 23], 1, rules)
    assert time.process_time() - began < 2


def test_grade_judges_by_the_same_rules(tmp_path):
    path, answers = tmp_path / "answers.jsonl", ["4! + 4 - 4", "4 * 4 + 4", "44 - 4", "4^4"]
    rows = ({"tiles": [4, 4, 4], "target": 24, "answer": answer} for answer in answers)
    path.write_text("\n".join(map(json.dumps, rows)))
    graded = scan(Grade(sources=path, operators="+ - fact concat", max_peak=30))["answers"]
    assert graded.right.tolist() == [True, False, False, False]
    assert graded.fault[1:].tolist() == ["illegal_step", "illegal_step", "unreadable"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"sources": "a.jsonl", "operators": "pow", "fractions": True}, "--fractions"),
        ({"sources": ["a.jsonl", "-", "b.jsonl"], "operators": "+"}, "in quotes"),
        ({"sources": ["a.jsonl", "b.jsonl", "/"], "operators": "+"}, "in quotes"),
    ],
)
def test_grade_refuses_bad_operators(options, cause):
    with pytest.raises(InputError, match=cause):
        Grade(**options)


@pytest.mark.parametrize(
    "answer",
    [
        r"√4 * 6 = \boxed{24}",
        r"so sqrt(4) * 6 = \boxed{24}",
        r"\sqrt 4 * 6 = \boxed{24}",
        r"√(4 * 6) = \boxed{24}",
        r"√\boxed{4 * 6}",
        r"sqrt(\boxed{4 * 6})",
        r"we get factorial(4) * 6 = \boxed{24}",
        r"\log(4 * 6) = \boxed{24}",
        r"∛4 * 6 = \boxed{24}",
    ],
)
def test_a_function_beside_a_box_is_never_dropped_as_prose(answer):
    assert check(answer, "4 6", 24).fault == "unreadable"


@pytest.mark.parametrize("function", ["sqrt", "√", "log"])
def test_a_function_in_the_working_before_a_box_is_never_dropped_as_prose(function):
    assert not check(function + r"(4) + 1 = 5, 5 * 6 = \boxed{30}", "1 4 6", 30)


@pytest.mark.parametrize(
    "answer", [r"√ 4 * 6 = \boxed{24} √", r"With no sqrt: \boxed{4 * 6}", r"no sqrt \boxed{4 * 6}"]
)
def test_a_tick_or_a_word_beside_a_box_is_no_root(answer):
    assert check(answer, "4 6", 24)
