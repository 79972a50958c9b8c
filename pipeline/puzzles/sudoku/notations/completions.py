"""Finds the grids in what a language model wrote. Unlike a file's, their side is known.

Markup is removed, and the text is cut at each word of prose. In what is left, a grid is a stretch
of rows, perhaps with a header and labels. Only the form decides: clues are never consulted.
"""

import functools
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pipeline.puzzles.sudoku.notations import marks
from pipeline.puzzles.sudoku.notations.alphabets import Alphabet
from pipeline.puzzles.sudoku.notations.cells import (
    Broken,
    Puzzle,
    are_lettered,
    are_numbers,
    as_text,
    cells_of,
    is_rule,
    plain,
    read_symbols,
    words_of,
)
from pipeline.puzzles.sudoku.notations.lines import are_headings, drawn_cells
from pipeline.puzzles.sudoku.shapes import SHAPES
from pipeline.wording import counted

_SMALLEST_AREA = min(SHAPES) ** 2
_NOT_ASCII = re.compile(r"[^\x00-\x7f]{1,32}")
"""In short runs, since normalising a long run of accents takes quadratic time."""
_LATEX = (
    r"\\(?:begin\{(?:array|tabular)\}\s*+\{(?:[^{}]|\{[^{}]*+\})*+\}"
    r"|(?:begin|end|c(?:line|olor)|textcolor|[hv]space)\{[^{}]*+\}|[a-zA-Z]++|.)"
)
_MARKUP = [
    (("\\", "<"), r"\\\\(?:\[\w+\])?|\\n(?:ewline)?|<br ?/?>", "|\n"),
    (("\\",), r"\\(?:cdot\b|_|square\b)", "."),
    (("\\",), _LATEX, " "),
    (("<",), "</?[bipsu]>", ""),  # A longer tag is prose, but these would be cells.
    (("*",), r"\*\*([^*]++)\*\*|(?<![^\s|])\*(\w\w?)\*(?![^\s|])", r"\1\2"),
    (("&", "$", "~"), r"[&$~]", " "),
    # JSON with a line for each cell, and lists with several rows on a line.
    (("[",), r'(?m)^[ \t]*+("?[\w.]{1,4}"?,)\n', r"\1"),
    (("[",), r"\][ ,]*+\[", "]\n["),
    # `Row 3` and `R3` become `3.` on a new line. The bar keeps the line above from being empty.
    (("ow", "OW", "R", "r1"), r"(?i)(?:[-*•] )?\br(?:ow)?[ _]?([1-9]\d?)\b", r"|\n\1."),
]
"""Each pattern, after the texts that it needs one of, and before its replacement."""
_LABEL = re.compile(r"""[\s|"']*+([0-9]{1,2}|[A-Za-z]|[-*•])\.?(?=[\s|:)"',])\s*+[:,]?""")
_PUNCTUATED = re.compile(r"(.*\S)[.,;][ |]*+")


class _Row(NamedTuple):
    cells: Sequence[str]
    label: str = ""


def grids_in(text: str, alphabet: Alphabet) -> Iterator[Puzzle | Broken]:
    """Each grid of the alphabet's side, and each stretch of cells that fails to be one."""
    side = alphabet.side
    fewest = min(2 * side, _SMALLEST_AREA)  # Prose has numbers too, and may quote a row.
    runs = (run for run in _prose(alphabet).split(_without_markup(text)) if len(run) >= fewest)
    for rows in (rows for run in runs for rows in _stretches(run, alphabet)):
        if sum(len(row.cells) for row in rows) < fewest:
            continue
        if isinstance(cells := _whole_grids(rows, side), str):
            yield Broken("", cells)
            continue
        for start in range(0, len(cells), side**2):
            yield read_symbols(cells[start : start + side**2], "", alphabet)


def is_grid(value: list[Any]) -> bool:
    """Whether a list is the cells or the rows of one grid, and not several answers."""
    texts = [text for item in value if (text := as_text(item).strip())]
    return bool(texts) and all(map(_is_cell_or_row, texts))


def _is_cell_or_row(text: str) -> bool:
    if len(text) == 1 or are_numbers([text]):
        return True
    if len(text) > 8 * max(SHAPES) or len(cells := cells_of(text)) > max(SHAPES):
        return False
    if len(cells) <= 9:
        return are_numbers(cells)
    # A whole 4×4 is as long as a row of a 16×16, but has each of its four digits many times.
    is_small_grid = sum(map(list(cells).count, "1234")) > _SMALLEST_AREA // 2
    return not is_small_grid and (are_numbers(cells) or are_lettered(text, cells))


