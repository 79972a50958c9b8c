"""Makes a Typer command of a function.

The first paragraph of its docstring is the help, and the `sweep ...` lines there are the examples.
It may return an exit status. A parameter whose type is a dataclass of options stands for their
flags. Those values are passed on as typed, so that the dataclass checks them as it does those from
a config or from Python.
"""

import dataclasses
import functools
import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from jobs.terminal import Status
from pipeline.errors import InputError
from pipeline.options import Option, boolean, build, declared, flag, options_of, quoted

HELP_SETTINGS = {"help_option_names": ["--help", "-h"], "max_content_width": 100}

_Function = Callable[..., Status | None]


class _Command(TyperCommand):
    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Typer's own would put a Python type, such as `<list[str]>`, beside each argument."""
        for title, kind in (("Arguments", "argument"), ("Options", "option")):
            params = (each for each in self.get_params(ctx) if each.param_type_name == kind)
            if records := list(filter(None, (each.get_help_record(ctx) for each in params))):
                with formatter.section(title):
                    formatter.write_dl([(name.partition(" <")[0], text) for name, text in records])


def command(**settings: bool) -> Callable[[_Function], Any]:
    """A decorator. `settings` are those of Typer's context, such as `ignore_unknown_options`."""
    return functools.partial(_command, settings=settings)


def _command(function: _Function, settings: dict[str, bool]) -> Any:
    parameters = inspect.signature(function).parameters.values()

    def callback(*, _context: typer.Context, **given: Any) -> None:
        if _context.args:  # Only with `allow_extra_args`.
            word = _context.args[0]
            hint = (
                "see --help" if word[:2] == "--" else "put a list in quotes, or join it with commas"
            )
            raise InputError(f"{quoted(word)} is an unexpected argument: {hint}")
        raise typer.Exit(function(*(_argument(each, given) for each in parameters)) or Status.DONE)

    keywords = [_keyword("_context", typer.Context, ...)]
    keywords += (keyword for each in parameters for keyword in _keywords(each))
    callback.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    callback.__annotations__ = {each.name: each.annotation for each in keywords}

    doc = inspect.cleandoc(function.__doc__ or "")
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(
        function.__name__,
        cls=_Command,
        help=" ".join(doc.split("\n\n")[0].split()),
        epilog=epilog(examples_in(doc)),
        context_settings=HELP_SETTINGS | settings,
    )(callback)
    return typer.main.get_command(app)


def examples_in(text: str) -> list[str]:
    return re.findall(r"^ *(sweep .*)", text, re.MULTILINE)


def epilog(examples: list[str]) -> str | None:
    """The foot of a command's help. The backspace keeps its lines from being wrapped."""
    heading = f"\b\nExample{'s' * (len(examples) > 1)}:"
    return "\n  ".join([heading, *examples]) if examples else None


def flags_of(cls: Any) -> dict[str, Option]:
    """Any field of a search is a flag. In our own options, one with no declaration is not."""
    own = {field.name for field in dataclasses.fields(cls) if declared(field)}
    is_search = hasattr(cls, "scan")
    return {name: each for name, each in options_of(cls).items() if is_search or name in own}


def only(name: str, values: list[str]) -> str:
    """The value of a flag that was gathered as a list."""
    if len(values) > 1:
        raise InputError(f"{name} may be given only once")
    return values[0]


def _is_options(parameter: inspect.Parameter) -> bool:
    return dataclasses.is_dataclass(parameter.annotation)


def _keywords(parameter: inspect.Parameter) -> Iterator[inspect.Parameter]:
    """What Typer is to see in place of one of the function's parameters."""
    if _is_options(parameter):
        cls = parameter.annotation
        defaults = {field.name: field.default for field in dataclasses.fields(cls)}
        yield from (_flag(name, option, defaults[name]) for name, option in flags_of(cls).items())
    else:
        yield parameter.replace(kind=parameter.KEYWORD_ONLY)


def _argument(parameter: inspect.Parameter, given: Mapping[str, Any]) -> Any:
    """The value for one of the function's parameters, from those that Typer gave."""
    if not _is_options(parameter):
        return given[parameter.name]
    values = {}
    for name, option in flags_of(parameter.annotation).items():
        if (value := given[name]) not in (None, []):
            is_one = isinstance(value, list) and not (option.repeated or option.positional)
            values[name] = only(option.flags(name)[0], value) if is_one else value
    return build(parameter.annotation, values)


def _flag(name: str, option: Option, default: object) -> inspect.Parameter:
    names = option.flags(name)
    if option.read is boolean:
        if default is True:
            names[0] += "/" + flag(f"no_{name}")
        details = typer.Option(*names, help=option.help)
        return _keyword(name, Annotated[bool, details], default is True)
    has_none = default in (None, (), "", dataclasses.MISSING)
    meaning = option.help if has_none else f"{option.help} By default, {default}.".strip()
    shown: dict[str, Any] = {"metavar": option.metavar, "help": meaning}
    details = typer.Argument(**shown) if option.positional else typer.Option(*names, **shown)
    # Every flag is gathered as a list, or Typer would silently keep only the last of several.
    return _keyword(name, Annotated[list[str] | None, details], None)


def _keyword(name: str, annotation: object, default: object) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=default, annotation=annotation)
