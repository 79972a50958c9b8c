"""Decides what a command will do, and refuses what it must, before anything is written."""

import contextlib
import copy
import dataclasses
import logging
import math
import re
import uuid
from collections.abc import Sequence, Set, Sized
from typing import Any

from pipeline.errors import InputError
from pipeline.locations import Location
from pipeline.options import between, duration, location, option, read_fields, switch
from pipeline.runs.folders import Folder, folder_at
from pipeline.runs.format import Manifest, now, versions
from pipeline.runs.spec import RunSpec, default_out, inputs_of, plan_digest
from pipeline.runs.store import Store
from pipeline.search import Estimate, Search, Table
from pipeline.wording import size_text

_log = logging.getLogger(__name__)

MAX_SHARDS = 1_000_000
_SHARDS_WITH_NO_ESTIMATE = 64
_SHARDS_FOR_A_CLUSTER = 128
_MIN_SHARD_SECONDS, _MAX_SHARD_SECONDS = 0.5, 10.0
_PART_BYTES = 128e6


class OtherRunError(InputError):
    """The folder holds a run that this search can't resume."""

    differences = ""


@dataclasses.dataclass(frozen=True, kw_only=True)
class RunOptions:
    out: str | None = option(
        None,
        location,
        "The run folder, a path or an fsspec URL. By default, runs/<search>-<digest of options>.",
        metavar="DIR",
    )
    shards: int | None = option(
        None, between(1, MAX_SHARDS), "About this many shards. A resume keeps the run's own."
    )
    max_time: float | None = option(
        None, duration, "Start no shard after this long (30s, 90m, 6h).", metavar="TIME"
    )
    stop_after: float | None = option(
        None, duration, "Stop after this long, and cancel the shards under way.", metavar="TIME"
    )
    overwrite: bool = switch("Replace the run in --out. Nothing that is not a run is deleted.")
    force: bool = switch("Start even though the estimate exceeds the free disk.")

    def __post_init__(self) -> None:
        read_fields(self)


@dataclasses.dataclass(frozen=True)
class Plan:
    search: Search[Any]
    options: RunOptions
    out: Location
    """The folder as the user named it."""
    store: Store
    shards: Sequence[object]
    estimate: Estimate | None
    resumes: bool
    replaces: Store | None
    is_job: bool = False
    """Nobody is there to see a job's summary, so it fails if most of its input is unreadable."""

    def check_space(self, shards_left: int) -> None:
        """Refuse a folder that can't be written, or can't hold what is left to write."""
        folder = self.store.folder
        try:
            folder.check_writable()
        except OSError as error:
            raise InputError(f"{self.out} can't be written: {error.strerror or error}") from None
        free = folder.free_bytes()
        if free is None or self.options.force:
            return
        needed = _known_bytes(self.estimate) * shards_left // len(self.shards)
        if needed > free and self.replaces:
            free += self.replaces.read_progress().totals.bytes
        if needed > free:
            raise InputError(
                f"this run needs about {size_text(needed)}, and {self.out} has "
                f"{size_text(free)} free: ask for less, choose another --out, or add --force"
            )


def make_plan(search: Search[Any], options: RunOptions) -> Plan:
    search = copy.copy(search)  # Only its options: what it has read of its inputs may be stale.
    spec, estimate = RunSpec.of(search), search.estimate()
    out = Location(options.out or _default_folder(search, spec, overwrite=options.overwrite))
    folder = folder_at(out)
    existing = Store.find(folder)
    if inside := [path for path in inputs_of(search) if path.is_inside(folder.location)]:
        raise InputError(f"the input {inside[0]} is inside the run's folder: choose another --out")
    if existing and not options.overwrite:
        shards = _resumed_shards(search, spec, existing, out)
        return Plan(search, options, out, existing, shards, estimate, resumes=True, replaces=None)
    asked = options.shards or default_shards(estimate)
    shards = search.shards(asked)
    store = _new_store(folder, search, spec, shards, asked)
    if existing:
        _check_new_tables_are_free(store, existing)
    return Plan(search, options, out, store, shards, estimate, resumes=False, replaces=existing)


