"""Digests of the code that a user's search is made of, by which a run notices an edit.

A module counts by its file, and so does every module of the user's own that it imports. A class in
a script, a notebook or a function has no file to itself, so it counts by its bytecode and by the
values that this refers to. Installed libraries don't count.
"""

import contextlib
import dataclasses
import dis
import functools
import hashlib
import importlib.util
import io
import marshal
import os
import sys
import sysconfig
import uuid
from collections.abc import Iterable, Iterator
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import cloudpickle

from pipeline.errors import InputError
from pipeline.search import Search

_OUR_PACKAGES = {"pipeline", "jobs", "__main__"}
_PYC_HEADER_BYTES = 16
_CLOCK_TOLERANCE_SECONDS = 1
"""Linux dates a process from the boot, whose time it rounds down to a second."""
_IGNORED_CLASS_ATTRIBUTES = {
    *("__dict__", "__doc__", "__firstlineno__", "__module__", "__slotnames__", "__weakref__"),
    *("__static_attributes__", "_abc_impl"),
}

_first_seen: dict[str, tuple[ModuleSpec, bytes]] = {}
"""The source of each imported module. Reloading one gives it a new spec."""
_salts: dict[str, bytes] = {}
"""Random bytes for each module whose file may not be what was imported. They go into its digest,
so that no other import of that file is given its rows."""


def code_digests(cls: type) -> dict[str, str]:
    """By the names of files, such as `rules/board.py`, and `class X` for a class without one."""
    modules, definition = _own_code(cls)
    _check_reloaded_in_order(modules)
    digests = {
        _file_name(spec): _digest(_source(spec) + _salts.get(spec.name, b"")) for spec in modules
    }
    return digests | ({f"class {cls.__name__}": definition} if definition else {})


def imported_modules(cls: type) -> dict[str, str]:
    """The digest of each of those modules that a worker imports for itself, by its name."""
    pickled_by_value = tuple(f"{name}." for name in cloudpickle.list_registry_pickle_by_value())
    return {
        spec.name: _digest(_source(spec))
        for spec in _own_code(cls)[0]
        if spec.loader and not f"{spec.name}.".startswith(pickled_by_value)
    }


def module_digest(name: str) -> str | None:
    """None if there is no such module here."""
    spec = _find(name)
    return _digest(_source(spec)) if spec and spec.origin else None


def _own_code(cls: type) -> tuple[list[ModuleSpec], str | None]:
    pickled = io.BytesIO()
    pickler = _DefinitionPickler(pickled)
    try:
        pickler.dump(cls)
    except Exception as error:
        raise InputError(f"{cls.__name__} can't be sent to workers: {error}") from error
    # The package of a search is the user's own even if it is installed.
    packages = {_top(each.__module__) for each in cls.__mro__ if issubclass(each, Search)}
    modules = _own_modules(pickler.modules, packages)
    return modules, _digest(pickled.getvalue()) if pickler.definitions else None


def _own_modules(names: Iterable[str], own_packages: set[str]) -> list[ModuleSpec]:
    """Those of these modules, and of all that they import, that are no library's."""
    waiting, seen, found = list(names), {""}, {}
    while waiting:
        name = waiting.pop()
        if name in seen or _top(name) in _OUR_PACKAGES:
            continue
        seen.add(name)
        if _top(name) not in own_packages and _is_library(_top(name)):
            continue
        waiting.append(name.rpartition(".")[0])
        if (spec := _find(name)) and spec.origin:
            found[name] = spec
            if spec.origin.endswith(".py"):
                waiting += _imports_of_source(_source(spec), spec.parent)
    return [found[name] for name in sorted(found)]


def _top(name: str) -> str:
    return name.partition(".")[0]


def _is_library(package: str) -> bool:
    if package == "__main__":
        return False
    spec = _find(package)
    if spec is None or spec.origin in ("built-in", "frozen"):
        return True
    places = map(Path, [spec.origin] if spec.origin else spec.submodule_search_locations or [])
    return all(
        {"site-packages", "dist-packages"} & {*place.parts}
        or place.is_relative_to(sysconfig.get_path("stdlib"))
        for place in places
    )


