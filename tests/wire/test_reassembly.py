# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Messages and RMPP transfers, from packets in the orders that loss leaves them in."""

import random
import tracemalloc

import pytest

from harness import samples
from softhca.layers import (AETH, BTH, MAD, RETH, RMPP, SA, ImmDt, NodeRecord, Vendor, messages,
                            transfers)
from softhca.peer import InfinibandPath, rmpp_segments
from softhca.wire import icrc, reassembly, transport
from softhca.wire.packet import INFINIBAND, Frame, Packet

DATA = random.Random(0).randbytes(3 * 256 - 5)
VENDOR = MAD(mgmt_class=0x4a, method="Send", tid=7) / RMPP() / Vendor(oui=0x1405)


def part(opcode, number, *headers, data=DATA, **bth):
    packet = samples.LOCAL / BTH(opcode=f"RC_{opcode}", dqpn=9, psn=(number - 1) % (1 << 24), **bth)
    for header in headers:
        packet /= header
    return packet / data[256 * number:][:256]


WRITE = [part("RDMA_WRITE_FIRST", 0, RETH(va=64, rkey=5, dmalen=len(DATA))),
         part("RDMA_WRITE_MIDDLE", 1),
         part("RDMA_WRITE_LAST_WITH_IMMEDIATE", 2, ImmDt(immediate=3))]


@pytest.mark.parametrize("order", ["012", "0212", "210", "012012", "01012"])
def test_message_is_given_once_across_the_psn_wrap(order):
    (message,) = messages(WRITE[int(number)] for number in order)
    assert message == ("RC", "RDMA_WRITE", "lid 4", "lid 5", 9, 0xffffff,
                       {"va": 64, "rkey": 5, "dmalen": len(DATA), "immediate": 3}, DATA)


def test_packet_with_a_bad_icrc_is_no_part_of_a_message():
    bad = part("RDMA_WRITE_MIDDLE", 1, data=bytes(512), icrc=1)
    assert not list(messages([WRITE[0], bad, WRITE[2]]))
    assert [each.data for each in messages([WRITE[0], bad, *WRITE[1:]])] == [DATA]


def test_read_that_resumes_in_its_middle_is_one_message():
    responses = [part(f"RDMA_READ_RESPONSE_{place}", number, AETH())
                 for place, number in [("FIRST", 0), ("LAST", 2), ("FIRST", 1), ("LAST", 2)]]
    assert [each.data for each in messages(responses)] == [DATA]


def test_message_comes_out_of_the_tunnels_pieces_in_any_order():
    path = InfinibandPath(None, "10.0.0.1", "10.0.0.2", 1, 2)
    pieces = path.wrap(BTH(opcode="RC_SEND_ONLY", dqpn=9) / (DATA * 5))
    assert len(pieces) == 4
    assert [each.data for each in messages(pieces[::-1])] == [DATA * 5]


@pytest.mark.parametrize("size", [0, 1, 216, 217, 432, len(DATA)])
def test_transfer_ends_at_its_length(size):
    (transfer,) = transfers(map(samples.management, rmpp_segments(VENDOR, DATA[:size])))
    assert (transfer.data, transfer.mad.tid) == (DATA[:size], 7)


@pytest.mark.parametrize("order", ["023123", "3210", "01230123"])
def test_transfer_is_given_once_whatever_the_order(order):
    segments = [samples.management(each) for each in rmpp_segments(VENDOR, DATA)]
    assert [each.data for each in transfers(segments[int(at)] for at in order)] == [DATA]


def test_sa_records_are_found_across_segments():
    table = b"".join(bytes(NodeRecord(lid=lid, node_string=b"node")).ljust(112, b"\0")
                     for lid in range(1, 6))
    headers = MAD(method="GetTableResp", attribute_id=0x11) / RMPP() / SA(attribute_offset=14)
    (transfer,) = transfers(map(samples.management, rmpp_segments(headers, table)))
    assert [record.lid for record in transfer.records()] == [1, 2, 3, 4, 5]


def test_messages_that_never_end_take_bounded_memory():
    def first(number):
        data = whole[:8] + transport.BTH.write(whole[8:-4], {"dqpn": number})
        data += icrc.from_lrh(data)
        return Packet.of_infiniband(Frame(0, INFINIBAND, data, len(data)))

    whole = bytes(samples.LOCAL / BTH(opcode="RC_SEND_FIRST") / bytes(4096))
    reassembler = reassembly.Messages(limit=1 << 20)
    tracemalloc.start()
    try:
        assert not any(reassembler.add(first(number)) for number in range(2, 2000))
        assert tracemalloc.get_traced_memory()[1] < 3 << 20
    finally:
        tracemalloc.stop()
