# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""IP packets through one of this machine's netdevs.

Run as a program, it relays them as lines of hexadecimal, so that scapy can stay outside a guest.
It therefore imports nothing of its package.
"""

import os
import select
import socket
import sys
import time

_ETH_P_ALL, _ETH_P_IP, _ETH_P_IPV6 = 0x0003, 0x0800, 0x86dd
_SO_RCVBUFFORCE = 33
_BUFFER, _LARGEST = 8 << 20, 1 << 17


class Interface:
    """Needs root. The kernel finds the neighbours, and answers for the netdev's addresses."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._socket = socket.socket(socket.AF_PACKET, socket.SOCK_DGRAM, 0)
        self._socket.setsockopt(socket.SOL_SOCKET, _SO_RCVBUFFORCE, _BUFFER)
        self._socket.bind((name, _ETH_P_ALL))
        self._senders: dict[int, socket.socket] = {}

    def __enter__(self) -> "Interface":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for each in self._socket, *self._senders.values():
            each.close()

    def fileno(self) -> int:
        return self._socket.fileno()

    def send(self, *packets: bytes) -> None:
        for packet in packets:
            family, address = ((socket.AF_INET, packet[16:20]) if packet[0] >> 4 == 4
                               else (socket.AF_INET6, packet[24:40]))
            if family not in self._senders:
                sender = socket.socket(family, socket.SOCK_RAW, socket.IPPROTO_RAW)
                sender.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, self._name.encode())
                self._senders[family] = sender
            self._senders[family].sendto(packet, (socket.inet_ntop(family, address), 0))

    def receive(self, timeout: float) -> bytes | None:
        deadline = time.monotonic() + timeout
        while select.select([self], [], [], max(deadline - time.monotonic(), 0))[0]:
            packet, (_, protocol, kind, *_) = self._socket.recvfrom(_LARGEST)
            if protocol in (_ETH_P_IP, _ETH_P_IPV6) and kind != socket.PACKET_OUTGOING:
                return packet
        return None


def _relay(interface: Interface) -> None:
    print("ready", flush=True)
    unsent = b""
    while True:
        if sys.stdin in select.select([sys.stdin, interface], [], [])[0]:
            if not (more := os.read(sys.stdin.fileno(), _LARGEST)):
                return
            *lines, unsent = (unsent + more).split(b"\n")
            interface.send(*(bytes.fromhex(line.decode()) for line in lines))
        while packet := interface.receive(0):
            print(packet.hex(), flush=True)


if __name__ == "__main__":
    _relay(Interface(sys.argv[1]))
