# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What a set-up consists of, what its parts are called, and the options that choose it."""

import argparse
import re
from collections.abc import Callable
from dataclasses import dataclass

from softhca import Error

KINDS = ("device", "pair", "subnet")
DEFAULT_NAME = "shca"
RECORDS = "/run/softhca"

_DEFAULT_PORTS = 2
# libibumad sees no more devices.
_MOST_PORTS = 32
_DEFAULT_MTU = 9000
# IPv6 needs this much, and a dummy or veth takes no more.
_MTUS = range(1280, 65536)


@dataclass(frozen=True)
class Part:
    """A netdev that a set-up makes, and the namespace that it makes for it, if any."""

    netdev: str
    namespace: str | None = None


@dataclass(frozen=True)
class Plan:
    kind: str
    name: str
    ports: int
    mtu: int

    @property
    def devices(self) -> dict[str, Part]:
        names = [f"{self.name}{index}" for index in range(self.ports)]
        return {name: Part(f"eth-{name}", None if self.kind == "device" else name)
                for name in names}

    @property
    def bridge(self) -> Part:
        """In a namespace of its own, no firewall of the machine's filters it."""
        return Part("bridge", f"{self.name}-lan")

    @property
    def parts(self) -> list[Part]:
        return [*self.devices.values(), *([self.bridge] if self.kind == "subnet" else [])]


def directory(name: str) -> str:
    """Where a set-up keeps its record and OpenSM's files. Making it claims the name."""
    return f"{RECORDS}/{name}"


def mark(name: str) -> str:
    """The alias of a set-up's netdevs, and of lo in its namespaces."""
    return f"softhca up --name {name}"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--ports", type=_within(range(1, _MOST_PORTS + 1)), metavar="N",
                        help=f"the ports of a subnet (default: {_DEFAULT_PORTS})")
    parser.add_argument("--mtu", type=_within(_MTUS), metavar="BYTES",
                        help=f"the MTU of a set-up's Ethernet (default: {_DEFAULT_MTU})")


def chosen(kind: str, name: str, options: argparse.Namespace) -> Plan:
    if options.ports and kind != "subnet":
        raise Error(f"--ports is for a subnet, not for a {kind}")
    ports = {"device": 1, "pair": 2}.get(kind, options.ports or _DEFAULT_PORTS)
    return Plan(kind, name, ports, options.mtu or _DEFAULT_MTU)


def name(text: str) -> str:
    """With a number after it and `eth-` before it, a name must still be one netdev's alone."""
    if not re.fullmatch(r"([a-z][a-z0-9_]{0,6})?[a-z]", text):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not 1 to 8 of a-z, 0-9 and _, with a letter at each end")
    return text


def _within(allowed: range) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not text.isdecimal() or int(text) not in allowed:
            raise argparse.ArgumentTypeError(
                f"{text!r} is not a number from {allowed[0]} to {allowed[-1]}")
        return int(text)

    return number
