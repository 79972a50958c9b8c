"""Opens a run by its name in a link, and never anything outside the folder that is served."""

import os
from pathlib import Path
from urllib.parse import quote, unquote

from pipeline.api import open_run
from pipeline.errors import InputError, SweepError
from pipeline.options import quoted
from pipeline.runs.format import MANIFEST
from pipeline.runs.run import Run


class NoRunError(InputError):
    """It says no more, so that nobody learns what there is outside the folder."""


def link_name(folder: Path, path: str) -> str:
    """Escaped once more than a URL needs, since a name that isn't UTF-8 would not survive one."""
    return quote(os.path.relpath(path, folder), errors="surrogateescape")


def open_inside(folder: Path, name: str) -> Run:
    """`folder` has been resolved. A link to a run is followed only if it stays inside."""
    wanted = unquote(name, errors="surrogateescape").replace("\0", "?")  # No path has one.
    path = Path(os.path.realpath(folder / wanted))
    if not (path.is_relative_to(folder) and os.path.lexists(path / MANIFEST)):
        raise NoRunError(f"there is no run called {quoted(name)} in this folder")
    _check_no_links(path, depth=2)
    return open_run(path, partial=True)


def _check_no_links(folder: Path, depth: int) -> None:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                if depth > 1 and not entry.name.startswith("."):  # Temporary files.
                    _check_no_links(Path(entry), depth - 1)
            elif not entry.is_file(follow_symlinks=False):
                raise SweepError(
                    f"{entry.path} is a link or a special file, so its run isn't shown"
                )
