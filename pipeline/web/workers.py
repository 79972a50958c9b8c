"""Does each request's work in a process of its own, which is killed when its time is up.

A thread can't be stopped, and plain Python in one would hold up the rest. The processes are forked
from one that has done the slow imports, so a new one costs milliseconds.
"""

import asyncio
import contextlib
import functools
import multiprocessing
import os
import signal
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import anyio
from fastapi import Response

from pipeline.errors import InputError, SweepError
from pipeline.wording import time_text

_Result = TypeVar("_Result")
WarmUp = Callable[[], object]
"""A small request that compiles the kernels which a page needs."""

_MAX_AT_ONCE, _MAX_IDLE = 32, 4
_PUZZLE_SECONDS, _COMPILE_SECONDS, _QUEUE_SECONDS = 10, 300, 10
_SECONDS_AT_FULL_PRIORITY = 1.0


class UnavailableError(Exception):
    """The same request may work later."""


def start_forkserver(scratch: str) -> None:
    """Begin the slow imports, in the process from which the workers will be forked."""
    from multiprocessing import forkserver

    os.environ["PYTHONSAFEPATH"] = "1"  # No file in the working folder may pass for a module.
    os.environ["TMPDIR"] = scratch  # A worker that is killed can't delete what a sort has spilled.
    forkserver.set_forkserver_preload(["pipeline.web.app", "pipeline.kernels"])
    # They inherit these, since a signal to the whole process group is for the server to handle.
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)  # multiprocessing would unblock it.
    others = {signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2}
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, others)
    try:
        forkserver.ensure_running()
    finally:
        signal.signal(signal.SIGINT, handler)
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


class _Pool:
    def __init__(self) -> None:
        self._idle: list[_Worker] = []
        self._places = asyncio.Semaphore(_MAX_AT_ONCE)
        self._compilations: dict[WarmUp, asyncio.Task[object]] = {}
        self.compiling = True

    async def call(
        self, function: Callable[..., _Result], *arguments: object, seconds: float = _PUZZLE_SECONDS
    ) -> _Result:
        [result] = [each async for each in self.stream(_once, function, arguments, seconds=seconds)]
        return result

    async def stream(
        self, function: Callable[..., Iterator[Any]], *arguments: object, seconds: float
    ) -> AsyncIterator[Any]:
        """What a generator yields. It is killed if the time runs out, or nobody is listening."""
        try:
            await asyncio.wait_for(self._places.acquire(), _QUEUE_SECONDS)
        except TimeoutError:
            raise UnavailableError(f"{_MAX_AT_ONCE} requests are under way: try again") from None
        with contextlib.ExitStack() as stack:
            stack.callback(self._places.release)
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

    async def compile_in_turn(self, warm_ups: Sequence[WarmUp]) -> None:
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


workers = _Pool()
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
        self._pipe, theirs = multiprocessing.Pipe()
        context = multiprocessing.get_context("forkserver")
        self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
        with theirs:
            self._process.start()
        self.is_reusable = True

    async def run(
        self, function: Callable[..., Iterator[Any]], arguments: tuple[object, ...], seconds: float
    ) -> AsyncIterator[Any]:
        began, self.is_reusable = time.monotonic(), False
        demotion = asyncio.get_running_loop().call_later(_SECONDS_AT_FULL_PRIORITY, self._demote)
        try:
            self._pipe.send((function, arguments, seconds))
            while True:
                await anyio.wait_readable(self._pipe)  # The worker's alarm ends this wait.
                is_last, item = self._pipe.recv()
                if is_last:
                    break
                yield item
        except (EOFError, OSError):
            if time.monotonic() - began < seconds:
                raise UnavailableError("this request's process died: try again") from None
            raise InputError(
                f"this takes longer than the {time_text(seconds)} that a request may have: "
                "use the sweep command for it"
            ) from None
        finally:
            demotion.cancel()
        self.is_reusable = time.monotonic() - began < _SECONDS_AT_FULL_PRIORITY
        if item:
            raise item

    def kill(self) -> None:
        self._process.kill()

    def _demote(self) -> None:
        """So that hard requests leave the cores to easy ones. It can't be undone."""
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self._process.pid or -1, 15)


def _once(function: Callable[..., _Result], arguments: Sequence[object]) -> Iterator[_Result]:
    yield function(*arguments)


def _serve(pipe: Connection) -> None:
    """A worker's life. It sends each item, and then None or an error as the last."""
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    with contextlib.suppress(EOFError, OSError):  # The server has gone.
        while True:
            function, arguments, seconds = pipe.recv()
            # The alarm kills us, even inside a kernel, and even if the server itself was killed.
            signal.setitimer(signal.ITIMER_REAL, seconds)
            ending: Exception | None = None
            try:
                for item in function(*arguments):
                    pipe.send((False, item))
            except (InputError, SweepError, OSError) as error:
                ending = error
            except Exception as error:  # It may not survive pickling.
                ending = RuntimeError(repr(error))
            signal.setitimer(signal.ITIMER_REAL, 0)
            pipe.send((True, ending))
