"""A night: it runs a config's jobs, keeps a log, and tells someone if anything went wrong."""

import contextlib
import logging
import socket
import time
from typing import Any

from pipeline.errors import InputError
from pipeline.inputs.locations import without_passwords
from pipeline.logs import attach_log_handler
from pipeline.nights.config import ConfigFile
from pipeline.nights.job_queue import JobResult, Progress, error_text, jobs_summary
from pipeline.nights.logs import NightLog
from pipeline.nights.nightly_queue import NightlyQueue
from pipeline.runs.format import now
from pipeline.runs.locks import BusyError

_log = logging.getLogger(__name__)

_MAX_ERRORS_OF_A_JOB, _MAX_BODY_CHARACTERS = 3, 4000


class Night:
    def __init__(self, file: ConfigFile) -> None:
        self._file = file
        self._began_at, self._began = now(), time.monotonic()
        self.log = NightLog()
        self.results: list[JobResult] = []
        self.errors: list[str] = []
        """What went wrong outside any job."""
        self._is_notified = False

    def run(self, progress: Progress) -> None:
        """An error that stops the whole night is logged, notified, and then raised.

        That is `BusyError` if the last night is still running, and this one then leaves no file.
        """
        with attach_log_handler(self.log):
            _log.debug("The night of %s begins.", self._file.path)
            try:
                self._run_jobs(progress)
            except (Exception, KeyboardInterrupt) as error:
                self.errors.append(error_text(error))
                _log.debug("%s", self.errors[-1])
                raise
            finally:
                self._end()

    def failures(self) -> list[str]:
        """What someone must be told, if anything."""
        of_jobs = (
            f"{result.job.name}: {error}"
            for result in self.results
            for error in result.errors[:_MAX_ERRORS_OF_A_JOB]
        )
        return [*self.errors, *of_jobs, *self.stalled_jobs()]

    def stalled_jobs(self) -> list[str]:
        stalled = (result.job.name for result in self.results if result.is_stalled)
        return [f"{name}: it is unfinished, and gained no shard" for name in stalled]

    def needs_attention(self) -> bool:
        """A notification that isn't sent counts too: one about a failure would not be either."""
        return bool(self.failures()) or not self._is_notified

    def summary(self) -> dict[str, Any]:
        """What `--json` prints, and what is kept beside the log."""
        jobs = jobs_summary(self._file.path, self.results, self._began)
        jobs["finished"] &= not self.errors
        return {"began": self._began_at, "log": self.log.location, **jobs, "errors": self.errors}

    def _run_jobs(self, progress: Progress) -> None:
        try:
            queue = NightlyQueue(self._file.load())
        except Exception:
            with contextlib.suppress(InputError):  # The config's own error matters more.
                self._open_log()
            raise
        try:
            with queue.locked():
                self._open_log()
                self.results = queue.results
                queue.run(progress)
        except BusyError:
            message = f"The last night is still running in {queue.config.out}, so this one leaves."
            raise BusyError(message) from None

    def _open_log(self) -> None:
        nights = self._file.nights_folder()
        try:
            self.log.open(nights)
        except OSError as error:
            reason = error.strerror or error
            raise InputError(f"{nights.location} can't be written: {reason}") from None

    def _end(self) -> None:
        """The results are stored first, so that a notification can't cost any."""
        _log.debug("The night ends.")
        try:
            self.log.finish(self.summary())
        except Exception as error:  # Whatever it is, the notification must still go.
            self.errors.append(f"The night's log and summary can't be written: {error}")
            _log.warning("%s", self.errors[-1])
        failed = bool(self.failures())
        state = "failed" if failed else "done" if self.summary()["finished"] else "unfinished"
        title = f"puzzle-sweep: {self._file.path.name} on {socket.gethostname()}: {state}"
        self._is_notified = self._file.notifier().send(title, self._message(), failed=failed)

    def _message(self) -> str:
        """The log is named first, since some services cut a message shorter than this does."""
        log = f"Log: {self.log.location}" if self.log.location else "This night has no log."
        text = "\n".join([log, *self.failures(), *(result.line() for result in self.results)])
        text = without_passwords(text)
        return text[:_MAX_BODY_CHARACTERS] + " ..." * (len(text) > _MAX_BODY_CHARACTERS)
