# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Conformance of a QP to a scripted peer's packets: valid, repeated, out of order and malformed."""

import random
import time

import pytest
from scapy.packet import Raw

from harness import kernels, scripted_peer as puppet
from harness.scripted_peer import MTU, SUCCESS, Puppet, paths  # noqa: F401
from softhca.layers import AETH, FETH, RETH, AtomicAckETH, AtomicETH
from softhca.wire.transport import RNR_NAK

pytestmark = pytest.mark.reuse_devices

DATA = random.Random(0).randbytes(3 * MTU)
PLACES = "FIRST", "MIDDLE", "LAST"
ACK = AETH(syndrome="ACK")

# docs/conformance.md settles each of these.
RXE_FAILS = {
    "malformed_packet_is_dropped_and_counted[length_not_a_multiple_of_four]",
    "flush_is_answered_by_an_empty_read_response",
    "repeated_read_resumes_in_the_middle",
    "rnr_nak_names_the_timer_and_silences_what_follows",
    "invalid_request_draws_its_nak[reserved_operation]",
    "uc_gives_up_a_message_with_a_gap_in_silence",
    "ack_of_a_psn_that_was_never_sent_is_ignored",
    "requester_asks_again_from_a_lost_read_response",
    "response_that_does_not_fit_its_read_fails_it[too_short]",
    "response_that_does_not_fit_its_read_fails_it[too_long]",
}


@pytest.fixture(params=["roce", pytest.param("infiniband", marks=pytest.mark.slow),
                        pytest.param("rxe", marks=pytest.mark.slow)])
def target(rig, request):
    return puppet.pair_under_test(request, RXE_FAILS)


@pytest.fixture
def connect(target, paths):  # noqa: F811
    return lambda **settings: Puppet(target, paths, **settings)


@pytest.fixture
def peer(connect):
    return connect()


def share(number):
    return DATA[number * MTU:][:MTU]


def store(peer):
    """Put DATA at the start of the QP's buffer, as packets 0 to 2."""
    peer.path.send(*(peer.packet(f"RDMA_WRITE_{place}", number,
                                 *[peer.reth(len(DATA))] * (number == 0), share(number))
                     for number, place in enumerate(PLACES)))
    peer.expect("ACKNOWLEDGE", 2)


def expect_send(peer, first=0):
    for number in range(first, 3):
        peer.expect(f"SEND_{PLACES[number]}", number, load=share(number))


def from_a_stranger(peer):
    packet = peer.path.wrap(peer.write(0, b"evil"))[0]
    packet.src += "7"
    return packet


# Each is an attempt to write at the expected PSN: (the counter it must move, how to build it).
MALFORMED = {
    "shorter_than_a_bth": ("rx_truncated", lambda peer: Raw(bytes(peer.write(0, b"evil"))[:8])),
    "cut_inside_the_reth": ("rx_truncated", lambda peer: peer.packet(
        "RDMA_WRITE_ONLY", 0, bytes(peer.reth(4))[:8])),
    "bad_icrc": ("rx_bad_icrc", lambda peer: peer.write(0, b"evil", icrc=1)),
    "bad_version": ("rx_bad_version", lambda peer: peer.write(0, b"evil", version=1)),
    "reserved_service": ("rx_bad_opcode", lambda peer: peer.write(0, b"evil", opcode=0xea)),
    "pad_longer_than_the_payload": ("rx_bad_length", lambda peer: peer.write(0, b"", padcount=3)),
    "length_not_a_multiple_of_four": ("rx_bad_length",
                                      lambda peer: peer.write(0, b"evil!", pad=b"")),
    "unknown_qp": ("rx_unknown_qp",
                   lambda peer: peer.write(0, b"evil", dqpn=peer.remote_qpn ^ 0x800000)),
    "foreign_partition": ("rx_wrong_pkey", lambda peer: peer.write(0, b"evil", pkey=0x8001)),
    "uc_opcode": ("rx_wrong_service",
                  lambda peer: peer.write(0, b"evil", opcode="UC_RDMA_WRITE_ONLY")),
    "wrong_source_address": ("rx_wrong_source", from_a_stranger),
}
over_ip = pytest.mark.parametrize("target", ["roce", pytest.param("rxe", marks=pytest.mark.slow)],
                                  indirect=True)


@over_ip
@pytest.mark.parametrize("family, case", [
    *(("ip4", case) for case in MALFORMED),
    *(("ip6", case) for case in ("shorter_than_a_bth", "bad_icrc", "wrong_source_address"))])
