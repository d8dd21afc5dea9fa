# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What a capture on the veth shows, as judged by scapy and by Wireshark."""

import pytest
from scapy.contrib import roce
from scapy.layers.inet import UDP

from harness import samples, verbs, wireshark
from softhca.layers import BTH
from softhca.layers.streams import dissect
from softhca.wire.transport import OPCODES

TRAFFIC = verbs.user_cases(
    "transfer.every_length_*", "atomic.updates_target_*", "window.send_with_invalidate_closes_*",
    "placement.atomic_write_stores_*", "placement.flush_*.range", "datagram.grh_gives_*",
    "reliability.rnr_retries_run_out_*", "protection.bad_rkey_*.write_wrong_key")
# Whether FLUSH and ATOMIC WRITE can be posted depends on the kernel and on rdma-core.
SENT = {code for code, opcode in OPCODES.items() if opcode.service in ("RC", "UC", "UD")
        and opcode.name not in ("RC_FLUSH", "RC_ATOMIC_WRITE")}
# The one that datagram.grh_gives_addresses_and_traffic_class asks for.
TRAFFIC_CLASS = 0x68


def scapy_agrees_on_icrc(packet):
    theirs = packet.copy()
    theirs[UDP].remove_payload()
    theirs /= roce.BTH(packet[BTH].original)
    theirs[roce.BTH].icrc = None
    return bytes(theirs) == packet.original


def traffic_class(packet):
    first, second = packet.frame.data[packet.start:][:2]
    return second if first >> 4 == 4 else (first << 4 | second >> 4) & 0xff


@pytest.mark.parametrize("family", ["ip4", "ip6"])
def test_every_opcode_is_standard_rocev2(lab, pair, capture, family, tmp_path):
    with capture(pair.server) as traffic:
        assert not verbs.failures(verbs.run_user(lab, pair, TRAFFIC, family))
    packets = samples.read(traffic.path)
    assert len(packets) == sum(each.counters()["tx_packets"] for each in (pair.client, pair.server))
    assert not wireshark.objections(traffic.path)

    chosen = samples.check_capture(traffic.path, tmp_path)
    assert SENT <= {packet[BTH].opcode for packet in chosen}
    assert {packet[BTH].pad or b"" for packet in chosen} == {bytes(size) for size in range(4)}
    if family == "ip4":
        assert all(map(scapy_agrees_on_icrc, chosen))
    assert [(OPCODES[dissect(packet)[BTH].opcode].name, traffic_class(packet))
            for packet in packets if traffic_class(packet)] == [("UD_SEND_ONLY", TRAFFIC_CLASS)]


@pytest.mark.slow
def test_xrc_packets_dissect_and_build_back(lab, pair, capture):
    """Wireshark 4.0 has no XRC to compare with."""
    with capture(pair.server) as traffic:
        assert not verbs.failures(verbs.run_user(lab, pair, verbs.user_cases("xrc.every_*",
                                                                             "xrc.atomics_*")))
    chosen = samples.one_of_each_kind(samples.read(traffic.path))
    assert {OPCODES[packet[BTH].opcode].service for packet in chosen} == {"XRC"}
    assert len({packet[BTH].opcode for packet in chosen}) == 17