def _default_folder(search: Search[Any], spec: RunSpec, *, overwrite: bool) -> str:
    """The run of this spec among `runs/NAME`, `runs/NAME-2` and so on, or else a new one."""
    first = Location(default_out(search))
    outs, outdated = {1: first}, {}
    with contextlib.suppress(OSError):  # Opening the first says what is wrong.
        for each, _ in folder_at(first.parent).sizes():
            if numbered := re.fullmatch(rf"{first.name}-([1-9][0-9]*)", each):
                outs[int(numbered[1])] = first.parent / each
    for number in sorted(outs, reverse=True):
        if existing := Store.find(folder_at(outs[number])):
            try:
                _resumed_shards(search, spec, existing, outs[number])
            except OtherRunError as error:
                outdated[number] = error.differences
            else:
                return outs[number]
    if not outdated:
        return first
    last = max(outdated)
    if overwrite:
        return outs[last]
    _log.info("%s is outdated, and stays as it is: %s.", outs[last], outdated[last])
    return f"{first}-{last + 1}"


def default_shards(estimate: Estimate | None) -> int:
    """Enough to feed a cluster, unless they would be too short to repay their own cost."""
    if estimate is None:
        return _SHARDS_WITH_NO_ESTIMATE
    if not estimate.seconds_known:
        return max(_SHARDS_WITH_NO_ESTIMATE, estimate.min_shards)
    each = estimate.seconds / _SHARDS_FOR_A_CLUSTER
    each = min(max(each, _MIN_SHARD_SECONDS), _MAX_SHARD_SECONDS)
    wanted = max(estimate.seconds / each, _known_bytes(estimate) / _PART_BYTES, estimate.min_shards)
    # A power of two leaves no core of a usual laptop idle at the end.
    return min(2 ** math.ceil(math.log2(wanted)), MAX_SHARDS)


def _known_bytes(estimate: Estimate | None) -> int:
    return estimate.bytes if estimate and estimate.rows_known else 0


def _resumed_shards(
    search: Search[Any], spec: RunSpec, existing: Store, out: str
) -> Sequence[object]:
    manifest = existing.manifest
    differences = list(spec.differences(manifest.spec, search))
    if not differences:
        shards = search.shards(manifest.shards_asked)
        if _schemas(search.tables()) != _schemas(manifest.tables):
            differences = ["it has other tables or columns"]
        elif plan_digest(shards) != manifest.plan:
            began = manifest.versions.get("puzzle-sweep")
            by = f", by puzzle-sweep {began}" if began != versions()["puzzle-sweep"] else ""
            differences = [f"it was split into shards differently{by}"]
        elif existing.was_left_by_old_release:
            differences = ["an earlier release left it unfinished"]
        # A complete run is accepted even if this version would split it differently.
        if not differences or (existing.inputs_are_checked and existing.read_progress().complete):
            return shards
    more = f"; and {len(differences) - 3} more" if len(differences) > 3 else ""
    reason = "; ".join(differences[:3]) + more
    error = OtherRunError(
        f"{out} holds another run: {reason}.\n"
        "Choose another --out, or add --overwrite to replace it."
    )
    error.differences = reason
    raise error


def _schemas(tables: Sequence[Table]) -> dict[str, object]:
    return {table.name: table.schema for table in tables}


def _new_store(
    folder: Folder, search: Search[Any], spec: RunSpec, shards: Sequence[object], asked: int
) -> Store:
    tables = search.tables()
    if isinstance(shards, Set) or not (isinstance(shards, Sized) and len(shards)):
        raise InputError(f"{search.name}: shards() must return a list of one or more shards")
    if not (isinstance(tables, Sequence) and tables):
        raise InputError(f"{search.name}: tables() must return a list of one or more tables")
    if len({table.name for table in tables}) < len(tables):
        raise InputError(f"{search.name}: two of its tables have the same name")
    manifest = Manifest(
        id=uuid.uuid4().hex,
        spec=spec,
        tables=tuple(tables),
        shards=len(shards),
        shards_asked=asked,
        plan=plan_digest(shards),
        versions=versions(),
        began=now(),
    )
    return Store(folder, manifest)


def _check_new_tables_are_free(new: Store, old: Store) -> None:
    present = {name for name, _ in old.folder.sizes()}
    if taken := present & set(new.table_names) - set(old.table_names):
        raise InputError(
            f"{old.folder.location} holds {min(taken)}, which doesn't belong to its run"
        )
