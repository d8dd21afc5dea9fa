# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The far end of a MAD agent, and the MADs of RMPP."""

import time
from typing import Any

from scapy.packet import Packet as Scapy

from softhca.layers import BTH, DETH, MAD, RMPP, Segment
from softhca.peer.path import Path, Unexpected, check
from softhca.wire import mad


class MadPeer:
    """Sends and expects the MADs of one management class."""

    def __init__(self, path: Path, mgmt_class: int, timeout: float = 10) -> None:
        self.path = path
        self.mgmt_class = mgmt_class
        self.timeout = timeout

    def send(self, *mads: Scapy) -> None:
        """Each starts with its MAD layer, whose class defaults to the peer's."""
        self.path.send(*map(self._packet, mads))

    def expect(self, **fields: Any) -> Scapy:
        """Return the MAD layer of the next MAD, if it has these fields."""
        found = self._receive(self.timeout)
        if found is None:
            raise Unexpected(f"no MAD with {fields} came in {self.timeout:g} s")
        check(found, MAD, fields)
        return found

    def expect_nothing(self, seconds: float = 0.1) -> None:
        if (found := self._receive(seconds)) is not None:
            raise Unexpected(f"wanted nothing, not {found!r:.1500}")

    def _packet(self, message: Scapy) -> Scapy:
        message = message.copy()
        if message.mgmt_class is None:
            message.mgmt_class = self.mgmt_class
        qpn = int(self.mgmt_class not in mad.SUBNET_CLASSES)
        return (BTH(opcode="UD_SEND_ONLY", dqpn=qpn) / DETH(qkey=mad.GSI_QKEY * qpn, sqpn=qpn)
                / message)

    def _receive(self, seconds: float) -> Scapy | None:
        deadline = time.monotonic() + seconds
        while (packet := self.path.receive(deadline)) is not None:
            if MAD in packet and packet[MAD].mgmt_class == self.mgmt_class:
                return packet[MAD]
        return None


def rmpp_segments(headers: Scapy, data: bytes) -> list[Scapy]:
    """The DATA MADs that carry `data`. `headers` is MAD()/RMPP() and the class's own header."""
    class_header = len(headers[RMPP].payload)
    room = mad.SIZE - mad.MAD.size - mad.RMPP.size - class_header
    shares = [data[start:start + room] for start in range(0, len(data) or 1, room)]
    segments = [headers / Segment(data=share) for share in shares]
    for number, segment in enumerate(segments, start=1):
        segment.rmpp_type, segment.segment = "DATA", number
    first, last = segments[0], segments[-1]
    first.first, first.length_or_window = 1, len(data) + class_header * len(shares)
    last.last, last.length_or_window = 1, len(shares[-1]) + class_header
    return segments


def rmpp_ack(data: Scapy, window: int, **rmpp: Any) -> Scapy:
    """The ACK of a DATA MAD. `rmpp` overrides its fields, as for a STOP or an ABORT."""
    header = data[MAD].copy()
    class_header = header[RMPP].payload
    class_header.remove_payload()
    header.remove_payload()
    header.method ^= mad.RESPONSE
    return header / RMPP(**{"rmpp_type": "ACK", "segment": data.segment,
                            "length_or_window": window, **rmpp}) / class_header
