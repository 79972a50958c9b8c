import ast
import operator
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.errors import InputError
from pipeline.puzzles.numbers import AnswerLimitError, check


@pytest.mark.parametrize(
    ("answer", "tiles", "target", "rules"),
    [
        ("7*8-4*8", "4 7 8 8", 24, {}),
        ("81*1", "1 1 1 81", 81, {}),
        ("81", "1 1 1 81", 81, {}),
        ("8/(3-8/3)", "3 3 8 8", 24, {"fractions": True}),
        ("(5-5)*3+24", "3 5 5 24", 24, {"fractions": True, "use_all": True}),
        ("[(100 + 6) × 3 x 75 − 50] ÷ 25 = 952", "25 50 75 100 3 6", 952, {}),
        ("24 = 7x8 – 4X8", "4 7 8 8", 24, {}),
        ("`7 * 8 - 4 * 8 = 24`.", "4 7 8 8", 24, {}),
        ("**(7 - 4) * 8**", "4 7 8 8", 24, {}),
        ("<answer> (7 - 4) * 8 </answer>\n", "4 7 8 8", 24, {}),
        (r"$\boxed{\left(7 - 4\right) \times 8}$", "4 7 8 8", 24, {}),
        ("\uff08\uff17\uff0d\uff14\uff09\uff0a\uff18 =", "4 7 8 8", 24, {}),
        (r"8\times\left(7-4\right)", "4 7 8 8", 24, {}),
        (r"8\cdot\,(7-4)", "4 7 8 8", 24, {}),
        ("(7 - 4) * 8 = **24**.", "4 7 8 8", 24, {}),
        ("**(7 - 4) * 8** = **24**", "4 7 8 8", 24, {}),
        (r"$(7 - 4) \times 8$ = $24$", "4 7 8 8", 24, {}),
        (r"\[(7 - 4) \times 8 = \boxed{24}\]", "4 7 8 8", 24, {}),
        (r"\boxed{(7 - 4) * 8} = \boxed{24}", "4 7 8 8", 24, {}),
        ("```python\n(7 - 4) * 8\n```", "4 7 8 8", 24, {}),
        ("```python\r\n(7 - 4) * 8\r\n```", "4 7 8 8", 24, {}),
        (r"\displaystyle \bigl(7 - 4\bigr) \ast 8 = \mathbf{24}", "4 7 8 8", 24, {}),
        ("\u201c(7 - 4) * 8\u201d", "4 7 8 8", 24, {}),
        ("<answer>\n- 7-4=3\n- 3*8=24\n</answer>", "4 7 8", 24, {"negatives": True}),
        ("1. 7-4=3\r\n2. 3*8=24", "4 7 8", 24, {}),
        ("-7+4=-3\n-3*-8=24", "4 7 8", 24, {"negatives": True}),
        ("100 * 25 = 2,500", "25 100", 2500, {}),
        ("`4 * 6` =", "4 6", 24, {}),
        ("4 * 6 \uff1d <answer>24</answer>", "4 6", 24, {}),
        ("```4 * 6` = 24``", "4 6", 24, {}),
        ("4 * 6 = 24.0", "4 6", 24, {}),
        ("24 = 48 / 2", "2 48", 24, {}),
        ("4 * 6\n= 24", "4 6", 24, {}),
        (24.0, "4 24", 24, {}),
        (r"\dfrac{50 - 8}{\frac {6}{3}}", "3 6 8 50", 21, {}),
        (r"48 / \frac{8}{4}", "4 8 48", 24, {}),
        ("5 - 5 + 9", "5 5 9", 9, {"zero": True}),
        ("0 * 7", "0 7", 0, {"zero": True}),
        ("3 - 5 + 9", "3 5 9", 7, {"negatives": True}),
        ("-(3 - 5) * -2 * -9", "2 3 5 9", 36, {"negatives": True}),
        ("2+3=5, 5*4=20", "2 3 4", 20, {"use_all": True}),
        ("2+3=5; 5*5=25.", "2 3 5", 25, {"use_all": True}),
        ("60+40=100,200+100=300", "40 60 200", 300, {}),
        ("100*25=2,500, 2,500+1=2,501", "1 25 100", 2501, {}),
        ("$2 + 3 = 5$\r\n\r\n$(5 + 1) \\times 4 = \\boxed{24}$", "1 2 3 4", 24, {}),
        ("1/2=1/2, 3/6=1/2, 1/2+1/2=1", "1 2 3 6", 1, {"fractions": True, "use_all": True}),
        ("4*7 = 7*4", "4 7", 28, {}),
        ("24 = 4 * 6 = 24", "4 6", 24, {}),
        ("4 * 6 = 48 / 2 = -3 * -8 = 72 * (1/3)", "4 6", 24, {}),
        ("(9 - 3) * 4\n= 6 * 4\n= 24", "3 4 9", 24, {}),
        ("(100 * 50 - 25) / 5 = 4,975 / 5 = 995", "5 25 50 100", 995, {}),
        ("100*25=2,500=2500", "25 100", 2500, {}),
        ("(1+2)*2=3*2=6, 6*4=24", "1 2 2 4", 24, {"use_all": True}),
        (r"50 \times 75 = 3{,}750, 3\,750 + 1 = 3{,}751", "1 50 75", 3751, {}),
        (r"\Biggl(9 - 3\Biggr) \cdot \bigg(4\bigg)", "3 4 9", 24, {}),
        ("**Step 1:** 9-3=6\n**Step 2:** 6*4=24", "3 4 9", 24, {"use_all": True}),
        ("step 1: 9-3=6, step 2: 6*4=24", "3 4 9", 24, {"use_all": True}),
        ("2/3=2/3, 36*2/3=24", "2 3 36", 24, {"fractions": True, "use_all": True}),
        ("2/-3=-2/3, -36*-2/3=24", "2 3 36", 24, {"fractions": True, "negatives": True}),
        ("7*7=49, 2*3=6", "2 3 7 7", 6, {}),
        ("3-5=-2, -2+9=7", "3 5 9", 7, {"negatives": True, "use_all": True}),
        (r"8/3=8/3, 3-8/3=\frac{1}{3}, 8/(1/3)=24", "3 3 8 8", 24, {"fractions": True}),
    ],
)
def test_right_answers_are_right_however_they_are_written(answer, tiles, target, rules):
    verdict = check(answer, tiles, target, **rules)
    assert (verdict.right, verdict.reason, verdict.value) == (True, None, target)


