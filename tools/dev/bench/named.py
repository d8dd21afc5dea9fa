# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The contenders on devices that already exist, on this machine or on it and one other.

Nothing here loads a module, or changes a device or the network.
"""

import os
import tempfile
from collections.abc import Mapping
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from bench.model import JUMBO, OURS, Case, Kind, Link, Needs, Site, checkout_provider
from bench.ssh import RemoteShell
from softhca import Error
from softhca.lab import Unsupported
from softhca.lab.device import Device, Pair
from softhca.lab.local import find_device
from softhca.lab.machine import LocalMachine
from softhca.lab.shell import Shell
from softhca.lab.subnet import Port


class NamedSite(Site):
    """`devices` has each driver's server and client. With `remote`, the servers are there."""

    def __init__(self, devices: Mapping[str, tuple[str, str]], remote: str | None) -> None:
        self.kernel = os.uname().release
        self.machine = f"{os.cpu_count()} CPUs" + (f", against {remote}" if remote else "")
        with ExitStack() as resources:
            directory = Path(resources.enter_context(tempfile.TemporaryDirectory()))
            machine = resources.enter_context(LocalMachine(Path.cwd()))
            self._here = Shell(machine)
            self._there = RemoteShell(machine, remote, directory) if remote else self._here
            self._pairs = {driver: Pair(_find(self._there, server, driver),
                                        _find(self._here, client, driver))
                           for driver, (server, client) in devices.items()}
            self._mtus = {driver: min(map(_mtu, (pair.server, pair.client)))
                          for driver, pair in self._pairs.items()}
            self._resources = resources.pop_all()

    def offers(self, case: Case, contender: str) -> bool:
        link, driver = case.link, self._driver(contender)
        if link.kind is Kind.NONE:
            return True
        if driver not in self._pairs or link.lossy or link.mtu not in (None, self._mtus[driver]):
            return False
        if case.capability and not _both_have(self._pairs[driver], case.capability):
            return False
        if link.kind is not Kind.TWO_DEVICES:
            return link.kind is Kind.ONE_DEVICE
        if self._there is not self._here:
            return case.needs is Needs.TWO_HOSTS
        pair = self._pairs[driver]
        return pair.server.name != pair.client.name and case.needs is not Needs.GUEST

    def pair(self, contender: str, link: Link) -> Pair:
        pair = self._pairs[self._driver(contender)]
        return Pair(pair.client, pair.client) if link.kind is Kind.ONE_DEVICE else pair

    def provider(self, device: Device) -> str:
        return self._local_provider if device.shell is self._here else self._remote_provider

    def recover(self) -> None:
        for job in [*self._here.jobs, *self._there.jobs]:
            if job.status is None:
                job.stop()

    def close(self) -> None:
        self._resources.close()

    def _driver(self, contender: str) -> str:
        """TCP runs between the netdevs of the first devices that were named."""
        if contender == "tcp":
            return next(iter(self._pairs), contender)
        return "softhca" if contender in OURS else contender

    @cached_property
    def _local_provider(self) -> str:
        return checkout_provider()

    @cached_property
    def _remote_provider(self) -> str:
        """Without it libibverbs only warns, and librxe would run in its name."""
        name = "softhca"
        listing = self._there.run("env", f"RDMAV_DRIVERS={name}", "ibv_devices")
        if "couldn't load driver" in listing.stderr:
            raise Error("the other host lacks the provider: run `make install-provider` there")
        return name


def _find(shell: Shell, name: str, driver: str) -> Device:
    try:
        return find_device(shell, name, driver)
    except Error as error:
        where = "the other host" if isinstance(shell, RemoteShell) else "this machine"
        raise Error(f"on {where}, {error}") from None


def _both_have(pair: Pair, capability: str) -> bool:
    try:
        pair.server.require(capability)
        pair.client.require(capability)
    except Unsupported:
        return False
    return True


def _mtu(device: Device) -> int:
    """InfiniBand has no Ethernet MTU, and stands beside the jumbo frames."""
    if isinstance(device, Port):
        return JUMBO
    return int(device.shell.read(f"/sys/class/net/{device.netdev.name}/mtu"))
