# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The messages between the host and the agent in a guest.

A message is a kind, the number that the host gave a process, and a payload.
"""

import struct

# To the agent
SPAWN = 1    # see pack_command()
INPUT = 2    # bytes for standard input, or none to close it; answered by CONSUMED
SIGNAL = 3   # one byte: a signal for the process's group
MARK = 4     # text for the kernel log
READ = 5     # like SPAWN, with paths for words; prints PATH NUL TEXT NUL for each readable file

# From the agent
READY = 6
STDOUT = 7
STDERR = 8
CONSUMED = 9
EXIT = 10    # one byte: the status as a shell reports it

_HEADER = struct.Struct("<BII")


def pack(kind: int, number: int, payload: bytes = b"") -> bytes:
    return _HEADER.pack(kind, number, len(payload)) + payload


def unpack(received: bytearray) -> list[tuple[int, int, bytes]]:
    """Remove every complete message from the front of `received`."""
    messages = []
    while len(received) >= _HEADER.size:
        kind, number, length = _HEADER.unpack_from(received)
        end = _HEADER.size + length
        if len(received) < end:
            break
        messages.append((kind, number, bytes(received[_HEADER.size:end])))
        del received[:end]
    return messages


def pack_command(argv: list[bytes], environment: dict[bytes, bytes], netns: bytes) -> bytes:
    """`netns` is a name that `ip netns` gave, or empty for the agent's own namespace."""
    variables = [name + b"=" + value for name, value in environment.items()]
    return b"\0".join([netns, b"%d" % len(argv), *argv, *variables])


def unpack_command(payload: bytes) -> tuple[list[bytes], dict[bytes, bytes], bytes]:
    netns, count, *words = payload.split(b"\0")
    variables = (word.partition(b"=") for word in words[int(count):])
    return words[:int(count)], {name: value for name, _, value in variables}, netns
