# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Making a set-up."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from softhca import Error, host
from softhca.lab.device import Device, Netdev
from softhca.lab.shell import Shell
from softhca.lab.subnet import DEFAULT_PARTITIONS, Port, opensm_command
from softhca.setup import record
from softhca.setup.plan import Plan, directory, mark
from softhca.setup.report import End
from softhca.vm.target import Timeout

_MODULES = {"device": ["dummy"], "pair": ["veth"],
            "subnet": ["veth", "bridge", "ib_umad", "ib_ipoib"]}
# The kernel delays carrier events by up to a second when both ends of a veth have the same index.
_FIRST_INDEX = 1000
_OPENSM_LOG_MIB = 16


@dataclass(frozen=True)
class _Port(Port):
    @property
    def _root(self) -> Shell:
        """In the exclusive mode, only its own namespace shows a device."""
        return self.shell


def check_programs(plan: Plan) -> None:
    host.require("rdma", "iproute2")
    if plan.kind == "subnet":
        host.require("opensm", "opensm")


def build(root: Shell, plan: Plan) -> list[End]:
    """Return when every port is Active. If that fails, nothing is left but loaded modules."""
    _load(root, ["softhca", "ib_uverbs", "rdma_ucm", *_MODULES[plan.kind]])
    network = record.claim(root, plan)
    try:
        return _Builder(root, plan, network).build()
    except BaseException:
        with suppress(Error):
            record.remove(root, plan.name)
        raise


def _load(root: Shell, modules: Sequence[str]) -> None:
    """modprobe does not know a module that was loaded by insmod, so it is not asked."""
    paths = {module: f"/sys/module/{module}/initstate" for module in modules}
    loaded = root.read_files(*paths.values())
    # Left to itself, dummy makes an interface.
    jobs = [root.start("modprobe", module, *(["numdummies=0"] if module == "dummy" else []))
            for module in modules if paths[module] not in loaded]
    for job in jobs:
        if job.wait(check=False).status:
            raise Error(f"{job.stderr.strip()}\n`softhca doctor` names the remedy")


class _Builder:
    def __init__(self, root: Shell, plan: Plan, network: int) -> None:
        self._root = root
        self._plan = plan
        self._network = network
        kind, driver = (_Port, "softhca-ib") if plan.kind == "subnet" else (Device, "softhca")
        self._devices = [
            kind(name, driver, Netdev(root.inside(part.namespace) if part.namespace else root,
                                      part.netdev, network, number))
            for number, (name, part) in enumerate(plan.devices.items(), start=1)]

    def build(self) -> list[End]:
        self._add_netdevs()
        for device in self._devices:
            self._configure(device.netdev)
        record.finish(self._root, self._plan.name)
        self._add_devices()
        ports = [device for device in self._devices if isinstance(device, Port)]
        return self._subnet(ports) if ports else [self._roce(each) for each in self._devices]

    def _address(self, netdev: Netdev, tunnel: bool = False) -> str:
        """198.18.0.0/15 is kept for test networks (RFC 2544)."""
        return f"198.{19 if tunnel else 18}.{self._network}.{netdev.host}"

    def _add_netdevs(self) -> None:
        plan, lan = self._plan, self._plan.bridge
        netdevs = [device.netdev for device in self._devices]
        ends = [f"name {netdev.name} index {_FIRST_INDEX + netdev.host} netns {netdev.shell.netns}"
                for netdev in netdevs]
        if plan.kind == "device":
            self._root.ip(f"link add {netdevs[0].name} type dummy")
            return
        namespaces = [f"netns add {part.namespace}" for part in plan.parts]
        if plan.kind == "pair":
            self._root.ip(*namespaces, f"link add {ends[0]} type veth peer {ends[1]}")
            return
        assert lan.namespace
        self._root.ip(*namespaces)
        self._root.inside(lan.namespace).ip(
            f"link set lo alias '{mark(plan.name)}'",
            f"link add {lan.netdev} up type bridge mcast_snooping 0",
            *(f"link add to-{device.name} up mtu {plan.mtu} master {lan.netdev} "
              f"type veth peer {end}" for device, end in zip(self._devices, ends)))

    def _configure(self, netdev: Netdev) -> None:
        address = self._address(netdev, tunnel=self._plan.kind == "subnet")
        # In the machine's own namespace, a route to more than that address could hide another.
        marked, prefix = ("lo up", 24) if netdev.shell.netns else (netdev.name, 32)
        netdev.shell.ip(f"link set {marked} alias '{mark(self._plan.name)}'",
                        f"link set {netdev.name} mtu {self._plan.mtu} up",
                        f"address add {address}/{prefix} dev {netdev.name}")

    def _add_devices(self) -> None:
        for device in self._devices:
            device.run("rdma", "link", "add", device.name, "type", device.driver,
                       "netdev", device.netdev.name)
            # In the exclusive mode, older kernels leave it in the initial namespace.
            if not device.shell.read_files(f"{device.port}/state"):
                self._root.run("rdma", "dev", "set", device.name, "netns", str(device.shell.netns))

    def _roce(self, device: Device) -> End:
        _wait_until_active(device)
        address = self._address(device.netdev)
        return End(device.name, device.shell.netns, device.netdev.name, address,
                   device.gid_index(address), None)

    def _subnet(self, ports: Sequence[Port]) -> list[End]:
        # A port that is alone for a moment makes a switch, and leaves it when it hears the others.
        self._root.until("the ports are on one switch", lambda: all(
            port.state() == "INIT" for port in ports) and len(
                {port.link().get("switch_guid") for port in ports}) == 1)
        files = directory(self._plan.name)
        log = f"{files}/opensm.log"
        ports[0].run(*opensm_command(ports[0], files, DEFAULT_PARTITIONS, {
            "daemon": "TRUE", "log_file": log, "log_max_size": _OPENSM_LOG_MIB}))
        strays = _ipoib_interfaces(self._root)
        try:
            for port in ports:
                _wait_until_active(port)
        except Timeout as error:
            raise Timeout(f"{error}\n{self._root.read_files(log).get(log, '')[-4000:]}") from None
        ends = [self._ipoib(port, strays) for port in ports]
        for port, end in zip(ports, ends):
            port.shell.until(f"{end.netdev} has joined its broadcast group", lambda: (
                port.shell.read(f"/sys/class/net/{end.netdev}/carrier") == "1"))
        return ends

    def _ipoib(self, port: Port, strays: dict[int, str]) -> End:
        """Older kernels make IPoIB interfaces in the initial namespace: those are the `strays`."""
        name, address = f"ib-{port.name}", self._address(port.netdev)
        if stray := strays.get(port.guid()):
            self._root.run("ip", "link", "set", stray, "netns", port.name, "name", name)
        else:
            (born,) = _ipoib_interfaces(port.shell).values()
            port.run("ip", "link", "set", born, "name", name)
        port.shell.ip(f"address add {address}/24 dev {name}", f"link set {name} up")
        return End(port.name, port.shell.netns, name, address, port.gid_index(), port.lid())


def _wait_until_active(device: Device) -> None:
    device.shell.until(f"{device.name} is Active", lambda: device.state() == "ACTIVE", timeout=60)


def _ipoib_interfaces(shell: Shell) -> dict[int, str]:
    """By their ports' GUIDs, which end their hardware addresses."""
    return {int(link["address"].replace(":", "")[-16:], 16): link["ifname"]
            for link in shell.json("ip", "link", "show") if link["link_type"] == "infiniband"}
