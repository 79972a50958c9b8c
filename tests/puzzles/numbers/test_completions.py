"""Which part of a whole completion `check` judges."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.puzzles.numbers import AnswerLimitError, check


def fault(text, **rules):
    return check(text, "2 3 4 9", 24, **rules).fault


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<think>Maybe <answer>(9-3)*4</answer></think> I give up.", "no_answer"),
        ("<think>Maybe \\boxed{(9-3)*4}</think>", "no_answer"),
        ("<think>Maybe \\boxed{(9-3)*4}, but", "no_answer"),
        ("<think>Maybe \\boxed{(9-3)*4}</think>The answer is 9 + 3.", "wrong_value"),
        ("<think>Answer: 9 + 3</think>\n(9 - 3) * 4", None),
        ("That took a while. So the final answer is **(9 - 3) * 4**.", None),
    ],
)
def test_reasoning_is_never_the_answer(text, expected):
    assert fault(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"That gives us $(9 - 3) \times 4 = \boxed{24}$, as required.", None),
        (r"With 2, 3, 4 and 9 to make 24 (9 -3) x 4 = \boxed{24}!", None),
        (r"It works (since (9 - 3) * 4 = \boxed{24}).", None),
        (r"Here it is: **(9 - 3) * 4** = **\boxed{\text{24}}**", None),
        (r"We have (\boxed{9 - 3}) \cdot \boxed{4} = 24", None),
        (r"We have \boxed{9 - 3 + 2 * 9} = 24", "wrong_tiles"),
        (r"We have \boxed{2 * 9} + \frac{4 * 3}{2}", "wrong_tiles"),
        (r"We have 24 = \boxed{(9 - 3) * 4 = 24}", None),
        ("Thus\n\\begin{aligned}\n(9-3)*4 &= 6*4 \\\\\n&= \\boxed{24}\n\\end{aligned}", None),
        ("Let me try\n9 * 3 = 27\n(9 - 3) * 4 = \\boxed{24}", None),
        ("In two steps:\n9 - 3 = 6\n6 * 4 = \\boxed{24}", None),
        ("Step 1: 9 - 3 = 6\nStep 2: 6 * 4 = \\boxed{24}", None),
        ("In two steps, 9 - 2 = 6, 6 * 4 = \\boxed{24}", "illegal_step"),
        (r"We have 9 + \boxed{2 * 3 * 4}", "wrong_value"),
        (r"We have \boxed{2 * 3 * 4} - 9 = 15, sadly", "wrong_value"),
        (r"We have \boxed{2 * 3 * 4} = 25", "wrong_value"),
        (r"We have 9 + 3 = \boxed{2 * 3 * 4}", "wrong_value"),
        (r"We have \frac{\boxed{2 * 3 * 4}}{9}", "illegal_step"),
        (r"We have -\boxed{2 * 3 * 4}", "unreadable"),
        (r"We have 9\boxed{2 * 3 * 4}", "unreadable"),
        (r"We have \boxed{2 * 3 * 4}^9", "unreadable"),
        (r"We have \boxed{2 * 3 * 4}**9", "unreadable"),
        (r"We have 9! + \boxed{2 * 3 * 4}", "unreadable"),
        ("9 + " + " " * 9999 + "\\boxed{2 * 3 * 4}", AnswerLimitError),
        ("\\boxed{2 * 3 * 4}" + " + 1" * 9999, AnswerLimitError),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_box_is_read_with_the_expression_that_it_is_part_of(text, expected):
    if expected is AnswerLimitError:
        with pytest.raises(AnswerLimitError):
            fault(text)
    else:
        assert fault(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "(9 - 3) * 4 = 24\n\\boxed{24}",
        "9 - 3 = 6\n\\boxed{6 * 4 = 24}",
        "9 - 3 = 6\n<answer>6 * 4 = 24</answer>",
        "So we get (9 - 3) * 4 = <answer>24</answer>",
        "\\boxed{9 - 3 = 5}\n6 * 4 = 24",
    ],
)
def test_working_that_a_mark_is_no_part_of_does_not_make_it_right(text):
    assert fault(text) in ("wrong_tiles", "wrong_value")


_BEFORE = ["", "x = ", "To make 24: ", "To make 24 ", "9 * 3 = 27\n- ", "9 + 2 = 11\n\n", "1. "]
_BEFORE += ["Here it is—", "*Try 2*\n", "It is in the box ", "答案是", "27\n===\n", "(see 3) "]
_AFTER = [
    "",
    ".",
    "!",
    " (= 24)",
    " (4 tiles)",
    " - as required",
    "\n- 9 - 3 = 6",
    "\n---\n2",
    ", 3",
]
_WRAPPERS = ["%s", "$%s$", "**%s**", "\\[ %s \\]", "$$\n%s\n$$", "`%s`", "(%s)"]


@settings(max_examples=300)
@given(
    st.sampled_from(_BEFORE),
    st.sampled_from(_WRAPPERS),
    st.sampled_from(_AFTER),
    st.sampled_from(["\\boxed{%s}", "%s = \\boxed{24}", "\\boxed{%s} = 24", "24 = \\boxed{%s}"]),
    st.sampled_from(["(9 - 3) * 4", "2 \\times 3 \\times 4", "9 + 3", "4 * 6", "\\frac{9}{2}"]),
)
def test_the_prose_around_a_box_changes_no_verdict(before, wrapper, after, boxed, expression):
    assert fault(before + wrapper % (boxed % expression) + after) == fault(expression)


@pytest.mark.slow
@pytest.mark.parametrize(
    "unit", [" ", "\n", " \n", "(", "}", "} ", "1", "-", "**", "a", "\\a", "= "]
)
def test_a_megabyte_beside_a_box_is_passed_over(unit):
    # Work that grew with the square of the length would take hours here.
    filler = unit * (2**19 // len(unit) - 20)
    assert fault(f"{filler}: 6 * 4 = \\boxed{{24}}.{filler}") == "wrong_tiles"


@pytest.mark.parametrize(
    "text", [r"\sqrt{\boxed{3 * 8}}", r"<thinking>\boxed{3 * 8}</thinking> No."]
)
def test_a_box_under_a_root_or_in_reasoning_is_not_the_answer(text):
    assert not check(text, [3, 8], 24)
