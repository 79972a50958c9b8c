"""Sudoku: solve, rate and explain puzzles, find duplicates, and list or count grids."""

import lazy_loader

# A command needs only its own search: the names in `__init__.pyi` load on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
