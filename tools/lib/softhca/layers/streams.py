# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Between scapy packets and the larger things: capture files, messages and RMPP transfers."""

from collections.abc import Iterable, Iterator
from decimal import Decimal
from os import PathLike

from scapy.config import conf
from scapy.layers.inet import IP
from scapy.layers.inet6 import IPv46, IPv6
from scapy.packet import Packet as Scapy

from softhca.capture import reader, writer
from softhca.layers.base import CLASSES
from softhca.layers.management import MAD
from softhca.layers.transport import LRH
from softhca.wire import mad, reassembly
from softhca.wire.packet import INFINIBAND, RAW_IP, Frame, Packet
from softhca.wire.transport import VCRC_SIZE
from softhca.wire.unpack import Unpacker

conf.l2types.register(INFINIBAND, LRH)


def dissect(packet: Packet) -> Scapy:
    frame = packet.frame
    first = IPv46 if frame.link_type == RAW_IP else conf.l2types.num2layer[frame.link_type]
    dissected = first(frame.data[:max(packet.end, packet.bth)])
    dissected.time = Decimal(frame.time_ns).scaleb(-9)
    return dissected


def _packets(packets: Iterable[Scapy]) -> Iterator[Packet]:
    unpacker = Unpacker()
    for packet in packets:
        link_type = (RAW_IP if isinstance(packet, (IP, IPv6))
                     else conf.l2types.layer2num[type(packet)])
        data = packet.do_build() + bytes(VCRC_SIZE * (link_type == INFINIBAND))
        yield from unpacker.packets(Frame(int(packet.time * 10**9), link_type, data, len(data)))


def read_capture(path: str | PathLike[str]) -> Iterator[Scapy]:
    """The RDMA packets of a file, as `softhca capture -r` finds them."""
    unpacker = Unpacker()
    with open(path, "rb") as file:
        for frame in reader.Reader(file, str(path)):
            yield from map(dissect, unpacker.packets(frame))


def write_capture(path: str | PathLike[str], packets: Iterable[Scapy]) -> None:
    """Save the RDMA packets among `packets` for Wireshark, as `softhca capture -w` does."""
    with open(path, "wb") as file:
        output = writer.Writer(file)
        for packet in _packets(packets):
            output.write(packet.frame)


def messages(packets: Iterable[Scapy]) -> Iterator[reassembly.Message]:
    """Each whole SEND, WRITE and READ response, once."""
    return filter(None, map(reassembly.Messages().add, _packets(packets)))


class Transfer(reassembly.Transfer):
    @property
    def mad(self) -> Scapy:
        """The first segment, which has the headers."""
        return MAD(self.first)

    def records(self) -> list[Scapy]:
        """The records of an answer from the SA."""
        first = mad.Mad(self.first)
        if mad.SA not in first.mgmt_class.headers or not first.attribute:
            raise ValueError(f"this transfer has no SA records: {self.mad.summary()}")
        step = 8 * self.mad.attribute_offset or len(self.data) or 1
        return [CLASSES[first.attribute](self.data[start:start + first.attribute.size])
                for start in range(0, len(self.data) - first.attribute.size + 1, step)]


def transfers(packets: Iterable[Scapy]) -> Iterator[Transfer]:
    """Each whole RMPP transfer, once."""
    reassembler = reassembly.Transfers()
    for packet in _packets(packets):
        part = packet.transport()
        if part and part.mad and (completed := reassembler.add(packet, part.mad).completed):
            yield Transfer(*completed)
