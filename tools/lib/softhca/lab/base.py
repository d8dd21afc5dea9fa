# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What every lab can do, whether it builds its devices or is lent them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from softhca import Error
from softhca.lab import providers
from softhca.lab.device import Device, Pair
from softhca.lab.shell import Shell
from softhca.lab.subnet import Subnet
from softhca.vm.target import Target, Timeout


class BaseLab(ABC):
    # Whether tcpdump on a device's netdev shows its packets
    sees_packets: bool

    def __init__(self, target: Target, driver: str) -> None:
        self.root = Shell(target)
        self.driver = driver
        self._idle_resources: dict[str, dict[str, int]] = {}

    @abstractmethod
    def single(self) -> Device:
        """One device with an IP address."""

    @abstractmethod
    def pair(self) -> Pair:
        """Two ends that reach each other by their IP addresses."""

    @abstractmethod
    def subnet(self) -> Subnet:
        """Active InfiniBand ports."""

    @contextmanager
    def provider(self, name: str) -> Iterator[None]:
        """The commands that start in this block use one of providers.NAMES."""
        target = self.root.guest
        before = target.environment
        target.environment = providers.environment(name, before)
        try:
            yield
        finally:
            target.environment = before

    def resources(self) -> dict[str, dict[str, int]]:
        """What `rdma resource` counts on each device."""
        return {entry["ifname"]: {kind: count for kind, count in entry.items()
                                  if kind not in ("ifname", "ifindex")}
                for entry in self.root.json("rdma", "resource")}

    def pins_lost_by_driver(self) -> int:
        """Pages that stay pinned through a known fault of a stock driver."""
        return 0

    def quiesce(self) -> None:
        """Kill every command, and check that the devices hold only what they were born with."""
        for job in [job for job in self.root.jobs if job.status is None]:
            job.stop()
        try:
            if self._idle_resources:
                self.root.until("the devices are idle", lambda: not self._leftovers(), timeout=10)
        except Timeout:
            raise Error(f"RDMA resources were left behind: {self._leftovers()}") from None
        self.root.jobs.clear()

    def _leftovers(self) -> dict[str, dict[str, int]]:
        return {name: counts for name, counts in self.resources().items()
                if counts != self._idle_resources.get(name, counts)}
