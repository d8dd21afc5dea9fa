# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Writing pcapng, which unlike pcap can hold both link types and a count of drops."""

import struct
import time
from typing import BinaryIO

from softhca.capture import pcapng
from softhca.wire import erf
from softhca.wire.packet import ERF, ETHERNET, INFINIBAND, Frame

_PACKET = struct.Struct("<7I")


class Writer:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._interfaces: dict[int, int] = {}
        self._block(pcapng.SECTION, struct.pack("<IHHq", pcapng.BYTE_ORDER_MAGIC, 1, 0, -1))

    def interface(self, link_type: int) -> int:
        link_type = ERF if link_type == INFINIBAND else link_type
        if link_type not in self._interfaces:
            self._interfaces[link_type] = len(self._interfaces)
            self._block(pcapng.INTERFACE,
                        struct.pack("<H2xI HHB3x 4x", link_type, 0, pcapng.TIME_RESOLUTION, 1, 9))
        return self._interfaces[link_type]

    def write(self, frame: Frame) -> None:
        if frame.link_type == INFINIBAND:
            frame = erf.wrap(frame)
        time_ns, link_type, data, length = frame
        padding = -len(data) % 4
        size = _PACKET.size + len(data) + padding + 4
        header = _PACKET.pack(pcapng.PACKET, size, self.interface(link_type),
                              *divmod(time_ns, 1 << 32), len(data), max(length, len(data)))
        self._file.write(header + data + bytes(padding) + header[4:8])

    def finish(self, dropped: int) -> None:
        if not self._interfaces:
            self.interface(ETHERNET)    # libpcap refuses a file that has none
        self._block(pcapng.STATISTICS, struct.pack(
            "<III HHQ 4x", 0, *divmod(time.time_ns(), 1 << 32), pcapng.SYSTEM_DROPS, 8,
            min(dropped, (1 << 64) - 1)))

    def _block(self, kind: int, body: bytes) -> None:
        size = struct.pack("<I", len(body) + 12)
        self._file.write(struct.pack("<I", kind) + size + body + size)
