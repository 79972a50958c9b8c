"""Sudoku's own notations, and the column of puzzles in a table.

- `files` chooses each file's reader when a run is planned: that of `tables`, `text`, `npy`,
  `opensudoku` or `typed`. Each gives `pages` of puzzles.
- For a table, `columns` finds the header and the puzzles' column.
- For free text, `layout` settles what single lines leave open. `lines` tells what each line is,
  and `blocks` gathers rows into grids.
- `cells` turns text into a puzzle, with `alphabets` and `marks`. `drawing` turns it back.
- `single` reads one puzzle from a string, and `completions` the grids in a model's answer.
"""
