import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.puzzles.answers import final_answer


@pytest.mark.parametrize(
    ("text", "mark"),
    [
        ("42", None),
        ("<think><answer>1</answer></think>42", None),
        ("\\boxed{1}, as the prompt opened the tag</think> no </THINK>\n42", None),
        ("<think>\\boxed{1}</think>Answer: 42", "line"),
        ("<Answer>1</Answer> <ANSWER>42</ANSWER> \\boxed{2} <answer>3", "block"),
        ("İİİ <answer>42</answer>", "block"),
        ("<answer>It is \\boxed{42}.</answer> \\boxed{2}", "box"),
        ("\\boxed{1} \\BOXED {42} \\boxed{2\nAnswer: 3", "box"),
        ("<answer>The answer is 42</answer>", "line"),
        ("Answer: 1\nOn second thoughts, FINAL ANSWER: 42\nDone.", "line"),
        ("Final answer: 1\nSo the final answer is: 42", "line"),
        ("Answer: 42\nThe answer isn't odd. Let me check the answer: 1", "line"),
        ("Here is the answer: 42", "line"),
        ("**Final Answer:** 42", "line"),
        ("**Final Answer**: 42", "line"),
        ("**The answer is 42**", "line"),
        ("The **answer** is 42", "line"),
        ("## Final answer:\r\n\r\n42\r\n\r\nDone.", "line"),
    ],
)
def test_the_final_answer_is_found(text, mark):
    answer = final_answer(text)
    assert (answer.text.strip(), answer.mark) == ("42", mark)


@pytest.mark.parametrize(
    "text", ["<think>\\boxed{42}", "<answer>42</answer><THINK>", "<think></think>42<think>"]
)
def test_reasoning_that_never_ends_leaves_no_answer(text):
    assert "never closed" in final_answer(text)


def test_the_text_around_a_mark_stays_within_its_block():
    assert final_answer("a<answer>b\\boxed{c{d}}e</answer>f") == ("c{d}", "box", "b", "e")
    assert final_answer("Answer: 12\n34\nDone").after == "\n34\nDone"


_MARKS = ["<answer>{}</answer>", "\\boxed{{{}}}", "\nFinal answer: {}\n", "\nThe answer is {}\n"]
_RANKS = dict(zip(_MARKS, [3, 2, 1, 1], strict=True))
_PIECES = st.sampled_from([*_MARKS, "<think>", "</think>", " and so on. ", "\n"])


@settings(max_examples=300)
@given(st.lists(_PIECES, max_size=12), st.sampled_from([str, str.upper, str.title]))
def test_the_last_of_the_strongest_marks_after_the_reasoning_wins(pieces, case):
    best, is_thinking = (0, None), False
    for place, piece in enumerate(pieces):
        if "think" in piece:
            best, is_thinking = (0, None), piece == "<think>"
        elif piece in _RANKS:
            best = max(best, (_RANKS[piece], place))
    answer = final_answer(case("".join(piece.format(at) for at, piece in enumerate(pieces))))
    if is_thinking:
        assert "never closed" in answer
    else:
        assert (int(answer.text) if answer.mark else None) == best[1]
