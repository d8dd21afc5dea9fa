# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The InfiniHost model without a guest: its answers to a faulty driver, and its server."""

import errno
import socket
import struct
import subprocess
from contextlib import ExitStack

import pytest

from harness import BUILD
from softhca.vm import hca

SERVER = BUILD / "sanitized/softhca-mthca"
REGION_READ, CONFIG_REGION = 9, 7


@pytest.mark.parametrize("card", hca.CARDS)
def test_card_answers_a_faulty_driver_with_errors(card):
    job = subprocess.run([BUILD / "sanitized/card_test", card], capture_output=True, text=True,
                         timeout=60)
    assert job.returncode == 0, job.stdout + job.stderr


@pytest.mark.parametrize(("arguments", "message"), [
    ([], "are required"),
    (["--card", "mt9"], "no card named 'mt9'"),
    (["--mac", "ff:00:00:00:00:01"], "not a unicast"),
    (["--cable", "99"], "not the descriptor of a stream socket"),
])
def test_server_refuses_bad_options(arguments, message):
    job = subprocess.run([SERVER, *arguments], capture_output=True, text=True, timeout=60)
    assert job.returncode == 2 and message in job.stderr, job.stderr


@pytest.fixture
def server(tmp_path):
    """A Model, a connection to it, and the far end of its cable."""
    with ExitStack() as stack:
        near, far = map(stack.enter_context, socket.socketpair())
        model = hca.Model(SERVER, "mt25204", 0, tmp_path, [near])
        near.close()
        stack.callback(model.process.kill)
        client = stack.enter_context(socket.socket(socket.AF_UNIX))
        client.connect(str(model.socket))
        for end in client, far:
            end.settimeout(60)
        yield model, client, far


def ask(client, request, body):
    """The error number and the body of the reply."""
    client.sendall(struct.pack("<HHIII", 1, request, 16 + len(body), 0, 0) + body)
    reply = client.recv(8192)
    return struct.unpack_from("<I", reply, 12)[0], reply[16:]


def read(client, region, offset, count):
    error, body = ask(client, REGION_READ, struct.pack("<QII", offset, region, count))
    return error or body[16:]


def test_server_refuses_bad_requests_and_ends_with_its_client(server):
    model, client, _ = server
    assert ask(client, 99, b"") == (errno.ENOSYS, b"")
    for region, offset, count in (99, 0, 4), (CONFIG_REGION, 254, 4), (0, 0, 1 << 16), (1, 0, 4):
        assert read(client, region, offset, count) == errno.EINVAL
    assert read(client, CONFIG_REGION, 0, 4) == struct.pack("<HH", 0x15b3, 0x6274)
    client.close()
    assert model.process.wait(60) == 0, model.obituary()


def test_server_unplugs_a_cable_that_talks_nonsense(server):
    _, client, cable = server
    cable.sendall(b"\xff" * 4)
    assert cable.recv(1) == b""
    assert read(client, CONFIG_REGION, 0, 2) == struct.pack("<H", 0x15b3)
