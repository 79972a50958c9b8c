"""`sweep run`, `nightly` and `schedule`: the jobs of a config, once or night after night."""

import os
import sys
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from jobs import flags, summary, terminal
from jobs.progress import progress
from jobs.terminal import Status, examples
from pipeline.errors import InputError, NoInputError
from pipeline.nights.config import Overrides, read_config
from pipeline.nights.job_queue import JobQueue, JobResult
from pipeline.nights.night import Night
from pipeline.nights.schedule import cron_line, systemd_units
from pipeline.runs.locks import BusyError

app = typer.Typer()

_Config = Annotated[str, typer.Argument(metavar="CONFIG", help="A TOML file of jobs.")]
_At = Annotated[str, typer.Option(metavar="HH:MM", help="The local time of day.")]
_Systemd = Annotated[
    bool, typer.Option("--systemd", help="Print a systemd service and timer instead.")
]


def run(*, config: str, dry_run: bool, as_json: bool, **given: Any) -> None:
    """Run a config's jobs on one cluster, each into its own folder."""
    queue = JobQueue(read_config(config, flags.build_options(Overrides, given)))
    raise typer.Exit((_dry_run if dry_run else _run)(queue, as_json))


def nightly(*, config: str, dry_run: bool, as_json: bool, **given: Any) -> None:
    """Do a night's work: resume or skip each of a config's jobs, or begin a dated run."""
    settings = read_config(config, flags.build_options(Overrides, given))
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
        flags.keyword("config", _Config, ...),
        *flags.parameters(Overrides, _names),
        flags.keyword("dry_run", terminal.DryRun, False),
        flags.keyword("as_json", terminal.AsJson, False),
    )
    app.command(epilog=examples(_example))(_command)


@app.command(
    epilog=examples(
        "sweep schedule configs/nightly.toml --at 02:00",
        "sweep schedule configs/nightly.toml --at 02:00 --systemd",
    )
)
def schedule(config: _Config, at: _At = "02:00", systemd: _Systemd = False) -> None:
    """Print a crontab line that runs a config every night. Nothing is installed."""
    text = (systemd_units if systemd else cron_line)(read_config(config), at)
    sys.stdout.buffer.write(os.fsencode(text))  # A path is bytes, which must arrive as they are.


def _run(queue: JobQueue, as_json: bool) -> Status:
    queue.run(progress)
    for result in queue.results:
        terminal.warn(
            *summary.error_lines([f"{result.job.name}: {each}" for each in result.errors])
        )
    states = {result.state for result in queue.results}
    if as_json:
        terminal.say_json(queue.summary())
    else:
        terminal.say(line for result in queue.results for line in _result_lines(result))
        if "unfinished" in states:
            overwrites = any(job.options.overwrite for job in queue.config.jobs)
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


def _dry_run(queue: JobQueue, as_json: bool) -> Status:
    jobs, lines = [], []
    for job in queue.config.jobs:
        facts = {"search": job.search.name, "out": None, "shards": 0, "estimate": None}
        try:
            plan = queue.plan(job)
            facts, said = summary.dry_run_summary(plan), list(summary.dry_run_lines(plan))
        except NoInputError as error:
            said = [f"{error}, so there is nothing to do."]
        except InputError as error:
            raise InputError(f"{job.name}: {error}") from None
        jobs.append({"job": job.name, **facts})
        lines += [f"{job.name}:", *(f"  {line}" for line in said)]
    if as_json:
        terminal.say_json({"config": str(queue.config.path), "jobs": jobs})
    else:
        terminal.say(lines)
    return Status.DONE
