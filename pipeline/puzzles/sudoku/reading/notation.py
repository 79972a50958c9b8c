"""Turns the text of one row or one puzzle into cells, however they are spaced and bracketed."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from pipeline.options import quoted
from pipeline.puzzles.sudoku import marks
from pipeline.puzzles.sudoku.alphabets import BLANKS, Alphabet, alphabet_of, numbers
from pipeline.puzzles.sudoku.shapes import SHAPES, SIDE_OF_AREA, sides_beside
from pipeline.wording import counted, either

SEPARATORS = " \t\r\n,;|:=+!#/\"'`<>[](){}"
SHEET_DELIMITERS = ",;\t"

_WORD = re.compile(rf"[^\s{re.escape(SEPARATORS)}\u2500-\u257f¦\u2018-\u201d]+")
DELIMITER = re.compile(f"[{SHEET_DELIMITERS}]")
FLOAT = re.compile(r"[0-9]{1,2}\.0+(?![0-9eE])|[0-9](?:\.[0-9]+)?[eE]\+0[01]|nan|NaN|null|None")
"""As programs and spreadsheets may write a cell: `8.0`, `8.000e+00`, `8E+00`, or `NaN` for none."""
_CODE = re.compile(r"^\s*\w+\s*=\s*(?:[\w.]+\()?(?=\[)|\[/?code\]", re.IGNORECASE)
"""What is pasted with a grid from a program or a forum: `board = ` and `[code]`."""
HODOKU = re.compile(r"\s*:[0-9]{4}[^:]*:[^:]*:([^:]*)(?::([^:]*))?")
"""A line of HoDoKu's library: a technique, its digits, the grid, and the candidates struck."""
_NUMBER_LIKE = BLANKS | {f"{number:0{width}}" for number in range(100) for width in (1, 2)}
_FEWEST_NUMBERS = 12
_ROUNDED = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+", re.IGNORECASE)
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


def cells_of(text: str, side: int = 9) -> Sequence[str]:
    """The cells that the text would hold, if it were a row or a puzzle in a file of this side."""
    if text.isdigit() or _WORD.fullmatch(text):
        return text
    text = _with_whole_numbers(text)
    words = words_of(text)
    if all(len(word) <= 2 for word in words):
        fields = _fields(text, side)
        if fields is not None:
            return fields
        if len(words) >= _FEWEST_NUMBERS or len(words) == side == 10:
            return words
    return "".join(words)


def _with_whole_numbers(text: str) -> str:
    """Only if it is all numbers, and more than three: `1.0 2.0 3.0` is nine cells."""
    whole = FLOAT.sub(lambda cell: "0" if cell[0].isalpha() else f"{float(cell[0]):g}", text)
    if whole == text:
        return text
    words = words_of(whole)
    has_four = len(words) > 3 or len(DELIMITER.findall(text)) >= 3
    return whole if has_four and all(word.isdigit() and len(word) <= 2 for word in words) else text


def _fields(text: str, side: int) -> list[str] | None:
    """The cells of a spreadsheet's row, where a blank may be an empty field."""
    if "[" in text or not DELIMITER.search(text):
        return None
    fields = [words_of(field) for field in DELIMITER.split(text)]
    sizes = {*sides_beside(side), *SIDE_OF_AREA}
    if len(fields) - 1 in sizes and len(fields) != side and not fields[-1]:
        fields.pop()
    if len(fields) not in sizes or any(len(field) > 1 for field in fields):
        return None
    return ["".join(field) for field in fields]


def are_numbers(cells: Sequence[str]) -> bool:
    """Whether there are cells, and each is a number or a blank."""
    return bool(cells) and _NUMBER_LIKE.issuperset(cells)


def are_mostly_numbers(cells: Sequence[str], share: float = 0.7) -> bool:
    """Tells cells that have a typo among them from prose."""
    return sum(map(_NUMBER_LIKE.__contains__, cells)) > share * len(cells)


def is_lettered(text: str, cells: Sequence[str]) -> bool:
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
    alphabet = alphabet_of(cells, side)
    try:
        return Puzzle(alphabet, bytes(map(alphabet.digits.__getitem__, cells)))
    except KeyError as error:
        (symbol,) = error.args
        place = SHAPES[side].cell_name(list(cells).index(symbol))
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


def numbers_the_columns(cells: Sequence[str]) -> bool:
    """Whether these count up from 0, as pandas heads columns, or from 1."""
    first = int(cells[0] == "1")
    return cells[0] in ("0", "1") and all(cell == str(at) for at, cell in enumerate(cells, first))


def is_rounded(text: str) -> bool:
    """Whether this is what a spreadsheet leaves of a long run of digits."""
    return bool(_ROUNDED.fullmatch(text.strip()))


def _wrong_length(cells: Sequence[str], text: str, usual_side: int | None) -> str:
    if is_rounded(text):
        return "a spreadsheet has rounded it to a number: keep the column as text"
    if not cells:
        return "it is empty"
    if side := SIDE_OF_AREA.get(len(cells)):
        return f"it has {len(cells)} cells: side {side} is read only in a file of its own"
    if len(cells) == marks.LENGTH:
        return "it has 729 cells, but as pencil marks each would be its own place's digit or a dot"
    sizes = either(side * side for side in sides_beside(usual_side))
    return f"it has {counted(len(cells), 'cell')}, and a puzzle has {sizes}"
