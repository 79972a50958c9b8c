"""Undoes the shards that may have read an input file while it was changed.

A command checks its inputs' fingerprints as it ends. One that is killed can't, and by the next a
changed file may have been restored. So until the check, a file in the run says what was done
before the command, and when the inputs had last been touched.
"""

import contextlib
import hashlib
import logging
from collections.abc import Iterator, Sequence

from pipeline.errors import SweepError
from pipeline.inputs.changes import fingerprint, last_touched
from pipeline.locations import Location
from pipeline.runs.format import UNCHECKED, Unchecked, decode
from pipeline.runs.store import Store
from pipeline.wording import counted

_log = logging.getLogger(__name__)


class InputChangedError(SweepError):
    """The shards that this command did have been undone."""


def undo_unchecked(store: Store, inputs: Sequence[Location]) -> bool:
    """Undo a killed command's shards, unless the inputs lie untouched. Whether any was undone."""
    content = store.folder.read(UNCHECKED)
    if content is None:
        return False
    note = decode(content, Unchecked) or Unchecked(stamp="", done_before="")
    undone = 0 if note.stamp == _stamp(_touches(inputs)) else _undo_since(store, note)
    if undone:
        shards = counted(undone, "shard")
        _log.info("An input was touched since the last command began: redoing its %s.", shards)
    store.folder.remove(UNCHECKED)
    return undone > 0


@contextlib.contextmanager
def inputs_checked(store: Store, inputs: Sequence[Location], done: bytearray) -> Iterator[None]:
    """Wraps a command's shards. `InputChangedError` if an input is not what the run began with."""
    if not inputs:
        yield
        return
    touches = _touches(inputs)
    note = Unchecked(_stamp(touches), "".join(map(str, done)))
    store.write(UNCHECKED, note)
    try:
        yield
    finally:
        _check_inputs(store, touches, note)


def _check_inputs(store: Store, touches: dict[Location, object], note: Unchecked) -> None:
    for path, touch in touches.items():
        # One that was touched may have been changed and changed back. But a web server may give
        # every answer a new date.
        with contextlib.suppress(FileNotFoundError):
            is_same = fingerprint(path) == store.manifest.question.inputs[path]
            if is_same and (path.is_web or last_touched(path) == touch):
                continue
        store.check_current()
        _undo_since(store, note)  # The note stays, for any shard that is still to end.
        raise InputChangedError(
            f"{path} changed while it was being read, so its rows were not kept"
        )
    if store.is_current:
        store.folder.remove(UNCHECKED)


def _undo_since(store: Store, note: Unchecked) -> int:
    recorded = (shard for shard, is_recorded in enumerate(store.recorded()) if is_recorded)
    suspects = [shard for shard in recorded if note.done_before[shard : shard + 1] != "1"]
    store.forget(*suspects)
    return len(suspects)


def _touches(inputs: Sequence[Location]) -> dict[Location, object]:
    return {path: last_touched(path) for path in sorted(inputs)}


def _stamp(touches: dict[Location, object]) -> str:
    return hashlib.sha256(repr([*touches.values()]).encode()).hexdigest()[:32]