@pytest.mark.parametrize(
    ("answer", "tiles", "target", "rules", "reason"),
    [
        ("81*1", "1 1 1 81", 81, {"use_all": True}, "leaves 1 1"),
        ("6*34/11-1", "1 6 11 34", 17, {}, "204 / 11 is not"),
        ("6*34/11-1", "1 6 11 34", 17, {"fractions": True}, "193/11, not 17"),
        ("8/(3-8/3)", "3 3 8 8", 24, {}, "8 / 3 is not"),
        ("2**5", "2 5", 32, {}, "symbol '**'"),
        ("**2**5**", "2 5", 32, {}, "symbol '**'"),
        ("65//2", "2 65", 32, {}, "symbol '//'"),
        ("-3+35", "3 35", 32, {}, "--negatives"),
        ("+3*35", "3 35", 105, {}, "unary plus"),
        ("5²", "2 5 52", 52, {}, "symbol '²'"),
        ("3-5+9", "3 5 9", 7, {"fractions": True}, "3 - 5 is negative"),
        ("5-5+9", "5 5 9", 9, {}, "5 - 5 is 0"),
        ("9/(5-5)", "5 5 9", 9, {"fractions": True}, "divides by zero"),
        ("4*6", "4 7", 24, {}, "6 is not one of"),
        ("4*4", "4 7", 16, {}, "4 is used 2 times"),
        ("4*7 = 24", "4 7", 24, {}, "28, not 24"),
        ("4*7 = 24", "4 7", 28, {}, "makes 24"),
        ("4*7 = 7*5", "4 7", 28, {}, "makes 35"),
        ("4*7 = 7/0 = 28", "4 7", 28, {}, "7 / 0 divides by zero"),
        ("4*7 == 28", "4 7", 28, {}, "= has nothing"),
        ("4*7 = 7*4, 28*1 = 28", "1 4 7", 28, {}, "end with ="),
        ("1.5*4", "1 4 5", 6, {}, "'1.5' can't be a tile"),
        ("4(7)", "4 7", 28, {}, "between '4' and '('"),
        ("(4*7", "4 7", 28, {}, "( is never closed"),
        ("(4*7]", "4 7", 28, {}, "] has no matching"),
        ("4*", "4 7", 28, {}, "missing after *"),
        (" ", "4 7", 28, {}, "empty"),
        ("exit()", "4 7", 28, {}, "word 'exit'"),
    ],
)
def test_wrong_answers_say_what_is_wrong(answer, tiles, target, rules, reason):
    verdict = check(answer, tiles, target, **rules)
    assert not verdict.right
    assert reason in verdict.reason


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        (None, "no_answer"),
        (float("nan"), "no_answer"),
        (np.float32("nan"), "no_answer"),
        (pd.NA, "no_answer"),
        (" \n", "no_answer"),
        ("<answer> </answer>", "no_answer"),
        ("Let me try 2 * 3, and " * 500, "no_answer"),
        ("So it is <answer>2 * 3 * 4", "no_answer"),
        ("<answer>no such way</answer>", "unreadable"),
        ("2 ^ 3 * 99", "unreadable"),
        ("-2 * -3 * 4", "unreadable"),
        ("2 * 3 * 4 = 6 * four = 24", "unreadable"),
        (r"\frac{4}2", "unreadable"),
        ("9" * 31, "unreadable"),
        ("2 - 99", "wrong_tiles"),
        ("2+3=5, 5*5=25", "wrong_tiles"),
        ("6*4=24, 2*3=6", "wrong_tiles"),
        ("2 - 3", "unused_tiles"),
        ("2*3=6, 4=4", "unused_tiles"),
        ("2 - 3 + 4 = 24", "illegal_step"),
        ("2+3=6, 6*4=24", "illegal_step"),
        ("2*3=6, 6*4=25", "illegal_step"),
        ("2-3=-1, -1+4=3", "illegal_step"),
        ("2 * 3 * 4 = 25", "wrong_value"),
        ("2+3=5, 5*4=20", "wrong_value"),
        ("2 * 3 * 4 = 5 * 4 = 24", "wrong_value"),
        ("2 * 3 * 4 = 25 = 24", "wrong_value"),
        ("2 + 3 + 4 = 2 * 3 * 4 = 24", "wrong_value"),
        ("2 * 3 = 6 * 4 = 24", "unused_tiles"),
        ("2*3=3+4=6, 6*4=24", "illegal_step"),
        ("2 * 3 * 4 = 6 * 4 = 24", None),
        ("2*3=6, 6*4=24", None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_the_fault_is_the_first_that_applies(answer, fault):
    verdict = check(answer, [2, 3, 4], 24, use_all=True)
    assert (verdict.fault, verdict.right, verdict.reason is None) == (fault, not fault, not fault)


@pytest.mark.parametrize(
    "text",
    [
        "<think>Is it <answer>1</answer>?</think><answer>4 * 6</answer> Or \\boxed{2}.\nAnswer: 3",
        "Write <answer> tags.\n<answer>\n4 * 6\n</answer></answer> and <answer>5",
        "<answer>So we have $\\boxed{4 * 6}$.</answer>",
        "First \\boxed{1}, then \\boxed{4 * 6}, or \\boxed{\\frac{2}{\nAnswer: 3",
        "Answer: 1\n6 + 4 = 10 (no)\nAnswer: 4 * 6\r\nThe answer: 2",
        "Easy.\n**Answer:** `4 * 6`",
        "Easy.\n### Answer: 4 * 6",
        "Easy.\r\n**Answer:**\r\n\r\n4 * 6\r\n\r\nIt uses both tiles.",
        "So \\boxed{\\text{4 * 6}}",
        "Easy.\n  **ANSWER: 4 * 6**",
        "word " * 200_000 + "<answer>" + " " * 3000 + "4 * 6</answer>",
    ],
    ids=lambda text: text[:30],
)
def test_the_answer_is_the_last_block_or_else_box_or_else_line(text):
    verdict = check(text, "4 6", 24)
    assert (verdict.right, verdict.expression) == (True, "4 * 6")


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ("1+" * 10**5 + "1", "the limit is 2,000"),
        ("So: <answer>" + "1+" * 1000 + "1</answer>", "2,001 characters"),
        ("word " * 2**18 + "<answer>1</answer>", "the limit is 1,048,576"),
        ("(" * 900 + "1" + ")" * 900, "deep"),
        ("\\frac{1}{" * 51 + "1" + "}" * 51, "deep"),
    ],
    ids=["long", "long block", "long text", "deep", "deep fractions"],
)
def test_a_huge_answer_is_refused(answer, cause):
    with pytest.raises(AnswerLimitError, match=cause):
        check(answer, "1", 1)