def test_malformed_packet_is_dropped_and_counted(target, connect, family, case):
    counter, build = MALFORMED[case]
    peer = connect(family=family)
    before = target.server.counters()
    peer.path.send(build(peer))
    assert peer.read(0, 4) != b"evil"
    if target.server.driver != "rxe":
        assert target.server.counters()[counter] == before[counter] + 1


@over_ip
@pytest.mark.parametrize("family", ["ip4", "ip6"])
def test_ack_carries_psn_msn_and_the_paths_traffic_class(connect, family):
    peer = connect(family=family)
    for number in range(3):
        peer.path.send(peer.write(number, b"odd"))
        ack = peer.expect("ACKNOWLEDGE", number, msn=number + 1)
        assert ((ack.tos, ack.ttl) if family == "ip4" else (ack.tc, ack.hlim)) == (
            puppet.TRAFFIC_CLASS, puppet.HOP_LIMIT)


def test_duplicate_write_is_acknowledged_and_not_executed(peer):
    for data in b"once", b"more":
        peer.path.send(peer.write(0, data))
        peer.expect("ACKNOWLEDGE", 0, msn=1)
    assert peer.read(1, 4) == b"once"


def test_duplicate_send_is_delivered_once(peer):
    for number, data in (0, b"hello"), (0, b"again"), (1, b"next"):
        peer.send("SEND_ONLY", number, data)
        peer.expect("ACKNOWLEDGE", number)
    assert [peer.completion(), peer.completion()] == [(SUCCESS, b"hello"), (SUCCESS, b"next")]


def test_duplicate_atomic_is_replayed_and_not_executed(peer):
    peer.path.send(peer.write(0, (37).to_bytes(8, "little")))
    for _ in range(2):
        peer.send("FETCH_ADD", 1, AtomicETH(va=peer.address, rkey=peer.rkey, swap_add=5))
        peer.expect("ATOMIC_ACKNOWLEDGE", 1, value=37)
    assert int.from_bytes(peer.read(2, 8), "little") == 42


def test_flush_is_answered_by_an_empty_read_response(peer, guest):
    if kernels.version(guest) <= (6, 1):
        pytest.skip("Linux 6.1 cannot register a region for FLUSH")
    peer.send("FLUSH", 0, FETH(placement="global"), peer.reth(5000))
    peer.expect("RDMA_READ_RESPONSE_ONLY", 0, load=b"")
    peer.path.send(peer.write(1, b"next"))
    peer.expect("ACKNOWLEDGE", 1)


def test_atomic_write_is_answered_by_an_empty_read_response(peer):
    peer.send("ATOMIC_WRITE", 0, peer.reth(8), DATA[:8])
    peer.expect("RDMA_READ_RESPONSE_ONLY", 0, load=b"")
    assert peer.read(1, 8) == DATA[:8]


def test_padding_is_sent_but_never_stored(peer):
    peer.path.send(peer.write(0, b"12345678"), peer.write(1, b"abcde", pad=b"xyz"))
    assert peer.read(2, 8) == b"abcde678"
    peer.send("RDMA_READ_REQUEST", 3, peer.reth(5))
    peer.expect("RDMA_READ_RESPONSE_ONLY", 3, load=b"abcde", padcount=3)


def test_empty_write_and_read_need_no_key(peer):
    peer.send("RDMA_WRITE_ONLY", 0, RETH())
    peer.send("RDMA_READ_REQUEST", 1, RETH())
    peer.expect("RDMA_READ_RESPONSE_ONLY", 1, load=b"")


def test_repeated_read_resumes_in_the_middle(peer):
    store(peer)
    peer.send("RDMA_READ_REQUEST", 3, peer.reth(len(DATA)))
    for number, place in enumerate(PLACES):
        peer.expect(f"RDMA_READ_RESPONSE_{place}", 3 + number, load=share(number))
    peer.send("RDMA_READ_REQUEST", 4, peer.reth(2 * MTU, offset=MTU))
    peer.expect("RDMA_READ_RESPONSE_FIRST", 4, load=share(1))
    peer.expect("RDMA_READ_RESPONSE_LAST", 5, load=share(2))
    assert peer.read(6, 4) == DATA[:4]


def test_gap_draws_one_nak_until_it_is_filled(peer):
    peer.path.send(peer.write(2, b"late"), peer.write(3, b"late"))
    peer.expect("ACKNOWLEDGE", 0, syndrome="NAK_SEQUENCE")
    peer.path.send(peer.write(0, b"good"))
    peer.expect("ACKNOWLEDGE", 0)
    peer.path.send(peer.write(2, b"late"))
    peer.expect("ACKNOWLEDGE", 1, syndrome="NAK_SEQUENCE")
    assert peer.read(1, 4) == b"good"


