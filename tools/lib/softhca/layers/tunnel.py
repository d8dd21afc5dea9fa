# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The tunnel's header and its control messages."""

from zlib import crc32

from scapy.layers.inet import UDP
from scapy.packet import bind_layers

from softhca.layers.base import Layer, fields_of
from softhca.wire import transport, tunnel
from softhca.wire.layout import Layout


class Tunnel(Layer):
    layout = tunnel.TUNNEL
    fields_desc = fields_of(layout)

    def followers(self) -> list[Layout]:
        if self.pieces != 1:
            return [tunnel.PIECE]
        return [tunnel.CONTROL if self.kind == tunnel.CONTROL_MESSAGE else transport.LRH]

    def extract_padding(self, data: bytes) -> tuple[bytes, bytes]:
        size = tunnel.piece_size(self.size, self.pieces or 1)
        return data[:size], data[size:]

    def automatic(self, payload: bytes) -> dict[str, int]:
        is_control = isinstance(self.payload, Control)
        return {"kind": tunnel.CONTROL_MESSAGE if is_control else tunnel.FOR_PORT,
                "size": len(payload)}


class Control(Layer):
    layout = tunnel.CONTROL
    fields_desc = fields_of(layout)

    def followers(self) -> list[Layout]:
        return [tunnel.BODIES[self.type]] if self.type in tunnel.BODIES else []

    def automatic(self, payload: bytes) -> dict[str, int]:
        body = self.payload.layout if isinstance(self.payload, Layer) else None
        return {"type": next((code for code, each in tunnel.BODIES.items() if each is body), 1)}

    def join(self, header: bytes, payload: bytes, trailer: bytes) -> bytes:
        if self.crc is None:
            trailer = crc32(header + payload).to_bytes(len(trailer), "little")
        return header + payload + trailer


bind_layers(UDP, Tunnel, dport=tunnel.UDP_PORT)
