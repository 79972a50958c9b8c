"""Finds a search's class by the name that a command or a config gives. It may be a user's own.

Nothing here is called with a name from a stored run: opening a run must never run code.
"""

import contextlib
import copyreg
import dataclasses
import functools
import hashlib
import importlib
import inspect
import os
import pkgutil
import sys
import threading
import traceback
import types
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any

from pipeline import puzzles
from pipeline.errors import InputError
from pipeline.options import quoted
from pipeline.search import Search
from pipeline.wording import suggestion

_METHODS = {name for name, _ in inspect.getmembers(Search, inspect.isfunction)}

_import_lock = threading.RLock()
_search_folders: set[str] = set()


def find_search(name: str, folder: str | os.PathLike[str] = ".") -> type[Search[Any]]:
    """A built-in search, `file.py:Class` or `package.module:Class`, starting from the folder."""
    built_in = puzzles.search_names()
    if (words := " ".join(name.split())) in built_in:
        return puzzles.search_class(words)
    where, _, class_name = name.strip().rpartition(":")
    if class_name.endswith(".py"):
        raise InputError(f"{quoted(name)} names no class: write {name}:Class")
    if not where:
        hint = suggestion(words, [*built_in, "file.py:Class", "package.module:Class"])
        raise InputError(f"{quoted(name)} is not a search. {hint}")
    if where.endswith(".py"):
        return _class_in_file(Path(folder, os.path.expanduser(where)).absolute(), class_name)  # noqa: PTH111
    _make_importable(Path(folder).absolute())
    with _import_errors(where):
        module = importlib.import_module(where)
    return _class_in(module, where, class_name)


def check_search(search: object) -> None:
    """Raise `InputError` unless this is an instance of a search."""
    if isinstance(search, type) and issubclass(search, Search):
        raise InputError(f"{search.__name__} is a class: give a search, {search.__name__}(...)")
    if not isinstance(search, Search):
        raise InputError(f"{quoted(search)} is not a search: its class must extend pipeline.Search")
    _check_name(type(search), search)


def _check_name(cls: type, search: object) -> None:
    if not isinstance(getattr(search, "name", None), str):
        raise InputError(f'{cls.__name__} has no name: add name = "..." to the class')


def _class_in_file(path: Path, class_name: str) -> type[Search[Any]]:
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}") from None
    with _import_errors(str(path)):
        module = _module_from(str(path), source)
    _check_module_conflicts(os.path.realpath(path.parent))
    cls = _class_in(module, str(path), class_name)
    # A search is pickled with the file's source, so that a worker needs no copy of the file.
    copyreg.pickle(
        cls, lambda each: (_new_instance, (str(path), source, class_name), each.__getstate__())
    )
    return cls


def _check_module_conflicts(folder: str) -> None:
    """A name stands for one module in a process, whichever search's folder it came from."""
    for other in _search_folders - {folder}:
        for name in {each.name for each in pkgutil.iter_modules([folder])} & sys.modules.keys():
            file = os.path.realpath(getattr(sys.modules[name], "__file__", None) or "")
            if file in (f"{other}/{name}.py", f"{other}/{name}/__init__.py"):
                raise InputError(f"{other} and {folder} both have a module {name}: rename one")
    _search_folders.add(folder)


def _new_instance(path: str, source: bytes, class_name: str) -> Any:
    return object.__new__(getattr(_module_from(path, source), class_name))


def _module_from(path: str, source: bytes) -> types.ModuleType:
    with _import_lock:  # A worker's threads all unpickle their first tasks at once.
        return _exec_module(path, source)


@functools.cache
def _exec_module(path: str, source: bytes) -> types.ModuleType:
    """Named for its content, since a worker may be sent other versions of the same file."""
    name = f"_own_search_{hashlib.sha256(os.fsencode(path) + source).hexdigest()[:16]}"
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = path
    module.__spec__ = ModuleSpec(name, None, origin=path, loader_state=source)
    _make_importable(Path(path).parent)
    exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    return module


def _make_importable(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # Last, so that no file there can hide a library.


@contextlib.contextmanager
def _import_errors(where: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f" at line {frame.lineno}" for frame in frames if frame.filename == where]
        cause = f"{type(error).__name__}: {error}"
        raise InputError(f"{where} can't be imported{''.join(lines[-1:])}: {cause}") from None


def _class_in(module: types.ModuleType, where: str, name: str) -> type[Search[Any]]:
    searches = {
        key: cls
        for key, cls in vars(module).items()
        if isinstance(cls, type) and issubclass(cls, Search) and cls is not Search
    }
    if name not in searches:
        cause = "doesn't extend pipeline.Search" if hasattr(module, name) else "was not found"
        raise InputError(
            f"{where}: {quoted(name)} {cause}. Its searches: {', '.join(searches) or 'none'}"
        )
    cls = searches[name]
    if cls.__abstractmethods__:
        raise InputError(f"{where}: {name} must define {min(cls.__abstractmethods__)}()")
    annotated = {
        key for key, kind in inspect.get_annotations(cls).items() if "ClassVar" not in str(kind)
    }
    if annotated - {field.name for field in dataclasses.fields(cls)} - {"name", "revision"}:
        raise InputError(
            f"{where}: {name} needs @dataclass(frozen=True), to make flags of its fields"
        )
    if hidden := _METHODS & annotated:
        raise InputError(f"every search has a method {min(hidden)}(): rename that field of {name}")
    _check_name(cls, cls)
    return cls