def test_rnr_nak_names_the_timer_and_silences_what_follows(connect):
    peer = connect(receives=0)
    peer.path.send(peer.packet("SEND_ONLY", 0), peer.write(1, b"next"))
    peer.expect("ACKNOWLEDGE", 0, syndrome=RNR_NAK | puppet.RNR_TIMER)
    peer.expect_nothing()


def first_of_a_send(peer):
    return peer.packet("SEND_FIRST", 0, share(0))


INVALID = {
    "reserved_operation": lambda peer: [peer.write(0, b"evil", opcode=0x1f)],
    "middle_without_first": lambda peer: [peer.packet("SEND_MIDDLE", 0, share(0))],
    "first_inside_a_send": lambda peer: [first_of_a_send(peer),
                                         peer.packet("SEND_FIRST", 1, share(1))],
    "write_inside_a_send": lambda peer: [first_of_a_send(peer),
                                         peer.packet("RDMA_WRITE_LAST", 1, DATA[:4])],
    "read_inside_a_send": lambda peer: [first_of_a_send(peer),
                                        peer.packet("RDMA_READ_REQUEST", 1, peer.reth(4))],
    "first_below_the_mtu": lambda peer: [peer.packet("SEND_FIRST", 0, DATA[:MTU - 4])],
    "first_with_padding": lambda peer: [peer.packet("SEND_FIRST", 0, DATA[:MTU - 1])],
    "only_above_the_mtu": lambda peer: [peer.packet("SEND_ONLY", 0, DATA[:MTU + 4])],
    "empty_last": lambda peer: [first_of_a_send(peer), peer.packet("SEND_LAST", 1)],
    "more_than_the_dma_length": lambda peer: [
        peer.packet("RDMA_WRITE_ONLY", 0, peer.reth(4), DATA[:8])],
    "less_than_the_dma_length": lambda peer: [
        peer.packet("RDMA_WRITE_ONLY", 0, peer.reth(8), DATA[:4])],
    "misaligned_atomic": lambda peer: [
        peer.packet("FETCH_ADD", 0, AtomicETH(va=peer.address + 4, rkey=peer.rkey))],
}


@pytest.mark.parametrize("case", INVALID)
def test_invalid_request_draws_its_nak(peer, case):
    packets = INVALID[case](peer)
    peer.path.send(*packets)
    peer.expect("ACKNOWLEDGE", len(packets) - 1, syndrome="NAK_INVALID_REQUEST")


def test_wrong_rkey_draws_an_access_nak_and_ends_the_connection(peer):
    peer.send("RDMA_READ_REQUEST", 0, RETH(va=peer.address, rkey=peer.rkey ^ 1, dmalen=4))
    peer.expect("ACKNOWLEDGE", 0, syndrome="NAK_ACCESS")
    peer.send("RDMA_READ_REQUEST", 0, peer.reth(4))
    peer.expect_nothing()


def test_uc_gives_up_a_message_with_a_gap_in_silence(connect):
    peer = connect(unreliable=1)
    peer.path.send(first_of_a_send(peer), peer.packet("SEND_LAST", 2, b"lost"),
                   peer.packet("SEND_ONLY", 7, b"next"))
    assert peer.completion() == (SUCCESS, b"next")
    peer.expect_nothing()


def test_requester_resends_from_the_psn_in_a_sequence_nak(peer):
    store(peer)
    peer.post(puppet.SEND, len(DATA))
    expect_send(peer)
    peer.send("ACKNOWLEDGE", 1, AETH(syndrome="NAK_SEQUENCE"))
    expect_send(peer, first=1)
    peer.send("ACKNOWLEDGE", 2, ACK)
    assert peer.completion() == (SUCCESS, DATA)


def test_requester_waits_out_each_rnr_timer_until_its_retries_end(connect):
    peer = connect(rnr_retry=2)
    peer.post(puppet.SEND, 4)
    peer.expect("SEND_ONLY", 0)
    for timer, seconds in (26, 0.08192), (29, 0.24576):
        start = time.monotonic()
        peer.send("ACKNOWLEDGE", 0, AETH(syndrome=RNR_NAK | timer))
        peer.expect("SEND_ONLY", 0)
        # The guest's clock is calibrated against the host's, and not exactly.
        assert time.monotonic() - start > 0.9 * seconds
    peer.send("ACKNOWLEDGE", 0, AETH(syndrome=RNR_NAK | 1))
    assert peer.completion() == (puppet.RNR_RETRIES_EXCEEDED, b"")


