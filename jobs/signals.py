"""Turns every signal that asks a command to stop into one `KeyboardInterrupt`.

It is imported before anything slow, so that the first imports can be interrupted too.
"""

import contextlib
import math
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from types import FrameType

WORK_LEFT = 3

_ALWAYS = ("SIGINT", "SIGTERM")
# Each of these would kill the process. One that is ignored, as under `nohup`, stays so.
_UNLESS_IGNORED = ("SIGHUP", "SIGQUIT", "SIGUSR1", "SIGUSR2", "SIGXCPU", "SIGALRM")
_RETRY_SECONDS = 0.05
_LONGEST_IMPORT_SECONDS = 3
_CLEAN_UP_SECONDS = 10


def stop_signals() -> list[signal.Signals]:
    others = [getattr(signal, name) for name in _UNLESS_IGNORED if hasattr(signal, name)]
    always = [getattr(signal, name) for name in _ALWAYS]
    return always + [each for each in others if signal.getsignal(each) == signal.SIG_DFL]


@contextlib.contextmanager
def stopped_by_signals() -> Iterator[None]:
    """An interrupt that reaches this ends the command with a line, and the status for work left."""
    handler = _Handler()
    try:
        with contextlib.ExitStack() as stack:
            stack.callback(setattr, sys, "unraisablehook", sys.unraisablehook)
            sys.unraisablehook = handler.on_unraisable
            for number in stop_signals():
                action = handler if number.name in _ALWAYS else _as_sigterm
                stack.callback(signal.signal, number, signal.signal(number, action))
            stack.callback(handler.close)
            yield
    except (Exception, KeyboardInterrupt) as error:
        # A library may have turned the interrupt into an error of its own.
        if not (isinstance(error, KeyboardInterrupt) or handler.has_interrupted):
            raise
        with contextlib.suppress(OSError):
            print("Stopped. To go on, repeat the command.", file=sys.stderr)
        sys.exit(WORK_LEFT)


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
        # An interrupted import can pass for a missing package, and leaves a module half made.
        if _is_importing(frame) and now - self._received < _LONGEST_IMPORT_SECONDS:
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


def _is_importing(frame: FrameType | None) -> bool:
    frames = traceback.walk_stack(frame)
    return any(each.f_code.co_name == "_find_and_load" for each, _ in frames)
