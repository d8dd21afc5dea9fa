# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The packets of one device, as they pass."""

import select
import socket
from collections.abc import Callable, Iterator

from softhca import Error, sysfs
from softhca.capture.addresses import Addresses, netdev_of
from softhca.capture.tap import Tap
from softhca.wire import datagram, transport, tunnel
from softhca.wire.packet import ETHERNET, INFINIBAND, Packet, ip_addresses
from softhca.wire.unpack import Unpacker

_IDLE_SECONDS = 0.2


class Live:
    def __init__(self, device: sysfs.Device, buffer_mib: int, unpacker: Unpacker) -> None:
        self.netdev = netdev_of(device)
        self.link_type = INFINIBAND if device.is_infiniband else ETHERNET
        self._device = device
        self._unpacker = unpacker
        self._addresses = Addresses(device)
        self._stopped = False
        port = tunnel.UDP_PORT if device.is_infiniband else transport.ROCE_UDP_PORT
        # Two devices of one namespace reach each other through lo.
        self._taps = [Tap(name, port, buffer_mib) for name in {self.netdev, "lo"}]

    @property
    def dropped(self) -> int:
        return sum(tap.dropped() for tap in self._taps)

    def stop(self) -> None:
        """End the packets after those that have passed by now. For a signal handler."""
        self._stopped = True

    def packets(self, idle: Callable[[], None]) -> Iterator[Packet]:
        """Calls `idle` whenever it has caught up."""
        while not self._stopped:
            if any(tap.has_block() for tap in self._taps):
                for tap in self._taps:
                    yield from self._block(tap)
            else:
                idle()
                self._wait()
        for tap in self._taps:
            tap.stop()
        for tap in self._taps:
            while tap.has_more():
                yield from self._block(tap)
        if not self._device.controls.exists():
            raise Error(f"{self._device.name} was removed")

    def _wait(self) -> None:
        select.select([tap.socket for tap in self._taps], [], [], _IDLE_SECONDS)
        for tap in self._taps:
            # A netdev that goes down leaves an error, which would end every later wait at once.
            tap.socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
        if not self._device.controls.exists():
            self.stop()

    def _block(self, tap: Tap) -> Iterator[Packet]:
        if not tap.has_block():
            return
        for kind, frame in tap.take_block():
            found = datagram.find(frame)
            if found and self._is_ours(tap, kind, *ip_addresses(frame.data, found.ip)):
                yield from self._unpacker.in_datagram(found)

    def _is_ours(self, tap: Tap, kind: int, source: bytes, destination: bytes) -> bool:
        if kind == socket.PACKET_OUTGOING:
            return source in self._addresses or tap.is_loopback and destination in self._addresses
        # lo shows each packet a second time, coming in.
        if tap.is_loopback:
            return False
        # PACKET_OTHERHOST is no reason to refuse: a VLAN may have a MAC address of its own.
        return kind == socket.PACKET_MULTICAST or destination in self._addresses
