# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Reading pcap and pcapng from a stream, one record at a time.

scapy's readers would cost its import, and they end quietly where a file is cut short.
"""

import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from softhca import Error
from softhca.capture import pcapng
from softhca.wire.packet import Frame

MAX_RECORD = 16 << 20
MAX_INTERFACES = 4096
_SECOND = 10**9
_LATEST = (1 << 63) - 1

# The byte order, and the nanoseconds in a tick
_PCAP_MAGICS = {struct.pack(f"{order}I", magic): (order, tick) for order in "<>"
                for magic, tick in ((0xa1b2c3d4, 1000), (0xa1b23c4d, 1))}
_ORDERS = {struct.pack(f"{order}I", pcapng.BYTE_ORDER_MAGIC): order for order in "<>"}
_SECTION = pcapng.SECTION.to_bytes(4)


class _Interface(NamedTuple):
    link_type: int
    snap_length: int
    ticks_per_second: int
    offset_s: int


class Reader:
    """Yields the frames, and raises Error where the file is cut short or damaged."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self._file = file
        self._name = name
        self._count = 0
        self._order = "<"
        self._interfaces: list[_Interface] = []
        # A file may count drops in its packets, in its running statistics, or in both.
        self._dropped_between = self._dropped_in_earlier_sections = 0
        self._statistics: dict[int, int] = {}
        self._magic = file.read(4)
        if self._magic != _SECTION and self._magic not in _PCAP_MAGICS:
            hint = "; it is compressed, so unpack it" if self._magic[:2] == b"\x1f\x8b" else ""
            raise Error(f"{name} is not a pcap or pcapng file{hint}" if self._magic
                        else f"{name} is empty")

    @property
    def dropped(self) -> int:
        """The packets that the file says were lost while it was made."""
        return max(self._dropped_between,
                   self._dropped_in_earlier_sections + sum(self._statistics.values()))

    def __iter__(self) -> Iterator[Frame]:
        try:
            for frame in self._pcapng() if self._magic == _SECTION else self._pcap():
                self._count += 1
                yield frame
        except struct.error:
            raise self._damaged("a block is too short for its fields") from None

    def _damaged(self, how: str) -> Error:
        return Error(f"{self._name} is damaged after frame {self._count}: {how}")

    def _read(self, size: int, may_end: bool = False) -> bytes:
        if not 0 <= size <= MAX_RECORD:
            raise self._damaged("a record has an impossible length")
        data = self._file.read(size)
        if len(data) < size and (data or not may_end):
            raise Error(f"{self._name} is truncated after frame {self._count}")
        return data

    def _pcap(self) -> Iterator[Frame]:
        order, tick = _PCAP_MAGICS[self._magic]
        link_type = struct.unpack(f"{order}16xI", self._read(20))[0] & 0xffff
        record = struct.Struct(f"{order}4I")
        while header := self._read(record.size, may_end=True):
            seconds, ticks, size, length = record.unpack(header)
            yield Frame(seconds * _SECOND + ticks * tick, link_type, self._read(size), length)

    def _pcapng(self) -> Iterator[Frame]:
        header = self._magic + self._read(8)
        while header:
            if header[:4] == _SECTION:
                self._begin_section(header[8:])
            kind, size = struct.unpack_from(f"{self._order}II", header)
            body = header[8:] + self._read(size - len(header))
            if body[-4:] != header[4:8]:
                raise self._damaged("a block's two lengths differ")
            if frame := self._block(kind, body[:-4]):
                yield frame
            header = self._read(12, may_end=True)

    def _begin_section(self, magic: bytes) -> None:
        if magic not in _ORDERS:
            raise self._damaged("a section has no byte order")
        self._order = _ORDERS[magic]
        self._interfaces.clear()
        self._dropped_in_earlier_sections += sum(self._statistics.values())
        self._statistics.clear()

    def _block(self, kind: int, body: bytes) -> Frame | None:
        order = self._order
        if kind in (pcapng.PACKET, pcapng.OLD_PACKET):
            number, high, low, size, length = struct.unpack_from(
                f"{order}5I" if kind == pcapng.PACKET else f"{order}H2x4I", body)
            if 20 + size > len(body):
                raise self._damaged("a frame is longer than its block")
            self._dropped_between += self._option(body[20 + size + -size % 4:],
                                                  pcapng.DROP_COUNT, "Q")
            link_type, _, ticks_per_second, offset_s = self._interface(number)
            time_ns = (high << 32 | low) * _SECOND // ticks_per_second + offset_s * _SECOND
            return Frame(min(max(time_ns, 0), _LATEST), link_type, body[20:20 + size], length)
        if kind == pcapng.SIMPLE_PACKET:
            (length,) = struct.unpack_from(f"{order}I", body)
            link_type, snap_length, _, _ = self._interface(0)
            return Frame(0, link_type, body[4:4 + min(length, snap_length or length)], length)
        if kind == pcapng.INTERFACE:
            self._add_interface(body)
        elif kind == pcapng.STATISTICS:
            (number,) = struct.unpack_from(f"{order}I", body)
            self._interface(number)
            self._statistics[number] = sum(self._option(body[12:], code, "Q") for code
                                           in (pcapng.INTERFACE_DROPS, pcapng.SYSTEM_DROPS))
        return None

    def _add_interface(self, body: bytes) -> None:
        if len(self._interfaces) == MAX_INTERFACES:
            raise self._damaged(f"it has more than {MAX_INTERFACES} interfaces")
        link_type, snap_length = struct.unpack_from(f"{self._order}H2xI", body)
        resolution = self._option(body[8:], pcapng.TIME_RESOLUTION, "B", default=6)
        self._interfaces.append(_Interface(
            link_type, snap_length, (2 if resolution & 0x80 else 10) ** (resolution & 0x7f),
            self._option(body[8:], pcapng.TIME_OFFSET, "q")))

    def _interface(self, number: int) -> _Interface:
        if number >= len(self._interfaces):
            raise self._damaged(f"it has no interface {number}")
        return self._interfaces[number]

    def _option(self, options: bytes, wanted: int, form: str, default: int = 0) -> int:
        at = 0
        while at < len(options):
            code, size = struct.unpack_from(f"{self._order}HH", options, at)
            if code == wanted:
                return int(struct.unpack_from(self._order + form, options, at + 4)[0])
            at += 4 + size + -size % 4
        return default
