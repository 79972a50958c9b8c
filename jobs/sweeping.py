"""Makes a command of a search: its own options, and then those that every search shares."""

import inspect
import re
from typing import Any

import typer

from jobs import flags, summary, terminal
from jobs.progress import progress
from pipeline.clusters.cluster import Cluster, ClusterOptions
from pipeline.engine.planning import RunOptions, make_plan
from pipeline.engine.runner import sweep
from pipeline.errors import InputError
from pipeline.inputs.stdin import no_copy_kept
from pipeline.options import flag, quoted
from pipeline.search import Search


def search_command(cls: type[Search[Any]]) -> Any:
    """The help is its docstring's first paragraph, and the examples are the `sweep` lines there."""

    def command(*, _context: typer.Context, dry_run: bool, as_json: bool, **given: Any) -> None:
        if _context.args:
            raise InputError(
                f"{quoted(_context.args[0])} belongs to no option: "
                "put a list in quotes, or join it with commas"
            )
        search, options = flags.build_options(cls, given), flags.build_options(RunOptions, given)
        cluster_options = flags.build_options(ClusterOptions, given)
        if dry_run:
            _dry_run(search, options, as_json)
        else:
            _sweep(search, options, cluster_options, as_json)

    shared = [
        flags.keyword("dry_run", terminal.DryRun, False),
        flags.keyword("as_json", terminal.AsJson, False),
        *flags.parameters(RunOptions),
        *flags.parameters(ClusterOptions),
    ]
    own = flags.parameters(cls)
    if taken := {each.name for each in own} & {"json", "help", *(each.name for each in shared)}:
        raise InputError(
            f"every search has {flag(min(taken))}: rename that field of {cls.__name__}"
        )
    flags.set_signature(command, flags.keyword("_context", typer.Context, ...), *own, *shared)
    doc = inspect.cleandoc(cls.__doc__ or "")
    purpose = " ".join(doc.split("\n\n")[0].split())
    examples = re.findall(r"^ *(sweep .*)", doc, re.MULTILINE)
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(
        cls.name.split()[-1],
        help=purpose,
        epilog=terminal.examples(*examples) if examples else None,
        context_settings={"allow_extra_args": True},
    )(command)
    return typer.main.get_command(app)


def _dry_run(search: Search[Any], options: RunOptions, as_json: bool) -> None:
    with no_copy_kept():
        plan = make_plan(search, options)
    if as_json:
        terminal.say_json(summary.dry_run_summary(plan))
    else:
        terminal.say(summary.dry_run_lines(plan))


def _sweep(
    search: Search[Any], options: RunOptions, cluster_options: ClusterOptions, as_json: bool
) -> None:
    with Cluster(cluster_options) as cluster, progress(search.name) as on_progress:
        outcome = sweep(search, options, cluster, on_progress)
    terminal.warn(*summary.error_lines(outcome.errors))
    if as_json:
        terminal.say_json(outcome.summary())
    else:
        terminal.say(summary.summary_lines(outcome))
    raise typer.Exit(summary.status(outcome))
