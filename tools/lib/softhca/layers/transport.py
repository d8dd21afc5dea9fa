# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The LRH, GRH and BTH, which compute lengths, padding and the ICRC."""

from collections.abc import Callable
from typing import Any

from scapy import fields
from scapy.contrib import roce
from scapy.layers.inet import IP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Ether
from scapy.packet import Packet, Raw, bind_layers, split_bottom_up

from softhca.layers.base import Layer, fields_of, plain
from softhca.wire import icrc, mad, transport
from softhca.wire.layout import Layout
from softhca.wire.packet import carries_mad
from softhca.wire.transport import ICRC_SIZE

plain(transport.AETH, roce.AETH)
plain(transport.CNP_PADDING, roce.CNPPadding)


class LRH(Layer):
    layout = transport.LRH
    fields_desc = fields_of(layout)

    def followers(self) -> list[Layout]:
        return {transport.LNH_LOCAL: [transport.BTH],
                transport.LNH_GLOBAL: [transport.GRH]}.get(self.lnh, [])

    def extract_padding(self, data: bytes) -> tuple[bytes, bytes]:
        """A capture file's VCRC becomes Padding."""
        size = max(4 * self.pktlen - self.layout.size, 0)
        return data[:size], data[size:]

    def automatic(self, payload: bytes) -> dict[str, int]:
        is_global = isinstance(self.payload, roce.GRH)
        return {"lnh": transport.LNH_GLOBAL if is_global else transport.LNH_LOCAL,
                "pktlen": (self.layout.size + len(payload)) // 4}


class GRH(Layer, roce.GRH):
    layout = transport.GRH
    fields_desc = fields_of(layout)

    def followers(self) -> list[Layout]:
        return [transport.BTH]

    def extract_padding(self, data: bytes) -> tuple[bytes, bytes]:
        return data[:self.paylen], data[self.paylen:]

    def automatic(self, payload: bytes) -> dict[str, int]:
        return {"paylen": len(payload)}


class _Pad(fields.XStrLenField):
    def i2m(self, packet: Packet, value: bytes | None) -> bytes:
        return value or b""


class BTH(Layer, roce.BTH):
    """`pad` holds the bytes between the payload and the ICRC."""

    layout = transport.BTH
    fields_desc = [*fields_of(layout), _Pad("pad", None, length_from=lambda bth: bth.padcount)]

    def pre_dissect(self, data: bytes) -> bytes:
        data = super().pre_dissect(data)
        start = self.layout.size + ICRC_SIZE
        end = max(len(data) - self.layout.read(data)["padcount"], start)
        return data[:start] + data[end:] + data[start:end]

    def followers(self) -> list[Layout]:
        headers = transport.opcode(self.opcode).headers
        size = (len(self.original) - self.padcount - ICRC_SIZE
                - sum(each.size for each in (self.layout, *headers)))
        return headers + [mad.MAD] * carries_mad(self.opcode, self.dqpn, size)

    def automatic(self, payload: bytes) -> dict[str, int]:
        return {"padcount": -len(payload) % 4 if self.pad is None else len(self.pad)}

    def join(self, header: bytes, payload: bytes, trailer: bytes) -> bytes:
        pad = bytes(-len(payload) % 4) if self.pad is None else trailer[ICRC_SIZE:]
        whole = header + payload + pad + trailer[:ICRC_SIZE]
        return whole[:-ICRC_SIZE] + self.compute_icrc(whole) if self.icrc is None else whole

    def compute_icrc(self, whole: bytes) -> bytes:
        """The ICRC for `whole`, which runs from this BTH to an ICRC. Zero without a carrier."""
        below = [*self.downwards()][1:]
        for kinds, compute in _CARRIERS:
            if len(below) >= len(kinds) and all(map(isinstance, below, kinds)):
                carrier = below[len(kinds) - 1].copy()
                carrier[len(kinds) - 1].payload = Raw(whole)
                return compute(carrier.do_build()[:-ICRC_SIZE])
        return bytes(ICRC_SIZE)

    @property
    def icrc_is_right(self) -> bool:
        whole: bytes = self.do_build()
        return whole[-ICRC_SIZE:] == self.compute_icrc(whole)


# The layers under a BTH, from the nearest
_CARRIERS: list[tuple[list[Any], Callable[[bytes], bytes]]] = [
    ([UDP, (IP, IPv6)], icrc.from_ip),
    ([LRH], icrc.from_lrh),
    ([roce.GRH, LRH], icrc.from_lrh),
    ([roce.GRH], icrc.from_grh),
]

split_bottom_up(UDP, roce.BTH, dport=transport.ROCE_UDP_PORT)
split_bottom_up(Ether, roce.GRH, type=transport.ROCE_V1_ETHERTYPE)
bind_layers(UDP, BTH, dport=transport.ROCE_UDP_PORT)
bind_layers(Ether, GRH, type=transport.ROCE_V1_ETHERTYPE)
