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
from pipeline.options import Option, boolean, declared, flag

_Options = TypeVar("_Options")


def parameters(cls: Any, names: Collection[str] | None = None) -> list[inspect.Parameter]:
    """A keyword parameter, annotated for Typer, for each option of a dataclass."""
    fields = [field for field in dataclasses.fields(cls) if names is None or field.name in names]
    return [_parameter(field, option) for field in fields if (option := declared(field))]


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
    for field in dataclasses.fields(cls):  # type: ignore[arg-type]
        option, value = declared(field), given.get(field.name)
        if option is None or value in (None, []):
            continue
        if isinstance(value, list) and not (option.repeated or option.positional):
            value = only(flag(field.name), value)
        values[field.name] = value
    return cls(**values)


def only(name: str, values: list[str]) -> str:
    """The value of a flag that was gathered as a list."""
    if len(values) > 1:
        raise InputError(f"{name} may be given only once")
    return values[0]


def _parameter(field: dataclasses.Field[Any], option: Option) -> inspect.Parameter:
    names = (flag(field.name), *option.aliases)
    if option.read is boolean:
        details = typer.Option(*names, help=option.help)
        return keyword(field.name, Annotated[bool, details], field.default)
    default = "" if field.default in (None, (), "") else f" By default, {field.default}."
    shown: dict[str, Any] = {"metavar": option.metavar, "help": option.help + default}
    details = typer.Argument(**shown) if option.positional else typer.Option(*names, **shown)
    # Every flag is gathered as a list, or Typer would silently keep only the last of several.
    return keyword(field.name, Annotated[list[str] | None, details], None)
