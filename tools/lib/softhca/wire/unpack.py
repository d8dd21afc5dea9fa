# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""From frames of any link type to RDMA packets."""

from collections import Counter
from collections.abc import Iterator

from softhca.wire import datagram, erf, icrc, tunnel
from softhca.wire.datagram import Datagram
from softhca.wire.packet import ERF, INFINIBAND, Frame, Packet, ip_addresses
from softhca.wire.store import Store
from softhca.wire.transport import GRH, LRH, ROCE_UDP_PORT, ROCE_V1_ETHERTYPE, VCRC_SIZE
from softhca.wire.tunnel import TUNNEL

_PIECES_LIMIT = 2 << 20


class Unpacker:
    """Cuts bundles apart, and takes InfiniBand packets out of the tunnel and of ERF records."""

    def __init__(self) -> None:
        self._pieces: Store[dict[int, bytes]] = Store(_PIECES_LIMIT)
        self.unreadable = 0
        self.foreign_link_types: Counter[int] = Counter()

    @property
    def incomplete(self) -> int:
        """The tunnel's packets of which only some pieces have come."""
        return len(self._pieces) + self._pieces.forgotten

    def packets(self, frame: Frame) -> Iterator[Packet]:
        if frame.link_type == ERF:
            frame = erf.unwrap(frame) or frame
        if frame.link_type == INFINIBAND:
            yield from self._infiniband(frame)
        elif frame.link_type not in datagram.LINK_TYPES:
            self.foreign_link_types[frame.link_type] += 1
        elif found := datagram.find(frame):
            yield from self.in_datagram(found)
        else:
            ethertype, start = datagram.network(frame)
            if ethertype == ROCE_V1_ETHERTYPE and len(frame.data) >= start + GRH.size:
                bth = start + GRH.size
                yield Packet(frame, start, bth, bth + GRH.read(frame.data, start)["paylen"],
                             icrc.from_grh)

    def in_datagram(self, found: Datagram) -> Iterator[Packet]:
        if found.port == ROCE_UDP_PORT:
            yield from datagram.roce_packets(found)
        elif found.port == tunnel.UDP_PORT:
            yield from self._tunnel(found)

    def _infiniband(self, frame: Frame) -> Iterator[Packet]:
        if len(frame.data) < LRH.size:
            self.unreadable += 1
        else:
            yield Packet.of_infiniband(frame)

    def _tunnel(self, found: Datagram) -> Iterator[Packet]:
        """Each header gives its datagram's size, so a bundle needs no guessing."""
        data, at = found.frame.data, found.start
        while at + TUNNEL.size <= min(found.end, len(data)):
            header = TUNNEL.read(data, at)
            size, piece, pieces = header["size"], header["piece"], header["pieces"]
            if header["version"] != tunnel.VERSION or not piece < pieces <= tunnel.MAX_PIECES:
                self.unreadable += 1
                return
            start = at + TUNNEL.size
            at = start + tunnel.piece_size(size, pieces)
            if header["kind"] not in (tunnel.FOR_PORT, tunnel.FOR_SWITCH):
                continue
            share = data[start:min(at, found.end)]
            if len(share) < at - start:
                # The rest is of no use, but the first piece has the headers.
                packet = None if piece else share
            else:
                packet = share if pieces == 1 else self._join(found, header, share)
            if packet is not None:
                # The tunnel has no VCRC, and the link type has a place for one.
                vcrc = bytes(VCRC_SIZE) if len(packet) == size else b""
                yield from self._infiniband(
                    Frame(found.frame.time_ns, INFINIBAND, packet + vcrc, size + VCRC_SIZE))

    def _join(self, found: Datagram, header: dict[str, int], share: bytes) -> bytes | None:
        size, pieces = header["size"], header["pieces"]
        key = ip_addresses(found.frame.data, found.ip), header["frame_id"], size, pieces
        shares = self._pieces.take(key) or {}
        shares[header["piece"]] = share
        if len(shares) == pieces:
            return b"".join(shares[piece] for piece in range(pieces))[:size]
        self._pieces.put(key, shares, size)
        return None
