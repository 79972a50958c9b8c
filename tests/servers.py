"""Small servers on loopback, for stores and notifications that behave well or badly."""

import contextlib
import http.server
import logging
import os
import re
import socket
import socketserver
import threading
from unittest import mock

import pytest


@contextlib.contextmanager
def serving(server):
    """Yields the port. A handler that holds its client waits on `server.closing`."""
    server.closing, server.daemon_threads = threading.Event(), True
    server.handle_error = lambda request, address: None  # Its clients hang up on purpose.
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("no_proxy", "127.0.0.1,localhost")  # Whatever proxy the user has.
            yield server.server_address[1]
    finally:
        server.closing.set()
        server.shutdown()
        server.server_close()


def tcp_server(handle):
    """`handle(socket, closing)` is called for each connection."""

    def handler(connection, address, server):
        handle(connection, server.closing)

    return serving(socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler))


def silent_server():
    return tcp_server(lambda connection, closing: closing.wait())


def http_server(answer):
    """`answer(request)` gives the status, the headers and the body, whatever the method."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def respond(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, headers, body = answer(self)
            self.send_response_only(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body)

        do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = respond

    return serving(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))


def ranged(request, content):
    """The answer of a server that honours ranges."""
    found = re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("Range", ""))
    if not found:
        return 200, {"Content-Length": len(content)}, content
    start = int(found[1])
    part = content[start : int(found[2] or len(content)) + 1]
    span = f"bytes {start}-{start + len(part) - 1}/{len(content)}"
    return 206, {"Content-Length": len(part), "Content-Range": span}, part


@contextlib.contextmanager
def only_by_proxy(port, tls=None):
    """Yields a port that refuses connections, but that a proxy takes for the server at `port`."""

    def head(connection):
        data = b""
        while not data.endswith(b"\r\n\r\n") and (byte := connection.recv(1)):
            data += byte
        return data

    def relay(client, closing):
        client.settimeout(30)
        with contextlib.ExitStack() as stack:
            if (request := head(client)).startswith(b"CONNECT"):
                client.sendall(b"HTTP/1.0 200 OK\r\n\r\n")
                client = stack.enter_context(tls.wrap_socket(client, server_side=True))
                request = head(client)
            server = stack.enter_context(socket.create_connection(("127.0.0.1", port), 30))
            server.sendall(request)
            while data := server.recv(2**16):
                client.sendall(data)

    with tcp_server(relay) as proxy, socket.socket() as shut, pytest.MonkeyPatch.context() as patch:
        shut.bind(("127.0.0.1", 0))
        patch.setenv("no_proxy", "")
        patch.setenv("https_proxy" if tls else "http_proxy", f"http://127.0.0.1:{proxy}")
        yield shut.getsockname()[1]


@contextlib.contextmanager
def s3_at(port, **settings):
    """Point S3's clients at a server on loopback, and away from the user's own accounts."""
    import s3fs

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    kept = {
        key: each for key, each in os.environ.items() if not key.startswith(("AWS_", "FSSPEC_"))
    }
    settings |= {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "127.0.0.1",
    }
    with mock.patch.dict(os.environ, kept | settings, clear=True):
        s3fs.S3FileSystem.clear_instance_cache()
        yield
        s3fs.S3FileSystem.clear_instance_cache()
