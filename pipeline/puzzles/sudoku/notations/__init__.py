"""Sudoku's own notations, and the column of puzzles in a table.

files    chooses each file's reader, when a run is planned
tables, text, npy, opensudoku, typed    the readers, which give `pages` of puzzles
layout   what free text leaves open, settled by its first puzzle
lines    one line of free text -> a puzzle, a row, a gap or a title
blocks   rows -> grids
cells    text -> cells -> a puzzle
"""
