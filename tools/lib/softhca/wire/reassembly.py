# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Messages and RMPP transfers, from packets that may be repeated, lost or out of order.

Both classes take only intact packets, and keep about `limit` bytes at most: what does not fit,
or never ends, is forgotten.
"""

from typing import NamedTuple
from zlib import crc32

from softhca.wire import mad
from softhca.wire.packet import Packet, Transport
from softhca.wire.store import ENTRY_BYTES, Store
from softhca.wire.transport import PSN_MODULUS

LIMIT = 256 << 20
_REMEMBERED_PACKETS = 1 << 15
_SEGMENT_OVERHEAD = 128


class Message(NamedTuple):
    """`fields` are those of the extended headers of its first and its last packet."""

    service: str
    operation: str
    source: str
    destination: str
    dqpn: int
    psn: int
    fields: dict[str, int]
    data: bytes


class _Partial(NamedTuple):
    first: Transport
    data: bytearray


class Messages:
    def __init__(self, limit: int = LIMIT) -> None:
        self._waiting: Store[_Partial] = Store(limit)       # by the PSN that comes next
        self._early: Store[Transport] = Store(limit // 16)
        self._seen: Store[bool] = Store(_REMEMBERED_PACKETS * ENTRY_BYTES)

    def add(self, packet: Packet) -> Message | None:
        """The SEND, WRITE or READ response that this packet completes."""
        part = packet.transport()
        if not part or not part.opcode.message or not packet.is_intact():
            return None
        ends = packet.ends()
        flow, psn = (ends, part.bth["dqpn"], part.opcode.message), part.bth["psn"]
        if part.opcode.service != "UD" and self._is_repeat((flow, psn, crc32(part.payload))):
            return None

        # A READ that is asked for again from its middle has a second first response.
        resumes = not part.opcode.is_first or part.opcode.is_response
        partial = self._waiting.take((flow, psn)) if resumes else None
        if not partial and not part.opcode.is_first:
            self._early.put((flow, psn), part, ENTRY_BYTES + part.size)
            return None
        first, data = partial = partial or _Partial(part, bytearray())
        while part:
            data += part.payload
            if part.opcode.is_last:
                fields = {name: value for _, values in first.headers + part.headers
                          for name, value in values.items() if not name.startswith("reserved")}
                return Message(first.opcode.service, first.opcode.message, *ends,
                               first.bth["dqpn"], first.bth["psn"], fields, bytes(data))
            psn = (psn + 1) % PSN_MODULUS
            part = self._early.take((flow, psn))
        self._waiting.put((flow, psn), partial, first.size + len(data))
        return None

    def _is_repeat(self, key: tuple[object, ...]) -> bool:
        seen = self._seen.take(key)
        self._seen.put(key, True)
        return bool(seen)


class Transfer(NamedTuple):
    """`first` is the MAD of its first segment. `data` is what follows the class's headers."""

    source: str
    destination: str
    first: bytes
    segments: int
    size: int
    data: bytes


class Progress(NamedTuple):
    """What a segment meant to its transfer. `missing` is an earlier one that has not come."""

    repeated: bool = False
    missing: int = 0
    completed: Transfer | None = None


class _Segments:
    def __init__(self) -> None:
        self.first = b""
        self.in_order = 0
        self.data = bytearray()
        self.ahead: dict[int, bytes] = {}
        self.last = self.size = 0


class Transfers:
    """Without `keep_data` it only follows the transfers, and their `data` is empty."""

    def __init__(self, limit: int = LIMIT, keep_data: bool = True) -> None:
        self._transfers: Store[_Segments] = Store(limit)
        self._keep_data = keep_data

    def add(self, packet: Packet, segment: mad.Mad) -> Progress:
        rmpp = segment.rmpp
        if not rmpp or rmpp["rmpp_type"] != mad.RMPP_DATA or not packet.is_intact():
            return Progress()
        ends, number = packet.ends(), rmpp["segment"]
        key = ends, *(segment.header[name] for name in ("mgmt_class", "method", "tid"))
        state = self._transfers.take(key) or _Segments()
        if number <= state.in_order or number in state.ahead:
            progress = Progress(repeated=number > 0)
        else:
            self._place(state, segment, rmpp)
            progress = Progress(missing=state.in_order + 1 if state.in_order < number else 0)
            if state.last and state.in_order >= state.last and state.first:
                progress = Progress(completed=Transfer(*ends, state.first, state.last, state.size,
                                                       bytes(state.data[:state.size])))
                # The count stays, to know repeats by.
                state.first, state.data = b"", bytearray()
        held = _SEGMENT_OVERHEAD + mad.SIZE * self._keep_data
        self._transfers.put(key, state, ENTRY_BYTES + len(state.data) + held * len(state.ahead))
        return progress

    def _place(self, state: _Segments, segment: mad.Mad, rmpp: dict[str, int]) -> None:
        number, room = rmpp["segment"], mad.SIZE - segment.data_offset
        if number == 1:
            state.first = segment.data
        if rmpp["last"]:
            # The length counts the class's own header too. One that cannot be right means "full".
            padding = mad.SIZE - mad.MAD.size - mad.RMPP.size - rmpp["length_or_window"]
            state.last, state.size = number, number * room - padding * (0 <= padding <= room)
        state.ahead[number] = segment.data[segment.data_offset:] if self._keep_data else b""
        while state.in_order + 1 in state.ahead:
            state.in_order += 1
            state.data += state.ahead.pop(state.in_order)
