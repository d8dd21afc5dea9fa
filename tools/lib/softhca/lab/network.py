# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Building networks in a guest, and taking them down again."""

import itertools
from collections.abc import Sequence

from softhca.lab.base import BaseLab
from softhca.lab.device import Device, Netdev, Pair
from softhca.lab.shell import Job, Shell, Word
from softhca.lab.subnet import DEFAULT_PARTITIONS, Port, Subnet, opensm_command, wait_for_state
from softhca.vm.guest import Guest

# Addresses are usable at once, here and in every new namespace.
_PREPARE = """
echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad
echo 1 >/proc/sys/net/core/devconf_inherit_init_net
exec modprobe -a veth ib_uverbs rdma_ucm
"""

# A virtual interface is one without a `device`. Deleting one may take its peer along.
_REMOVE_EVERYTHING = """
for path in /sys/class/infiniband/*; do
    [ ! -e "$path" ] || rdma link delete "${path##*/}"
done
for path in /sys/class/net/*; do
    [ "${path##*/}" = lo ] || [ -e "$path/device" ] || [ ! -d "$path" ] ||
        ip link delete "${path##*/}"
done
set -- /run/netns/*
[ ! -e "$1" ] || ip -all netns delete
set -- /sys/class/infiniband/*
[ ! -e "$1" ] || { echo "devices remain: $*"; exit 1; }
"""


