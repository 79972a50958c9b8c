"""Keeps the runs from the machine's other users, to all of whom loopback is open.

Linux lists the user of each socket, so this needs no log-in. Other systems have no such list.
"""

import asyncio
import ipaddress
import os
import struct
from http import HTTPStatus
from pathlib import Path

from starlette.types import ASGIApp, Receive, Scope, Send

from pipeline.web.responses import json_response

_Endpoint = tuple[str, int]

_PRIVATE_PATHS = ("/runs", "/api/runs")
_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
_NO_INODE = "0"


def runs_for_owner_only(app: ASGIApp, listener: _Endpoint) -> ASGIApp:
    if _user_of(listener, ("::" if ":" in listener[0] else "0.0.0.0", 0)) is None:
        return app

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path", "").startswith(_PRIVATE_PATHS):
            user = await asyncio.to_thread(_user_of, scope["client"], scope["server"])
            if user not in (os.geteuid(), 0):  # Root can read the runs anyway.
                detail = "only the user who started this server may see its runs"
                refusal = json_response({"detail": detail}, HTTPStatus.FORBIDDEN)
                return await refusal(scope, receive, send)
        return await app(scope, receive, send)

    return guarded


def _user_of(local: _Endpoint, remote: _Endpoint) -> int | None:
    """Who holds the socket that has these two ends, if anyone does."""
    wanted = set(zip(_hex_forms(local), _hex_forms(remote), strict=True))
    for table in _TABLES * 2:  # A row may be skipped if others come and go while it is read.
        try:
            with table.open() as rows:
                for row in map(str.split, rows):
                    # A closed socket lingers with no inode, and is listed as root's.
                    if (row[1], row[2]) in wanted and row[9] != _NO_INODE:
                        return int(row[7])
        except OSError:
            continue
    return None


def _hex_forms(endpoint: _Endpoint) -> list[str]:
    """As the tables write it. An IPv6 socket may reach an IPv4 address, by mapping it."""
    host, port = endpoint
    forms = [host] if ":" in host else [host, f"::ffff:{host}"]
    words = (struct.iter_unpack("=I", ipaddress.ip_address(form).packed) for form in forms)
    return ["".join(f"{word:08X}" for (word,) in each) + f":{port:04X}" for each in words]
