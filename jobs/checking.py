"""`sweep status` and `sweep verify`: how far a run has come, and whether it is sound."""

import dataclasses
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Any

import typer

from jobs import terminal
from jobs.terminal import AsJson, Status, examples
from pipeline.runs.format import STRAYS
from pipeline.runs.status import run_status
from pipeline.runs.store import Store
from pipeline.runs.verify import Audit, audit, repair
from pipeline.wording import counted, size_text, time_text

app = typer.Typer()

_Run = Annotated[str, typer.Argument(metavar="RUN", help="A run's folder: a path or a URL.")]
_Repair = Annotated[
    bool,
    typer.Option(
        "--repair", help="Clear the damaged shards, so that the same command redoes them."
    ),
]


@app.command(epilog=examples("sweep status runs/game"))
def status(run: _Run, as_json: AsJson = False) -> None:
    """Show how far a run has come, also while it runs."""
    facts = run_status(Store.open(run))
    if as_json:
        terminal.say_json(facts)
    else:
        terminal.say(_status_lines(facts))


@app.command(epilog=examples("sweep verify runs/game", "sweep verify runs/game --repair"))
def verify(run: _Run, repairs: _Repair = False, as_json: AsJson = False) -> None:
    """Check every part of a run against its checksum."""
    store = Store.open(run)
    found = repair(store) if repairs else audit(store)
    if as_json:
        terminal.say_json(
            {
                "out": store.folder.location,
                "sound": not found.problems,
                "repaired": repairs and bool(found.problems),
                "shards": store.manifest.shards,
                **dataclasses.asdict(found),
            }
        )
    else:
        terminal.say(_audit_lines(found, store.manifest.shards, repairs))
    if found.problems and not repairs:
        raise typer.Exit(Status.FAILED)
    raise typer.Exit(Status.DONE if found.finished else Status.WORK_LEFT)


def _status_lines(facts: dict[str, Any]) -> Iterator[str]:
    state = "finished" if facts["finished"] else "unfinished"
    yield f"{facts['search']} in {facts['out']}: {state}"
    yield (
        f"{facts['shards_done']:,} of {counted(facts['shards'], 'shard')} done, "
        f"{facts['shards_left']:,} left, {size_text(facts['bytes'])}"
    )
    yield from (f"  {table}: {counted(rows, 'row')}" for table, rows in facts["rows"].items())
    if rate := facts["shards_per_second"]:
        ago = datetime.now(UTC) - datetime.fromisoformat(facts["last_shard_ended"])
        left = f", so about {time_text(facts['seconds_left'])} left" if facts["shards_left"] else ""
        yield f"Rate: {rate:,.{0 if rate >= 100 else 3}f} shards/s{left}"
        yield f"The last shard ended {time_text(max(0, ago.total_seconds()))} ago."
    yield from (f"shard {each['shard']} failed: {each['error']}" for each in facts["failures"])


def _audit_lines(found: Audit, shards: int, repaired: bool) -> Iterator[str]:
    yield from (f"{problem.kind}: {problem.file}" for problem in found.problems)
    sound = f"{found.shards_sound:,} of {counted(shards, 'shard')} done and sound"
    if found.problems and not repaired:
        yield f"{counted(len(found.problems), 'problem')}; {sound}. Add --repair to clear them."
        return
    if any(problem.kind == "stray" for problem in found.problems):
        yield f"The strays were moved to {STRAYS}, in the run's folder."
    rest = "The run is finished." if found.finished else "The command that began it does the rest."
    yield f"{sound}. {rest}"
