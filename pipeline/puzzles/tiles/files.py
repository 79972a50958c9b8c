"""Finding and reading tile files: TOML with the lists `across` and `down`."""

import codecs
import glob
import os
import re
import tomllib
from collections import Counter
from collections.abc import Sequence
from typing import Any

from pipeline.errors import InputError, NoInputError
from pipeline.inputs.locations import file_system, glob_matches
from pipeline.options import location, quoted
from pipeline.puzzles.tiles.rules import Puzzle, read_tiles

_MOST_BYTES = 2**16
_KEYS = ("across", "down")


def read_sources(value: Any) -> tuple[str, ...]:
    """Files, folders and globs, as absolute paths or URLs."""
    sources = map(location, value if isinstance(value, list | tuple) else [value])
    return tuple(source if "://" in source else _absolute(source) for source in sources)


def _absolute(path: str) -> str:
    return os.path.abspath(os.path.expanduser(path))  # noqa: PTH100, PTH111 (links keep their names)


def find_files(sources: Sequence[str]) -> list[str]:
    """The files that the sources name, each once."""
    paths = list(dict.fromkeys(path for source in sources for path in _files_of(source)))
    if sources and not paths:
        raise NoInputError(f"there is no tile file in {' or '.join(sources)}")
    return paths


def _files_of(source: str) -> list[str]:
    store, path = file_system(source)
    try:
        if store.isdir(path):
            listed = sorted(store.ls(path, detail=False))
            found = [each for each in listed if re.fullmatch(r"(?is)[^.].*\.toml", _name(each))]
        elif store.isfile(path):
            return [source]
        elif store.exists(path):
            raise InputError("it is a pipe or a device, and a run must be able to read it again")
        elif glob.has_magic(path):
            found = glob_matches(store, path)
        else:
            raise InputError("there is no such file")
        found = list(filter(store.isfile, found))
    except (OSError, ValueError) as error:
        raise InputError(f"{source}: {_reason(error)}") from None
    return [store.unstrip_protocol(each) for each in found] if "://" in source else found


def read_puzzles(paths: Sequence[str]) -> list[Puzzle]:
    """Each file's puzzle, named for the file, or by its whole path if another has that name."""
    names = Counter(map(_name, paths))
    return [_read(path, _name(path) if names[_name(path)] == 1 else path) for path in paths]


def _name(path: str) -> str:
    return path.replace(os.sep, "/").rpartition("/")[2]


def _read(path: str, name: str) -> Puzzle:
    try:
        content = tomllib.loads(_text(path))
        if unknown := [key for key in content if key not in _KEYS]:
            raise InputError(f"{quoted(unknown[0])} is not a key: the keys are across and down")
        across, down = (tuple(read_tiles(content.get(key, "")).split()) for key in _KEYS)
        return Puzzle(across, down, name)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f'{path} is not TOML: {error}. Write lines such as across = ["07", "70"]'
        ) from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {_reason(error)}") from None


def _text(path: str) -> str:
    store, key = file_system(path)
    with store.open(key, "rb") as file:
        content = file.read(_MOST_BYTES + 1)
    if len(content) > _MOST_BYTES:
        raise InputError(f"it is over {_MOST_BYTES:,} bytes, and a tile file holds one puzzle")
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    # Only comments can be other than ASCII, so a byte in some older encoding does no harm.
    text = content.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")
    return "\n".join(text.splitlines())


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
