"""`sweep search`: a user's own search, as a command like the built-in ones."""

from typing import Annotated

import typer

from jobs.sweeping import search_command
from jobs.terminal import examples
from pipeline.own_searches import find_search

app = typer.Typer()


@app.command(
    epilog=examples("sweep search examples/queens.py:Queens --size 8 --processes"),
    context_settings={"allow_interspersed_args": False, "allow_extra_args": True},
)
def search(
    context: typer.Context,
    name: Annotated[
        str,
        typer.Argument(
            metavar="CLASS",
            help="file.py:Class or package.module:Class. With --help after it, it lists its flags.",
        ),
    ],
) -> None:
    """Run a search of your own. Its fields are its flags, beside those of every search."""
    command = search_command(find_search(name))
    with command.make_context(f"{context.info_name} {name}", context.args, context.parent) as own:
        command.invoke(own)
