import ast

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.errors import InputError
from pipeline.puzzles.numbers import check
from tests.reference import numbers as plain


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
        ("100 * 25 = 2,500", "25 100", 2500, {}),
    ],
)
def test_right_answers_are_right_however_they_are_written(answer, tiles, target, rules):
    verdict = check(answer, tiles, target, **rules)
    assert (verdict.right, verdict.reason, verdict.value) == (True, None, target)


@pytest.mark.parametrize(
    ("answer", "tiles", "target", "rules", "reason"),
    [
        ("81*1", "1 1 1 81", 81, {"use_all": True}, "it leaves 1 1"),
        ("6*34/11-1", "1 6 11 34", 17, {}, "204 / 11 is not a whole number"),
        ("6*34/11-1", "1 6 11 34", 17, {"fractions": True}, "it makes 193/11, not 17"),
        ("8/(3-8/3)", "3 3 8 8", 24, {}, "8 / 3 is not a whole number"),
        ("2**5", "2 5", 32, {}, "'**' is no sign in the game"),
        ("**2**5**", "2 5", 32, {}, "'**' is no sign in the game"),
        ("65//2", "2 65", 32, {}, "'//' is no sign in the game"),
        ("-3+35", "3 35", 32, {}, "no sign in the game"),
        ("5²", "2 5 52", 52, {}, "is no sign in the game"),
        ("3-5+9", "3 5 9", 7, {"fractions": True}, "3 - 5 is negative"),
        ("5-5+9", "5 5 9", 9, {}, "5 - 5 is 0"),
        ("9/(5-5)", "5 5 9", 9, {"fractions": True}, "divides by zero"),
        ("4*6", "4 7", 24, {}, "6 is not one of the tiles 4 7"),
        ("4*4", "4 7", 16, {}, "4 is used 2 times, but was dealt 1 time"),
        ("4*7 = 24", "4 7", 24, {}, "it makes 28, not 24"),
        ("4*7 = 24", "4 7", 28, {}, "says that it makes 24"),
        ("4*7 = 7*4", "4 7", 28, {}, "one expression"),
        ("1.5*4", "1 4 5", 6, {}, "'1.5' can't be a tile"),
        ("4(7)", "4 7", 28, {}, "a sign is missing between '4' and '('"),
        ("(4*7", "4 7", 28, {}, "a ( is never closed"),
        ("(4*7]", "4 7", 28, {}, "a ] closes no bracket"),
        ("4*", "4 7", 28, {}, "a number is missing after *"),
        (" ", "4 7", 28, {}, "it is empty"),
        ("exit()", "4 7", 28, {}, "'exit' is no sign in the game"),
    ],
)
def test_wrong_answers_say_what_is_wrong(answer, tiles, target, rules, reason):
    verdict = check(answer, tiles, target, **rules)
    assert not verdict.right
    assert reason in verdict.reason


@pytest.mark.parametrize(
    ("answer", "cause"),
    [("1+" * 10**6 + "1", "the limit is 2,000"), ("(" * 900 + "1" + ")" * 900, "deep")],
    ids=["long", "deep"],
)
def test_a_huge_answer_is_refused(answer, cause):
    with pytest.raises(InputError, match=cause):
        check(answer, "1", 1)


_EXPRESSIONS = st.recursive(
    st.integers(1, 30).map(str),
    lambda inner: st.builds("({} {} {})".format, inner, st.sampled_from("+-*/"), inner),
    max_leaves=8,
).map(lambda text: ast.unparse(ast.parse(text)))


@settings(max_examples=300)
@given(_EXPRESSIONS, st.booleans(), st.data())
def test_generated_answers_are_judged_as_a_plain_reader_judges_them(text, fractions, data):
    spellings = {"*": "*x×", "/": "/÷", "-": "-−", " ": ["", " ", "\t", "\xa0"]}
    written = "".join(data.draw(st.sampled_from(spellings.get(c, c))) for c in text)
    if data.draw(st.booleans()):
        written = written.replace("(", "[").replace(")", "]")
    tiles = [node.value for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant)]
    try:
        value = plain.read(text, fractions)[0]
    except AssertionError:
        value = 0
    is_legal = value > 0 and value == int(value)
    verdict = check(written, tiles, max(1, int(value)), use_all=True, fractions=fractions)
    assert (verdict.right, verdict.value) == (is_legal, value if is_legal else None)


@settings(max_examples=500)
@given(st.text() | st.text("0123456789+-*/()[]=x., $`\\"))
def test_any_text_gets_a_verdict(text):
    verdict = check(text, "1 2 3 4", 24)
    assert verdict.right != bool(verdict.reason)
