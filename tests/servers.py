"""Small servers on loopback, for stores and notifications that behave well or badly."""

import contextlib
import http.server
import socketserver
import threading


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