def _find(name: str) -> ModuleSpec | None:
    """It imports no more than the packages above the module."""
    if parent := name.rpartition(".")[0]:
        package = _find(parent)
        if package is None or package.submodule_search_locations is None:
            return None
    with contextlib.suppress(Exception):  # If the search needs it, its own import will say why.
        return importlib.util.find_spec(name)
    return None


def _file_name(spec: ModuleSpec) -> str:
    depth = spec.name.count(".") + 1 + (spec.submodule_search_locations is not None)
    return "/".join(Path(str(spec.origin)).parts[-depth:])


def _digest(content: bytes) -> str:
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def _source(spec: ModuleSpec) -> bytes:
    """Refuses a module whose file is no longer the code that this process would run."""
    loader: Any = spec.loader
    try:
        # With no loader it is a `file.py:Class`, which keeps the source that it was made from.
        source = loader.get_data(spec.origin) if loader else spec.loader_state
    except OSError as error:
        raise InputError(f"{spec.origin} can't be read: {error.strerror}") from None
    source = source.replace(b"\r\n", b"\n")
    if loader and spec.name in sys.modules:
        known_spec, imported = _first_seen.get(spec.name, (None, b""))
        if known_spec is not spec:
            may_be_stale = not _has_bytecode(spec) and _is_newer_than_process(spec)
            _salts[spec.name] = uuid.uuid4().bytes * may_be_stale
        if source != imported if known_spec is spec else _differs_from_bytecode(spec, source):
            raise InputError(
                f"{spec.origin} has changed since it was imported: reload it, or restart Python"
            )
        _first_seen[spec.name] = spec, source
    return source


def _check_reloaded_in_order(modules: list[ModuleSpec]) -> None:
    """A module keeps what it took from another, even after that one is edited and reloaded."""
    order = {name: place for place, name in enumerate(list(sys.modules))}  # A reload goes last.
    loaded = {spec.name: spec for spec in modules if spec.loader and spec.name in order}
    for user in loaded.values():
        code = _compiled(_source(user))
        for name in _imports(_own_instructions(code), user.parent) if code else ():
            is_later = name in loaded and order[name] > order[user.name]
            is_its_package = user.name.startswith(f"{name}.")
            if is_later and not is_its_package and _is_newer_than_process(loaded[name]):
                raise InputError(
                    f"{user.name} was imported before {name} was reloaded: "
                    f"reload {user.name} too, or restart Python"
                )


def _is_newer_than_process(spec: ModuleSpec) -> bool:
    import psutil

    file = Path(str(spec.origin))
    return (
        file.is_file()
        and file.stat().st_mtime > psutil.Process().create_time() + _CLOCK_TOLERANCE_SECONDS
    )


def _has_bytecode(spec: ModuleSpec) -> bool:
    """An import leaves the code that it ran in `__pycache__`, if it may write there."""
    return not sys.dont_write_bytecode and os.access(spec.cached or "", os.W_OK)


def _differs_from_bytecode(spec: ModuleSpec, source: bytes) -> bool:
    if not _has_bytecode(spec):
        return False
    imported = marshal.loads(Path(str(spec.cached)).read_bytes()[_PYC_HEADER_BYTES:])
    return imported != _compiled(source)


@functools.lru_cache(maxsize=256)
def _compiled(source: bytes) -> CodeType | None:
    with contextlib.suppress(SyntaxError, ValueError):
        return compile(source, "<own code>", "exec", dont_inherit=True)
    return None


@functools.lru_cache(maxsize=256)
def _imports_of_source(source: bytes, package: str) -> list[str]:
    code = _compiled(source)
    return list(_imports(_instructions(code), package)) if code else []


def _own_instructions(code: CodeType) -> list[dis.Instruction]:
    return [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]


def _instructions(code: CodeType) -> list[dis.Instruction]:
    """With those of the functions and classes inside."""
    own = _own_instructions(code)
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return own + [instruction for each in inner for instruction in _instructions(each)]


