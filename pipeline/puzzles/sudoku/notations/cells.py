"""Turns the text of one row or one puzzle into cells, however they are spaced and bracketed."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

from pipeline.options import quoted
from pipeline.puzzles.answers import chat_text, is_chat
from pipeline.puzzles.sudoku.notations import marks
from pipeline.puzzles.sudoku.notations.alphabets import BLANKS, Alphabet, alphabet_of, numbers
from pipeline.puzzles.sudoku.shapes import SHAPES, SIDE_OF_AREA, sides_beside
from pipeline.wording import counted, either

SEPARATORS = " \t\r\n,;|:=+!#/\"'`<>[](){}"
NUMBERS = BLANKS | {f"{number:0{width}}" for number in range(100) for width in (1, 2)}
"""The cells that have no letter."""

_WORD = re.compile(rf"[^\s{re.escape(SEPARATORS)}\u2500-\u257f¦\u2018-\u201d]+")
_DELIMITER = re.compile("[,;\t]")
_FLOAT = re.compile(r"[0-9]{1,2}\.0+(?![0-9eE])|[0-9](?:\.[0-9]+)?[eE]\+0[01]|nan|NaN|null|None")
"""As programs and spreadsheets may write a cell: `8.0`, `8.000e+00`, `8E+00`, or `NaN` for none."""
_FLOAT_OR_WORD = re.compile(rf"[0-9.]+[eE]\+0[01]|{_WORD.pattern}")
_CODE = re.compile(r"^\s*\w+\s*=\s*(?:[\w.]+\()?(?=\[)|\[/?code\]", re.IGNORECASE)
"""What is pasted with a grid from a program or a forum: `board = ` and `[code]`."""
HODOKU = re.compile(r"\s*:[0-9]{4}[^:]*:[^:]*:([^:]*)(?::([^:]*))?")
"""A line of HoDoKu's library: a technique, its digits, the grid, and the candidates struck."""
_FEWEST_NUMBERS = 10
_ROUNDED = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+", re.IGNORECASE)
ROUNDED_PROBLEM = "a spreadsheet has rounded it to a number: keep the column as text"
_LONGEST_TEXT = 2000
_PLAIN_FORMS = {**dict.fromkeys(map(ord, "–—−"), "-"), **dict.fromkeys([0xFEFF, 0x200B, 0x1A])}


class Puzzle(NamedTuple):
    alphabet: Alphabet
    grid: bytes
    marks: str = ""
    """Its pencil marks, if they allow less than its clues do."""

    @property
    def side(self) -> int:
        return self.alphabet.side

    @property
    def text(self) -> str:
        """Its canonical form."""
        return self.marks or self.alphabet.text(self.grid)


class Broken(NamedTuple):
    """What was meant for a puzzle, and can't be read as one."""

    text: str
    problem: str


class Entry(NamedTuple):
    line: int
    content: Puzzle | Broken


def broken(text: str, problem: str) -> Broken:
    return Broken(" ".join(text[:_LONGEST_TEXT].split()), problem)


def plain(text: str) -> str:
    """Without code, and word processors' ellipses, long dashes, wide digits and invisible marks."""
    text = _CODE.sub("", text) if "[" in text else text
    if text.isascii() and "\x1a" not in text:
        return text
    return unicodedata.normalize("NFKC", text).translate(_PLAIN_FORMS)


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


def cells_of(text: str) -> Sequence[str]:
    """The cells that the text would hold, if it were a row or a puzzle."""
    if text.isdigit() or _WORD.fullmatch(text):
        return text
    fields = fields_of(text)
    if len(fields) in (*SHAPES, *SIDE_OF_AREA) and all(len(field) <= 2 for field in fields):
        return fields
    words = _whole_numbers(_FLOAT_OR_WORD.findall(text))
    # `1.0 2.0 3.0` is nine cells, and `12 34` is four.
    if len(words) <= 3 or not NUMBERS.issuperset(words):
        words = words_of(text)
    longest = max(map(len, words), default=0)
    return (
        words
        if longest == 1 or (longest == 2 and len(words) >= _FEWEST_NUMBERS)
        else "".join(words)
    )


def fields_of(text: str, by_spaces: bool = False) -> list[str]:
    """Those of a spreadsheet's row, where a blank may be an empty field."""
    if "[" in text or "{" in text or not (by_spaces or _DELIMITER.search(text)):
        return []
    fields = _DELIMITER.split(text) if _DELIMITER.search(text) else text.split()
    return _whole_numbers([field.strip(" \"'|()") for field in fields])


def _whole_numbers(fields: list[str]) -> list[str]:
    """Beside another kind of blank, `NaN` is a clue that was lost."""
    if NUMBERS.issuperset(fields):
        return fields
    blank = "0" if BLANKS.isdisjoint(fields[1:-1]) else ""
    return [
        (blank or field if field.isalpha() else f"{float(field):g}")
        if _FLOAT.fullmatch(field)
        else field
        for field in fields
    ]


