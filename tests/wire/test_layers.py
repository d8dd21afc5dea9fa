# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The scapy layers, against Wireshark, scapy's own ICRC and themselves."""

import random

import pytest
from scapy.contrib import roce
from scapy.layers.inet import IP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Ether
from scapy.packet import Padding, Raw

from harness import samples, wireshark
from harness.samples import CARRIERS
from softhca import layers
from softhca.layers import (AETH, BTH, GRH, LRH, MAD, RETH, RMPP, SA, SMP, Control, DirectedSMP,
                            MultiPathRecord, NodeInfo, PathRecord, Tunnel, Unused)
from softhca.peer import rmpp_ack, rmpp_segments
from softhca.wire import transport, tunnel

WRITE = BTH(opcode="RC_RDMA_WRITE_ONLY", dqpn=17, psn=5) / RETH(va=64, rkey=7, dmalen=3) / b"odd"


def dissected(packet):
    return type(packet)(bytes(packet))


@pytest.mark.parametrize("carrier", CARRIERS)
def test_every_opcode_dissects_into_its_headers_and_builds_back(carrier):
    for built in samples.every_opcode(CARRIERS[carrier]):
        packet = dissected(built)
        assert packet.layers() == built.layers()
        assert packet[BTH].icrc_is_right
        samples.assert_rebuilds(packet)


def test_every_attribute_dissects_into_its_headers_and_builds_back():
    for built in samples.every_attribute():
        packet = dissected(built)
        assert packet.layers() == built.layers()
        samples.assert_rebuilds(packet)


@pytest.mark.parametrize("opcode, headers", [
    (0xaa, ["XRCETH", "RETH"]), (0xb1, ["AETH"]), (0xb4, ["XRCETH", "AtomicETH"]),
    (0x1c, ["FETH", "RETH"]), (0x1d, ["RETH"]), (0x4b, ["RDETH", "DETH", "RETH", "ImmDt"]),
    (0x52, ["RDETH", "AETH", "AtomicAckETH"])], ids=str)
def test_opcodes_that_wireshark_lacks_have_their_headers(opcode, headers):
    packet = BTH(bytes(BTH(opcode=opcode, dqpn=2) / bytes(64)))
    assert [layer.__name__ for layer in packet.layers()] == ["BTH", *headers, "Raw"]


def test_wireshark_reads_random_fields_as_the_layers_do(tmp_path):
    # Wireshark 4.0 has no XRC, and gives RD's opcodes to a vendor's transport.
    packets = [packet for packet in samples.every_opcode(CARRIERS["global"])
               if transport.opcode(packet.opcode).service in ("RC", "UC", "UD")]
    # A MultiPathRecord's random counts would run past its end.
    packets += [packet for seed in range(2) for packet in samples.every_attribute(seed)
                if MultiPathRecord not in packet]
    segments = rmpp_segments(MAD(method="GetTableResp") / RMPP() / SA(), bytes(500))
    packets += map(samples.management, [*segments, rmpp_ack(segments[0], 9)])
    path = tmp_path / "random.pcapng"
    layers.write_capture(path, packets)
    agreed, differences = wireshark.compare(path, list(layers.read_capture(path)))
    assert not differences
    assert len(agreed) > 300


def test_icrc_over_ipv4_is_that_of_scapys_own_bth():
    theirs = samples.IPV4 / roce.BTH(opcode=0x0a, dqpn=17, psn=5, padcount=1) / Raw(
        bytes(WRITE[RETH]) + b"\0")
    assert bytes(samples.IPV4 / WRITE) == bytes(theirs)


@pytest.mark.parametrize("carrier, variant, invariant", [
    ("ip4", [(IP, "ttl"), (IP, "tos"), (IP, "chksum"), (UDP, "chksum")],
     [(IP, "id"), (UDP, "sport")]),
    ("ip6", [(IPv6, "hlim"), (IPv6, "tc"), (IPv6, "fl")], [(UDP, "sport")]),
    ("local", [(LRH, "vl")], [(LRH, "sl"), (LRH, "dlid")]),
    ("global", [(LRH, "dlid"), (GRH, "hoplmt"), (GRH, "tclass"), (GRH, "flowlabel")],
     [(GRH, "dgid")])])
