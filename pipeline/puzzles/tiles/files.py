"""Tile files: TOML with the lists `across` and `down`."""

import os
import tomllib
from collections import Counter
from collections.abc import Sequence

from pipeline.errors import InputError, NoInputError
from pipeline.inputs import sources
from pipeline.inputs.files import File, read_text
from pipeline.options import quoted
from pipeline.puzzles.tiles.rules import Puzzle, read_tiles

_MOST_BYTES = 2**16
_KEYS = ("across", "down")
_IN_A_FOLDER = sources.Selection(pattern="*.toml", recursive=False, skip_folders_with=None)


def read_sources(value: object) -> tuple[str, ...]:
    return tuple(sources.read_sources(value))


def find_files(given: Sequence[str]) -> list[File]:
    try:
        return sources.find_files(given, _IN_A_FOLDER)
    except NoInputError:
        raise NoInputError(f"there is no tile file in {' or '.join(given)}") from None


def read_puzzles(files: Sequence[File]) -> list[Puzzle]:
    """Each file's puzzle, named for the file, or by its whole path if another has that name."""
    names = Counter(map(_base_name, files))
    return [
        _read(file, _base_name(file) if names[_base_name(file)] == 1 else file.name)
        for file in files
    ]


def _base_name(file: File) -> str:
    return file.name.replace(os.sep, "/").rpartition("/")[2]


def _read(file: File, name: str) -> Puzzle:
    text = read_text(file, _MOST_BYTES)
    try:
        content = tomllib.loads(text)
        if unknown := [key for key in content if key not in _KEYS]:
            raise InputError(f"{quoted(unknown[0])} is not a key: the keys are across and down")
        across, down = (tuple(read_tiles(content.get(key, "")).split()) for key in _KEYS)
        return Puzzle(across, down, name)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f'{file.name} is not TOML: {error}. Write lines such as across = ["07", "70"]'
        ) from None
    except ValueError as error:
        raise InputError(f"{file.name}: {error}") from None
