"""What `--scheduler` may be: a scheduler's address, or the path of a scheduler file."""

import re

from pipeline.errors import InputError
from pipeline.options import location

ADDRESS = re.compile(r"([a-z]+://)?(\[[0-9a-fA-F:.]+\]|[\w.-]+):(?P<port>[0-9]+)/?")
# A scheme, `user:password@host` or `host:port?query`. A single letter is a Windows drive.
_URL = re.compile(r"://|^[^/\\:]{2,}:.*[@?]|@[^/\\]*:[0-9]+/?$", re.DOTALL)


def address_or_file(value: object) -> str:
    """Messages may quote what this accepts. It doesn't quote a URL, which may hold a secret."""
    text = location(value)
    if _URL.search(text) and not ADDRESS.fullmatch(text):
        raise InputError(
            "it is neither an address with a port nor a scheduler file. "
            "An address is like tls://head:8786, with no password or query"
        )
    return text
