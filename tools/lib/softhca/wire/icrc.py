# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The invariant CRC. Each function takes a packet up to where its ICRC belongs."""

from zlib import crc32

from softhca.wire.transport import BTH, GRH, LRH, is_global

_IN_PLACE_OF_LRH = crc32(b"\xff" * LRH.size)

# The bits that may change on the way, which count as ones
_BTH = BTH.write(bytes(BTH.size), {"fecn": -1, "becn": -1, "resv6": -1})
_LRH = LRH.write(bytes(LRH.size), {"vl": -1})
_GRH = GRH.write(bytes(GRH.size), {"tclass": -1, "flowlabel": -1, "hoplmt": -1})
_IPV4 = bytes.fromhex("00ff0000 00000000 ff00ffff")     # TOS, TTL and checksum
_UDP = bytes.fromhex("00000000 0000ffff")               # checksum


def _masked(packet: bytes, mask: bytes, seed: int) -> bytes:
    size = min(len(mask), len(packet))
    headers = (int.from_bytes(packet[:size]) | int.from_bytes(mask[:size])).to_bytes(size)
    return crc32(memoryview(packet)[size:], crc32(headers, seed)).to_bytes(4, "little")


def from_ip(packet: bytes) -> bytes:
    """RoCEv2, over either version of IP."""
    network = _IPV4.ljust(4 * (packet[0] & 0xf), b"\0") if packet[0] >> 4 == 4 else _GRH
    return _masked(packet, network + _UDP + _BTH, _IN_PLACE_OF_LRH)


def from_grh(packet: bytes) -> bytes:
    """RoCEv1."""
    return _masked(packet, _GRH + _BTH, _IN_PLACE_OF_LRH)


def from_lrh(packet: bytes) -> bytes:
    """InfiniBand."""
    return from_grh(packet[LRH.size:]) if is_global(packet) else _masked(packet, _LRH + _BTH, 0)
