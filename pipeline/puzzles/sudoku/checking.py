"""Judges an answer to one sudoku by the rules, so that any valid completion is right."""

import dataclasses
import functools
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from pipeline.errors import InputError
from pipeline.puzzles.answers import AnswerLimitError as AnswerLimitError
from pipeline.puzzles.answers import FinalAnswer, chat_text, final_answer, is_chat, within_limit
from pipeline.puzzles.sudoku.notations.cells import Broken, Puzzle, as_lists, as_text, read_text
from pipeline.puzzles.sudoku.notations.completions import grids_in
from pipeline.puzzles.sudoku.notations.completions import is_grid as is_grid
from pipeline.puzzles.sudoku.notations.single import only_puzzle
from pipeline.puzzles.sudoku.notations.tables import read_cell
from pipeline.puzzles.sudoku.shapes import SHAPES

Fault: TypeAlias = Literal["no_answer", "unreadable", "changed_clue", "incomplete", "clash"]
FAULTS: tuple[Fault, ...] = get_args(Fault)
"""The first of these that applies is an answer's fault."""
MAX_ANSWER_LENGTH = 2**16


@dataclasses.dataclass(frozen=True)
class Verdict:
    """What `check` found. It is true exactly when it is right."""

    right: bool
    reason: str | None = None
    """Which cell or house is wrong."""
    fault: Fault | None = None
    """The kind of `reason`."""
    grid: str | None = None
    """The grid that was found: one line in the puzzle's symbols, with `.` for a blank."""

    def __bool__(self) -> bool:
        return self.right


def check(answer: object, puzzle: object, *, require_tags: bool = False) -> Verdict:
    """Judge whether an answer keeps a puzzle's clues, fills its grid and has no clash.

    `answer` is a grid, a whole completion that holds one, or a list of chat messages that ends
    with one. If it is missing or can't be read, it is wrong. If it is too long, that is an
    `AnswerLimitError`. `puzzle` is what `solve` takes, or a prompt or chat that holds one grid.
    If it can't be read or its clues clash, that is a plain `InputError`.
    """
    puzzle = chat_text(puzzle) if is_chat(puzzle) else puzzle
    read = _cached_puzzle if isinstance(puzzle, str) else _valid_puzzle
    return judge(answer, read(puzzle), require_tags)


def _valid_puzzle(value: Any) -> Puzzle:
    try:
        puzzle = only_puzzle(value, None)
    except InputError:
        # Four 4×4s have the cells of an 8×8, so a text that is all cells is no prompt.
        is_prompt = isinstance(value, str) and isinstance(read_text(value), Broken)
        if not (is_prompt and isinstance(found := read_cell(value), Puzzle)):
            raise
        puzzle = found
    if clash := clue_clash(puzzle):
        raise InputError(f"the puzzle's clues clash: there are {clash}")
    return puzzle


_cached_puzzle = functools.lru_cache(maxsize=1024)(_valid_puzzle)
"""A reward function is given many answers to each prompt."""


def clue_clash(puzzle: Puzzle) -> str | None:
    """The first digit that is twice in a house, as in `two 5s in row 1`."""
    grids = np.frombuffer(puzzle.grid, np.uint8)[None]
    return dict(SHAPES[puzzle.side].clashes(grids, puzzle.alphabet.symbols)).get(0)


def judge(completion: object, puzzle: Puzzle, require_tags: bool) -> Verdict:
    """Judge the answer in a text, a chat or a list, for a puzzle that is known to be valid."""
    if isinstance(answer := final_answer(_grid_as_text(completion), require_tags), str):
        return Verdict(False, answer, "no_answer")
    if isinstance(found := _only_grid(answer, puzzle), Verdict):
        return found
    fault, reason = _fault(found, puzzle) or (None, None)
    return Verdict(not fault, reason, fault, puzzle.alphabet.text(found.grid))


def _grid_as_text(completion: object) -> object:
    """A list of cells or of rows, or a whole number, is written out. The rest is left alone."""
    value = as_lists(completion)
    try:
        if isinstance(value, list) and not any(isinstance(item, dict) for item in value):
            lines = [as_text(item).strip() or "." for item in value]
            return ("\n" if any(len(line) > 2 for line in lines) else " ").join(lines)
        return str(value) if type(value) is int else completion
    except ValueError:  # Python refuses to print thousands of digits.
        raise AnswerLimitError("the answer has a number that is too long") from None


def _only_grid(answer: FinalAnswer, puzzle: Puzzle) -> Puzzle | Verdict:
    """An answer may repeat itself and quote the puzzle, but may not offer a choice."""
    text, is_line = within_limit(answer.text, MAX_ANSWER_LENGTH), answer.mark == "line"
    if not (text := text + answer.after[:MAX_ANSWER_LENGTH] * is_line).strip():
        return Verdict(False, "it is empty", "no_answer")
    found = []
    for each in grids_in(text, puzzle.alphabet):
        found.append(each)
        if is_line and (isinstance(each, Broken) or each.grid != puzzle.grid):
            break  # An answer line runs on to the end of its grid, and no further.
    grids = {each.grid for each in found if isinstance(each, Puzzle)} - {puzzle.grid}
    if len(grids) > 1:
        return Verdict(False, f"it holds {len(grids)} different grids", "unreadable")
    if grids:
        return Puzzle(puzzle.alphabet, grids.pop())
    if problems := [each.problem for each in found if isinstance(each, Broken)]:
        return Verdict(False, problems[-1], "unreadable")
    if found:
        return puzzle
    return Verdict(False, "it holds no grid", "unreadable" if answer.mark else "no_answer")


def _fault(answer: Puzzle, puzzle: Puzzle) -> tuple[Fault, str] | None:
    name, symbols = SHAPES[puzzle.side].cell_name, ("blank", *puzzle.alphabet.symbols)
    for cell, (clue, digit) in enumerate(zip(puzzle.grid, answer.grid, strict=True)):
        if clue and digit != clue:
            return (
                "changed_clue",
                f"{name(cell)} is {symbols[digit]}, but its clue is {symbols[clue]}",
            )
        if puzzle.marks and digit and puzzle.marks[cell * puzzle.side + digit - 1] == ".":
            return "changed_clue", f"{name(cell)} is {digit}, which its pencil marks rule out"
    if 0 in answer.grid:
        return "incomplete", f"{name(answer.grid.index(0))} is blank"
    return ("clash", f"there are {clash}") if (clash := clue_clash(answer)) else None
