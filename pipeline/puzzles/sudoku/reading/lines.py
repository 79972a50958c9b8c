"""Tells what one line of free text is, by the first of these rules that fits.

1. An empty line or a comment is a gap, and a date is a title.
2. A line of HoDoKu's is a puzzle.
3. A spreadsheet's row with a word in one cell is a spoilt row.
4. A long word of cells is a puzzle, whatever stands beside it.
5. A line with no letter or digit is a gap, unless it is a row or a grid of one blank.
6. A line of cells is a puzzle if it is too long for a row, and else a row.
7. Anything else is a title.
"""

import enum
import re
from collections.abc import Sequence
from typing import NamedTuple

from pipeline.puzzles.sudoku.alphabets import BLANKS
from pipeline.puzzles.sudoku.reading.notation import (
    DELIMITER,
    FLOAT,
    HODOKU,
    are_mostly_numbers,
    are_numbers,
    cells_of,
    is_lettered,
    is_rule,
    numbers_the_columns,
    plain,
    words_of,
)
from pipeline.puzzles.sudoku.shapes import SHAPES, SIDE_OF_AREA, sides_beside

_COMMENT = re.compile(r"[ \t\"]*(?:%|#|//|```)")
_REMARK = re.compile(r"(?:#|//).*", re.DOTALL)
_USUAL_FIELDS = re.compile(r"((?:[0-9]?[,;\t]){8}[0-9]?)[ \r\n]*")
_USUAL_PUZZLE = re.compile(r"(?=\.*+[0-9])([0-9.]{81})[ \r\n]*")
_USUAL_ROW = re.compile(r"([0-9.](?: ?[0-9.]){8})[ \r\n]*")
# With dots or dashes, which are also blanks, a date must be longer than a row.
_DAY = r"(?:19|20)\d\d[-.]\d\d[-.]\d\d|\d\d[-.]\d\d[-.](?:19|20)\d\d"
_SLASHED_DAY = r"(?:19|20)\d\d/\d\d?/\d\d?|\d\d?/\d\d?/(?:19|20)?\d\d"
_TIME = r"[ T]\d\d?:\d\d[\d:.+-]* ?(?:[AP]M|Z|UTC)?"
_DATE = re.compile(rf'[\s"]*(?:{_DAY}|{_SLASHED_DAY})(?:{_TIME})?[\s",;:]*')
_LONGEST_ROW, _LONGEST_ID = 29, 200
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
    """`side` is the file's, and settles what the line alone can't."""
    if is_comment(text) or not text.strip(" \r\n"):
        return Line(number, Kind.GAP)
    if puzzle := _USUAL_PUZZLE.fullmatch(text):  # Three short cuts: what follows would agree.
        return Line(number, Kind.PUZZLE, puzzle[1], puzzle[1], words=[puzzle[1]])
    if row := _USUAL_ROW.fullmatch(text):
        return Line(number, Kind.ROW, row[1], row[1].replace(" ", ""))
    if side == 9 and (row := _USUAL_FIELDS.fullmatch(text)):
        return Line(number, Kind.ROW, row[1], DELIMITER.split(row[1]))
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
    sound = are_numbers(cells) or (len(cells) in _lettered_sizes(side) and is_lettered(text, cells))
    # A long word may be only part of a puzzle that has a space or two in it.
    if words and not (sound and len(cells) == side * side):
        return Line(number, Kind.PUZZLE, words[0], words[0], words=words)
    if not words and not any(map(str.isalnum, text)):
        return Line(number, _clueless_kind(text, cells, side), text, cells)
    is_spoilt_row = side >= 16 and abs(len(cells) - side) <= 2 and len(words_of(text)) == 1
    if sound or is_spoilt_row or are_mostly_numbers(cells):
        return Line(number, _kind_by_length(cells, side), text, cells, sound)
    return Line(number, Kind.TITLE)


def _row_with_a_word(text: str, side: int) -> list[str] | None:
    """A spreadsheet's row in which one cell holds the likes of `n/a` or `#REF!`."""
    fields = DELIMITER.split(text)
    if len(fields) < 8 or len(fields) not in sides_beside(side):
        return None
    fields = [field.strip(' "[]\r\n') or "." for field in fields]
    words = [field for field in fields if len(field) > 2 and not FLOAT.fullmatch(field)]
    if not BLANKS.isdisjoint(fields):  # Beside other blanks, `NaN` is a clue that was lost.
        words = words or [field for field in fields if len(field) > 2 and field.isalpha()]
    clues = sum(map(str.isdigit, fields))
    is_title = words == fields[:1] and clues < 2  # Such as `Puzzle,1,,,,,,,`
    is_one_word = len(words) == 1 and len(words[0]) < 16 and any(map(str.isalpha, words[0]))
    return fields if is_one_word and clues and not is_title else None


def _puzzle_words(text: str, side: int) -> list[str]:
    """The first that is meant for a puzzle, and any unsolved ones of its length after it."""
    shortest = long_word(side)
    long = [word for word in words_of(text) if len(word) >= shortest]
    if not long:
        return []
    long = [word for word in long if any(map(str.isalnum, word)) or _is_empty_grid(word, side)]
    first, *rest = (
        [word for word in long if _is_all_cells(word) or _is_about_as_long(word, side)]
        or [word for word in long if are_mostly_numbers(word, 0.9)]
        or [""]
    )
    others = [word for word in rest if len(word) == len(first) and not BLANKS.isdisjoint(word)]
    return [first, *others] if first else []


def _is_all_cells(word: str) -> bool:
    return are_numbers(word) or (len(word) > _LONGEST_ID and is_lettered(word, word))


def _is_about_as_long(word: str, side: int) -> bool:
    """As a puzzle. Ordinary words may be as long as a small one."""
    return abs(len(word) - side**2) <= side // 2 and (side >= 9 or are_mostly_numbers(word))


def _clueless_kind(text: str, cells: Sequence[str], side: int) -> Kind:
    if _is_empty_grid(cells, side) and not is_rule(text) and "+" not in text:
        return Kind.PUZZLE
    is_one_blank = len(set(cells)) == 1 and cells[0] in BLANKS and "+" not in text
    is_row = len(cells) in sides_beside(side) and (len(cells), side) != (16, 4)
    return Kind.ROW if is_one_blank and is_row else Kind.GAP


def _kind_by_length(cells: Sequence[str], side: int) -> Kind:
    """Sixteen cells are a 4×4 if they can't be a row of the file's grids."""
    if len(cells) > _LONGEST_ROW:
        return Kind.TITLE if numbers_the_columns(cells) else Kind.PUZZLE
    is_small = side == 4 or (fits_side_four(cells) and (side != 16 or repeats_a_clue(cells)))
    return Kind.PUZZLE if len(cells) == 16 and are_numbers(cells) and is_small else Kind.ROW


def _is_empty_grid(cells: Sequence[str], side: int) -> bool:
    sides = [each for each in sides_beside(side) if each != 4 or side == 4]
    return SIDE_OF_AREA.get(len(cells)) in sides and set(cells) in ({"."}, {"_"})


def _lettered_sizes(side: int) -> list[int]:
    return [size for each in {side, 16, 25} if each > 9 for size in (each, each * each)]
