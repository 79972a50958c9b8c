"""The searches of sudoku: `solve`, `grids` and `make`."""
