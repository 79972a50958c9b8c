"""Strips of digits that must fill a square whose rows read as its columns do."""

from pipeline.puzzles.tiles.make import MakeTiles
from pipeline.puzzles.tiles.search import Tiles

__all__ = ["MakeTiles", "Tiles"]
