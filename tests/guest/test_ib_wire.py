# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What InfiniBand ports put into their tunnel, and what they refuse from it."""

import pytest
from scapy.layers.inet import UDP
from scapy.packet import Raw

from harness import mad, samples, wireshark
from harness.scripted_peer import paths  # noqa: F401
from softhca.lab import programs
from softhca.lab.device import Pair
from softhca.layers import BTH, DETH, GRH, LRH, MAD, PMA, DirectedSMP, Tunnel
from softhca.wire.mad import GSI_QKEY

pytestmark = pytest.mark.reuse_devices

# A response to nobody, which the MAD layer takes and drops.
STRAY = BTH(opcode="UD_SEND_ONLY", dqpn=1) / DETH(qkey=GSI_QKEY, sqpn=1) / MAD(
    method="GetResp") / PMA()


@pytest.mark.parametrize("options", [[], ["-g", 0]], ids=["local", "global"])
def test_packets_of_4096_bytes_cross_in_pieces_with_their_headers_and_icrc(subnet, capture,
                                                                           options):
    pair = subnet.pair
    before = pair.server.counters()["rx_packets"]
    with capture(pair.server) as traffic:
        programs.pingpong(pair, "rc", "-e", "-n", 5, "-m", 4096, "-s", 4096, "-l", 3, *options)
    assert pair.server.counters()["rx_packets"] >= before + 5 * 3
    assert all(packet.is_intact() for packet in samples.read(traffic.path))
    assert not wireshark.objections(traffic.path)
    full = [packet for packet in traffic.packets if Raw in packet and len(packet.load) == 4096]
    lids = pair.client.lid(), pair.server.lid()
    assert len(full) >= 10
    assert {(packet.slid, packet.dlid, packet.sl, GRH in packet) for packet in full} == {
        (*ends, 3, bool(options)) for ends in (lids, lids[::-1])}


def test_malformed_and_foreign_frames_are_dropped_and_counted(subnet, paths):  # noqa: F811
    sender, port = subnet.pair.client, subnet.pair.server
    path = paths.between(subnet.pair)
    (good,) = path.wrap(STRAY)

    def changed(layer, **fields):
        packet = good.copy()
        for name, value in fields.items():
            packet[layer].setfieldval(name, value)
        return packet

    def carrying(layer, data):
        packet = good.copy()
        packet[layer].payload = Raw(data)
        return packet

    frames = [
        ("rx_truncated", carrying(UDP, b"\1\1\1")),
        ("rx_truncated", carrying(Tunnel, bytes(good[LRH])[:12])),
        ("rx_bad_version", changed(Tunnel, version=2)),
        ("rx_foreign_fabric", changed(Tunnel, fabric=7)),
        ("rx_bad_frame", changed(Tunnel, kind=9)),
        ("rx_bad_frame", changed(Tunnel, piece=1)),
        ("rx_bad_frame", changed(Tunnel, kind="control")),
        ("rx_bad_length", changed(Tunnel, size=60000)),
        ("rx_bad_length", carrying(Tunnel, bytes(good[LRH])[:-4])),
        ("rx_bad_icrc", changed(BTH, icrc=1)),
        ("rx_wrong_lid", changed(LRH, dlid=999)),
        ("rx_wrong_vl", changed(BTH, dqpn=0)),
        ("rx_wrong_vl", changed(LRH, vl=15)),
    ]
    expected = {name: count for name, count in port.counters().items() if name in dict(frames)}
    path.send(good)
    for name, frame in frames:
        path.send(frame)
        expected[name] += 1
        port.shell.until(f"{name} counts {frame!r}",
                         lambda: port.counters()[name] >= expected[name], timeout=3)
    assert port.counters().items() >= expected.items()
    assert mad.reaches(sender, port.lid())
    # Other tests of this subnet expect no errors.
    sender.tool("perfquery", "-R", port.lid(), 1)


def test_switch_drops_and_counts_a_directed_route_that_is_too_long(subnet, paths):  # noqa: F811
    host = next(port for port in subnet.ports if port.link()["role"] == "host")
    sender = next(port for port in reversed(subnet.ports) if port is not host)
    path = paths.between(Pair(host, sender))
    (packet,) = path.wrap(LRH(vl=15, slid=0xffff, dlid=0xffff) / BTH(opcode="UD_SEND_ONLY") / DETH()
                          / MAD(hop_pointer=1, hop_count=200) / DirectedSMP())
    packet.kind, packet.jack = "switch", int(sender.link()["switch_port"])
    before = host.counters()["rx_bad_mad"]
    path.send(packet)
    host.shell.until("it is counted", lambda: host.counters()["rx_bad_mad"] == before + 1)
