"""Turns the declared options of a dataclass into a command's flags.

Values are passed on as typed, so that the dataclass checks them as it does those from a config or
from Python.
"""

import dataclasses
import inspect
from collections.abc import Collection, Mapping
from typing import Annotated, Any, TypeVar

import typer

from pipeline.errors import InputError
from pipeline.options import Option, boolean, build, declared, flag, options_of

_Options = TypeVar("_Options")


def parameters(cls: Any, names: Collection[str] | None = None) -> list[inspect.Parameter]:
    """A keyword parameter, annotated for Typer, for each option of a dataclass."""
    defaults = {field.name: field.default for field in dataclasses.fields(cls)}
    return [
        _parameter(name, option, defaults[name])
        for name, option in _flags_of(cls).items()
        if names is None or name in names
    ]


def keyword(name: str, annotation: object, default: object) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=default, annotation=annotation)


def set_signature(command: Any, *keywords: inspect.Parameter) -> None:
    """Give a function that takes `**given` the parameters that Typer is to see."""
    command.__signature__ = inspect.Signature(keywords)
    command.__annotations__ = {each.name: each.annotation for each in keywords}


def build_options(cls: type[_Options], given: Mapping[str, Any]) -> _Options:
    """The dataclass, from those of a command's values that are its own and were given."""
    values = {}
    for name, option in _flags_of(cls).items():
        if (value := given.get(name)) in (None, []):
            continue
        is_one = isinstance(value, list) and not (option.repeated or option.positional)
        values[name] = only(flag(name), value) if is_one else value
    return build(cls, values)


def only(name: str, values: list[str]) -> str:
    """The value of a flag that was gathered as a list."""
    if len(values) > 1:
        raise InputError(f"{name} may be given only once")
    return values[0]


def _flags_of(cls: Any) -> dict[str, Option]:
    """Any field of a search is a flag. In our own options, one with no declaration is not."""
    own = {field.name for field in dataclasses.fields(cls) if declared(field)}
    is_search = hasattr(cls, "scan")
    return {name: each for name, each in options_of(cls).items() if is_search or name in own}


def _parameter(name: str, option: Option, default: object) -> inspect.Parameter:
    names = [flag(name), *option.aliases]
    if option.read is boolean:
        if default is True:
            names[0] += "/" + flag(f"no_{name}")
        details = typer.Option(*names, help=option.help)
        return keyword(name, Annotated[bool, details], default is True)
    has_none = default in (None, (), "", dataclasses.MISSING)
    told = option.help if has_none else f"{option.help} By default, {default}.".strip()
    shown: dict[str, Any] = {"metavar": option.metavar, "help": told}
    details = typer.Argument(**shown) if option.positional else typer.Option(*names, **shown)
    # Every flag is gathered as a list, or Typer would silently keep only the last of several.
    return keyword(name, Annotated[list[str] | None, details], None)