class Lab(BaseLab):
    """Makes namespaces, netdevs and devices. Names and subnets are unique within a guest."""

    sees_packets = True

    def __init__(self, guest: Guest, driver: str = "softhca") -> None:
        super().__init__(guest, driver)
        self._numbers = itertools.count(1)
        self._subnets = itertools.cycle(range(1, 200))
        self._undo: list[str] = []
        self._daemons: list[Job] = []
        self.root.sh(_PREPARE)

    def namespace(self) -> Shell:
        name = f"ns{next(self._numbers)}"
        self.root.run("ip", "netns", "add", name)
        shell = self.root.inside(name)
        shell.ip("link set lo up")
        return shell

    def veth(self, left: Shell, right: Shell, mtu: int = 1500) -> tuple[Netdev, Netdev]:
        subnet = next(self._subnets)
        numbers = next(self._numbers), next(self._numbers)
        ends = (Netdev(left, f"veth{numbers[0]}", subnet, 1),
                Netdev(right, f"veth{numbers[1]}", subnet, 2))
        # The kernel delays carrier events by up to a second when both ends have the same index.
        first, second = (f"name {end.name} index {1000 * number} netns {end.shell.netns or 1}"
                         for end, number in zip(ends, numbers))
        self.root.ip(f"link add {first} type veth peer {second}")
        return ends[0].configure(mtu), ends[1].configure(mtu)

    def dummy(self, shell: Shell, mtu: int = 1500) -> Netdev:
        netdev = Netdev(shell, f"dummy{next(self._numbers)}", next(self._subnets), 1)
        shell.sh('modprobe dummy numdummies=0; exec ip link add "$1" type dummy', netdev.name)
        return netdev.configure(mtu)

    def segment(self, shells: Sequence[Shell], mtu: int = 1500) -> list[Netdev]:
        """A netdev in each of `shells`, on one bridge. See also unplug()."""
        bridge, subnet = f"br{next(self._numbers)}", next(self._subnets)
        commands = [f"link add {bridge} up type bridge mcast_snooping 0"]
        netdevs = []
        for host, shell in enumerate(shells, start=1):
            number = next(self._numbers)
            netdevs.append(Netdev(shell, f"veth{number}", subnet, host))
            commands.append(f"link add veth{number}b up mtu {mtu} master {bridge} type veth peer "
                            f"name veth{number} index {1000 * number} netns {shell.netns or 1}")
        self.root.ip(*commands)
        return [netdev.configure(mtu) for netdev in netdevs]

    def unplug(self, netdev: Netdev, unplugged: bool = True) -> None:
        """Cut a netdev off from its segment, or put it back. It keeps its carrier."""
        self.root.run("bridge", "link", "set", "dev", f"{netdev.name}b",
                      "state", 0 if unplugged else 3)

    def vlans(self, ends: tuple[Netdev, Netdev], tag: int) -> tuple[Netdev, Netdev]:
        """Put a VLAN with a subnet of its own on both ends of a link."""
        subnet = next(self._subnets)

        def add(parent: Netdev) -> Netdev:
            vlan = Netdev(parent.shell, f"{parent.name}.{tag}", subnet, parent.host)
            parent.shell.ip(f"link add link {parent.name} name {vlan.name} type vlan id {tag}")
            return vlan.configure()

        return add(ends[0]), add(ends[1])

    def device(self, netdev: Netdev, driver: str | None = None) -> Device:
        """Add a RoCE device, and return when its port is active."""
        driver = driver or self.driver
        device = Device(f"{'shca' if driver == 'softhca' else driver}{next(self._numbers)}",
                        driver, netdev)
        netdev.shell.sh('[ -d "/sys/module/$1" ] || modprobe "$1"\n'
                        'exec rdma link add "$2" type "$3" netdev "$4"',
                        "rdma_rxe" if driver == "rxe" else driver, device.name, driver, netdev.name)
        self.root.until(f"{device.name} is active", lambda: device.state() == "ACTIVE")
        self._idle_resources[device.name] = self.resources()[device.name]
        return device

    def single(self, mtu: int = 1500, driver: str | None = None) -> Device:
        """One device in the initial namespace, on a veth whose other end is silent."""
        return self.device(self.veth(self.root, self.namespace(), mtu)[0], driver)

    def pair(self, mtu: int = 1500) -> Pair:
        """Two devices in two new namespaces. rxe works only in the initial one: it stays there."""
        if self.driver == "rxe":
            return self.local_pair(mtu)
        left, right = self.veth(self.namespace(), self.namespace(), mtu)
        return Pair(self.device(left), self.device(right))

    def rxe_pair(self, mtu: int = 1500) -> Pair:
        """Our device as the server in a new namespace, and rxe as the client in the initial one."""
        if self.driver == "rxe":
            return self.local_pair(mtu)
        left, right = self.veth(self.namespace(), self.root, mtu)
        return Pair(self.device(left), self.device(right, "rxe"))

    def local_pair(self, mtu: int = 1500, driver: str | None = None) -> Pair:
        """Two devices in the initial namespace whose IPv4 traffic really crosses their veth."""
        left, right = self.veth(self.root, self.root, mtu)
        if not self._undo:
            # The local table would send everything over lo, so it moves behind our rules.
            self.root.ip("rule add pref 200 table local", "rule delete pref 0")
            self._undo += ["rule add pref 0 table local", "rule delete pref 200"]
        for near, far in ((left, right), (right, left)):
            table = 1000 + next(self._numbers)
            rule = f"pref 100 iif lo from {near.ip4} to {far.ip4} table {table}"
            self.root.write(f"/proc/sys/net/ipv4/conf/{near.name}/accept_local", 1)
            self.root.ip(f"route add {far.ip4} dev {near.name} table {table}",
                         f"neighbour replace {far.ip4} lladdr {far.mac} dev {near.name}",
                         f"rule add {rule}")
            self._undo.append(f"rule delete {rule}")
        return Pair(self.device(left, driver), self.device(right, driver))

    def ib_ports(self, netdevs: Sequence[Netdev], **settings: Word) -> list[Port]:
        """Add an InfiniBand port to each netdev. `settings` go to its files in sysfs."""
        self.root.run("modprobe", "-a", "softhca", "ib_umad")
        ports = [Port(f"hca{next(self._numbers)}", "softhca-ib", netdev) for netdev in netdevs]
        for port in ports:
            port.run("rdma", "link", "add", port.name, "type", port.driver,
                     "netdev", port.netdev.name)
            port.configure(**settings)
        resources = self.resources()
        self._idle_resources.update((port.name, resources[port.name]) for port in ports)
        return ports

    def switched_ports(self, count: int, mtu: int = 1500) -> list[Port]:
        """InfiniBand ports in a namespace each, on one segment, linked up but not yet managed."""
        ports = self.ib_ports(self.segment([self.namespace() for _ in range(count)], mtu))
        wait_for_state(ports, "INIT")
        return ports

    def opensm(self, port: Port, partitions: str = DEFAULT_PARTITIONS, **options: Word) -> Job:
        """Start OpenSM with `options` from opensm.conf. It outlives quiesce(), until clear()."""
        command = opensm_command(port, f"/run/opensm{next(self._numbers)}", partitions, options)
        return Shell(self.root.guest, port.shell.netns, self._daemons).start(*command)

    def manage(self, ports: Sequence[Port], partitions: str = DEFAULT_PARTITIONS,
               **options: Word) -> Subnet:
        """Start OpenSM on the first port, and return when all are active."""
        wait_for_state(ports, "INIT", "ARMED", "ACTIVE")
        return Subnet(ports, self.opensm(ports[0], partitions, **options)).wait_until_up()

    def subnet(self, count: int = 3, mtu: int = 1500) -> Subnet:
        return self.manage(self.switched_ports(count, mtu))

    def clear(self) -> None:
        """Remove every RDMA device, virtual interface and namespace, whoever made it."""
        self._stop_daemons()
        self.root.sh(_REMOVE_EVERYTHING)
        if self._undo:
            self.root.ip(*self._undo)
        self._undo.clear()
        self._idle_resources.clear()

    def _stop_daemons(self) -> None:
        for daemon in [job for job in self._daemons if job.status is None]:
            daemon.stop()
        self._daemons.clear()
