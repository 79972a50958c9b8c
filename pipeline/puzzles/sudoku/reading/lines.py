"""Tells what one line of free text is: a puzzle, a row of one, a gap or a title."""

import enum
import re
from collections.abc import Sequence
from typing import NamedTuple

from pipeline.puzzles.sudoku.alphabets import BLANKS
from pipeline.puzzles.sudoku.reading.notation import (
    HODOKU,
    SHEET_DELIMITERS,
    cells_of,
    is_lettered,
    is_rule,
    number_share,
    numbers_the_columns,
    plain,
    words_of,
)
from pipeline.puzzles.sudoku.shapes import SHAPES, SIDE_OF_AREA, sides_beside

_COMMENT = re.compile(r"[ \t\"]*(?:%|#|//|```)")
_REMARK = re.compile(r"(?:#|//).*", re.DOTALL)
_USUAL_FIELDS = re.compile(r"((?:[0-9]?[,;\t]){8}[0-9]?)[ \r\n]*")
_USUAL_ROW = re.compile(r"([0-9.](?: ?[0-9.]){8})[ \r\n]*")
# With dots or dashes, which are also blanks, a date must be longer than a row.
_DAY = r"(?:19|20)\d\d[-.]\d\d[-.]\d\d|\d\d[-.]\d\d[-.](?:19|20)\d\d"
_SLASHED_DAY = r"(?:19|20)\d\d/\d\d?/\d\d?|\d\d?/\d\d?/(?:19|20)?\d\d"
_TIME = r"[ T]\d\d?:\d\d[\d:.+-]* ?(?:[AP]M|Z|UTC)?"
_DATE = re.compile(rf'[\s"]*(?:{_DAY}|{_SLASHED_DAY})(?:{_TIME})?[\s",;:]*')
_MOSTLY = 0.7
_LONGEST_ROW = 29
_SMALL_PUZZLE_CELLS = BLANKS | set("1234")


class Kind(enum.Enum):
    PUZZLE = enum.auto()
    ROW = enum.auto()
    GAP = enum.auto()
    """A blank line, a comment or a border: it may fall inside a block."""
    TITLE = enum.auto()


class Line(NamedTuple):
    number: int
    kind: Kind
    text: str = ""
    cells: Sequence[str] = ()
    sound: bool = True
    """Whether all its characters could be cells."""
    words: Sequence[str] = ()
    """Its puzzles, if they are words among others."""


def is_comment(text: str) -> bool:
    return bool(_COMMENT.match(text))


def long_word(side: int) -> int:
    """The length from which a word is too long to be a row, a count or a rating."""
    return 13 if side == 4 else max(SHAPES) + 1


def fits_side_four(cells: Sequence[str]) -> bool:
    return _SMALL_PUZZLE_CELLS.issuperset(cells)


def repeats_a_clue(cells: Sequence[str]) -> bool:
    clues = [cell for cell in cells if cell not in BLANKS]
    return len(set(clues)) < len(clues)


def classify(text: str, side: int, number: int) -> Line:
    """By the first rule that fits. `side` is the file's, and settles what the line alone can't."""
    if is_comment(text) or not text.strip(" \r\n"):
        return Line(number, Kind.GAP)
    if row := _USUAL_ROW.fullmatch(text):  # Two short cuts: what follows would agree.
        return Line(number, Kind.ROW, row[1], row[1].replace(" ", ""))
    if side == 9 and (row := _USUAL_FIELDS.fullmatch(text)):
        return Line(number, Kind.ROW, row[1], re.split(f"[{SHEET_DELIMITERS}]", row[1]))
    text = plain(text)
    if HODOKU.match(text):
        return Line(number, Kind.PUZZLE, text, "." * 81, words=[text])
    if _DATE.fullmatch(text):
        return Line(number, Kind.TITLE)
    if fields := _row_with_a_word(text, side):
        return Line(number, Kind.ROW, text.strip(), fields, sound=False)
    words = _puzzle_words(text, side)
    text = _REMARK.sub("", text).strip(" \r\n")
    cells = cells_of(text, side)
    share = number_share(cells)
    sound = share == 1 or (
        (len(cells) >= 16 or len(cells) == side > 9) and is_lettered(text, cells)
    )
    # A long word may be only part of a puzzle that has a space or two in it.
    if words and not (sound and len(cells) == side * side):
        return Line(number, Kind.PUZZLE, words[0], words[0], words=words)
    if not words and not any(map(str.isalnum, text)):
        return Line(number, _clueless_kind(text, cells, side), text, cells)
    if words or _is_spaced_puzzle(cells, side, share, sound):
        return Line(number, Kind.PUZZLE, text, cells)
    near_side = side >= 16 and abs(len(cells) - side) <= 2 and len(words_of(text)) == 1
    is_row = share > _MOSTLY or near_side or (sound and len(cells) in sides_beside(side))
    if is_row and len(cells) <= _LONGEST_ROW:
        return Line(number, Kind.ROW, text, cells, sound)
    return Line(number, Kind.TITLE)


