# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A two-rank Open MPI job over UCX, with a rank on each device."""

import re

import pytest

from harness import CHECKOUT
from harness.clients import delivers, with_gids
from softhca.lab import clients, leaks

pytestmark = pytest.mark.slow

MIB = 1 << 20
RANKS = CHECKOUT / "tests/harness/mpi_ranks.py"


def mpirun(pair, transports, *arguments):
    command = clients.mpirun_command(pair, transports, "/usr/bin/python3", RANKS, *arguments)
    return pair.client.run(*command, timeout=180, check=False)


@pytest.fixture
def hosts(lab):
    """In one namespace, because the ranks reach mpirun over loopback."""
    return with_gids(lab.local_pair())


@pytest.mark.parametrize("transports", ["rc", "ud"])
def test_mpi_ranks_exchange_verified_messages(hosts, transports):
    with delivers(hosts.server, 2 * MIB), delivers(hosts.client, 2 * MIB):
        job = mpirun(hosts, transports)
        assert job.status == 0, job
    assert sorted(re.findall(r"rank (\d) verified", job.stdout)) == ["0", "1"]


def test_mpi_ranks_that_crash_in_mid_transfer_leak_nothing(lab, hosts):
    # On a fast link a transfer can be over by the time that its post returns.
    for device in hosts.server, hosts.client:
        device.run("tc", "qdisc", "add", "dev", device.netdev.name, "root", "netem",
                   "rate", "20mbit", "limit", 100000)
    resources, pages = lab.resources(), leaks.pages(lab.root)
    meeting_place = lab.root.run("mktemp", "-d").stdout.strip()
    with delivers(hosts.server, 4 * MIB, below=64 * MIB):
        job = mpirun(hosts, "rc", meeting_place)
        assert job.output.count("Caught signal 11") == 2, job
    lab.root.until("every object is gone", lambda: lab.resources() == resources)
    leaks.expect_no_growth(lab.root, leaks.pages, pages)
