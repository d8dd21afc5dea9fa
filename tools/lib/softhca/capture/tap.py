# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A packet socket whose frames come through a ring, so that they cost no system call."""

import mmap
import select
import socket
import struct
from array import array
from collections.abc import Iterator

from softhca.privilege import as_root
from softhca.wire import datagram
from softhca.wire.packet import ETHERNET, Frame

# The kernel hands over a block when it is full, or after this time.
_BLOCK_MS = 40
_LAST_BLOCK_SECONDS = 5
# Enough for the largest bundle
_BLOCK_SIZE = 128 << 10

_ETH_P_ALL = 3
_SO_ATTACH_FILTER, _SOL_PACKET = 26, 263
_PACKET_RX_RING, _PACKET_STATISTICS, _PACKET_VERSION = 5, 6, 10
_TPACKET_V3 = 2
_STATUS_KERNEL, _STATUS_USER, _STATUS_VLAN = 0, 1, 0x10

# Parts of struct tpacket_block_desc, and of struct tpacket3_hdr with the sockaddr_ll after it
_BLOCK = struct.Struct("8xIII")
_FRAME = struct.Struct("6IH6xIH20xB")

_Instruction = tuple[int, int, int, int]
_RETURN = 0x06


def _filter(port: int) -> list[_Instruction]:
    """Classic BPF that takes the UDP datagrams to `port`, over either version of IP."""
    load_byte, load_short, shift_right, if_equal, jump = 0x30, 0x28, 0x74, 0x15, 0x05
    ip = -0x100000  # SKF_NET_OFF
    return [
        (load_byte, 0, 0, ip), (shift_right, 0, 0, 4), (if_equal, 0, 4, 4),
        (load_byte, 0, 0, ip + 9), (if_equal, 0, 7, datagram.UDP),
        (load_short, 0, 0, ip + datagram.IPV4_SIZE + 2), (jump, 0, 0, 3),
        (load_byte, 0, 0, ip + 6), (if_equal, 0, 3, datagram.UDP),
        (load_short, 0, 0, ip + datagram.IPV6_SIZE + 2),
        (if_equal, 0, 1, port), (_RETURN, 0, 0, _BLOCK_SIZE), (_RETURN, 0, 0, 0)]


class Tap:
    """Takes the datagrams to one UDP port that pass a netdev."""

    def __init__(self, netdev: str, port: int, buffer_mib: int) -> None:
        with as_root("capturing"):
            self.socket = socket.socket(socket.AF_PACKET, socket.SOCK_RAW, 0)
        self._attach(_filter(port))
        size = buffer_mib << 20
        blocks = size // _BLOCK_SIZE
        self.socket.setsockopt(_SOL_PACKET, _PACKET_VERSION, _TPACKET_V3)
        self.socket.setsockopt(_SOL_PACKET, _PACKET_RX_RING, struct.pack(
            "7I", _BLOCK_SIZE, blocks, _BLOCK_SIZE, blocks, _BLOCK_MS, 0, 0))
        self._ring = mmap.mmap(self.socket.fileno(), size)
        self._block = 0
        self._offered = self._dropped = self._taken = 0
        self.socket.bind((netdev, _ETH_P_ALL))
        self.is_loopback = netdev == "lo"

    def _attach(self, program: list[_Instruction]) -> None:
        code = array("B", b"".join(struct.pack("HBBi", *each) for each in program))
        self.socket.setsockopt(socket.SOL_SOCKET, _SO_ATTACH_FILTER,
                               struct.pack("HP", len(program), code.buffer_info()[0]))

    def dropped(self) -> int:
        offered, dropped, _ = struct.unpack(
            "3I", self.socket.getsockopt(_SOL_PACKET, _PACKET_STATISTICS, 12))
        self._offered += offered
        self._dropped += dropped
        return self._dropped

    def stop(self) -> None:
        """Let no more frames into the ring."""
        self._attach([(_RETURN, 0, 0, 0)])

    def has_more(self) -> bool:
        """After stop(), waits for the last block if the kernel still has it."""
        dropped = self.dropped()
        if (self._offered - dropped - self._taken) % (1 << 32):
            self.socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
            select.select([self.socket], [], [], _LAST_BLOCK_SECONDS)
        return self.has_block()

    def has_block(self) -> bool:
        return bool(_BLOCK.unpack_from(self._ring, self._block)[0] & _STATUS_USER)

    def take_block(self) -> Iterator[tuple[int, Frame]]:
        """The frames of the next block, each with its PACKET_HOST, PACKET_OUTGOING or the like."""
        ring = self._ring
        _, count, first = _BLOCK.unpack_from(ring, self._block)
        self._taken += count
        at = self._block + first
        for _ in range(count):
            step, seconds, nanoseconds, size, length, status, mac, tag, tag_type, kind = \
                _FRAME.unpack_from(ring, at)
            data = ring[at + mac:at + mac + size]
            if status & _STATUS_VLAN:
                data, length = data[:12] + struct.pack(">HH", tag_type, tag) + data[12:], length + 4
            yield kind, Frame(seconds * 10**9 + nanoseconds, ETHERNET, data, length)
            at += step
        struct.pack_into("I", ring, self._block + 8, _STATUS_KERNEL)
        self._block = (self._block + _BLOCK_SIZE) % len(ring)
