# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Netdevs and the RDMA devices on them."""

import re
from dataclasses import dataclass, field
from ipaddress import IPv6Address, ip_address

from softhca.lab import Unsupported
from softhca.lab.shell import Job, Shell, Word

# How `ibv_devinfo -v` shows each
CAPABILITIES = {
    "roce": r"link_layer:\s+Ethernet",
    "infiniband": r"link_layer:\s+InfiniBand",
    "atomics": r"atomic_cap:\s+ATOMIC_(HCA|GLOB)",
    "memory_windows": r"max_mw:\s+[1-9]",
    "multicast": r"max_mcast_grp:\s+[1-9]",
    "srq": r"max_srq:\s+[1-9]",
}


@dataclass(frozen=True)
class Netdev:
    """An interface with the addresses 10.0.SUBNET.HOST/24 and fd00:SUBNET::HOST/64."""

    shell: Shell
    name: str
    subnet: int
    host: int

    @property
    def ip4(self) -> str:
        return f"10.0.{self.subnet}.{self.host}"

    @property
    def ip6(self) -> str:
        return f"fd00:{self.subnet}::{self.host}"

    @property
    def mac(self) -> str:
        return f"02:00:00:00:{self.subnet:02x}:{self.host:02x}"

    @property
    def link_local(self) -> str:
        return f"fe80::ff:fe00:{self.subnet << 8 | self.host:x}"

    def configure(self, mtu: int = 1500) -> "Netdev":
        self.shell.ip(f"link set {self.name} address {self.mac} mtu {mtu} up",
                      f"address add {self.ip4}/24 dev {self.name}",
                      f"address add {self.ip6}/64 dev {self.name} nodad")
        return self


@dataclass(frozen=True)
class Device:
    """An RDMA device. Its commands run in the namespace of its netdev."""

    name: str
    driver: str
    netdev: Netdev
    _gid_indexes: dict[IPv6Address, int] = field(default_factory=dict, repr=False)

    @property
    def shell(self) -> Shell:
        return self.netdev.shell

    @property
    def ip4(self) -> str:
        return self.netdev.ip4

    @property
    def ip6(self) -> str:
        return self.netdev.ip6

    @property
    def port(self) -> str:
        """The port's directory in sysfs."""
        return f"/sys/class/infiniband/{self.name}/ports/1"

    def run(self, *argv: Word, timeout: float = 60, check: bool = True) -> Job:
        return self.shell.run(*argv, timeout=timeout, check=check)

    def start(self, *argv: Word) -> Job:
        return self.shell.start(*argv)

    def require(self, *capabilities: str) -> None:
        """Raise Unsupported unless the device has all of these CAPABILITIES."""
        description = self.run("ibv_devinfo", "-v", "-d", self.name, "-i", 1).stdout
        for capability in capabilities:
            if not re.search(CAPABILITIES[capability], description):
                raise Unsupported(f"{self.name} lacks the capability {capability!r}")

    def state(self) -> str:
        """DOWN, INIT, ARMED or ACTIVE."""
        return self.shell.read(f"{self.port}/state").split()[1]

    def gid_index(self, address: str | None = None) -> int:
        """The GID index of an address, by default the IPv4 one. Waits for a new one to appear."""
        parsed = ip_address(address or self.ip4)
        gid = parsed if isinstance(parsed, IPv6Address) else IPv6Address(f"::ffff:{parsed}")
        self.shell.until(f"{self.name} has the GID {gid}",
                         lambda: gid in self._gid_indexes or gid in self.read_gids())
        return self._gid_indexes[gid]

    def gid_option(self, flag: str, address: str | None = None) -> list[Word]:
        """What tells a program to use the GID of an address; nothing, where LIDs serve."""
        return [flag, self.gid_index(address)]

    def read_gids(self) -> dict[IPv6Address, int]:
        """Read the first twenty GIDs afresh; gid_index() remembers them until the next call."""
        indexes = {f"{self.port}/gids/{index}": index for index in reversed(range(20))}
        gids = self.shell.read_files(*indexes)
        self._gid_indexes.clear()
        self._gid_indexes.update((IPv6Address(gids[path].strip()), indexes[path]) for path in gids)
        return self._gid_indexes

    def counters(self) -> dict[str, int]:
        """The counters of `rdma statistic`."""
        (port,) = self.shell.json("rdma", "statistic", "show", "link", f"{self.name}/1")
        return {name: value for name, value in port.items() if name not in ("ifname", "port")}


@dataclass(frozen=True)
class Pair:
    """Two devices that reach each other, or the same device twice."""

    server: Device
    client: Device

    def swapped(self) -> "Pair":
        return Pair(self.client, self.server)
