# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A lab of the devices that this machine already has."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from softhca import Error, sysfs
from softhca.lab import Unsupported
from softhca.lab.base import BaseLab
from softhca.lab.device import Device, Netdev, Pair
from softhca.lab.machine import LocalMachine
from softhca.lab.network import Lab
from softhca.lab.shell import Shell
from softhca.lab.subnet import Port, Subnet

# Those of port 1. A child interface, for another partition, has a parent.
_LIST_IPOIB_INTERFACES = """
for path in "$1"/device/net/*; do
    [ -e "$path/parent" ] || ! grep -qsx 0 "$path/dev_port" || echo "${path##*/}"
done
"""


@dataclass(frozen=True)
class LocalNetdev(Netdev):
    """An interface with the addresses that its owner gave it."""

    addresses: tuple[str, ...]

    @property
    def ip4(self) -> str:
        return self._address(".", "IPv4")

    @property
    def ip6(self) -> str:
        return self._address(":", "IPv6")

    @property
    def mac(self) -> str:
        return self.shell.read(f"/sys/class/net/{self.name}/address")

    @property
    def link_local(self) -> str:
        return self._address("fe80:", "link-local")

    def configure(self, mtu: int = 1500) -> NoReturn:
        raise Unsupported(f"{self.name} is not the lab's to configure")

    def _address(self, text: str, kind: str) -> str:
        for address in self.addresses:
            if text in address:
                return address
        raise Unsupported(f"{self.name} has no {kind} address")


def check_devices(names: Sequence[str]) -> None:
    """Raise an Error that says why these devices cannot serve a LocalLab."""
    if len(names) not in (1, 2):
        raise Error("name one device, or two for a pair")
    present = sorted(path.name for path in sysfs.DEVICES.glob("*"))
    for name in names:
        if name not in present:
            raise Error(f"there is no RDMA device {name!r}; "
                        f"this machine has {', '.join(present) or 'none'}")
        if (state := sysfs.read(sysfs.DEVICES / name / "ports/1/state")) != "4: ACTIVE":
            raise Error(f"port 1 of {name} is {state.split()[-1]}, not ACTIVE")
    if len({_is_infiniband(name) for name in names}) > 1:
        raise Error(f"{' and '.join(names)} have different link layers")
    if not Path("/sys/class/infiniband_verbs").exists():
        raise Error("the module ib_uverbs is not loaded")


def driver_of(names: Sequence[str]) -> str:
    """`softhca` if every one of these devices is ours, and else `other`."""
    return "softhca" if set(names) <= {device.name for device in sysfs.devices()} else "other"


class LocalLab(BaseLab):
    """Port 1 of one or two devices of this machine. With one, it is both ends of a pair.

    This lab loads no module and changes no device or network. What would need that, which is
    everything that only Lab has, raises Unsupported.
    """

    sees_packets = False

    def __init__(self, machine: LocalMachine, names: Sequence[str]) -> None:
        check_devices(names)
        super().__init__(machine, driver_of(names))
        self._names = names[0], names[-1]
        self._idle_resources = {name: counts for name, counts in self.resources().items()
                                if name in names}

    def __getattr__(self, name: str) -> NoReturn:
        if hasattr(Lab, name):
            raise Unsupported(f"lab.{name}() would change this machine's devices or network")
        raise AttributeError(name)

    def single(self, mtu: int | None = None, driver: str | None = None) -> Device:
        _refuse_choice(mtu=mtu, driver=driver)
        return self._addressed(self._names[0])

    def pair(self, mtu: int | None = None) -> Pair:
        _refuse_choice(mtu=mtu)
        return Pair(*map(self._addressed, self._names))

    def subnet(self, count: int = 2, mtu: int | None = None) -> Subnet:
        """The ports' netdev is lo, which serves the sockets of programs that connect by LID."""
        _refuse_choice(mtu=mtu)
        if not _is_infiniband(self._names[0]):
            raise Unsupported(f"{self._names[0]} is not an InfiniBand adapter")
        if count > len(self._names):
            raise Unsupported(f"a subnet of {count} ports is needed")
        _require_module("ib_umad", "/sys/class/infiniband_mad")
        loopback = _netdev(self.root, "lo")
        return Subnet([Port(name, self.driver, loopback) for name in self._names[:count]])

    def _addressed(self, name: str) -> Device:
        _require_module("rdma_ucm", "/sys/class/misc/rdma_cm")
        return find_device(self.root, name, self.driver)


def find_device(shell: Shell, name: str, driver: str) -> Device:
    """Port 1 of a device of the shell's machine, with its netdev or its IPoIB interface."""
    path = f"{sysfs.DEVICES}/{name}"
    link_layer = shell.read_files(f"{path}/ports/1/link_layer")
    if not link_layer:
        raise Error(f"there is no RDMA device {name!r}")
    if "InfiniBand\n" not in link_layer.values():
        return Device(name, driver, _netdev(shell, shell.read(f"{path}/ports/1/gid_attrs/ndevs/0")))
    if not (interfaces := shell.sh(_LIST_IPOIB_INTERFACES, path).stdout.split()):
        raise Unsupported(f"{name} has no IPoIB interface")
    return Port(name, driver, _netdev(shell, interfaces[0]))


def _netdev(shell: Shell, name: str) -> LocalNetdev:
    (link,) = shell.json("ip", "address", "show", "dev", name)
    entries = sorted(link["addr_info"], key=lambda entry: bool(entry["scope"] == "link"))
    if not any(entry["family"] == "inet" for entry in entries):
        raise Unsupported(f"{name} has no IPv4 address")
    return LocalNetdev(shell, name, 0, 0, tuple(entry["local"] for entry in entries))


def _is_infiniband(name: str) -> bool:
    return sysfs.Device(sysfs.DEVICES / name).is_infiniband


def _require_module(module: str, evidence: str) -> None:
    """Were it missing, the first program to ask for it would make the kernel load it."""
    if not Path(evidence).exists():
        raise Unsupported(f"the module {module} is not loaded")


def _refuse_choice(**settings: object) -> None:
    for name, value in settings.items():
        if value is not None:
            raise Unsupported(f"a new link is needed, with {name}={value}")
