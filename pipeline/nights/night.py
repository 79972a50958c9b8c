"""A night: it runs a config's jobs, keeps a log, and tells someone if anything went wrong."""

import contextlib
import logging
import socket
from typing import Any

from pipeline.errors import InputError
from pipeline.logs import attach_log_handler
from pipeline.nights.config import Config
from pipeline.nights.job_queue import Progress, error_text
from pipeline.nights.logs import FIRST_LINE, NightLog
from pipeline.nights.nightly_queue import NightlyQueue
from pipeline.nights.notifications import notify
from pipeline.runs.format import now
from pipeline.runs.locks import BusyError

_log = logging.getLogger(__name__)

_MAX_ERRORS_OF_A_JOB, _MAX_BODY_CHARACTERS = 3, 4000


class Night:
    def __init__(self, config: Config) -> None:
        self._config, self._began = config, now()
        self.queue, self.log = NightlyQueue(config), NightLog()
        self.errors: list[str] = []
        """What went wrong outside any job."""
        self._is_notified = False

    def run(self, progress: Progress) -> None:
        """An error that stops the whole night is logged, notified, and then raised.

        If the last night is still running, that is only notified, and this one leaves no file.
        """
        with attach_log_handler(self.log):
            _log.debug(FIRST_LINE, self._config.path)
            try:
                self._run_jobs(progress)
            except BusyError:
                out = self._config.out
                self.errors.append(f"The last night is still running in {out}, so this one leaves.")
                _log.warning("%s", self.errors[-1])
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
            for result in self.queue.results
            for error in result.errors[:_MAX_ERRORS_OF_A_JOB]
        )
        return [*self.errors, *of_jobs, *self.stalled_jobs()]

    def stalled_jobs(self) -> list[str]:
        return [
            f"{result.job.name}: it is unfinished, and gained no shard"
            for result in self.queue.results
            if result.state == "unfinished" and not result.shards_gained
        ]

    def needs_attention(self) -> bool:
        """A notification that isn't sent counts too: one about a failure would not be either."""
        return bool(self.failures()) or not self._is_notified

    def summary(self) -> dict[str, Any]:
        """What `--json` prints, and what is kept beside the log."""
        jobs = self.queue.summary()
        jobs["finished"] &= not self.errors
        return {"began": self._began, "log": self.log.location, **jobs, "errors": self.errors}

    def _run_jobs(self, progress: Progress) -> None:
        try:
            self._config.checked()
        except Exception:
            with contextlib.suppress(InputError):  # The config's own error matters more.
                self._open_log()
            raise
        with self.queue.locked():
            self._open_log()
            self.queue.run(progress)

    def _open_log(self) -> None:
        nights = self._config.nights_folder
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
        title = f"puzzle-sweep: {self._config.path.name} on {socket.gethostname()}: {state}"
        urls = self._config.urls_to_notify(failed=failed)
        self._is_notified = notify(urls, title, self._message(), failed=failed)

    def _message(self) -> str:
        """The log is named first, since some services cut a message shorter than this does."""
        log = f"Log: {self.log.location}" if self.log.location else "This night has no log."
        text = "\n".join([log, *self.failures(), *(each.line() for each in self.queue.results)])
        return text[:_MAX_BODY_CHARACTERS] + " ..." * (len(text) > _MAX_BODY_CHARACTERS)
