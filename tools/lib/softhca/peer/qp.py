# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The far end of a QP."""

import time
from collections import deque
from typing import Any

from scapy.packet import Packet as Scapy

from softhca.layers import BTH
from softhca.peer.path import Path, Unexpected, check
from softhca.wire import transport

_CODES = {opcode.name: code for code, opcode in transport.OPCODES.items()}


class Peer:
    """Sends and expects packets by their operation, such as "SEND_ONLY", and their number.

    The peer's requests, and the responses to them, are numbered from 0 at `psn`. The remote QP's
    requests, and the peer's responses, are numbered from `remote_psn`.
    """

    def __init__(self, path: Path, qpn: int, remote_qpn: int, psn: int = 0, remote_psn: int = 0,
                 service: str = "RC", timeout: float = 10) -> None:
        self.path = path
        self.qpn, self.remote_qpn = qpn, remote_qpn
        self.psn, self.remote_psn = psn, remote_psn
        self.service = service
        self.timeout = timeout
        # A QP's requests and its responses have no order between them.
        self._requests: deque[Scapy] = deque()
        self._responses: deque[Scapy] = deque()

    def packet(self, operation: str, number: int, *above: Scapy | bytes, **bth: Any) -> Scapy:
        """`above` are the extended headers and the data, and `bth` overrides the BTH's fields."""
        code, opcode = self._opcode(operation)
        first = self.remote_psn if opcode.is_response else self.psn
        packet = BTH(**{"opcode": code, "dqpn": self.remote_qpn,
                        "psn": (first + number) % transport.PSN_MODULUS,
                        "ackreq": int(opcode.is_last and not opcode.is_response), **bth})
        for layer in above:
            packet /= layer
        return packet

    def send(self, operation: str, number: int, *above: Scapy | bytes, **bth: Any) -> None:
        self.path.send(self.packet(operation, number, *above, **bth))

    def expect(self, operation: str, number: int, **fields: Any) -> Scapy:
        """Return the next request, or the next response, if it is as described.

        An ACKNOWLEDGE must be positive unless a `syndrome` is given. Positive ones for earlier
        packets are passed over, because a responder may acknowledge any packet.
        """
        _, opcode = self._opcode(operation)
        psn = ((self.psn if opcode.is_response else self.remote_psn)
               + number) % transport.PSN_MODULUS
        queue = self._responses if opcode.is_response else self._requests
        deadline = time.monotonic() + self.timeout
        while True:
            while not queue:
                if not self._receive(deadline):
                    raise Unexpected(f"no {operation} {number} came in {self.timeout:g} s")
            packet = queue.popleft()
            behind = (psn - packet[BTH].psn) % transport.PSN_MODULUS
            if not _is_ack(packet) or not 0 < behind < transport.PSN_MODULUS // 2:
                break
        check(packet, BTH, {"opcode": opcode.name, "psn": psn, **fields})
        if operation == "ACKNOWLEDGE" and "syndrome" not in fields and not _is_ack(packet):
            raise Unexpected(f"wanted an ACK, not {packet[BTH]!r}")
        return packet

    def expect_nothing(self, seconds: float = 0.1) -> None:
        deadline = time.monotonic() + seconds
        while not self._requests and not self._responses:
            if not self._receive(deadline):
                return
        packet = (self._responses or self._requests)[0]
        raise Unexpected(f"wanted nothing, not {packet[BTH]!r:.1500}")

    def _opcode(self, operation: str) -> tuple[int, transport.Opcode]:
        code = _CODES.get(f"{self.service}_{operation}")
        if code is None:
            raise ValueError(f"{self.service} has no operation called {operation!r}")
        return code, transport.OPCODES[code]

    def _receive(self, deadline: float) -> bool:
        packet = self.path.receive(deadline)
        if packet is not None and packet[BTH].dqpn == self.qpn:
            is_response = transport.opcode(packet[BTH].opcode).is_response
            (self._responses if is_response else self._requests).append(packet)
        return packet is not None


def _is_ack(packet: Scapy) -> bool:
    _, _, operation = transport.opcode(packet[BTH].opcode).name.partition("_")
    return operation == "ACKNOWLEDGE" and packet.syndrome <= transport.ACK
