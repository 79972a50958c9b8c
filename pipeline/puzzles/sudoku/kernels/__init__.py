"""The compiled loops of sudoku."""