def _without_markup(text: str) -> str:
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: plain(run[0]), text)
    text = text.replace("\r\n", "\n")
    for signs, pattern, replacement in _MARKUP:
        if any(map(text.__contains__, signs)):
            text = re.sub(pattern, replacement, text)
    return text


@functools.cache
def _prose(alphabet: Alphabet) -> re.Pattern[str]:
    """A word that can't be cells, or a sign that is neither a blank nor a border."""
    blanks, side = "._*?·•-", alphabet.side
    words = [
        f"[0-9xX{blanks}]++",
        r"[A-Za-z](?! [a-z]{2}|'[a-z])\.?",
        "[0-9.]++[eE]",
        "null|None|nan",
    ]
    if alphabet.symbols[-1].isalpha():  # Its letters may be joined by the box, or by the row.
        cell = f"[0{''.join(alphabet.symbols)}{blanks}]"
        words += [f"{cell}{{{SHAPES[side].box_width}}}", f"(?i:{cell}){{{side - 2},}}+"]
    letter = f"[A-Za-z0-9{blanks}]"
    word = f"(?<!{letter})(?!(?:{'|'.join(words)})(?!{letter})){letter}++"
    return re.compile(rf"{word}|[^\x00-\x7f·•¦\u2500-\u257f\u2018-\u201d]")


def _stretches(text: str, alphabet: Alphabet) -> Iterator[list[_Row]]:
    """An empty line ends one, unless the grid above it is still short of cells."""
    rows: list[_Row] = []
    size = 0
    for line in text.split("\n"):
        if line := line.strip(" "):
            if (row := _row(line, alphabet)).cells:
                rows.append(row)
                size += len(row.cells)
        elif size >= alphabet.side**2:
            yield rows
            rows, size = [], 0
    yield rows


def _row(line: str, alphabet: Alphabet) -> _Row:
    """It is read without its last punctuation, or without a label, if that makes it fit."""
    if len(digits := line.replace(" ", "")) == alphabet.side <= 9 and digits.isdigit():
        return _Row(digits)  # A short cut: what follows would agree.
    if is_rule(line):
        return _Row(())
    texts = (end[1], line) if (end := _PUNCTUATED.fullmatch(line)) else (line,)
    for text in texts:
        if not len(cells := _cells_of(text, alphabet)) % alphabet.side:
            return _Row(cells)
    if label := _LABEL.match(line):
        for text in texts:
            if len(rest := _cells_of(text[label.end() :], alphabet)) == alphabet.side:
                return _Row(rest, label[1].upper())
    return _Row(drawn_cells(line, alphabet.side) or cells)


def _cells_of(text: str, alphabet: Alphabet) -> Sequence[str]:
    """Where a symbol may have two digits, `10` is one cell even in a short row."""
    cells = cells_of(text)
    return words_of(text) if isinstance(cells, str) and len(alphabet.symbols[-1]) > 1 else cells


def _whole_grids(rows: list[_Row], side: int) -> list[str] | str:
    """The cells of one or more grids, or else why the rows make none."""
    # What is short of a row at either end belongs to the prose, as in `Attempt 2:`.
    long = [at for at, row in enumerate(rows) if len(row.cells) >= side]
    rows = rows[long[0] : long[-1] + 1] if long else rows
    if len(rows) == side + 1 and are_headings([*filter(None, rows[0].cells)]):
        rows = rows[1:]
    labels = [row.label for row in rows]
    are_labels = {*labels} in ({""}, {"-"}, {"*"}, {"•"}) or are_headings(labels)
    for number, row in enumerate(rows, 1):
        if row.label and not are_labels:
            return f"row {number} has a cell too many, or the rows' labels don't count up"
        if len(row.cells) % side:
            return f"row {number} has {counted(len(row.cells), 'cell')}, not {side}"
    cells = [cell for row in rows for cell in row.cells]
    if side == marks.SIDE and marks.are_marks(text := "".join(cells)):
        return [*marks.clue_text(text)]
    return f"it has {counted(len(cells), 'cell')}, not {side**2}" if len(cells) % side**2 else cells
