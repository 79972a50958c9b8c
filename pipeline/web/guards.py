"""What every request must pass, and the headers that every response carries."""

import asyncio
import ipaddress
import re
from collections.abc import Collection
from http import HTTPStatus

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
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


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
