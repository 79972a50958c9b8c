"""Small servers on loopback, for stores and notifications that behave well or badly."""

import contextlib
import http.server
import logging
import os
import socketserver
import threading
from unittest import mock


@contextlib.contextmanager
def serving(server):
    """Yields the port. A handler that holds its client waits on `server.closing`."""
    server.closing, server.daemon_threads = threading.Event(), True
    server.handle_error = lambda request, address: None  # Its clients hang up on purpose.
    threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
    try:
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
