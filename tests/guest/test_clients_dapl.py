# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""uDAPL over rdma_cm, through dapltest."""

import pytest

from harness.clients import delivers, with_gids
from softhca.lab import programs

pytestmark = pytest.mark.reuse_devices

ITERATIONS = 10


def dapltest(device, test, *options):
    """DAPL finds adapters in a registry, whose stock entries name other interfaces."""
    registry = f"{device.shell.directory}/dat-{device.name}.conf"
    device.shell.write(registry, "softhca u2.0 nonthreadsafe default libdaplofa.so.2 dapl.2.0 "
                                 f'"{device.netdev.name} 0" ""')
    return ["env", f"DAT_OVERRIDE={registry}", "dapltest", "-T", test, "-D", "softhca", *options]


@pytest.fixture
def server(pair, guest_userland):
    if guest_userland:
        pytest.skip("Debian 13 has no DAPL")
    with_gids(pair)
    return programs.serve(pair.server, dapltest(pair.server, "S"), programs.cm_listener)


def quit_server(pair, server):
    pair.client.run(*dapltest(pair.client, "Q", "-s", pair.server.ip4))
    server.wait()


@pytest.mark.any_device
def test_dapltest_quit_ends_the_server(pair, server):
    quit_server(pair, server)
    assert "Exiting" in server.stdout


@pytest.mark.slow
def test_dapltest_transactions_deliver_validated_data(pair, server):
    operations = "client SR 4096 2 server RW 8192 1 server RR 8192 2 server SR 256 3".split()
    command = dapltest(pair.client, "T", "-s", pair.server.ip4, "-V", "-i", ITERATIONS,
                       "-t", 2, "-w", 2, *operations)
    with delivers(pair.server, 4 * ITERATIONS * 24576):
        client = pair.client.run(*command)
    quit_server(pair, server)
    assert "Total WQE" in client.stdout and "Transaction Test Finished" in server.stdout
    for job in client, server:
        assert "fail" not in job.output.lower() and "error" not in job.output.lower(), job