def test_icrc_covers_only_what_no_switch_or_router_changes(carrier, variant, invariant):
    def survives(layer, name):
        packet = dissected(CARRIERS[carrier] / WRITE)
        packet[layer].setfieldval(name, packet[layer].getfieldval(name) ^ 1)
        return dissected(packet)[BTH].icrc_is_right

    assert all(survives(*field) for field in [*variant, (BTH, "fecn"), (BTH, "becn")])
    assert not any(survives(*field) for field in [*invariant, (BTH, "psn"), (RETH, "rkey")])


def test_scripts_for_scapys_own_classes_still_find_their_layers():
    packet = dissected(CARRIERS["ip4"] / roce.BTH(opcode=0x11, psn=3) / roce.AETH(msn=9))
    assert (packet[roce.BTH].psn, packet[roce.AETH].msn, packet[AETH].msn) == (3, 9, 9)
    assert roce.CNPPadding in dissected(CARRIERS["ip4"] / roce.cnp(5))


def test_padding_is_kept_apart_from_the_data():
    packet = dissected(samples.LOCAL / BTH(opcode="RC_SEND_ONLY", dqpn=2, pad=b"xy") / b"hi")
    assert (packet.load, packet[BTH].pad, packet.padcount) == (b"hi", b"xy", 2)


def test_vcrc_is_padding():
    packet = LRH(bytes(samples.LOCAL / WRITE) + b"vc")
    assert packet[BTH].icrc_is_right and packet[Padding].load == b"vc"


def test_directed_smp_has_its_paths_after_the_attribute():
    data = bytes(MAD(hop_count=2) / DirectedSMP(initial_path=b"\0\1\7") / NodeInfo(num_ports=9))
    assert (data[1], data[16:18], data[67], data[128:131]) == (0x81, b"\0\x11", 9, b"\0\1\7")


def test_stray_bytes_after_an_attribute_are_kept_and_an_unknown_one_is_raw():
    assert Unused in dissected(MAD() / SMP() / NodeInfo() / b"stale")
    assert dissected(MAD(attribute_id=0x7777) / SMP()).layers() == [MAD, SMP, Raw]


def test_values_can_be_given_by_name():
    assert PathRecord(dgid="fe80::1", mtu="2048").fields == {"dgid": 0xfe80 << 112 | 1, "mtu": 4}
    with pytest.raises(ValueError, match="opcode has no value called 'SEND'"):
        BTH(opcode="SEND")


def test_tunnel_carries_packets_and_control_messages():
    udp = samples.ETHERNET / IP(src="10.0.0.1", dst="10.0.0.2") / UDP(sport=0xc000)
    chance = random.Random(0)
    for frame in (samples.LOCAL / WRITE, Control(),
                  *(Control() / samples.filled(body, chance) for body in tunnel.BODIES.values()
                    if body.size)):
        built = udp / Tunnel() / frame
        assert dissected(built).layers() == built.layers()
        samples.assert_rebuilds(dissected(built))


def test_damaged_packets_dissect_and_build_back_to_the_same_bytes():
    chance = random.Random(0)
    good = [bytes(packet) for packet in (*samples.every_opcode(CARRIERS["global"]),
                                         *samples.every_attribute())]
    for data in good * 3:
        damaged = bytearray(data[:chance.choice([len(data), chance.randrange(8, len(data))])])
        damaged[chance.randrange(min(len(damaged), 64))] = chance.randrange(256)
        assert bytes(LRH(bytes(damaged))) == damaged
    assert Ether(bytes(CARRIERS["ip4"] / b"short")).load == b"short"
