"""The tables of `sudoku solve`."""

from pipeline.search import Column, Table

STATUSES = ["unique", "multiple", "unsolvable", "invalid", "gave_up", "solved"]

_WHERE = (
    Column("source", "string", "The file's path or URL, or `stdin`, or `typed`.", "dictionary"),
    Column("line", "int64", "Where the puzzle begins, from 1. In Parquet, its row."),
)

PUZZLES = Table(
    "puzzles",
    "A row for each puzzle, in input order.",
    (
        *_WHERE,
        Column(
            "puzzle",
            "string",
            "One line, in the file's own symbols, with `.` for a blank; "
            "or its pencil marks, nine to a cell; or, if it can't be read, its text.",
        ),
        Column("side", "int32", "From 4 to 25; 0 if it can't be read.", "dictionary"),
        Column("clues", "int32", "How many cells are given.", "dictionary"),
        Column(
            "status",
            "string",
            "`unique`, `multiple`, `unsolvable`, `invalid` (clues clash, or it can't be read) or "
            "`gave_up`. Under `--limit 1`, `solved` stands for the first two.",
            "dictionary",
        ),
        Column("solutions", "int64", "How many were found, up to the limit.", "dictionary"),
        Column("solution", "string", "One of them."),
        Column(
            "guesses", "int64", "How many were made; 0 if elimination was enough.", "dictionary"
        ),
        Column("problem", "string", "Why it is invalid."),
    ),
)

NEAR_MISSES = Table(
    "near_misses",
    "For each puzzle with no solution, a row for each one clue whose removal gives it one.",
    (
        *_WHERE,
        Column("dropped", "string", "The clue's cell, such as `r3c4`.", "dictionary"),
        Column("solution", "string", "A solution of the puzzle without that clue."),
        Column("distance", "int32", "How many clues were dropped: 1.", "dictionary"),
    ),
)

SOLUTIONS = Table(
    "solutions",
    "A row for each solution of each puzzle, up to the limit.",
    (*_WHERE, Column("solution", "string", "The filled grid, written as its puzzle is.")),
)
