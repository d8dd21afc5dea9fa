# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The UDP tunnel between InfiniBand ports, written from docs/tunnel.md."""

import signal
import struct
import zlib
from base64 import b64decode
from collections import defaultdict, namedtuple
from contextlib import contextmanager
from dataclasses import dataclass

UDP_PORT = 47910
FOR_PORT, FOR_SWITCH, CONTROL = 1, 2, 3
DEFAULT_FABRIC = zlib.crc32(b"default")
LRH, GRH, BTH, DETH, ICRC = 8, 40, 12, 8, 4
UD_SEND = 0x64

_HEADER = struct.Struct(">BBBxIIHBB")
_END_OF_CAPTURE = "the end of the capture"

Header = namedtuple("Header", "version kind jack fabric id size piece pieces")


@dataclass(frozen=True)
class Packet:
    """From the LRH to the ICRC."""

    raw: bytes

    @property
    def dlid(self):
        return int.from_bytes(self.raw[2:4])

    @property
    def slid(self):
        return int.from_bytes(self.raw[6:8])

    @property
    def sl(self):
        return self.raw[1] >> 4

    @property
    def has_grh(self):
        return self.raw[1] & 3 == 3

    @property
    def transport(self):
        return self.raw[LRH + GRH * self.has_grh:-ICRC]

    @property
    def qpn(self):
        return int.from_bytes(self.transport[5:8])

    @property
    def mad(self):
        return self.transport[BTH + DETH:] if self.qpn <= 1 else b""

    def sealed(self):
        """The packet with the ICRC that the specification gives it."""
        masked = bytearray(self.raw[:-ICRC])
        masked[0] |= 0xf0
        if self.has_grh:
            masked[:LRH + 4] = b"\xff" * LRH + b"\x6f\xff\xff\xff"
            masked[LRH + 7] = 0xff
        masked[LRH + GRH * self.has_grh + 4] = 0xff
        return Packet(self.raw[:-ICRC] + zlib.crc32(masked).to_bytes(ICRC, "little"))


def mad_packet(slid, dlid, mad, qpn=1, vl=0):
    words = (LRH + BTH + DETH + len(mad) + ICRC) // 4
    headers = struct.pack(">BBHHH BxHII II", vl << 4, 2, dlid, words, slid,
                          UD_SEND, 0xffff, qpn, 0, 0x80010000 * qpn, qpn)
    return Packet(headers + mad + bytes(ICRC)).sealed().raw


def datagram(frame, **fields):
    """A whole frame for a port of the default fabric, unless `fields` say otherwise."""
    header = Header(1, FOR_PORT, 1, DEFAULT_FABRIC, 1, len(frame), 0, 1)
    return _HEADER.pack(*header._replace(**fields)) + frame


def inject(shell, port, data):
    shell.run("bash", "-c", f"exec dd bs=64K iflag=fullblock >/dev/udp/{port.ip4}/{UDP_PORT}",
              stdin=data)


@contextmanager
def capture(pair):
    """Yields a list that gets the (source address, UDP payload) of the server's tunnel traffic."""
    port = pair.server
    # A bridge passes GSO bundles whole, and a port sends none only while it is watched itself.
    pair.client.start("tcpdump", "-i", pair.client.netdev.name, "-n",
                      "less 1").wait_for_output("listening")
    # Not in the shared directory, where the host may see a write only when the file is closed.
    path = f"/run/{port.name}.pcap"
    tcpdump = port.start("tcpdump", "-i", port.netdev.name, "-Z", "root", "--immediate-mode", "-U",
                         "-s", 9100, "-B", 16384, "-w", path, "udp")
    tcpdump.wait_for_output("listening")
    datagrams = []
    yield datagrams
    port.run("bash", "-c", f"echo {_END_OF_CAPTURE} >/dev/udp/ff02::1%{port.netdev.name}/9")
    port.shell.until("the capture is whole",
                     lambda: not port.run("grep", "-q", _END_OF_CAPTURE, path, check=False).status)
    tcpdump.stop(signal.SIGINT)

    records = b64decode(port.run("base64", path).stdout)[24:]
    while records:
        end = 16 + int.from_bytes(records[8:12], "little")
        ip, records = records[16 + 14:end], records[end:]
        source, udp = (ip[12:16], ip[20:]) if ip[0] >> 4 == 4 else (ip[8:24], ip[40:])
        if int.from_bytes(udp[2:4]) == UDP_PORT:
            datagrams.append((source, udp[8:]))


def packets(datagrams):
    """The InfiniBand packets, put together from their pieces."""
    frames = defaultdict(bytes)
    for source, data in datagrams:
        header = Header(*_HEADER.unpack_from(data))
        assert (header.version, header.fabric) == (1, DEFAULT_FABRIC)
        frames[source, header.id] += data[_HEADER.size:]
        if header.piece + 1 == header.pieces:
            frame = frames.pop((source, header.id))[:header.size]
            if header.kind != CONTROL:
                yield Packet(frame)
