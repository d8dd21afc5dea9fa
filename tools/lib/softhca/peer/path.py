# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What lies under a BTH, between a scripted peer and one port."""

import random
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Mapping
from ipaddress import ip_address
from typing import Any, Protocol

from scapy.layers.inet import IP, UDP
from scapy.layers.inet6 import IPv6
from scapy.packet import Packet as Scapy

from softhca.layers import BTH, LRH, Piece, Tunnel
from softhca.layers.streams import dissect
from softhca.wire import transport, tunnel
from softhca.wire.packet import RAW_IP, Frame, Packet
from softhca.wire.unpack import Unpacker

_SOURCE_PORT = 0xc000
_MANAGEMENT_VL = 15
# Fits IPv6's least MTU
_LARGEST_PIECE = 1200


class Unexpected(AssertionError):
    """The other end did not do what the script says."""


class Link(Protocol):
    def send(self, *packets: bytes) -> None: ...

    def receive(self, timeout: float) -> bytes | None: ...


def check(packet: Scapy, layer: type, fields: Mapping[str, Any]) -> None:
    """Each field is looked for from `layer` upwards. A packet without data has an empty `load`."""
    for name, wanted in fields.items():
        owner = next((at for at in packet[layer].iterpayloads() if name in at.fieldtype), None)
        if owner is None:
            is_right = name == "load" and not wanted
        else:
            is_right = owner.getfieldval(name) == owner.get_field(name).any2i(owner, wanted)
        if not is_right:
            raise Unexpected(f"wanted {name}={wanted!r:.80} in {packet[layer]!r:.1500}")


class Path(ABC):
    """`address` is the peer's own IP address, and `remote_address` the port's."""

    def __init__(self, link: Link, address: str, remote_address: str) -> None:
        self._link = link
        self._addresses = str(ip_address(address)), str(ip_address(remote_address))
        self._unpacker = Unpacker()
        self._received: deque[Packet] = deque()

    @abstractmethod
    def wrap(self, packet: Scapy) -> list[Scapy]:
        """The IP packets that carry `packet`."""

    @abstractmethod
    def _ends(self) -> tuple[str, str]:
        """Packet.ends() of what the port sends to the peer."""

    def send(self, *packets: Scapy) -> None:
        """Each starts with its BTH, or else with an IP header and goes out as it is."""
        self._link.send(*(bytes(each) for packet in packets for each in (
            [packet] if isinstance(packet, (IP, IPv6)) else self.wrap(packet))))

    def receive(self, deadline: float) -> Scapy | None:
        """The port's next packet to the peer, or None once time.monotonic() is past `deadline`."""
        while not self._received:
            data = self._link.receive(max(deadline - time.monotonic(), 0))
            if data is None:
                return None
            self._received += (each for each in self._unpacker.packets(
                Frame(time.time_ns(), RAW_IP, data, len(data))) if each.ends() == self._ends())
        packet = self._received.popleft()
        if not packet.transport() or not packet.is_intact():
            raise Unexpected(f"a packet is malformed or has a bad ICRC: {dissect(packet)!r:.1500}")
        return dissect(packet)

    def _udp(self, port: int) -> Scapy:
        source, destination = self._addresses
        network = (IPv6(src=source, dst=destination) if ":" in source
                   else IP(src=source, dst=destination, flags="DF"))
        return network / UDP(sport=_SOURCE_PORT, dport=port)


class RocePath(Path):
    def wrap(self, packet: Scapy) -> list[Scapy]:
        return [self._udp(transport.ROCE_UDP_PORT) / packet]

    def _ends(self) -> tuple[str, str]:
        return self._addresses[1], self._addresses[0]


class InfinibandPath(Path):
    """The peer speaks for the port that has `lid`, on whose netdev `link` must be.

    A packet may start with a GRH, or with an LRH of its own.
    """

    def __init__(self, link: Link, address: str, remote_address: str, lid: int, remote_lid: int,
                 fabric: str = "default") -> None:
        super().__init__(link, address, remote_address)
        self._lid, self._remote_lid = lid, remote_lid
        self._fabric = tunnel.fabric_id(fabric)

    def wrap(self, packet: Scapy) -> list[Scapy]:
        if not isinstance(packet, LRH):
            is_smp = BTH in packet and packet[BTH].dqpn == 0
            packet = LRH(vl=_MANAGEMENT_VL * is_smp, slid=self._lid, dlid=self._remote_lid) / packet
        data, udp = bytes(packet), self._udp(tunnel.UDP_PORT)
        pieces = -(-len(data) // _LARGEST_PIECE)
        if pieces == 1:
            return [udp / Tunnel(fabric=self._fabric) / packet]
        size, frame_id = tunnel.piece_size(len(data), pieces), random.getrandbits(32)
        return [udp / Tunnel(fabric=self._fabric, frame_id=frame_id, size=len(data), piece=piece,
                             pieces=pieces)
                / Piece(data=data[piece * size:][:size].ljust(size, b"\0"))
                for piece in range(pieces)]

    def _ends(self) -> tuple[str, str]:
        return f"lid {self._remote_lid}", f"lid {self._lid}"
