"""`sweep run`, `nightly` and `schedule`: the jobs of a config, once or night after night."""

import contextlib
import io
import os
import sys
from collections.abc import Callable, Iterator
from typing import Annotated, Any

import typer

from jobs import flags, summary, terminal
from jobs.progress import progress
from jobs.terminal import ConfigPath, Status, examples
from pipeline.engine.runner import OnProgress
from pipeline.errors import InputError, NoInputError
from pipeline.nights.config import ConfigFile, Overrides, read_config
from pipeline.nights.job_queue import JobQueue, JobResult, Progress
from pipeline.nights.night import Night
from pipeline.nights.nightly_queue import NightlyQueue
from pipeline.nights.schedule import DEFAULT_TIME, cron_line, systemd_units
from pipeline.options import options_of
from pipeline.runs.locks import BusyError

app = typer.Typer()

_Quiet = Annotated[bool, typer.Option("--quiet", help="Print nothing unless something fails.")]
_At = Annotated[str, typer.Option(metavar="HH:MM", help="The local time of day.")]
_Systemd = Annotated[
    bool, typer.Option("--systemd", help="Print a systemd service and timer instead.")
]


def run(*, config: str, dry_run: bool, as_json: bool, **given: Any) -> None:
    """Run a config's jobs on one cluster, each into its own folder."""
    queue = JobQueue(read_config(config, flags.build_options(Overrides, given)))
    if dry_run:
        raise typer.Exit(_dry_run(queue, as_json))
    queue.run(progress)
    raise typer.Exit(_print_results(queue.results, queue.summary() if as_json else None))


def nightly(*, config: str, dry_run: bool, as_json: bool, quiet: bool, **given: Any) -> None:
    """Do a night's work: resume or skip each of a config's jobs, or begin a dated run."""
    file = ConfigFile(config, flags.build_options(Overrides, given))
    if dry_run:
        raise typer.Exit(_dry_run(NightlyQueue(file.load()), as_json))
    night = Night(file)
    with _output_only_if(night.needs_attention) if quiet else contextlib.nullcontext():
        status = _run_night(night, _no_progress if quiet else progress, as_json)
    raise typer.Exit(status)


_SHARED_FLAGS = [
    flags.keyword("dry_run", terminal.DryRun, False),
    flags.keyword("as_json", terminal.AsJson, False),
    flags.keyword("config", ConfigPath, ...),
]
flags.set_signature(run, *flags.parameters(Overrides), *_SHARED_FLAGS)
flags.set_signature(
    nightly,
    *flags.parameters(Overrides, options_of(Overrides).keys() - {"overwrite"}),
    flags.keyword("quiet", _Quiet, False),
    *_SHARED_FLAGS,
)
app.command(epilog=examples("sweep run configs/classics.toml"))(run)
app.command(epilog=examples("sweep nightly configs/nightly.toml"))(nightly)


@app.command(
    epilog=examples(
        "sweep schedule configs/nightly.toml",
        "sweep schedule configs/nightly.toml --at 05:30 --systemd",
    )
)
def schedule(config: ConfigPath, at: _At = DEFAULT_TIME, systemd: _Systemd = False) -> None:
    """Print a crontab line that runs a config every night. Nothing is installed."""
    file = ConfigFile(config)
    file.check()
    text = (systemd_units if systemd else cron_line)(file, at)
    sys.stdout.buffer.write(os.fsencode(text))  # A path is bytes, which must arrive as they are.


def _run_night(night: Night, show_progress: Progress, as_json: bool) -> Status:
    try:
        night.run(show_progress)
    except BusyError as error:
        terminal.warn(str(error))
        return Status.WORK_LEFT
    status = _print_results(night.results, night.summary() if as_json else None)
    if night.failures():
        terminal.warn(*night.stalled_jobs(), f"Log: {night.log.location}")
    return status


@contextlib.contextmanager
def _output_only_if(condition: Callable[[], bool]) -> Iterator[None]:
    out, err = io.StringIO(), io.StringIO()
    try:
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            yield
    finally:
        if condition():
            sys.stderr.write(err.getvalue())
            sys.stdout.write(out.getvalue())


def _no_progress(title: str) -> contextlib.AbstractContextManager[OnProgress]:
    return contextlib.nullcontext(lambda *progress: None)


def _print_results(results: list[JobResult], json: dict[str, Any] | None) -> Status:
    for result in results:
        errors = [f"{result.job.name}: {error}" for error in result.errors]
        terminal.warn(*summary.error_lines(errors))
    states = {result.state for result in results}
    if json:
        terminal.say_json(json)
    else:
        terminal.say(line for result in results for line in _result_lines(result))
        if "unfinished" in states:
            overwrites = any(result.job.options.overwrite for result in results)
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
        except (InputError, OSError) as error:
            raise InputError(f"{job.name}: {error}") from None
        jobs.append({"job": job.name, **facts})
        lines += [f"{job.name}:", *(f"  {line}" for line in said)]
    if as_json:
        terminal.say_json({"config": str(queue.config.path), "jobs": jobs})
    else:
        terminal.say(lines)
    return Status.DONE