def as_lists(value: Any, depth: int = 3) -> Any:
    """Arrays and tuples become lists. pandas gives a list of rows as an array of arrays."""
    value = value.tolist() if hasattr(value, "tolist") else value
    is_list = depth and isinstance(value, list | tuple)
    return [as_lists(item, depth - 1) for item in value] if is_list else value


def as_text(value: Any, depth: int = 0) -> str:
    """A table's cell, which may be a list of cells or of rows, with null for a blank, or a chat."""
    if isinstance(value, list) and depth < 2:
        if not depth and is_chat(value):
            return chat_text(value)
        return " ".join(as_text(item, depth + 1).strip() or "." for item in value)
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None or value != value else str(value)


def are_numbers(cells: Sequence[str]) -> bool:
    """Whether there are cells, and each is a number or a blank."""
    return bool(cells) and NUMBERS.issuperset(cells)


def are_lettered(text: str, cells: Sequence[str]) -> bool:
    """Whether these are cells with letters among them, as on a large grid, and not prose."""
    written = "".join(cell for cell in cells if cell not in BLANKS)
    evenly_spaced = len(set(map(len, words_of(text)))) == 1
    one_case = written.isupper() or written.islower()
    return evenly_spaced and one_case and written.isascii() and written.isalnum()


def read_cells(cells: Sequence[str], text: str, usual_side: int | None = None) -> Puzzle | Broken:
    if len(cells) == marks.LENGTH and marks.are_marks("".join(cells)):
        return Puzzle(numbers(marks.SIDE), *marks.clues_and_marks("".join(cells)))
    side = SIDE_OF_AREA.get(len(cells))
    if side is None or side not in sides_beside(usual_side):
        return broken(text, _wrong_length(cells, text, usual_side))
    return read_symbols(cells, text, alphabet_of(cells, side))


def read_symbols(cells: Sequence[str], text: str, alphabet: Alphabet) -> Puzzle | Broken:
    try:
        return Puzzle(alphabet, bytes(map(alphabet.digits.__getitem__, cells)))
    except KeyError as error:
        (symbol,) = error.args
        place = SHAPES[alphabet.side].cell_name(list(cells).index(symbol))
        symbols = f"{alphabet.symbols[0]} to {alphabet.symbols[-1]}"
        return broken(text, f"{quoted(symbol)} at {place} is not a blank or one of {symbols}")


def read_text(text: str, usual_side: int | None = None) -> Puzzle | Broken:
    """Text that is one puzzle and nothing else, on one line or several."""
    text = plain(text)
    if line := HODOKU.match(text):
        return _read_hodoku(line[1], (line[2] or "").split(), text)
    rows = [row for row in text.splitlines() if not is_rule(row)] if "\n" in text else [text]
    cells = cells_of(" ".join(rows))
    if len(cells) not in SIDE_OF_AREA and len(cells_of(text)) in SIDE_OF_AREA:
        cells = cells_of(text)  # Its blanks are dashes.
    return read_cells(cells, text, usual_side)


def _read_hodoku(grid: str, struck: list[str], text: str) -> Puzzle | Broken:
    """A digit after `+` was placed by the player, and counts as a clue."""
    puzzle = read_cells(cells_of(grid), text, marks.SIDE)
    if isinstance(puzzle, Broken) or not struck:
        return puzzle
    odd = [word for word in struck if not re.fullmatch("[1-9]{3}", word)]
    if odd or puzzle.side != marks.SIDE:
        word = quoted((odd or struck)[0])
        return broken(
            text, f"the struck candidate {word} is not a digit, a row and a column of a 9×9"
        )
    return read_cells(marks.struck_marks(puzzle.grid, struck), text)


def is_rule(text: str) -> bool:
    """Whether a line could be a border drawn round or between the boxes."""
    return not any(map(str.isalnum, text)) and bool(re.search("[-=~\u2500\u2501\u2550]", text))


def is_rounded(text: str) -> bool:
    """Whether this is what a spreadsheet leaves of a long run of digits."""
    return bool(_ROUNDED.fullmatch(text.strip()))


def _wrong_length(cells: Sequence[str], text: str, usual_side: int | None) -> str:
    if is_rounded(text):
        return ROUNDED_PROBLEM
    if not cells:
        return "it is empty"
    if side := SIDE_OF_AREA.get(len(cells)):
        return f"it has {len(cells)} cells: side {side} is read only in a file of its own"
    if len(cells) == marks.LENGTH:
        return "it has 729 cells, but as pencil marks each would be its own place's digit or a dot"
    sizes = either(side * side for side in sides_beside(usual_side))
    return f"it has {counted(len(cells), 'cell')}, and a puzzle has {sizes}"
