"""The tree of commands. A command's module is imported only when that command is asked for."""

import importlib
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from jobs.commands import HELP_SETTINGS, epilog, examples_in
from pipeline import puzzles
from pipeline.options import quoted

_SECTIONS = {
    "Search a puzzle": {
        "numbers solve": "numbers",
        "numbers check": "numbers",
        "sudoku explain": "sudoku",
        "search": "sweeping",
    },
    "Run the jobs of a config": {
        "run": "configs",
        "nightly": "configs",
        "schedule": "configs",
        "clean": "upkeep",
        "warm": "upkeep",
    },
    "Look at runs": {
        "status": "checking",
        "verify": "checking",
        "show": "reading",
        "stats": "reading",
        "report": "reading",
        "diff": "reading",
        "serve": "serving",
    },
}
"""The commands that aren't built-in searches, each with the module here that has it."""

_MODULES = {name: module for section in _SECTIONS.values() for name, module in section.items()}
_GROUP_HELP = {"make": "Make new puzzles that can be solved."}
"""A group that is named for a puzzle needs none: it has that package's docstring."""


class CommandGroup(TyperGroup):
    """`sweep` itself, or a group such as `sweep numbers`."""

    prefix = ""
    """What the names of its commands begin with."""

    def list_commands(self, ctx: Any) -> list[str]:
        names = (name for name in _command_names() if name.startswith(self.prefix))
        return list(dict.fromkeys(name.removeprefix(self.prefix).split()[0] for name in names))

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        known = self.list_commands(ctx)
        if args[0] not in known and not ctx.resilient_parsing:
            ctx.fail(f"No such command {quoted(args[0])}. The commands are {', '.join(known)}.")
        return super().resolve_command(ctx, args)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in self.list_commands(ctx):
            return None
        name = self.prefix + cmd_name
        return _command(name) if name in _command_names() else _group(name)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Options"):
            formatter.write_dl([each.get_help_record(ctx) for each in self.get_params(ctx)])
        sections: dict[str, list[tuple[str, str]]] = {}
        for name in self.list_commands(ctx):
            title = "Commands" if self.prefix else _section_of(name)
            sections.setdefault(title, []).append((name, self.get_command(ctx, name).help))
        for title, commands in sections.items():
            with formatter.section(title):
                formatter.write_dl(commands)

    def format_epilog(self, ctx: Any, formatter: Any) -> None:
        if self.prefix:  # The first example of each of its commands.
            epilogs = (self.get_command(ctx, name).epilog for name in self.list_commands(ctx))
            self.epilog = epilog([examples_in(each)[0] for each in epilogs])
        super().format_epilog(ctx, formatter)


def _command_names() -> list[str]:
    return [*puzzles.search_names(), *_MODULES]


def _section_of(name: str) -> str:
    first = next(iter(_SECTIONS))
    return next((title for title, commands in _SECTIONS.items() if name in commands), first)


def _command(name: str) -> Any:
    if name in _MODULES:
        return getattr(importlib.import_module(f"jobs.{_MODULES[name]}"), name.split()[-1])
    from jobs.sweeping import search_command

    return search_command(puzzles.search_class(name))


def _group(name: str) -> CommandGroup:
    purpose = _GROUP_HELP.get(name) or importlib.import_module(f"{puzzles.__name__}.{name}").__doc__
    group = CommandGroup(name=name, help=purpose, no_args_is_help=True, rich_markup_mode=None)
    group.prefix = f"{name} "
    return group


app = typer.Typer(
    cls=CommandGroup,
    name="sweep",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Help and usage errors are plain lines, which suit a log too.
    context_settings=HELP_SETTINGS,
    epilog=epilog(["sweep numbers reach --targets 100-999"]),
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib import metadata

        print("puzzle-sweep", metadata.version("puzzle-sweep"))
        raise typer.Exit


@app.callback()
def _sweep(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Search a puzzle's whole space on Dask, and write every solution and near miss to Parquet."""
