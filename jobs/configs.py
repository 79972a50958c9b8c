"""`sweep run` and `sweep nightly`: the jobs of a config, once or night after night."""

import functools
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from jobs import flags, summary, terminal
from jobs.progress import progress
from jobs.terminal import Status, examples
from pipeline import puzzles
from pipeline.errors import InputError, NoInputError
from pipeline.nights.config import Config, Overrides, read_config
from pipeline.nights.jobs import Batch, JobResult
from pipeline.nights.night import Night
from pipeline.runs.locks import BusyError

app = typer.Typer()

ConfigPath = Annotated[str, typer.Argument(metavar="CONFIG", help="A TOML file of jobs.")]


def config_at(path: str) -> Config:
    names = puzzles.search_names()
    return read_config(
        path, {name: functools.partial(puzzles.search_class, name) for name in names}
    )


def run(*, config: str, dry_run: bool, as_json: bool, **given: Any) -> None:
    """Run a config's jobs on one cluster, each into its own folder."""
    batch = Batch(config_at(config).overridden(flags.build_options(Overrides, given)))
    raise typer.Exit((_dry_run if dry_run else _run)(batch, as_json))


def nightly(*, config: str, dry_run: bool, as_json: bool, **given: Any) -> None:
    """Do a night's work: resume or skip each of a config's jobs, or begin a dated run."""
    settings = config_at(config).overridden(flags.build_options(Overrides, given))
    night = Night(settings)
    try:
        raise typer.Exit((_dry_run if dry_run else _run)(night, as_json))
    except BusyError:
        terminal.warn(f"The last night is still running in {settings.out}, so this one leaves.")
        raise typer.Exit(Status.WORK_LEFT) from None


for _command, _names, _example in (
    (run, None, "sweep run configs/classics.toml"),
    (nightly, ("out", "max_time"), "sweep nightly configs/nightly.toml"),
):
    flags.set_signature(
        _command,
        flags.keyword("config", ConfigPath, ...),
        *flags.parameters(Overrides, _names),
        flags.keyword("dry_run", terminal.DryRun, False),
        flags.keyword("as_json", terminal.AsJson, False),
    )
    app.command(epilog=examples(_example))(_command)


def _run(batch: Batch, as_json: bool) -> Status:
    batch.run(progress)
    for result in batch.results:
        terminal.warn(
            *summary.error_lines([f"{result.job.name}: {each}" for each in result.errors])
        )
    states = {result.state for result in batch.results}
    if as_json:
        terminal.say_json(batch.summary())
    else:
        terminal.say(line for result in batch.results for line in _result_lines(result))
        if "unfinished" in states:
            overwrites = any(job.options.overwrite for job in batch.config.jobs)
            terminal.say([summary.how_to_go_on(overwrites=overwrites)])
    if "failed" in states:
        return Status.FAILED
    return Status.WORK_LEFT if "unfinished" in states else Status.DONE


def _result_lines(result: JobResult) -> Iterator[str]:
    yield result.line()
    if result.outcome and result.outcome.finished:
        findings = result.job.search.describe(result.outcome.findings)
        yield from (f"  {line}".rstrip() for line in findings)
        yield from summary.table_lines(result.outcome)


def _dry_run(batch: Batch, as_json: bool) -> Status:
    jobs, lines = [], []
    for job in batch.config.jobs:
        facts = {"search": job.search.name, "out": None, "shards": 0, "estimate": None}
        try:
            plan = batch.plan(job)
            facts, said = summary.dry_run_summary(plan), list(summary.dry_run_lines(plan))
        except NoInputError as error:
            said = [f"{error}, so there is nothing to do."]
        except InputError as error:
            raise InputError(f"{job.name}: {error}") from None
        jobs.append({"job": job.name, **facts})
        lines += [f"{job.name}:", *(f"  {line}" for line in said)]
    if as_json:
        terminal.say_json({"config": str(batch.config.path), "jobs": jobs})
    else:
        terminal.say(lines)
    return Status.DONE
