# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Conformance of RMPP to a scripted MAD agent. The other end is softhca-rmpp's server."""

import itertools
import random
import time

import pytest

from harness.scripted_peer import pair_under_test, paths  # noqa: F401
from softhca.lab import rmpp
from softhca.layers import MAD, RMPP, Vendor
from softhca.peer import MadPeer, rmpp_ack, rmpp_segments

pytestmark = pytest.mark.reuse_devices

CLASS, OUI = 0x4a, 0x1405
SEGMENT, WINDOW = 216, 64
RETRIES = 2
# The kernel's wait for an ACK, and for a whole message
ACK_SECONDS, MESSAGE_SECONDS = 2, 40

_tids = itertools.count(1)


@pytest.fixture(params=["roce", pytest.param("infiniband", marks=pytest.mark.slow),
                        pytest.param("rxe", marks=pytest.mark.slow)])
def target(rig, request):
    return pair_under_test(request)


@pytest.fixture
def server(target):
    target.server.run("modprobe", "ib_umad")
    return rmpp.serve(target.server, "-P", 1, "-w", RETRIES * ACK_SECONDS)


@pytest.fixture
def peer(target, server, paths):  # noqa: F811
    # Over IPv4 a RoCE port's GRH holds no GID, and ib_mad matches no ACK with what it has sent.
    return MadPeer(paths.between(target, "ip6"), CLASS, 10 * target.server.shell.slowdown)


def request(data=b"", response=0, tid=None):
    """The segments of a Send that asks for `response` bytes."""
    header = MAD(method="Send", tid=next(_tids) if tid is None else tid,
                 attribute_modifier=response)
    return rmpp_segments(header / RMPP() / Vendor(oui=OUI), data)


def first_of_a_response(peer, size):
    (segment,) = request(response=size)
    peer.send(segment)
    peer.expect(tid=segment.tid, rmpp_type="ACK", segment=1)
    return peer.expect(rmpp_type="DATA", segment=1, first=1)


def expect_data(peer, *numbers):
    return [peer.expect(rmpp_type="DATA", segment=number) for number in numbers]


def test_receiver_acknowledges_the_first_segment_each_window_and_the_last(peer, server):
    segments = request(bytes(SEGMENT * (WINDOW + 2) + 1))
    peer.send(segments[0])
    peer.expect(rmpp_type="ACK", segment=1, length_or_window=1 + WINDOW)
    # The last is past the window, so it must be sent again.
    peer.send(segments[-1], *segments[1:-1])
    peer.expect(rmpp_type="ACK", segment=1 + WINDOW, length_or_window=1 + 2 * WINDOW)
    peer.expect_nothing()
    peer.send(segments[-1])
    peer.expect(rmpp_type="ACK", segment=len(segments))
    server.wait_for_output(f"received {SEGMENT * (WINDOW + 2) + 1} bytes")


def test_sender_keeps_to_the_window_and_receiver_sorts_segments(peer, server):
    size = 4 * SEGMENT + 100
    received = [first_of_a_response(peer, size)]
    assert received[0].length_or_window == size + 5 * len(Vendor())
    peer.send(rmpp_ack(received[0], window=3))
    received += expect_data(peer, 2, 3)
    peer.expect_nothing()
    peer.send(rmpp_ack(received[-1], window=9))
    received += expect_data(peer, 4, 5)
    assert (received[-1].last, received[-1].length_or_window) == (1, 100 + len(Vendor()))
    peer.send(rmpp_ack(received[-1], window=9))

    # A response has the pattern of a request whose transaction ID is the inverse.
    first, *rest = request(b"".join(each.data for each in received)[:size],
                           tid=received[0].tid ^ 0xffffffff)
    peer.send(first, *random.Random(0).sample(rest, len(rest)), first)
    for number in 1, 5, 5:
        peer.expect(rmpp_type="ACK", segment=number)
    server.wait_for_output(f"received {size} bytes")
    assert server.stdout.endswith(": verified\n")


@pytest.mark.slow
def test_sender_goes_back_after_each_time_out_until_its_retries_end(peer):
    first = first_of_a_response(peer, 3 * SEGMENT)
    start = time.monotonic()
    peer.send(rmpp_ack(first, window=9))
    expect_data(peer, *[2, 3] * (1 + RETRIES))
    assert time.monotonic() - start > 0.9 * RETRIES * ACK_SECONDS
    peer.expect_nothing(1.5 * ACK_SECONDS)


@pytest.mark.slow
@pytest.mark.parametrize("target", ["roce"], indirect=True)
def test_receiver_aborts_a_message_that_takes_too_long(peer):
    peer.send(request(bytes(2 * SEGMENT))[0])
    peer.expect(rmpp_type="ACK")
    peer.expect_nothing(0.8 * MESSAGE_SECONDS)
    peer.timeout += MESSAGE_SECONDS
    peer.expect(rmpp_type="ABORT", rmpp_status="total_time_too_long")


def test_receiver_aborts_on_a_bad_header(peer):
    for status, fields in {"bad_version": {"rmpp_version": 2}, "bad_type": {"rmpp_type": 9},
                           "bad_first_segment": {"first": 0},
                           "bad_status": {"rmpp_status": 1}}.items():
        (segment,) = request()
        for name, value in fields.items():
            setattr(segment, name, value)
        peer.send(segment)
        peer.expect(tid=segment.tid, rmpp_type="ABORT", rmpp_status=status)


def test_sender_aborts_on_an_impossible_ack(peer):
    for status, number, window in ("window_too_small", 1, 0), ("segment_too_big", 2, 9):
        peer.send(rmpp_ack(first_of_a_response(peer, 3 * SEGMENT), window, segment=number))
        peer.expect(rmpp_type="ABORT", rmpp_status=status)


@pytest.mark.parametrize("kind, status", [("STOP", "resources_exhausted"),
                                          ("ABORT", "unspecified")], ids=["stop", "abort"])
def test_sender_ends_when_it_is_told_to(peer, kind, status):
    first = first_of_a_response(peer, 3 * SEGMENT)
    peer.send(rmpp_ack(first, 0, rmpp_type=kind, rmpp_status=status), rmpp_ack(first, window=9))
    # Segment 2 would come before this one's ACK.
    first_of_a_response(peer, 1)
