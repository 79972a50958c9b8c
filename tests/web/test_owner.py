"""Another user of the machine can reach the server, but not its runs."""

import os
import socket
import sys

import pytest

from pipeline.web import runs
from tests.commands import sweep

NOBODY = 65534


def status_for(user, server, path, host="127.0.0.1"):
    os.seteuid(user)
    try:
        connection = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    finally:
        os.seteuid(0)
    with connection, connection.makefile() as answer:
        connection.settimeout(60)
        connection.connect((host, server.base_url.port))
        connection.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        return int(answer.readline().split()[1])


@pytest.mark.skipif(sys.platform != "linux" or os.geteuid(), reason="it needs root, on Linux")
@pytest.mark.parametrize("host", ["127.0.0.1", "::ffff:127.0.0.1"])
def test_another_user_gets_the_puzzles_and_no_run(server, host):
    paths = [route.path for route in runs.router.routes]
    assert {status_for(NOBODY, server, path, host) for path in paths} == {403}
    assert status_for(NOBODY, server, "/numbers", host) == 200
    assert status_for(0, server, "/api/runs", host) == 200


def test_a_url_in_place_of_the_folder_is_refused_without_quoting_it():
    refused = sweep("serve", "sftp://me:hunter2@127.0.0.1:1/runs")
    assert refused.status == 2 and "is a URL" in refused.err and "hunter2" not in refused.err
