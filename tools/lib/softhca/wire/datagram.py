# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""UDP datagrams in frames, and the RoCE packets of a bundle that was captured uncut."""

import struct
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from softhca.wire import icrc
from softhca.wire.packet import ETHERNET, LINUX_SLL, LINUX_SLL2, RAW_IP, Frame, Packet
from softhca.wire.transport import BTH, ICRC_SIZE

IPV4, IPV6 = 0x0800, 0x86dd
UDP = 17
IPV4_SIZE, IPV6_SIZE, UDP_SIZE = 20, 40, 8

# Where each link type has its EtherType, and where its header ends
_LINK_HEADERS = {ETHERNET: (12, 14), LINUX_SLL: (14, 16), LINUX_SLL2: (0, 20)}
LINK_TYPES = {*_LINK_HEADERS, RAW_IP}
_VLAN_TAGS = (0x8100, 0x88a8)
_MOST_GUESSES = 64
_UDP = struct.Struct(">2xHHH")


class Datagram(NamedTuple):
    """`ip`, `start` and `end` are the offsets of the IP header and of the UDP payload."""

    frame: Frame
    ip: int
    start: int
    end: int
    port: int
    checksum: int


def network(frame: Frame) -> tuple[int, int]:
    """The EtherType of a frame of LINK_TYPES, and the offset of what it names."""
    data = frame.data
    if frame.link_type == RAW_IP:
        return IPV4 if data[:1] < b"\x60" else IPV6, 0
    at, start = _LINK_HEADERS[frame.link_type]
    while (ethertype := int.from_bytes(data[at:at + 2])) in _VLAN_TAGS:
        at, start = start + 2, start + 4
    return ethertype, start


def find(frame: Frame) -> Datagram | None:
    data = frame.data
    ethertype, ip = network(frame)
    if len(data) < ip + IPV4_SIZE + UDP_SIZE:
        return None
    if ethertype == IPV4 and 0x45 <= data[ip] <= 0x4f and data[ip + 9] == UDP:
        if data[ip + 6] & 0x1f or data[ip + 7]:
            return None     # a later fragment, which has no UDP header
        udp = ip + 4 * (data[ip] & 0xf)
    elif ethertype == IPV6 and data[ip] >> 4 == 6 and data[ip + 6] == UDP:
        udp = ip + IPV6_SIZE
    else:
        return None
    if len(data) < udp + UDP_SIZE:
        return None
    port, length, checksum = _UDP.unpack_from(data, udp)
    return Datagram(frame, ip, udp + UDP_SIZE, udp + length, port, checksum)


def roce_packets(datagram: Datagram) -> list[Packet]:
    """The datagram's packet, or those that GSO or GRO has made it of.

    Capture files do not record the size of a bundle's segments, and before Linux 6.2 packet
    sockets do not give it. The ICRCs tell it.
    """
    whole = Packet(datagram.frame, datagram.ip, datagram.start, datagram.end, icrc.from_ip)
    # Only datagrams with a checksum are bundled.
    if not datagram.checksum or whole.is_cut or whole.is_intact():
        return [whole]
    for size in islice(_likely_sizes(datagram), _MOST_GUESSES):
        numbers = range(-((datagram.start - datagram.end) // size))
        # GSO counts the IPv4 ID up, and GRO also merges packets that all have the same. Any one
        # packet may be damaged.
        for number, id_step in (1, 1), (1, 0), (numbers[-1], 0), (0, 1):
            if _segment(datagram, size, number, id_step).is_intact():
                return [_segment(datagram, size, each, id_step) for each in numbers]
    return [whole]


def _likely_sizes(datagram: Datagram) -> Iterator[int]:
    """The distances at which the first BTH's P_Key, and the byte after it, stand again."""
    data = datagram.frame.data
    at = datagram.start + BTH.fields["pkey"].start // 8
    found = at + BTH.size + ICRC_SIZE - 1
    while (found := data.find(data[at:at + 3], found + 1, datagram.end)) >= 0:
        yield found - at


def _segment(datagram: Datagram, size: int, number: int, id_step: int) -> Packet:
    """The packet as a device sends it by itself, without a UDP checksum."""
    frame, ip, start, end, _, _ = datagram
    payload = frame.data[start + number * size:min(start + (number + 1) * size, end)]
    headers = bytearray(frame.data[:start])
    struct.pack_into(">HH", headers, start - 4, UDP_SIZE + len(payload), 0)
    if headers[ip] >> 4 == 4:
        identification = int.from_bytes(headers[ip + 4:ip + 6]) + number * id_step
        struct.pack_into(">HH", headers, ip + 2, start - ip + len(payload) & 0xffff,
                         identification & 0xffff)
        headers[ip + 10:ip + 12] = b"\0\0"
        # The sum of 16-bit words with their carries is the remainder by 0xffff.
        struct.pack_into(">H", headers, ip + 10,
                         -int.from_bytes(headers[ip:start - UDP_SIZE]) % 0xffff)
    else:
        struct.pack_into(">H", headers, ip + 4, UDP_SIZE + len(payload))
    data = bytes(headers) + payload
    return Packet(Frame(frame.time_ns, frame.link_type, data, len(data)), ip, start, len(data),
                  icrc.from_ip)
