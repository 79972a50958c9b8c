"""The puzzles. Each package's `__all__` is public, and the modules inside it are private."""

import pkgutil
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pipeline.search import Search

_REGISTRY = {
    "numbers reach": "pipeline.puzzles.numbers:Reach",
    "numbers solutions": "pipeline.puzzles.numbers:Solutions",
    "numbers brute": "pipeline.puzzles.numbers:Brute",
    "numbers label": "pipeline.puzzles.numbers:Label",
    "numbers grade": "pipeline.puzzles.numbers:Grade",
    "numbers decks": "pipeline.puzzles.numbers:Decks",
    "sudoku solve": "pipeline.puzzles.sudoku:Solve",
    "sudoku rate": "pipeline.puzzles.sudoku:Rate",
    "sudoku canonical": "pipeline.puzzles.sudoku:Canonical",
    "sudoku grade": "pipeline.puzzles.sudoku:Grade",
    "sudoku grids": "pipeline.puzzles.sudoku:Grids",
    "cubes": "pipeline.puzzles.cubes:Cubes",
    "magic": "pipeline.puzzles.magic:Magic",
    "tiles": "pipeline.puzzles.tiles:Tiles",
    "hanoi": "pipeline.puzzles.hanoi:Hanoi",
    "make numbers": "pipeline.puzzles.numbers:MakeNumbers",
    "make sudoku": "pipeline.puzzles.sudoku:MakeSudoku",
    "make tiles": "pipeline.puzzles.tiles:MakeTiles",
}
"""The name is also the search's command. Its statistics are in its package's `statistics`."""


def search_names() -> list[str]:
    """The name of every built-in search, as commands, configs and runs spell it."""
    return list(_REGISTRY)


def search_class(name: str) -> "type[Search[Any]]":
    """The built-in search with this name. Only its own puzzle is imported."""
    return pkgutil.resolve_name(_REGISTRY[name])


def package_of(name: str) -> str:
    """The name of the package that holds a built-in search."""
    return _REGISTRY[name].partition(":")[0]
