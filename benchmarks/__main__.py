"""Runs benchmarks by name. Each is a module of this package with a function `measure(bench)`."""

import importlib
import pkgutil
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.harness import Bench
from benchmarks.scans import warm_up

_PREFIX = "bench_"
_NAMES = [
    module.name.removeprefix(_PREFIX)
    for module in pkgutil.iter_modules([str(Path(__file__).parent)])
    if module.name.startswith(_PREFIX)
]


def main(
    names: Annotated[list[str] | None, typer.Argument(help=f"Of: {', '.join(_NAMES)}.")] = None,
    peer: Annotated[
        list[str] | None, typer.Option(metavar="NAME=COMMAND", help="A program to compare with.")
    ] = None,
    rounds: Annotated[int, typer.Option(min=1, help="Turns for each contender.")] = 3,
    long: Annotated[bool, typer.Option(help="Include what takes minutes.")] = False,
    against: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Another checkout, whose commands are timed too."),
    ] = None,
) -> None:
    """Measure kernels and commands beside their baselines and peers."""
    if unknown := set(names or ()) - set(_NAMES):
        raise typer.BadParameter(f"no benchmark is called {', '.join(sorted(unknown))}")
    if not all("=" in each for each in peer or ()):
        raise typer.BadParameter("a peer is NAME=COMMAND")
    if against and not (against / "jobs" / "__main__.py").is_file():
        raise typer.BadParameter(f"{against} is not a checkout of this project")
    bench = Bench(
        dict(each.split("=", 1) for each in peer or ()), rounds, long, against and against.resolve()
    )
    warm_up()
    for name in names or _NAMES:
        importlib.import_module(f"benchmarks.{_PREFIX}{name}").measure(bench)


if __name__ == "__main__":
    typer.run(main)
