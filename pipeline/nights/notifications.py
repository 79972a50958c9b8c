"""Sends a night's notification through Apprise. Its URLs are secrets: messages only number them."""

import json
import logging
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

from pipeline.errors import InputError

_log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 30
# Apprise can't end a call to a server that trickles its answer, and Python then waits for that
# thread on exit. A process can be killed, and what it logs of its URL can be thrown away.
_SENDER = """
import json, sys, apprise
message = json.load(sys.stdin)
services = apprise.Apprise([message.pop("url")])
for service in services:  # By default Apprise sends a text whole, even if it will be refused.
    if service.overflow_mode == apprise.OverflowMode.UPSTREAM:
        service.overflow_mode = apprise.OverflowMode.TRUNCATE
sys.exit(not services.notify(**message))
"""


def notify(urls: dict[int, str], title: str, body: str, *, failed: bool) -> bool:
    """Send to every URL at once. If one fails or times out, log its number and return False."""
    kind = "failure" if failed else "success"
    message = {"title": title, "body": body, "notify_type": kind, "body_format": "text"}
    with ThreadPoolExecutor(len(urls) or 1) as pool:
        errors = list(pool.map(_send, (message | {"url": url} for url in urls.values())))
    for number, error in zip(urls, errors, strict=True):
        if error:
            _log.warning("The notification to URL %d was not sent: %s.", number, error)
        else:
            _log.debug("The notification to URL %d was sent.", number)
    return not any(errors)


def check_url(url: str) -> None:
    if not find_spec("apprise"):
        raise InputError("it needs Apprise: install puzzle-sweep's `notify` extra")
    import apprise

    logging.getLogger("apprise").disabled = True  # It logs the URLs that it refuses.
    if not apprise.Apprise([url]):
        raise InputError("Apprise knows no such service, or a part of the URL is missing")


def _send(message: dict[str, str]) -> str | None:
    """Why it was not sent, if it wasn't."""
    try:
        check_url(message["url"])
        sender = subprocess.run(
            [sys.executable, "-P", "-c", _SENDER],
            input=json.dumps(message).encode(),
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return f"it took over {_TIMEOUT_SECONDS} seconds"
    except (InputError, OSError) as error:
        return str(error)
    return "the service refused it, or can't be reached" if sender.returncode else None
