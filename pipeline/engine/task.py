"""What a worker does with one shard: scan it, write its parts, and then its record."""

import contextlib
import errno
import os
import pickle
import socket
import time
import traceback
from collections import Counter
from collections.abc import Callable

from pipeline.compile_time import compile_seconds
from pipeline.engine.context import PickledContext, TaskContext
from pipeline.errors import SweepError
from pipeline.locations import without_secrets
from pipeline.runs.format import Failure, ShardResult, now
from pipeline.runs.writer import PartWriter
from pipeline.search import checked_scan

_DISK_IS_FULL = (errno.ENOSPC, errno.EDQUOT)


def sweep_shard(
    pickled: PickledContext, index: int, shard: bytes, is_cancelled: Callable[[], bool]
) -> ShardResult | Failure | None:
    """The task. None means that its command has stopped, or that this worker is leaving."""
    try:
        context = TaskContext.unpickled(pickled)
        # Another command may have done it, or a worker that died before it could say so.
        if record := context.store.record_if_done(index):
            return record
        return _write_shard(context, index, pickle.loads(shard), is_cancelled)
    except (Exception, SystemExit) as error:
        message, is_fatal = f"{type(error).__name__}: {error}", True
        if isinstance(error, SweepError):
            message = str(error)
        elif isinstance(error, OSError) and error.errno in _DISK_IS_FULL:
            message = f"the disk is full ({os.strerror(error.errno)})"
        else:
            is_fatal = False
        message, trace = without_secrets(message), without_secrets(traceback.format_exc())
        return Failure(index, message, trace, _worker_name(), is_fatal)


def _write_shard(
    context: TaskContext, index: int, shard: object, is_cancelled: Callable[[], bool]
) -> ShardResult | None:
    store, began = context.store, _work_clock()
    counters: Counter[str] = Counter()
    with contextlib.ExitStack() as stack:
        writers = {}
        for table in context.search.tables():
            name = store.manifest.part_name(table.name, index)
            temp_file = stack.enter_context(store.folder.temp_file(name, store.temp_folder))
            writers[table.name] = stack.enter_context(
                contextlib.closing(PartWriter(temp_file, table))
            )
        for item in checked_scan(context.search, shard):
            if is_cancelled():
                return None
            if isinstance(item, Counter):
                counters.update(item)
            else:
                writers[item.table].add(item.rows)
        parts = {table: writer.finish() for table, writer in writers.items()}
        store.check_current()
        for table_name, writer in writers.items():
            store.folder.publish(writer.path, store.manifest.part_name(table_name, index))
    seconds = round(_work_clock() - began, 4)
    record = ShardResult(
        store.manifest.id, index, parts, dict(counters), seconds, _worker_name(), now()
    )
    store.write(store.manifest.record_name(index), record)
    return record


def _work_clock() -> float:
    """It stands still while kernels compile, or the first shards would pass for the slowest."""
    return time.perf_counter() - compile_seconds()


def _worker_name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"