@pytest.mark.parametrize(
    ("answer", "tiles", "target", "cause"),
    [
        ("1", "0 1", 1, "tile.*--zero"),
        ("1", "1", 0, "--target.*--zero"),
        ("1", [1.5], 1, "1.5 is not a whole number"),
        ("1", "1", 2.0**53, "is not a whole number"),
        ("1", "1", float("nan"), "nan is not a whole number"),
        ([1], "1", 1, "not text"),
    ],
)
def test_a_bad_request_is_an_error_that_is_not_blamed_on_the_answer(answer, tiles, target, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        check(answer, tiles, target)
    assert not isinstance(refusal.value, AnswerLimitError)


def test_a_verdict_is_true_exactly_when_it_is_right(recwarn):
    assert [bool(check(each, "4 6", 24)) for each in ("4 * 6", "4 + 6", None)] == [1, 0, 0]
    assert not recwarn


def test_verdicts_are_equal_only_if_they_found_the_same_answer():
    assert check("<answer>4 * 6</answer>", "4 6", 24) == check("4 * 6", "4 6", 24)
    assert check("4 x 6", "4 6", 24) != check("4 * 6", "4 6", 24)


def test_tiles_and_a_target_may_be_floats_as_pandas_gives_them():
    assert check("4 * 6", np.array([4.0, 6.0]), np.float64(24)) == check("4 * 6", [4, 6], 24)


@pytest.mark.parametrize(
    "unit",
    [
        "<think>",
        "\\boxed ",
        "<answer>",
        "</answer>",
        "\\boxed{",
        "\\boxed{{}",
        "}",
        " ",
        "\n",
        "Answer:\n",
        "`",
        "1,",
    ],
)
def test_a_megabyte_of_one_mark_is_no_answer(unit):
    # Work that grew with the square of the length would take hours here.
    text = "no way" + unit * ((2**20 - 6) // len(unit))
    assert check(text, "1", 1).fault == "no_answer"


def test_check_loads_no_heavy_library():
    code = "import sys; from pipeline.puzzles.numbers import check; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "pipeline.puzzles.numbers.grading.checking" in loaded
    assert not set(loaded) & {"numpy", "pyarrow", "pandas", "numba", "dask"}


_SYMBOLS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


def plain_steps(node, steps):
    """The value of a tree of Python's own parser. Its steps are added to `steps`."""
    if isinstance(node, ast.Constant):
        return Fraction(node.value)
    if isinstance(node, ast.UnaryOp):
        return -plain_steps(node.operand, steps)
    left, right = plain_steps(node.left, steps), plain_steps(node.right, steps)
    symbol = _SYMBOLS[type(node.op)]
    steps.append((left, symbol, right, _OPERATIONS[symbol](left, right)))
    return steps[-1][-1]


def plain_verdict(tree, target, *, fractions, zero, negatives):
    """The fault, and the value if the expression is legal."""
    if not negatives and any(isinstance(node, ast.UnaryOp) for node in ast.walk(tree)):
        return "unreadable", None
    steps = []
    try:
        value = plain_steps(tree, steps)
    except ZeroDivisionError:
        return "illegal_step", None
    for *_, result in steps:
        is_too_low = result < 0 or (result == 0 and not (zero or fractions))
        if (is_too_low and not negatives) or (result.denominator > 1 and not fractions):
            return "illegal_step", None
    return None if value == target else "wrong_value", value


def in_latex(node):
    if isinstance(node, ast.Constant):
        return str(node.value)
    if isinstance(node, ast.UnaryOp):
        return f"-{in_latex(node.operand)}"
    left, symbol, right = in_latex(node.left), _SYMBOLS[type(node.op)], in_latex(node.right)
    if symbol == "/":
        return rf"\frac{{{left}}}{{{right}}}"
    return rf"\left({left} {symbol} {right}\right)".replace("*", r"\times")


def trees(unary):
    def grown(inner):
        pairs = st.builds("({} {} {})".format, inner, st.sampled_from("+-*/"), inner)
        return st.one_of(pairs, pairs, pairs, inner.map("(-{})".format)) if unary else pairs

    texts = st.recursive(st.integers(1, 9).map(str), grown, max_leaves=8)
    return texts.map(lambda text: ast.parse(text, mode="eval").body)


def game_of(tree):
    """Its tiles, and its value if that can be a target."""
    tiles = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    value = plain_verdict(tree, 1, fractions=True, zero=True, negatives=True)[1]
    return tiles, max(1, int(value or 1))


_RULES = st.fixed_dictionaries(dict.fromkeys(["fractions", "zero", "negatives"], st.booleans()))
_FRAMES = ["%s", "I see.\n<answer>%s</answer>", "It is $\\boxed{%s}$.", "1 + 1 = 2\nAnswer: %s"]


@settings(max_examples=300)
@given(trees(unary=True), _RULES, st.sampled_from(_FRAMES), st.randoms(use_true_random=True))
def test_expressions_are_judged_as_a_plain_evaluator_judges_them(tree, rules, frame, random):
    spellings = {"*": "*x×", "/": "/÷", "-": "-−", " ": ["", " ", "\t", "\xa0"]}
    written = "".join(random.choice(spellings.get(c, c)) for c in ast.unparse(tree))
    tiles, target = game_of(tree)
    fault, value = plain_verdict(tree, target, **rules)
    for text in (written, written.replace("(", "[").replace(")", "]"), in_latex(tree)):
        verdict = check(frame % text, tiles, target, use_all=True, **rules)
        assert (verdict.fault, verdict.expression) == (fault, text)
        is_shown = value is not None and value.denominator == 1
        is_shown = is_shown and (value or rules["zero"] or rules["negatives"])
        assert verdict.value == (value if is_shown else None)


@settings(max_examples=300)
@given(trees(unary=False), _RULES, st.sampled_from([",", ", ", ";", "\n", ",\r\n"]))
def test_a_chain_is_judged_as_the_expression_that_it_works_out(tree, rules, separator):
    tiles, target = game_of(tree)
    working = check(ast.unparse(tree), tiles, target, fractions=True, negatives=True)
    if working.fault != "illegal_step" and len(working.steps) > 1:
        verdict = check(separator.join(working.steps), tiles, target, use_all=True, **rules)
        assert verdict.fault == plain_verdict(tree, target, **rules)[0]


_SCRAPS = [*"0123456789+-*/()[]{}=x.,; $`\\\n", "\\frac{", "\\boxed{", "<answer>", "</answer>"]
_SCRAPS += ["<think>", "</think>", "Answer:", "the answer is ", "**", "Step 1:", "{,}", "so it"]


@settings(max_examples=400)
@given(st.text() | st.lists(st.sampled_from(_SCRAPS), max_size=40).map("".join), _RULES)
def test_any_text_gets_a_verdict(text, rules):
    verdict = check(text, "1 2 3 4", 24, **rules)
    assert bool(verdict) == verdict.right != bool(verdict.reason) == bool(verdict.fault)


ANY = {"use_all": True, "negatives": True, "fractions": True}


@pytest.mark.parametrize(
    ("answer", "tiles", "target", "fault"),
    [
        ("10 - (20 + 3) = -13", "3 10 20", -13, None),
        ("10 - 20 + 3", "3 10 20", "-13", "wrong_value"),
        *(("9 / 4 + 5", "4 5 9", each, None) for each in (7.25, "7.25", "7,25", "58/8")),
        ("9 / 4 + 5", "4 5 9", np.float32(7.25), None),
        ("1 / 10", "1 10", 0.1, None),
        ("10 / 3 + 5 = 25/3", "3 5 10", Fraction(25, 3), None),
        ("10 / 3 + 5", "3 5 10", 25 / 3, "wrong_value"),
        ("10 / 3 + 5 = 8.33", "3 5 10", "25/3", "wrong_value"),
        ("So $\\frac{9}{4} + 5 = \\boxed{7.250}$.", "4 5 9", "29/4", None),
        ("7.25 = 29 / 4", "4 29", 7.25, None),
        ("9/4 = 2.25, 2.25 - 5 = -2.75, -2.75 * 2 = -5.5", "2 4 5 9", "-11/2", None),
        ("9/4 = 2.25, 2.25 + 9/4 = 4.5", "4 4 9 9", 4.5, None),
        ("8/3 = 2.67, 3 - 2.67 = 0.33, 8 / 0.33 = 24", "3 3 8 8", 24, "illegal_step"),
        ("7.25", "4 29", 7.25, "wrong_tiles"),
        ("+".join(map(str, range(1, 33))), range(1, 33), 528, None),
        (f"{2**62} * {2**62} / {2**61} / {2**61}", [2**62, 2**61] * 2, 4, None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_grading_takes_games_that_no_search_does(answer, tiles, target, fault):
    assert check(answer, tiles, target, **ANY).fault == fault


@pytest.mark.parametrize(
    ("tiles", "target", "rules", "cause"),
    [
        ([1] * 33, 1, ANY, "the limit is 32"),
        ([1], -1, {"fractions": True}, "--negatives"),
        ([1], "-1/2", {"negatives": True}, "--fractions"),
        ([1], -(10**18) - 1, ANY, "out of range"),
        ([1], "1,125", ANY, "write a fraction as 7.25 or 25/3"),
        *(([1], each, ANY, "not a whole number") for each in ("1/0", "1,500", "1e3", True)),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_target_that_the_rules_cannot_make_is_refused(tiles, target, rules, cause):
    with pytest.raises(InputError, match=cause):
        check("1", tiles, target, **rules)


@given(st.fractions(-(10**6), 10**6, max_denominator=10**6).filter(bool), st.integers(1, 9))
def test_a_target_is_read_exactly_however_it_is_written(target, factor):
    top, bottom = abs(target.numerator), target.denominator
    answer, tiles = f"{'-' * (target < 0)}{top} / {bottom}", [top, bottom]
    forms = [target, str(target), f" {target.numerator * factor}/{bottom * factor} "]
    assert all(check(answer, tiles, each, **ANY) for each in forms)
    is_exact = Fraction(repr(float(target))) == target
    assert check(answer, tiles, float(target), **ANY).right == is_exact


@pytest.mark.parametrize("kind", [list, tuple, np.array])
@pytest.mark.parametrize(
    ("content", "fault"),
    [
        ("<answer>4 * 6</answer>", None),
        ([{"type": "text", "text": "Answer:"}, {"type": "text", "text": "4 * 6"}], None),
        ("4 + 6", "wrong_value"),
        (None, "no_answer"),
    ],
    ids=str,
)
def test_a_chat_is_judged_by_its_last_message(kind, content, fault):
    chat = [{"role": "user", "content": "4 * 6"}, {"role": "assistant", "content": content}]
    assert check(kind(chat), [4, 6], 24).fault == fault


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("<think>Hm.</think><answer>4 * 6</answer>", None),
        ("<answer>So \\boxed{4 * 6}</answer>", None),
        *((each, "no_answer") for each in ("4 * 6", "\\boxed{4 * 6}", "Answer: 4 * 6")),
        ("4 * 6 = <answer>24</answer>", "wrong_tiles"),
    ],
)
def test_with_require_tags_only_a_block_counts(text, fault):
    assert check(text, [4, 6], 24)
    assert check(text, [4, 6], 24, require_tags=True).fault == fault


def test_a_call_of_a_tool_needs_no_content():
    call = {"role": "assistant", "tool_calls": [{"type": "function"}]}
    chat = [call, {"role": "tool", "content": "24"}, {"role": "assistant", "content": "4 * 6"}]
    assert check(chat, [4, 6], 24)
    assert check([call], [4, 6], 24).fault == "no_answer"


@pytest.mark.parametrize(
    ("target", "bottom"), [("0,125", 8), (".5", 2), ("1e-05", 10**5), ("2,5E-05", 40_000)]
)
def test_a_small_target_is_read_as_pandas_and_spreadsheets_write_it(target, bottom):
    assert check(f"1 / {bottom}", [1, bottom], target, **ANY)
    assert check(f"-1 / {bottom}", [1, bottom], f"-{target}", **ANY)


@pytest.mark.parametrize("target", ["-7.25", "-29/4"])
def test_a_target_may_be_in_full_width(target):
    assert check("-29 / 4", [4, 29], "".join(chr(ord(each) + 0xFEE0) for each in target), **ANY)