def _row_with_a_word(text: str, side: int) -> list[str] | None:
    """A spreadsheet's row in which one cell holds the likes of `n/a` or `#REF!`."""
    fields = [field.strip(' "\r\n') or "." for field in re.split(f"[{SHEET_DELIMITERS}]", text)]
    if len(fields) not in sides_beside(side) or len(fields) < 8:
        return None
    words = [field for field in fields if len(field) > 2]
    clues = sum(map(str.isdigit, fields))
    is_title = words == fields[:1] and clues < 2  # Such as `Puzzle,1,,,,,,,`
    is_one_word = len(words) == 1 and len(words[0]) < 16 and any(map(str.isalpha, words[0]))
    return fields if is_one_word and clues and not is_title else None


def _is_spaced_puzzle(cells: Sequence[str], side: int, share: float, sound: bool) -> bool:
    """It has more cells than a row has, or sixteen that are no row of a 16×16."""
    if len(cells) == 16 and share == 1:
        return side == 4 or (fits_side_four(cells) and (side != 16 or repeats_a_clue(cells)))
    is_data = share > _MOSTLY or (sound and _is_area(len(cells), side))
    return len(cells) > _LONGEST_ROW and is_data and not numbers_the_columns(cells)


def _clueless_kind(text: str, cells: Sequence[str], side: int) -> Kind:
    """A line with no letter or digit is a gap, unless it is a row or a grid of one blank."""
    if len(set(cells)) != 1 or cells[0] not in BLANKS or "+" in text:
        return Kind.GAP
    if _is_area(len(cells), side) and (len(cells) != 16 or side == 4):
        return Kind.PUZZLE if cells[0] in (".", "_") and not is_rule(text) else Kind.GAP
    return Kind.ROW if len(cells) in sides_beside(side) else Kind.GAP


def _puzzle_words(text: str, side: int) -> list[str]:
    """The first long word of cells among ids, ratings and remarks, and any unsolved like it."""
    words = [
        word
        for word in words_of(text)
        if len(word) >= long_word(side) and not _is_border(word, side)
    ]
    likely = [word for word in words if _is_meant_for_a_puzzle(word, side)]
    likely = likely or [word for word in words if number_share(word) > 0.9]
    others = [word for word in likely[1:] if len(word) == len(likely[0])]
    return likely[:1] + [word for word in others if not BLANKS.isdisjoint(word)]


def _is_area(count: int, side: int) -> bool:
    return SIDE_OF_AREA.get(count) in sides_beside(side)


def _is_border(word: str, side: int) -> bool:
    is_empty_grid = _is_area(len(word), side) and set(word) in ({"."}, {"_"})
    return not is_empty_grid and not any(map(str.isalnum, word))


def _is_meant_for_a_puzzle(word: str, side: int) -> bool:
    share = number_share(word)
    if share == 1 or (
        (len(word) > 200 or len(word) == side * side > 81) and is_lettered(word, word)
    ):
        return True
    near_area = abs(len(word) - side * side) <= side // 2
    return near_area and (share > _MOSTLY or side >= 9)
