# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""InfiniBand packets in ERF records, as ibdump writes them.

Wireshark 4.0 finds an LRH in no other link type, not even in InfiniBand's own.
"""

import struct

from softhca.wire.packet import ERF, INFINIBAND, Frame

# A little-endian time, the type, flags, the record's length, a loss count, the packet's length
_HEADER = struct.Struct(">8sBBHHH")
_TYPE_INFINIBAND, _EXTENDED, _VARYING_LENGTH = 21, 0x80, 0x04
_EXTENSION_SIZE = 8
_LONGEST = 0xffff - _HEADER.size


def wrap(frame: Frame) -> Frame:
    data, length = frame.data[:_LONGEST], min(frame.length, _LONGEST)
    time = ((frame.time_ns << 32) // 10**9 % (1 << 64)).to_bytes(8, "little")
    header = _HEADER.pack(time, _TYPE_INFINIBAND, _VARYING_LENGTH, _HEADER.size + len(data), 0,
                          length)
    return Frame(frame.time_ns, ERF, header + data, _HEADER.size + length)


def unwrap(frame: Frame) -> Frame | None:
    """None for a record of another type."""
    data, start = frame.data, _HEADER.size
    if len(data) < start:
        return None
    _, kind, _, _, _, length = _HEADER.unpack_from(data)
    extended = kind & _EXTENDED
    while extended and start < len(data):
        extended = data[start] & _EXTENDED
        start += _EXTENSION_SIZE
    if kind & ~_EXTENDED != _TYPE_INFINIBAND:
        return None
    return Frame(frame.time_ns, INFINIBAND, data[start:start + length], length)