def test_requester_retries_after_each_time_out_until_its_retries_end(connect):
    peer = connect(timeout=13, retry_cnt=2)
    start = time.monotonic()
    peer.post(puppet.SEND, 4)
    for _ in range(3):
        peer.expect("SEND_ONLY", 0)
    assert peer.completion() == (puppet.RETRIES_EXCEEDED, b"")
    assert time.monotonic() - start > 0.9 * 3 * 4.096e-6 * 2**13
    peer.expect_nothing()


FATAL_NAKS = {"NAK_INVALID_REQUEST": puppet.REMOTE_INVALID_REQUEST,
              "NAK_ACCESS": puppet.REMOTE_ACCESS, "NAK_OPERATION": puppet.REMOTE_OPERATION}


@pytest.mark.parametrize("case", FATAL_NAKS)
def test_nak_completes_earlier_requests_and_flushes_later_ones(connect, case):
    peer = connect(receives=0)
    for number in range(3):
        peer.post(puppet.WRITE, 4)
        peer.expect("RDMA_WRITE_ONLY", number)
    peer.send("ACKNOWLEDGE", 1, AETH(syndrome=case))
    assert [peer.completion()[0] for _ in range(3)] == [SUCCESS, FATAL_NAKS[case], puppet.FLUSHED]


def test_ack_of_a_psn_that_was_never_sent_is_ignored(connect):
    peer = connect(receives=0)
    peer.post(puppet.SEND, 4)
    peer.expect("SEND_ONLY", 0)
    peer.send("ACKNOWLEDGE", 100, ACK)
    peer.send("ACKNOWLEDGE", 0, AETH(syndrome="NAK_OPERATION"))
    assert peer.completion() == (puppet.REMOTE_OPERATION, b"")


def test_requester_asks_again_from_a_lost_read_response(peer):
    peer.post(puppet.READ, len(DATA))
    va = peer.expect("RDMA_READ_REQUEST", 0, dmalen=len(DATA)).va
    peer.send("RDMA_READ_RESPONSE_FIRST", 0, ACK, share(0))
    peer.send("RDMA_READ_RESPONSE_LAST", 2, ACK, share(2))
    peer.expect("RDMA_READ_REQUEST", 1, va=va + MTU, dmalen=2 * MTU)
    peer.send("RDMA_READ_RESPONSE_FIRST", 1, ACK, share(1))
    peer.send("RDMA_READ_RESPONSE_LAST", 2, ACK, share(2))
    assert peer.completion() == (SUCCESS, DATA)


def test_ack_past_an_unanswered_read_is_an_implied_nak(peer):
    peer.post(puppet.READ, 4)
    peer.post(puppet.WRITE, 4, offset=8)
    for _ in range(2):
        peer.expect("RDMA_READ_REQUEST", 0)
        peer.expect("RDMA_WRITE_ONLY", 1)
        peer.send("ACKNOWLEDGE", 1, ACK)


def test_requester_keeps_to_max_rd_atomic(connect):
    peer = connect(max_rd_atomic=1)
    peer.post(puppet.READ, 4)
    peer.post(puppet.FETCH_ADD, 8, offset=8)
    peer.expect("RDMA_READ_REQUEST", 0)
    peer.expect_nothing()
    peer.send("RDMA_READ_RESPONSE_ONLY", 0, ACK, b"read")
    peer.expect("FETCH_ADD", 1, swap_add=1)
    peer.send("ATOMIC_ACKNOWLEDGE", 1, ACK, AtomicAckETH(value=41))
    assert [peer.completion(), peer.completion()] == [(SUCCESS, b"read"),
                                                      (SUCCESS, (41).to_bytes(8, "little"))]


BAD_RESPONSES = {"wrong_opcode": ("ATOMIC_ACKNOWLEDGE", AtomicAckETH()),
                 "too_short": ("RDMA_READ_RESPONSE_ONLY", DATA[:4]),
                 "too_long": ("RDMA_READ_RESPONSE_ONLY", DATA[:12])}


@pytest.mark.parametrize("case", BAD_RESPONSES)
def test_response_that_does_not_fit_its_read_fails_it(target, connect, case):
    if (target.server.driver, case) == ("rxe", "wrong_opcode"):
        pytest.skip("rxe answers this with a kernel warning")
    operation, content = BAD_RESPONSES[case]
    peer = connect(receives=0)
    peer.post(puppet.READ, 8)
    peer.expect("RDMA_READ_REQUEST", 0)
    peer.send(operation, 0, ACK, content)
    assert peer.completion()[0] in (puppet.BAD_RESPONSE, puppet.LOCAL_LENGTH)
