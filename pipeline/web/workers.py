"""Does each request's work in a process of its own, which is killed when its time is up.

A thread can't be stopped, and plain Python in one would hold up the rest. The processes are forked
from one that has done the slow imports, so a new one costs milliseconds.

No library's pool is used: none streams results, and each either can't kill one task, stalls the
others while it does, or starts every worker cold.
"""

import asyncio
import contextlib
import functools
import multiprocessing
import os
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterator, Sequence
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import anyio
from fastapi import Response

from pipeline import signals
from pipeline.children import follow_parent
from pipeline.errors import InputError, SweepError
from pipeline.wording import time_text

_Result = TypeVar("_Result")
WarmUp = Callable[[], object]
"""A small request that compiles the kernels which a page needs."""

_MAX_IDLE = 4
_PUZZLE_SECONDS, _COMPILE_SECONDS = 10, 300
_SECONDS_AT_FULL_PRIORITY = 1.0


class UnavailableError(Exception):
    """The same request may work later."""


def start_forkserver(scratch: str) -> None:
    """Begin the slow imports, in the process from which the workers will be forked."""
    from multiprocessing import forkserver

    os.environ["PYTHONSAFEPATH"] = "1"  # No file in the working folder may pass for a module.
    os.environ["TMPDIR"] = scratch  # A worker that is killed can't delete what a sort has spilled.
    forkserver.set_forkserver_preload(["pipeline.web.server", "pipeline.kernels"])
    with signals.blocked_in_children():
        forkserver.ensure_running()


class WorkerPool:
    def __init__(self, max_workers: int = 32, queue_seconds: float = 10) -> None:
        self._max_workers, self._queue_seconds = max_workers, queue_seconds
        self._idle: list[_Worker] = []
        self._slots = asyncio.Semaphore(max_workers)
        self._compilations: dict[WarmUp, asyncio.Task[object]] = {}
        self.compiling = True

    async def call(
        self, function: Callable[..., _Result], *arguments: object, seconds: float = _PUZZLE_SECONDS
    ) -> _Result:
        [result] = [each async for each in self.stream(_once, function, arguments, seconds=seconds)]
        return result

    async def stream(
        self, function: Callable[..., Iterator[Any]], *arguments: object, seconds: float
    ) -> AsyncGenerator[Any, None]:
        """What a generator yields. It is killed if the time runs out, or nobody is listening."""
        try:
            await asyncio.wait_for(self._slots.acquire(), self._queue_seconds)
        except TimeoutError:
            raise UnavailableError(f"all {self._max_workers} workers are busy: try again") from None
        with contextlib.ExitStack() as stack:
            stack.callback(self._slots.release)
            self._idle = [each for each in self._idle if each.is_alive]
            worker = self._idle.pop() if self._idle else await asyncio.to_thread(_Worker)
            stack.callback(self._keep_or_kill, worker)
            async for item in worker.run(function, arguments, seconds):
                yield item

    async def compiled(self, warm_up: WarmUp) -> None:
        """Wait for kernels, so that compiling them doesn't count against a request's time."""
        if warm_up not in self._compilations:
            work = self.call(warm_up, seconds=_COMPILE_SECONDS)
            self._compilations[warm_up] = asyncio.create_task(work)
        try:
            await asyncio.shield(self._compilations[warm_up])
        except Exception as error:
            self._compilations.pop(warm_up, None)
            raise UnavailableError(f"kernels aren't compiled yet ({error}): try again") from None

    async def compile_all(self, warm_ups: Sequence[WarmUp]) -> None:
        for warm_up in warm_ups:
            with contextlib.suppress(UnavailableError):  # A request that needs it tries again.
                await self.compiled(warm_up)
        self.compiling = False

    def close(self) -> None:
        for task in self._compilations.values():
            task.cancel()
        for process in multiprocessing.active_children():
            process.kill()

    def _keep_or_kill(self, worker: "_Worker") -> None:
        if worker.is_reusable and len(self._idle) < _MAX_IDLE:
            self._idle.append(worker)
        else:
            worker.kill()


workers = WorkerPool()
"""A process has one server, so it has one pool."""


def in_worker(
    *, seconds: float = _PUZZLE_SECONDS, after: WarmUp | None = None
) -> Callable[[Callable[..., Response]], Callable[..., Awaitable[Response]]]:
    """A decorator that makes a route of a plain function, which a worker then calls."""

    def decorate(function: Callable[..., Response]) -> Callable[..., Awaitable[Response]]:
        @functools.wraps(function)
        async def route(**arguments: object) -> Response:
            if after:
                await workers.compiled(after)
            # A function is pickled by its name, which now belongs to the route.
            return await workers.call(_call_wrapped, route, arguments, seconds=seconds)

        return route

    return decorate


def _call_wrapped(route: Any, arguments: dict[str, object]) -> Response:
    return route.__wrapped__(**arguments)


class _Worker:
    def __init__(self) -> None:
        self._pipe, child_end = multiprocessing.Pipe()
        context = multiprocessing.get_context("forkserver")
        self._process = context.Process(target=_serve, args=(child_end,), daemon=True)
        with child_end:
            self._process.start()
        self.is_reusable = True

    async def run(
        self, function: Callable[..., Iterator[Any]], arguments: tuple[object, ...], seconds: float
    ) -> AsyncIterator[Any]:
        loop = asyncio.get_running_loop()
        self.is_reusable = False
        # Timers, and not a timeout, since they must also fire while a slow client holds us up.
        demotion = loop.call_later(_SECONDS_AT_FULL_PRIORITY, self._demote)
        deadline = loop.call_later(seconds, self.kill)
        try:
            self._pipe.send((function, arguments))
            while True:
                await anyio.wait_readable(self._pipe)  # The deadline ends this wait.
                is_last, item = self._pipe.recv()
                if is_last:
                    break
                yield item
        except (EOFError, OSError):
            if loop.time() < deadline.when():
                raise UnavailableError("this request's process died: try again") from None
            raise InputError(
                f"this takes longer than the {time_text(seconds)} that a request may have: "
                "use the sweep command for it"
            ) from None
        finally:
            demotion.cancel()
            deadline.cancel()
        self.is_reusable = loop.time() < min(demotion.when(), deadline.when())
        if item:
            raise item

    @property
    def is_alive(self) -> bool:
        """An idle one sends nothing, so its pipe can be read only once it has ended."""
        return not self._pipe.poll()

    def kill(self) -> None:
        self._process.kill()

    def _demote(self) -> None:
        """So that hard requests leave the cores to easy ones. It can't be undone."""
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self._process.pid or -1, 15)


def _once(function: Callable[..., _Result], arguments: Sequence[object]) -> Iterator[_Result]:
    yield function(*arguments)


def _serve(pipe: Connection) -> None:
    """A worker's main loop. For each request it sends the items, and last None or an error."""
    follow_parent()
    with contextlib.suppress(EOFError, OSError):  # The server has gone.
        while True:
            function, arguments = pipe.recv()
            failure: Exception | None = None
            try:
                for item in function(*arguments):
                    pipe.send((False, item))
            except (InputError, SweepError, OSError) as error:
                failure = error
            except Exception as error:  # It may not survive pickling.
                failure = RuntimeError(repr(error))
            pipe.send((True, failure))
