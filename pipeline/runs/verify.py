"""Checks every byte of a run against its records, and clears what is damaged."""

import dataclasses
import itertools
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

from pipeline.errors import InputError
from pipeline.runs.format import STRAYS, Record, Survey
from pipeline.runs.locks import BusyError
from pipeline.runs.store import ABSENT, Store

_READERS = 8
_SHARDS_AT_ONCE = 256


@dataclasses.dataclass(frozen=True)
class Problem:
    file: str
    kind: Literal["missing", "cut", "altered", "stray"]
    shard: int | None = None


@dataclasses.dataclass(frozen=True)
class Audit:
    shards_sound: int
    finished: bool
    problems: list[Problem]


def audit(store: Store) -> Audit:
    # In the reverse of the order in which they are written, so that a run under way is sound.
    marked, recorded = store.marked_finished, store.recorded()
    sizes, strays = store.part_sizes()

    def part_problems(record: Record) -> list[Problem]:
        found = []
        for table, part in record.parts.items():
            name, size = store.manifest.part_name(table, record.shard), sizes[table][record.shard]
            if size < part.bytes:
                found.append(Problem(name, "missing" if size == ABSENT else "cut", record.shard))
            elif size > part.bytes or store.folder.sha256(name) != part.sha256:
                found.append(Problem(name, "altered", record.shard))
        return found

    problems, readable, records = [], bytearray(len(recorded)), store.records(recorded)
    sound = Survey(bytearray(len(recorded)), marked)
    with ThreadPoolExecutor(_READERS) as pool:
        while chunk := list(itertools.islice(records, _SHARDS_AT_ONCE)):
            for record, found in zip(chunk, pool.map(part_problems, chunk), strict=True):
                readable[record.shard], sound.done[record.shard] = True, not found
                problems += found
    problems += _record_problems(store, recorded, readable, marked)
    problems += [Problem(name, "stray") for name in strays]
    return Audit(sum(sound.done), sound.finished, problems)


def _record_problems(
    store: Store, recorded: bytearray, readable: bytearray, marked: bool
) -> Iterator[Problem]:
    for shard, is_readable in enumerate(readable):
        if not is_readable and (recorded[shard] or marked):
            yield Problem(
                store.manifest.record_name(shard),
                "altered" if recorded[shard] else "missing",
                shard,
            )


def repair(store: Store) -> Audit:
    """Undo each damaged shard, and move each stray, which may be someone's only copy, aside."""
    try:
        with store.folder.locked():
            found = audit(store)
            aside = f"{STRAYS}/{uuid.uuid4().hex[:8]}"
            for problem in found.problems:
                if problem.shard is None:
                    store.folder.make(f"{aside}/{problem.file.partition('/')[0]}")
                    store.folder.move(problem.file, f"{aside}/{problem.file}")
                else:
                    store.forget(problem.shard)
            return found
    except BusyError:
        where = store.folder.location
        raise InputError(f"another command is working on the run in {where}") from None