def _imports(instructions: list[dis.Instruction], package: str | None) -> Iterator[str]:
    """For `from a import b`, both `a` and `a.b`, which may be no module."""
    for level, names, step in zip(instructions, instructions[1:], instructions[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with contextlib.suppress(ImportError):
                module = importlib.util.resolve_name("." * level.argval + step.argval, package)
                yield from (module, *(f"{module}.{name}" for name in names.argval or ()))


class _DefinitionPickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Gives the same bytes for the same code in any process. They are never loaded.

    cloudpickle's own hold line numbers, random names for classes, and sets in any order.
    """

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, protocol=5)
        self.modules: set[str] = set()
        """Those that the code refers to."""
        self.definitions: dict[object, int] = {}
        """The functions and classes that no import would give."""

    def persistent_id(self, value: Any) -> object:
        """What stands for a value, or None if it stands for itself."""
        # Copies, or else it would matter which equal constants are one object.
        if isinstance(value, str | bytes):
            return repr(value)
        if type(value) is tuple:
            return list(value)
        if isinstance(value, set | frozenset):
            return sorted(value, key=repr)
        if isinstance(value, CodeType):
            return value.co_code, value.co_consts, value.co_names, value.co_varnames
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
            return value.__name__
        if isinstance(value, TypeVar):
            return value.__name__
        if isinstance(value, type | FunctionType):
            return self._definition(value)
        if dataclasses.is_dataclass(value):
            return type(value), _attributes(value)
        is_wrapper = callable(value) and hasattr(value, "__wrapped__")
        if is_wrapper and _is_library(_top(type(value).__module__)):  # Such as a Numba function.
            return [type(value), value.__wrapped__]
        return None

    def _definition(self, value: Any) -> object:
        if _is_importable(value):
            self.modules.add(value.__module__)
            return value.__module__, value.__qualname__
        if value in self.definitions:
            return self.definitions[value]
        self.definitions[value] = len(self.definitions)
        if isinstance(value, type):
            members = sorted(vars(value).keys() - _IGNORED_CLASS_ATTRIBUTES)
            return value.__bases__, [(name, vars(value)[name]) for name in members]
        defaults = value.__defaults__, value.__kwdefaults__
        return value.__code__, defaults, vars(value), self._references(value)

    def _references(self, function: FunctionType) -> list[object]:
        steps, known = _instructions(function.__code__), function.__globals__
        self.modules.update(_imports(steps, known.get("__package__")))
        names = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        values = [known[name] for name in sorted(names & known.keys())]
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):  # It has yet to be assigned.
                values.append(cell.cell_contents)
        # `rules.board.size` uses the module `rules.board`, which `rules` need not import.
        attributes = {step.argval for step in steps if step.opname in ("LOAD_ATTR", "LOAD_METHOD")}
        modules = [value.__name__ for value in values if isinstance(value, ModuleType)]
        for module in modules:
            modules += sys.modules.keys() & {f"{module}.{name}" for name in attributes}
        self.modules.update(modules)
        # A script may set `rules.SIZE`, which the module's file then doesn't show.
        own = (
            vars(sys.modules[each])
            for each in sorted(sys.modules.keys() & modules)
            if not _is_library(_top(each))
        )
        used = [members.get(name) for members in own for name in sorted(attributes)]
        return values + [each for each in used if isinstance(each, int | float | str | tuple)]


def _attributes(instance: Any) -> list[tuple[str, object]]:
    """A dataclass's, without what its cached properties have added."""
    names = {field.name for field in dataclasses.fields(instance)}
    for name in getattr(instance, "__dict__", ()):
        if not isinstance(getattr(type(instance), name, None), functools.cached_property):
            names.add(name)
    return [(name, getattr(instance, name)) for name in sorted(names)]


def _is_importable(value: Any) -> bool:
    found: Any = sys.modules.get(value.__module__)
    if value.__module__ == "__main__" or getattr(found, "__spec__", None) is None:
        return False
    for name in value.__qualname__.split("."):
        found = getattr(found, name, None)
    is_found = found is value or getattr(found, "__wrapped__", None) is value
    return is_found or value.__module__ == "builtins"
