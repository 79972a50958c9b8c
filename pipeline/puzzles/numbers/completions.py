"""Finds the answer in what a language model wrote. Each search is one pass over the text."""

import re
from collections import deque

_BOX = "\\boxed{"
_BRACES = re.compile(r"[{}]")
_ANSWER_LINE = re.compile(
    r"^[ \t#]*+(\*\*)?answer(\*\*:|:\*\*|:)(.*+)", re.IGNORECASE | re.MULTILINE | re.ASCII
)
_PARAGRAPH = re.compile(r"\s*+((?:[^\S\n]*+\S.*+\n?)*+)")
_PROSE = re.compile(r"[^\W\d_]{2} [^\W\d_]{2}|[\u3400-\u9fff]{2}|</?think>")


def is_prose(text: str) -> bool:
    """Whether it has words in a row, as no expression has, even in LaTeX."""
    return bool(_PROSE.search(text))


def may_be_an_equation(text: str) -> bool:
    return ("=" in text or "\N{FULLWIDTH EQUALS SIGN}" in text) and not is_prose(text)


def last_block(text: str) -> str | None:
    """What the last `<answer>` block holds. One that is never closed was cut short."""
    start = text.rfind("<answer>", 0, max(text.rfind("</answer>"), 0))
    return None if start < 0 else text[start + len("<answer>") : text.index("</answer>", start)]


def last_box(text: str) -> str | None:
    """What the last `\\boxed{}` that is closed holds."""
    end = len(text)
    while (start := text.rfind(_BOX, 0, end)) >= 0:
        depth = 0
        for brace in _BRACES.finditer(text, start, end):
            depth += 1 if brace[0] == "{" else -1
            if not depth:
                return text[start + len(_BOX) : brace.start()]
        end = start  # A box that is never closed keeps any around it from closing too.
    return None


def last_answer_line(text: str) -> str | None:
    """The rest of the last line that begins `Answer:`, or if there is none, the next paragraph."""
    if not (lines := deque(_ANSWER_LINE.finditer(text), 1)):
        return None
    bold, colon, rest = lines[0].groups()
    rest = rest.rstrip().removesuffix("**") if bold and colon == ":" else rest
    return rest if rest.strip() else _PARAGRAPH.match(text, lines[0].end())[1]  # type: ignore[index]


MARKS = (last_block, last_box, last_answer_line)
"""The ways to mark an answer, in order of precedence. A later one may lie within an earlier."""
