# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Which IP addresses are a device's own, now."""

import fcntl
import socket
import struct
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from softhca import Error, sysfs

_SIOCGIFADDR = 0x8915
_IPV4_MAPPED = bytes(10) + b"\xff\xff"
_LOOKUPS_A_SECOND = 16


def netdev_of(device: sysfs.Device) -> str:
    name = sysfs.read(device.controls / "netdev")
    if not name:
        raise Error(f"the netdev of {device.name} is in another network namespace; "
                    "run this there, with `ip netns exec`")
    return name


class Addresses:
    """Looks again at each unknown address, since a device can get one at any time."""

    def __init__(self, device: sysfs.Device) -> None:
        self._device = device
        self._read = self._of_netdev if device.is_infiniband else self._of_gids
        self._own: set[bytes] = set()
        self._foreign: set[bytes] = set()
        self._second = 0

    def __contains__(self, address: bytes) -> bool:
        if address in self._own:
            return True
        if (second := int(time.monotonic())) != self._second:
            self._second, self._foreign = second, set()
        if address in self._foreign or len(self._foreign) >= _LOOKUPS_A_SECOND:
            return False
        # The device may be going away, and its last packets are still wanted.
        with suppress(OSError, Error):
            for own in self._read():
                self._own.add(own)
                if own == address:
                    return True
        self._foreign.add(address)
        return False

    def _of_gids(self) -> Iterator[bytes]:
        for path in sorted((self._device.port / "gids").iterdir(), key=lambda at: int(at.name)):
            yield bytes.fromhex(sysfs.read(path).replace(":", "")).removeprefix(_IPV4_MAPPED)

    def _of_netdev(self) -> Iterator[bytes]:
        yield bytes(16)     # in what a port sends to itself
        netdev = netdev_of(self._device)
        with suppress(OSError), socket.socket() as handle:
            yield fcntl.ioctl(handle, _SIOCGIFADDR, struct.pack("40s", netdev.encode()))[20:24]
        for line in Path("/proc/net/if_inet6").read_text().splitlines():
            if line.split()[-1] == netdev:
                yield bytes.fromhex(line[:32])
