# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The UDP tunnel between InfiniBand ports, as docs/tunnel.md describes it."""

from zlib import crc32

from softhca.wire.layout import Layout

UDP_PORT = 47910
VERSION = 1
FOR_PORT, FOR_SWITCH, CONTROL_MESSAGE = 1, 2, 3
MAX_PIECES = 32


def fabric_id(name: str) -> int:
    return crc32(name.encode())


def piece_size(size: int, pieces: int) -> int:
    return -(-size // pieces)


TUNNEL = Layout("Tunnel", f"""
    version:8={VERSION} !kind:8=auto jack:8 -:8 fabric:32x={fabric_id("default")} frame_id:32
    size:16=auto piece:8 pieces:8=1""",
                kind={FOR_PORT: "port", FOR_SWITCH: "switch", CONTROL_MESSAGE: "control"})
PIECE = Layout("Piece", "data:rest")

_IDENTITY = "!*guid:64x *life:32x *ipv4:32x *ipv6:gid"

BODIES = {
    2: Layout("Refer", _IDENTITY.replace("*", "host_")),
    3: Layout("Beacon", "!active_ports:8 !heard_ports:8 !generation:32 inverted_guid:64x "
                        "chunk_crcs:rest"),
    4: Layout("Hello", "!training:32 traffic:64*6 host_life:32x"),
    5: Layout("Fetch", "wanted:rest"),
    6: Layout("Chunk", "!generation:32 !number:8 data:bytes1024"),
    8: Layout("Cable", "!training:32 partner_guid:64x partner_training:32"),
}
CONTROL = Layout("Control", "!type:8=auto " + _IDENTITY.replace("*", ""),
                 Layout("", "crc:32x=auto"),
                 type={1: "probe", 7: "resign",
                       **{code: body.name.lower() for code, body in BODIES.items()}})
