"""All handling of signals. A command turns them into `KeyboardInterrupt`, and stops its children.

It is imported before anything slow, so that the first imports can be interrupted too.
"""

import atexit
import contextlib
import math
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from types import FrameType

EXIT_STATUS = 3
"""That of a command that a signal has stopped: work is left."""

_ALWAYS = ("SIGINT", "SIGTERM")
# Each of these would kill the process. One that is ignored, as under `nohup`, stays so.
_UNLESS_IGNORED = ("SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGXCPU", "SIGALRM")
# A terminal or a batch system sends these to the whole process group.
_FOR_THE_PARENT = ("SIGINT", "SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2")
_RETRY_SECONDS = 0.05
_MAX_IMPORT_SECONDS = 3
_CLEAN_UP_SECONDS = 10


@contextlib.contextmanager
def as_interrupts() -> Iterator[None]:
    """In the block, every signal that asks the process to stop raises `KeyboardInterrupt`."""
    handler = _Handler()
    with contextlib.ExitStack() as stack:
        stack.callback(setattr, sys, "unraisablehook", sys.unraisablehook)
        sys.unraisablehook = handler.on_unraisable
        for number in _stop_signals():
            action = handler if number.name in _ALWAYS else _as_sigterm
            stack.callback(signal.signal, number, signal.signal(number, action))
        stack.callback(handler.close)
        try:
            yield
        except Exception as error:
            if handler.has_interrupted:  # A library has turned the interrupt into its own error.
                raise KeyboardInterrupt from error
            raise


def ignore_at_shutdown() -> None:
    """Python's shutdown would die of a signal. Call this first, so that it takes effect last."""
    for number in _stop_signals():
        atexit.register(signal.signal, number, signal.SIG_IGN)


def on_stop(action: Callable[[], object]) -> None:
    """From now on, a signal that asks the process to stop calls this."""
    for number in _stop_signals():
        signal.signal(number, lambda *_: action())


def leave_to_parent() -> None:
    """In a child, as a pool's `initializer`: ignore Ctrl-C and the like. SIGTERM still ends it."""
    for number in _named(_FOR_THE_PARENT):
        signal.signal(number, signal.SIG_IGN)


@contextlib.contextmanager
def blocked_in_children() -> Iterator[None]:
    """Like `leave_to_parent`, from their first instruction, for processes started in the block.

    Their own children inherit it, as from a fork server. It needs Unix.
    """
    from multiprocessing import resource_tracker

    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _named(_FOR_THE_PARENT))
    try:
        resource_tracker.ensure_running()  # As it starts, it unblocks SIGINT.
        signal.pthread_sigmask(signal.SIG_BLOCK, _named(_FOR_THE_PARENT))
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


@contextlib.contextmanager
def sigint_restored() -> Iterator[None]:
    """For the import of a library that installs a handler of its own."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGINT) is not handler:  # Only the main thread may set one.
            signal.signal(signal.SIGINT, handler)


def is_importing(frame: FrameType | None, *packages: str) -> bool:
    """Whether this stack is in an import, or in one of these packages.

    An interrupted import can pass for a missing package, and leaves a module half made.
    """
    modules = (each.f_globals.get("__name__", "") for each, _ in traceback.walk_stack(frame))
    unsafe = ("importlib", "_frozen_importlib", *packages)
    return any(module.partition(".")[0] in unsafe for module in modules)


def _named(names: tuple[str, ...]) -> list[signal.Signals]:
    return [getattr(signal, name) for name in names if hasattr(signal, name)]


def _stop_signals() -> list[signal.Signals]:
    others = (each for each in _named(_UNLESS_IGNORED) if signal.getsignal(each) == signal.SIG_DFL)
    return [*_named(_ALWAYS), *others]


def _as_sigterm(_number: int, _frame: FrameType | None) -> None:
    """The web server takes over SIGTERM, and would swallow an exception raised in a request."""
    signal.raise_signal(signal.SIGTERM)


class _Handler:
    def __init__(self) -> None:
        self._received, self._raised = math.inf, -math.inf
        self._terminals = [descriptor for descriptor in (1, 2) if os.isatty(descriptor)]
        self._previous_hook = sys.unraisablehook
        self._is_closed = False

    @property
    def has_interrupted(self) -> bool:
        return self._raised > -math.inf

    def __call__(self, number: int, frame: FrameType | None) -> None:
        now = time.monotonic()
        self._received = min(self._received, now)
        for descriptor in self._terminals:
            if not os.isatty(descriptor):  # It has hung up, and every write to it would fail.
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        # A second signal must not cut the clean-up short.
        if self._is_closed or now - self._raised < _CLEAN_UP_SECONDS:
            return
        if is_importing(frame) and now - self._received < _MAX_IMPORT_SECONDS:
            self._retry()
            return
        self._raised = now
        raise KeyboardInterrupt

    def on_unraisable(self, unraisable: "sys.UnraisableHookArgs") -> None:
        """Python drops an exception from a finalizer or a garbage collector's callback."""
        if unraisable.exc_type is KeyboardInterrupt:
            self._retry()
            self._raised = -math.inf
        else:
            self._previous_hook(unraisable)

    def close(self) -> None:
        self._is_closed = True

    def _retry(self) -> None:
        timer = threading.Timer(_RETRY_SECONDS, self._signal_again)
        timer.daemon = True
        timer.start()

    def _signal_again(self) -> None:
        if self._is_closed:
            return
        if sys.platform == "win32":
            signal.raise_signal(signal.SIGINT)
        else:  # Only a signal to the main thread itself wakes it.
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
