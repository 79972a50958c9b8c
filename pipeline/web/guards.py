"""The checks that every request must pass, and the headers that every response carries."""

import asyncio
import ipaddress
import os
import re
import struct
from collections.abc import Collection
from http import HTTPStatus
from pathlib import Path

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pipeline.web.responses import json_response

_MAX_BODY_BYTES = 2**16
_BODY_SECONDS = 10
_HOST = re.compile(r"(?:\[(?P<six>[0-9a-f:.]+)\]|(?P<name>[\w.-]+))(?::[0-9]+)?")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'self'; "
        "frame-ancestors 'self'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}

_Endpoint = tuple[str, int]

_PRIVATE_PATHS = ("/runs", "/api/runs")
_SOCKET_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
_NO_INODE = "0"


class Guard:
    def __init__(self, app: ASGIApp, host_names: Collection[str]) -> None:
        self._app, self._host_names = app, {name.lower() for name in host_names}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        app, headers = self._app, Headers(scope=scope)
        try:
            self._check_host(headers.get("host", ""))
            if scope["method"] == "POST":
                _check_json(headers.get("content-type", ""))
                receive = await _with_small_body(receive)
        except HTTPException as error:
            app = json_response({"detail": error.detail}, error.status_code)
        return await app(scope, receive, send_with_headers)

    def _check_host(self, header: str) -> None:
        """Another site can point a name of its own at this machine, but it can't be an address."""
        found = _HOST.fullmatch(header.lower())
        host = (found["six"] or found["name"]) if found else ""
        try:
            if host not in self._host_names:
                ipaddress.ip_address(host)
        except ValueError:
            detail = (
                f"the Host header must be an address or {' or '.join(sorted(self._host_names))}"
            )
            raise HTTPException(HTTPStatus.BAD_REQUEST, detail) from None


def _check_json(content_type: str) -> None:
    """Another site's page can post a form or plain text here, but not JSON."""
    if content_type.partition(";")[0].strip().lower() != "application/json":
        detail = "a POST takes only JSON: send Content-Type: application/json"
        raise HTTPException(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, detail)


async def _with_small_body(receive: Receive) -> Receive:
    """Read the whole body within the limits, and give a `receive` that begins with it."""
    body, has_more = b"", True
    try:
        async with asyncio.timeout(_BODY_SECONDS):
            while has_more and len(body) <= _MAX_BODY_BYTES:
                message = await receive()
                body, has_more = body + message.get("body", b""), message.get("more_body", False)
    except TimeoutError:
        detail = f"the body took over {_BODY_SECONDS} seconds to come"
        raise HTTPException(HTTPStatus.REQUEST_TIMEOUT, detail) from None
    if len(body) > _MAX_BODY_BYTES:
        detail = f"the body is too large: the limit is {_MAX_BODY_BYTES:,} bytes"
        raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, detail)
    waiting = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay


def runs_for_owner_only(app: ASGIApp, listener: _Endpoint) -> ASGIApp:
    """Keep the runs from the machine's other users, to all of whom loopback is open.

    Linux lists the user of each socket, so this needs no log-in. Other systems have no such list.
    """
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
    for table in _SOCKET_TABLES * 2:  # A row may be skipped if others come and go while it is read.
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
