# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A kernel consumer of rdma_cm destroys its connection at every stage of making and using it."""

from contextlib import contextmanager

import pytest

from harness import management, teardown

CM_CLASS = 0x07
DISCONNECT_REQUEST = 0x15
# The case makes three passes, each with five stages from the connection's establishment on.
ESTABLISHED_CONNECTIONS = 3 * 5


def counted_requests(lab, pair):
    """The DREQs that the CM has received at both ends. Only the first namespace shows them."""
    return sum(int(lab.root.read(f"{port}/cm_rx_msgs/dreq"))
               for port in {pair.server.port, pair.client.port})


@contextmanager
def disconnect_requests(lab, pair, wire):
    """Yields a function that counts the DREQs so far: on the wire, if there is one to watch."""
    if lab.sees_packets:
        with management.captured(wire) as mads:
            yield lambda: sum((mad.mgmt_class, mad.attribute) == (CM_CLASS, DISCONNECT_REQUEST)
                              for mad in mads())
    else:
        before = counted_requests(lab, pair)
        yield lambda: counted_requests(lab, pair) - before


@pytest.mark.any_device
@pytest.mark.parametrize("network", ["pair", pytest.param("ipoib", marks=pytest.mark.slow)])
def test_client_may_quit_at_any_stage_and_sends_a_dreq(request, lab, kernel_client, network):
    pair = request.getfixturevalue(network)
    wire = request.getfixturevalue("subnet").pair.server if network == "ipoib" else pair.server

    with disconnect_requests(lab, pair, wire) as count:
        teardown.expect_kernel_case_to_pass(lab, pair, "client_quits_at_every_stage")
        lab.root.until("each connection's DREQ is seen", lambda: count() >= ESTABLISHED_CONNECTIONS)
