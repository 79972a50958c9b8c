"""The commands that a page tells its reader to run."""

import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pipeline import puzzles
from pipeline.options import Option, options_of
from pipeline.runs.spec import chosen_options
from pipeline.runs.store import Store


def command_line(*words: object) -> str:
    """By its full path, since the reader's shell may not be in the server's environment."""
    script = Path(sys.executable).with_name("sweep")
    program = [script] if script.is_file() else [sys.executable, "-P", "-m", "jobs"]
    return shlex.join(map(str, [*program, *words]))


def resume_command(store: Store) -> str | None:
    """None unless it is sure to be the run's own. A user's search doesn't record where it is."""
    spec = store.manifest.spec
    if spec.own_class or spec.search not in puzzles.search_names():
        return None
    cls = puzzles.search_class(spec.search)
    try:
        search = cls(**spec.options)
    except (ValueError, TypeError):
        return None
    if search.revision != spec.revision or store.was_left_by_old_release:
        return None
    declared, chosen = options_of(cls), chosen_options(search, spec.options)
    words = [word for name in chosen for word in _flags(name, declared[name], chosen[name])]
    return command_line(*spec.search.split(), *words, "--out", store.folder.location)


def _flags(name: str, option: Option, value: Any) -> Iterator[str]:
    flag = option.flags(name)[0]
    if isinstance(value, bool):
        yield flag if value else f"--no{flag[1:]}"
    elif option.positional:
        yield from value
    else:
        for each in value if option.repeated and isinstance(value, list) else [value]:
            yield from (flag, ",".join(map(str, each)) if isinstance(each, list) else str(each))
