# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A 1000-byte RMPP message and its response, and sends with a bad address handle."""

from contextlib import contextmanager
from dataclasses import astuple

import pytest

from harness import management, teardown, verbs
from softhca.lab import rmpp

pytestmark = [pytest.mark.reuse_devices, pytest.mark.any_device]

VENDOR_CLASS = 0x4a
SEND, SEND_RESPONSE = 0x03, 0x83
DATA, ACK = 1, 2

# What a pair of InfiniHost cards put on the wire: method, type, flags, segment, length or window.
HARDWARE_TRACE = [
    (SEND, DATA, 0x3, 1, 0x3fc),
    (SEND_RESPONSE, ACK, 0x1, 1, 0x41),
    (SEND, DATA, 0x1, 2, 0),
    (SEND, DATA, 0x1, 3, 0),
    (SEND, DATA, 0x1, 4, 0),
    (SEND, DATA, 0x5, 5, 0x8c),
]


@contextmanager
def hardware_trace(lab, device):
    """The block must leave that trace, where there is a wire to watch."""
    if not lab.sees_packets:
        yield
        return
    with management.captured(device) as mads:
        yield
        expect_hardware_trace(lab, mads)


def expect_hardware_trace(lab, mads):
    def trace():
        # The exerciser also asks with Get whether its message has arrived.
        return [(mad.method, *astuple(mad)[3:]) for mad in mads()
                if mad.mgmt_class == VENDOR_CLASS and mad.method in (SEND, SEND_RESPONSE)]

    lab.root.until("the message is captured", lambda: len(trace()) >= len(HARDWARE_TRACE))
    assert trace()[:len(HARDWARE_TRACE)] == HARDWARE_TRACE


@pytest.mark.parametrize("case", ["rmpp_message_arrives_whole", "rmpp_response_arrives_whole"])
def test_kernel_agents_repeat_the_hardware_trace(lab, either_link, kernel_client, case):
    if lab.driver == "rxe":
        pytest.skip("RMPP needs IPv6, and the lab routes only IPv4 between two rxe devices")
    with hardware_trace(lab, either_link.server):
        teardown.expect_kernel_case_to_pass(lab, either_link, case)


@pytest.mark.parametrize(("options", "response"), [(["--no-response"], 0), ([], 1000)],
                         ids=["message", "response"])
def test_umad_agents_repeat_the_hardware_trace(lab, subnet, options, response):
    pair = subnet.pair
    rmpp.serve(pair.server)
    with hardware_trace(lab, pair.server):
        (transfer,) = rmpp.send(pair.client, pair.server, *options, 1000)
    assert (transfer.sent, transfer.received) == (1000, response)


@pytest.mark.softhca_only
def test_bad_address_handle_gives_an_error(lab, either_link, kernel_client):
    teardown.expect_kernel_case_to_pass(lab, either_link, "null_address_handle_is_an_error")
    case = "bad_request.stale_address_handle_fails"
    assert verbs.run_user(lab, either_link, [case])[case].verdict == "pass"
