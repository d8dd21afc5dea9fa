# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""UCX's verbs transports, through ucx_perftest. It checks no data: the MPI tests do."""

import re

import pytest

from harness.clients import delivers, with_gids
from softhca.lab import programs
from softhca.lab.device import Pair

pytestmark = pytest.mark.reuse_devices

ITERATIONS = 50
# Debian 13's is built with MPI, and takes itself for a rank unless its input is a terminal.
ON_A_TERMINAL = ("sh", "-c", 'exec "$@" </dev/ptmx', "sh")


def perftest(pair, size, command):
    common = ["-p", programs.TCP_PORT, "-s", size, "-n", ITERATIONS, "-w", 5]
    with_gids(pair)
    with delivers(pair.server, ITERATIONS * size):
        _, client = programs.exchange(
            pair, [*ON_A_TERMINAL, *command(pair.server), *common],
            [*ON_A_TERMINAL, *command(pair.client), *common, pair.server.ip4],
            programs.tcp_listener)
    assert re.search(rf"^Final: +{ITERATIONS} ", client.stdout, re.MULTILINE), client


@pytest.mark.parametrize("transport, size", [("rc_verbs", 4000), ("ud_verbs", 900)])
def test_ucx_transport_carries_active_messages(pair, transport, size):
    """The server takes the device's name from the client, so one device serves both."""
    perftest(Pair(pair.server, pair.server), size, lambda device: [
        "ucx_perftest", "-d", f"{device.name}:1", "-x", transport, "-t", "am_lat", "-D", "bcopy"])


@pytest.mark.slow
@pytest.mark.parametrize("transports", ["rc", "ud"])
def test_ucx_carries_tagged_messages_between_two_devices(pair, transports):
    perftest(pair, 65536, lambda device: [
        "env", f"UCX_NET_DEVICES={device.name}:1", f"UCX_TLS={transports}",
        "ucx_perftest", "-t", "tag_bw"])
