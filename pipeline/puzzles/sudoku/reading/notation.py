"""Turns the text of one row or one puzzle into cells, however they are spaced and bracketed."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from pipeline.options import quoted
from pipeline.puzzles.sudoku.alphabets import BLANKS, Alphabet, alphabet_of
from pipeline.puzzles.sudoku.shapes import SHAPES, SIDE_OF_AREA

SEPARATORS = " \t\r\n,;|:=+!#/\"'`<>[](){}"
SHEET_DELIMITERS = ",;\t"

_WORD = re.compile(rf"[^\s{re.escape(SEPARATORS)}\u2500-\u257f¦\u2018-\u201d]+")
_DELIMITER = re.compile(f"[{SHEET_DELIMITERS}]")
_FLOAT_ROW = re.compile(r"(?:(?:[0-9]{1,2}\.0)?[,;\t]){3,}(?:[0-9]{1,2}\.0)?\s*")
"""As pandas and NumPy write a grid's row."""
_NUMBER_LIKE = BLANKS | {f"{number:0{width}}" for number in range(100) for width in (1, 2)}
_SIZES = {*SHAPES, *SIDE_OF_AREA}
_FEWEST_NUMBERS = 12
_ROUNDED = re.compile(r"[0-9][.,][0-9]+E\+[0-9]+", re.IGNORECASE)
_LONGEST_TEXT = 2000
_PLAIN_FORMS = {**dict.fromkeys(map(ord, "–—−"), "-"), **dict.fromkeys([0xFEFF, 0x200B, 0x1A])}


class Puzzle(NamedTuple):
    alphabet: Alphabet
    grid: bytes

    @property
    def side(self) -> int:
        return self.alphabet.side

    @property
    def text(self) -> str:
        """Its canonical form."""
        return self.alphabet.text(self.grid)


class Broken(NamedTuple):
    """What was meant for a puzzle, and can't be read as one."""

    text: str
    problem: str


def broken(text: str, problem: str) -> Broken:
    return Broken(" ".join(text[:_LONGEST_TEXT].split()), problem)


def plain(text: str) -> str:
    """Undo what word processors do: ellipses, long dashes, wide digits and invisible marks."""
    if text.isascii() and "\x1a" not in text:
        return text
    return unicodedata.normalize("NFKC", text).translate(_PLAIN_FORMS)


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)


def cells_of(text: str) -> Sequence[str]:
    """The cells that the text would hold, if it were a row or a puzzle."""
    if _FLOAT_ROW.fullmatch(text):
        text = text.replace(".0", "")
    words = words_of(text)
    if all(len(word) <= 2 for word in words):
        fields = _fields(text)
        if fields is not None:
            return fields
        if len(words) >= _FEWEST_NUMBERS:
            return words
    return "".join(words)


def _fields(text: str) -> list[str] | None:
    """The cells of a spreadsheet's row, where a blank may be an empty field."""
    if "[" in text or not _DELIMITER.search(text):
        return None
    fields = [words_of(field) for field in _DELIMITER.split(text)]
    if len(fields) - 1 in _SIZES and not fields[-1]:
        fields.pop()
    if len(fields) not in _SIZES or any(len(field) > 1 for field in fields):
        return None
    return ["".join(field) for field in fields]


def number_share(cells: Sequence[str]) -> float:
    """The share of these cells that are numbers or blanks."""
    return sum(map(_NUMBER_LIKE.__contains__, cells)) / max(len(cells), 1)


def is_lettered(text: str, cells: Sequence[str]) -> bool:
    """Whether these are cells with letters among them, as on a large grid, and not prose."""
    written = "".join(cell for cell in cells if cell not in BLANKS)
    evenly_spaced = len(set(map(len, words_of(text)))) == 1
    one_case = written.isupper() or written.islower()
    return evenly_spaced and one_case and written.isascii() and written.isalnum()


def read_cells(cells: Sequence[str], text: str) -> Puzzle | Broken:
    side = SIDE_OF_AREA.get(len(cells))
    if side is None:
        return broken(text, _wrong_length(cells, text))
    alphabet = alphabet_of(cells, side)
    try:
        return Puzzle(alphabet, bytes(map(alphabet.digits.__getitem__, cells)))
    except KeyError as error:
        (symbol,) = error.args
        place = alphabet.shape.cell_name(list(cells).index(symbol))
        symbols = f"{alphabet.symbols[0]} to {alphabet.symbols[-1]}"
        return broken(text, f"{quoted(symbol)} at {place} is not a blank or one of {symbols}")


def read_text(text: str) -> Puzzle | Broken:
    """Text that is one puzzle and nothing else, on one line or several."""
    text = plain(text)
    rows = [row for row in text.splitlines() if not is_rule(row)] if "\n" in text else [text]
    cells = cells_of(" ".join(rows))
    if len(cells) not in SIDE_OF_AREA and len(cells_of(text)) in SIDE_OF_AREA:
        cells = cells_of(text)  # Its blanks are dashes.
    return read_cells(cells, text)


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


def _wrong_length(cells: Sequence[str], text: str) -> str:
    if is_rounded(text):
        return "a spreadsheet has rounded it to a number: keep the column as text"
    if not cells:
        return "it is empty"
    *smaller, largest = SIDE_OF_AREA
    sizes = f"{', '.join(map(str, smaller))} or {largest}"
    return f"it has {len(cells):,} cell{'s' * (len(cells) > 1)}, and a puzzle has {sizes}"
