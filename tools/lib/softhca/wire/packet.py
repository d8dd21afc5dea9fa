# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""One RDMA packet, whatever carried it. Nothing is decoded until it is asked for."""

import socket
from collections.abc import Callable
from typing import NamedTuple

from softhca.wire import icrc, mad, transport
from softhca.wire.layout import Layout
from softhca.wire.transport import BTH, GRH, ICRC_SIZE, LRH

# Link types of capture files
ETHERNET, RAW_IP, LINUX_SLL, ERF, INFINIBAND, LINUX_SLL2 = 1, 101, 113, 197, 247, 276


class Frame(NamedTuple):
    """A record of a capture. `data` is shorter than `length` if the capture cut it."""

    time_ns: int
    link_type: int
    data: bytes
    length: int


class Transport(NamedTuple):
    """From the BTH on. `payload` has no padding, and is short of `size` if the capture cut it."""

    bth: dict[str, int]
    opcode: transport.Opcode
    headers: list[tuple[Layout, dict[str, int]]]
    payload: bytes
    size: int
    mad: mad.Mad | None


def carries_mad(code: int, qpn: int, size: int) -> bool:
    return qpn <= 1 and size == mad.SIZE and transport.opcode(code).service == "UD"


def ip_addresses(data: bytes, start: int) -> tuple[bytes, bytes]:
    """The source and destination in the IP header or GRH at `start`."""
    if data[start] >> 4 == 4:
        return data[start + 12:start + 16], data[start + 16:start + 20]
    return data[start + 8:start + 24], data[start + 24:start + 40]


def _show(address: bytes) -> str:
    return socket.inet_ntop(socket.AF_INET if len(address) == 4 else socket.AF_INET6, address)


class Packet(NamedTuple):
    """In `frame`, the ICRC covers from `start`, the BTH is at `bth`, and the ICRC ends at `end`.

    The frame holds at least the LRH, GRH or IP header at `start`.
    """

    frame: Frame
    start: int
    bth: int
    end: int
    icrc: Callable[[bytes], bytes]

    @classmethod
    def of_infiniband(cls, frame: Frame) -> "Packet":
        lrh = LRH.read(frame.data)
        return cls(frame, 0, LRH.size + GRH.size * (lrh["lnh"] == transport.LNH_GLOBAL),
                   4 * lrh["pktlen"], icrc.from_lrh)

    @property
    def is_cut(self) -> bool:
        return len(self.frame.data) < self.end

    def is_intact(self) -> bool:
        """Whether it is all there, and has the right ICRC."""
        data, last = self.frame.data, self.end - ICRC_SIZE
        return last >= self.bth and self.icrc(data[self.start:last]) == data[last:self.end]

    def ends(self) -> tuple[str, str]:
        """Its source and its destination."""
        if self.frame.link_type == INFINIBAND:
            lrh = LRH.read(self.frame.data)
            return f"lid {lrh['slid']}", f"lid {lrh['dlid']}"
        source, destination = ip_addresses(self.frame.data, self.start)
        return _show(source), _show(destination)

    def transport(self) -> Transport | None:
        """None if it is too short for the headers and the padding that it claims."""
        data, at = self.frame.data, self.bth + BTH.size
        limit = min(len(data), self.end - ICRC_SIZE)
        if at > limit:
            return None
        bth = BTH.read(data, self.bth)
        opcode = transport.opcode(bth["opcode"])
        headers = []
        for layout in opcode.headers:
            headers.append((layout, layout.read(data, at)))
            at += layout.size
        size = self.end - ICRC_SIZE - bth["padcount"] - at
        if at > limit or size < 0:
            return None
        payload = data[at:at + size]
        is_mad = len(payload) == size and carries_mad(bth["opcode"], bth["dqpn"], size)
        return Transport(bth, opcode, headers, payload, size, mad.Mad(payload) if is_mad else None)
