"""What another user finds at the ports of a command that a test has started."""

import asyncio
import json
import socket
import ssl
import sys

import psutil
from distributed import Client, Security

from tests.commands import run


def family(pid):
    process = psutil.Process(pid)
    return [process, *process.children(recursive=True)]


def listening(processes, inside=()):
    """The host and port of each of their listening sockets. `inside` enters their namespace."""
    pids = [process.pid for process in processes]
    return _call(_listening, pids, inside) if inside else _listening(pids)


def admitted(addresses, inside=()):
    """Each address that lets in a client with no key, or with keys of its own."""
    return _call(_admitted, addresses, inside)


def _call(function, argument, inside):
    done = run([*inside, sys.executable, "-m", __name__, function.__name__, json.dumps(argument)])
    assert done.status == 0, done.err
    return done.json


def _listening(pids):
    sockets = [each for pid in pids for each in psutil.Process(pid).net_connections()]
    return sorted({each.laddr for each in sockets if each.status == psutil.CONN_LISTEN})


async def _admits_client(address):
    try:
        # On an HTTP port, a client would wait for ever for the handshake.
        async with asyncio.timeout(2), Client(address, timeout=1, asynchronous=True):
            return True
    except OSError:
        return False


def _answers(host, port, context):
    """Dask begins its handshake unasked. This finds workers and nannies, which take no client."""
    try:
        with socket.create_connection((host, port), timeout=1) as plain:
            return b"pickle" in (context.wrap_socket(plain) if context else plain).recv(4096)
    except OSError:
        return False


def _admitted(addresses):
    keys = Security.temporary()
    keyless = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    keyed = keys.get_connection_args("client")["ssl_context"]
    for context in (keyless, keyed):  # A stranger doesn't care who the server is.
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    for host, port in addresses:
        host = host.replace("0.0.0.0", "127.0.0.1")
        answers = any(_answers(host, port, context) for context in (None, keyless, keyed))
        if answers or asyncio.run(_admits_client(f"tcp://{host}:{port}")):
            yield f"{host}:{port}"


if __name__ == "__main__":
    print(json.dumps(list(globals()[sys.argv[1]](json.loads(sys.argv[2])))))
