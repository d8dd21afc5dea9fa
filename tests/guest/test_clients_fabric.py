# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""libfabric's verbs provider, through fi_pingpong."""

from functools import partial

import pytest

from harness.clients import delivers, with_gids
from softhca.lab import programs

CONTROL_PORT = 47592
ITERATIONS = 10


@pytest.mark.parametrize("endpoint, size", [
    ("msg", 65536), ("dgram", 900), ("rdm", 1000),
    pytest.param("rdm", 1 << 20, id="rdm-rendezvous", marks=pytest.mark.slow),
])
def test_fi_pingpong_delivers_checked_data(pair, endpoint, size):
    """It shares no devices, as libfabric would choose an InfiniBand port of another namespace."""
    command = ["fi_pingpong", "-p", "verbs", "-e", endpoint, "-c", "-I", ITERATIONS, "-S", size]
    with_gids(pair)
    with delivers(pair.server, ITERATIONS * size):
        jobs = programs.exchange(pair, command, [*command, pair.server.ip4],
                                 partial(programs.tcp_listener, port=CONTROL_PORT))
    for job in jobs:
        assert f"={ITERATIONS} " in job.stdout, job
