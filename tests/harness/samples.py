# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Packets of every kind, built with random fields or picked from a capture, and their checks."""

import random

from scapy.layers.inet import IP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Ether
from scapy.packet import Raw

from harness import wireshark
from softhca import layers
from softhca.capture.reader import Reader
from softhca.layers import BTH, DETH, GRH, LRH, MAD
from softhca.layers.streams import dissect
from softhca.wire import mad, transport
from softhca.wire.unpack import Unpacker

ETHERNET = Ether(src="02:00:00:00:00:01", dst="02:00:00:00:00:02")
IPV4 = IP(src="10.0.0.1", dst="10.0.0.2", flags="DF") / UDP(sport=0xc000, dport=4791)
IPV6 = IPv6(src="fd00::1", dst="fd00::2", tc=0x68, fl=5) / UDP(sport=0xc000, dport=4791)
LOCAL = LRH(vl=2, sl=3, slid=4, dlid=5)
CARRIERS = {
    "ip4": ETHERNET / IPV4,
    "ip6": ETHERNET / IPV6,
    "rocev1": ETHERNET / GRH(sgid="fe80::1", dgid="fe80::2"),
    "local": LOCAL,
    "global": LOCAL / GRH(tclass=7, flowlabel=8, hoplmt=9, sgid="fe80::1", dgid="fe80::2"),
}

_COMPUTED = ("icrc", "crc", "pad", "padcount", "pktlen", "paylen", "lnh")


def filled(layout, chance, **fields):
    """A layer whose other fields are random."""
    layer = getattr(layers, layout.name)(
        chance.randbytes(layout.size + (layout.trailer.size if layout.trailer else 0)))
    for name, value in fields.items():
        layer.setfieldval(name, value)
    return layer


def every_opcode(carrier, seed=0):
    chance = random.Random(seed)
    for code, opcode in transport.OPCODES.items():
        packet = carrier / filled(transport.BTH, chance, opcode=code, version=0, padcount=None,
                                  pad=None, icrc=None)
        for layout in opcode.headers:
            packet /= filled(layout, chance)
        yield packet / chance.randbytes(61 + code % 4) if opcode.message else packet


def management(message, carrier=LOCAL):
    return carrier / BTH(opcode="UD_SEND_ONLY", dqpn=1) / DETH(qkey=mad.GSI_QKEY, sqpn=1) / message


def every_attribute(seed=0):
    """The class and the attribute ID are left for the MAD layer to find."""
    chance = random.Random(seed)
    for code, each in mad.CLASSES.items():
        for attribute in (each.attributes or {}).values():
            message = filled(mad.MAD, chance, base_version=1, mgmt_class=None, class_version=None,
                             attribute_id=None, method="GetResp")
            for layout in each.headers:
                message /= layers.RMPP() if layout is mad.RMPP else filled(layout, chance)
            yield management(message / filled(attribute, chance))


def assert_rebuilds(packet):
    """`packet` is dissected. Only data may be Raw, and its fields alone must give its bytes."""
    if Raw in packet:
        opcode = transport.opcode(packet[BTH].opcode)
        assert opcode.message or opcode.name.endswith("ATOMIC_WRITE"), repr(packet)
        assert MAD not in packet and packet[BTH].dqpn > 1, repr(packet)
        assert len(packet[BTH].layers()) == len(opcode.headers) + 2, repr(packet)
    rebuilt = None
    for layer in packet.iterpayloads():
        anew = type(layer)(**{name: value for name, value in layer.fields.items()
                              if name not in _COMPUTED})
        rebuilt = anew if rebuilt is None else rebuilt / anew
    assert bytes(rebuilt) == packet.original, repr(packet)


def _kind(packet):
    part = packet.transport()
    if not part.mad:
        return part.bth["opcode"], part.bth["padcount"]
    return (*(part.mad.header[name] for name in ("mgmt_class", "method", "attribute_id")),
            part.mad.rmpp and part.mad.rmpp["rmpp_type"])


def read(path):
    """A capture's packets, without the cost of scapy."""
    unpacker = Unpacker()
    with open(path, "rb") as file:
        return [packet for frame in Reader(file, str(path)) for packet in unpacker.packets(frame)]


def one_of_each_kind(packets):
    """Dissected, after checking that it builds back and that all are intact."""
    assert all(packet.is_intact() for packet in packets)
    chosen = [dissect(packet) for packet in {_kind(each): each for each in packets}.values()]
    for packet in chosen:
        assert_rebuilds(packet)
    return chosen


def check_capture(path, scratch, source=None):
    """Returns a packet of each kind that `source` sent, after checking them in every way."""
    chosen = one_of_each_kind([each for each in read(path) if source in (None, each.ends()[0])])
    layers.write_capture(scratch / "samples.pcapng", chosen)
    agreed, differences = wireshark.compare(scratch / "samples.pcapng", chosen)
    assert "bth.psn" in agreed and not differences
    return chosen
