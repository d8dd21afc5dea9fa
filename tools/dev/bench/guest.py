# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The contenders in one guest, each on a veth of its own in the initial namespace.

rxe works only there, so policy routes send each pair's traffic over its veth.
"""

import time
from contextlib import ExitStack
from dataclasses import replace
from typing import NamedTuple

from bench import siw
from bench.model import JUMBO, Case, Kind, Link, Run, Site, Tool, Turn, checkout_provider
from softhca import Error, host
from softhca.lab import clients
from softhca.lab.cards import CardLab
from softhca.lab.device import Device, Pair
from softhca.lab.network import Lab
from softhca.lab.subnet import Subnet
from softhca.vm import console, kernel, modules, qemu
from softhca.vm.guest import Guest

# A link loses packets, but netem would lose whole GSO bundles, and so far fewer times.
# Here the sending netdev cuts each bundle up, and the receiving one drops one packet in 100.
_LOSE_PACKETS = """
ethtool -K "$1" tso off tx-udp-segmentation off
tc qdisc add dev "$1" ingress
tc filter add dev "$1" ingress protocol ip matchall action gact pass random netrand drop 100
"""
_CARDS = ("mt25204",) * 2
_CLOCK_TOLERANCE = 0.01
_UPTIME_STEP = 0.01


class _Reading(NamedTuple):
    """The guest's clock, between two readings of the host's."""

    asked: float
    uptime: float
    answered: float


class GuestSite(Site):
    def __init__(self, kernel_name: str, cpus: int, with_siw: bool) -> None:
        chosen = kernel.get(kernel_name)
        built = [modules.build(modules.SOFTHCA, chosen)]
        if with_siw:
            built.append(siw.module(chosen))
        self._provider = checkout_provider()
        self._machine = qemu.Machine(chosen, built, cpus=cpus)
        self.kernel = chosen.release
        self.machine = f"a guest with {cpus} CPUs under {'KVM' if qemu.has_kvm() else 'TCG'}"
        self._pairs: dict[tuple[str, Kind], Pair] = {}
        self._subnets: dict[Kind, Subnet] = {}
        self._boot()

    def offers(self, case: Case, contender: str) -> bool:
        return contender != "card"

    def pair(self, contender: str, link: Link) -> Pair:
        if link.kind is Kind.ONE_DEVICE:
            client = self.pair(contender, Link(mtu=link.mtu)).client
            return Pair(client, client)
        self._enter(link)
        driver = contender if contender in ("rxe", "siw") else "softhca"
        kind = Kind.TWO_DEVICES if contender in ("tcp", "roce", "rxe") else link.kind
        if (driver, kind) not in self._pairs:
            self._pairs[driver, kind] = self._build(driver, kind, link)
        return self._pairs[driver, kind]

    def provider(self, device: Device) -> str:
        return self._provider

    def subnet(self, link: Link) -> Subnet:
        self._enter(link)
        if link.kind not in self._subnets:
            lab = self._lab
            self._subnets[link.kind] = (
                lab.subnet(2, link.mtu or JUMBO) if link.kind is not Kind.SUBNET_OF_32
                else lab.manage(lab.ib_ports(lab.segment([lab.root] * 32)), sweep_interval=0))
        return self._subnets[link.kind]

    def run(self, tool: Tool, turn: Turn) -> Run:
        """A tool's first run must also show that its data crossed the link."""
        run = self._watch(tool, turn) if self._is_first_crossing(tool, turn) else tool(turn)
        console.check(self._guest.kernel_log())
        self._lab.root.jobs.clear()
        return run

    def recover(self) -> None:
        """A driver that hung may have left anything behind."""
        self.close()
        self._boot()

    def close(self) -> None:
        self._guest.close()

    def check_clock(self) -> None:
        """Every tool goes by the guest's clock, which the guest calibrated as it booted."""
        start, now = self._booted, self._read_clock()
        counted = now.uptime - start.uptime
        least, most = now.asked - start.answered, now.answered - start.asked
        if max(least - counted, counted - most) > _CLOCK_TOLERANCE * most + _UPTIME_STEP:
            raise Error(f"the guest's clock counted {counted:.2f} s in {most:.2f} s")

    def _boot(self) -> None:
        host.progress("booting a guest; keep this machine idle")
        self._guest = Guest(self._machine)
        self._lab = (CardLab if self._machine.cards else Lab)(self._guest)
        self._network: tuple[object, ...] = ()
        self._routes = ExitStack()
        self._crossed: set[tuple[Tool, str]] = set()
        self._booted = self._read_clock()

    def _read_clock(self) -> _Reading:
        return _Reading(time.monotonic(), float(self._lab.root.read("/proc/uptime").split()[0]),
                        time.monotonic())

    def _enter(self, link: Link) -> None:
        """Only one kind of network exists at a time: each device slows every program's start."""
        network = link.kind, link.mtu or JUMBO, link.lossy
        if (cards := _CARDS if link.kind is Kind.CARDS else ()) != self._machine.cards:
            self._machine = replace(self._machine, cards=cards)
            self.recover()
        if network != self._network:
            self._routes.close()
            self._lab.clear()
            self._pairs.clear()
            self._subnets.clear()
            self._network = network

    def _build(self, driver: str, kind: Kind, link: Link) -> Pair:
        if kind in (Kind.IPOIB, Kind.IPOIB_CONNECTED):
            pair = clients.ipoib(self._lab.root, self.subnet(link).pair)
            if kind is Kind.IPOIB_CONNECTED:
                clients.use_connected_mode(pair)
            return pair
        if kind is Kind.CARDS:
            return self._lab.pair()
        if kind is Kind.INFINIBAND:
            roce = self.pair("roce", link)
            ports = self._lab.ib_ports([roce.server.netdev, roce.client.netdev])
            return self._lab.manage(ports).pair
        pair = self._lab.local_pair(link.mtu or JUMBO, driver)
        if driver == "siw":
            # perftest binds none of the connections that it makes through rdma_cm.
            self._routes.enter_context(clients.default_source(pair))
        for device in pair.server, pair.client:
            if driver != "siw":
                device.gid_index()
            if link.lossy:
                device.shell.sh(_LOSE_PACKETS, device.netdev.name)
        return pair

    def _is_first_crossing(self, tool: Tool, turn: Turn) -> bool:
        first = (tool, turn.contender) not in self._crossed
        self._crossed.add((tool, turn.contender))
        return first and turn.link.kind in (Kind.TWO_DEVICES, Kind.INFINIBAND)

    def _watch(self, tool: Tool, turn: Turn) -> Run:
        before = _bytes_on_link(turn.pair.client)
        run = tool(turn)
        if _bytes_on_link(turn.pair.client) - before < run.payload_bytes:
            raise Error("the data did not cross the veth")
        return run


def _bytes_on_link(device: Device) -> int:
    statistics = f"/sys/class/net/{device.netdev.name}/statistics"
    counts = device.run("cat", f"{statistics}/rx_bytes", f"{statistics}/tx_bytes")
    return sum(map(int, counts.stdout.split()))
