"""A real `sweep serve` on a free port of loopback."""

import contextlib
import re

import httpx

from tests.commands import SWEEP, started

MARKUP = "<img src=x onerror=alert(1)> \"'&amp; {{ 7 * 7 }} 数"


@contextlib.contextmanager
def serving(folder, command=SWEEP, **details):
    """An HTTP client of the server, with its `process` and what it `said` on starting."""
    with started([*command, "serve", folder, "--port", 0], **details) as process:
        said = ""
        while not (port := re.search(r":(\d+)/ until", said)):
            line = process.stderr.readline()
            assert line, said
            said += line
        address = f"http://127.0.0.1:{port[1]}"
        with httpx.Client(base_url=address, timeout=300, trust_env=False) as client:
            client.process, client.said = process, said
            yield client
