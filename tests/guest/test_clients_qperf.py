# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""qperf. It addresses peers by LID alone, so on RoCE it must connect through rdma_cm."""

import re
from functools import partial

import pytest

from harness.clients import delivers, with_gids
from softhca.lab import programs

pytestmark = pytest.mark.reuse_devices

CONTROL_PORT = 19765
TESTS = ["rc_bw", "rc_bi_bw", "rc_lat", "rc_rdma_read_bw", "rc_rdma_read_lat", "rc_rdma_write_bw",
         "rc_rdma_write_lat", "rc_rdma_write_poll_lat", "rc_compare_swap_mr", "rc_fetch_add_mr"]
# These check the value that each atomic returns.
VERIFYING_TESTS = ["ver_rc_compare_swap", "ver_rc_fetch_add"]
# An atomics test counts nothing until it has posted 1,024 requests, which can take a second on a
# busy host. There the server can also need more than the default 5 s to start the next test.
PATIENCE = ("--time", 3, "--timeout", 60)


@pytest.mark.parametrize("tests", [
    pytest.param(["rc_bw", "ver_rc_fetch_add"], id="two"),
    pytest.param(TESTS + VERIFYING_TESTS, id="every_rc_test", marks=pytest.mark.slow),
])
def test_qperf_measures(pair, tests):
    with_gids(pair)
    programs.serve(pair.server, ["qperf"], partial(programs.tcp_listener, port=CONTROL_PORT))
    with delivers(pair.server, 65536):
        client = pair.client.run("qperf", pair.server.ip4, "--use_cm", 1, *PATIENCE, *tests,
                                 timeout=300)
    figures = dict(re.findall(r"^(\w+):\n +\w+ += +([\d.,]+) ", client.stdout, re.MULTILINE))
    assert list(figures) == tests, client
    assert "0" not in figures.values(), client
    assert not client.stderr
