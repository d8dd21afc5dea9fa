# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A device's state and what keeps its port from working."""

import json
import os
import shlex
from contextlib import suppress
from ipaddress import IPv6Address
from pathlib import Path
from typing import Any

from softhca import host
from softhca.problem import Problem
from softhca.sysfs import Device, read

# The keys are in docs/status.md.
Report = dict[str, Any]

_NETDEVS = Path("/sys/class/net")
_IFF_UP = 0x1
_SIOCGIFADDR = 0x8915
# The headers over IPv6, and the least payload
_LEAST_ROCE_MTU = 340
_ELSEWHERE = "its netdev, in another namespace,"
_LOOK_THERE = "run this command in that namespace"


def reports(devices: list[Device]) -> list[Report]:
    counters = _counters() if devices else {}
    return [_report(device) | {"counters": counters.get(device.name, {})} for device in devices]


def _report(device: Device) -> Report:
    infiniband = device.is_infiniband
    found: Report = {
        "name": device.name,
        "link": "InfiniBand" if infiniband else "RoCE",
        "state": read(device.port / "state").partition(" ")[2].capitalize(),
        "physical_state": read(device.port / "phys_state").partition(" ")[2],
        "netdev": read(device.controls / "netdev") or None,
        "node_guid": read(device.path / "node_guid"),
        "gids": _gids(device),
        **(_subnet(device) if infiniband else {}),
    }
    problem = _infiniband_problem(found) if infiniband else _roce_problem(found)
    found["problem"], found["remedy"] = problem or (None, None)
    return found


def _counters() -> dict[str, dict[str, int]]:
    """By device. sysfs has them only in the namespace where a device was born."""
    ports = json.loads(host.run(host.require("rdma", "iproute2"), "-j", "statistic", "show"))
    return {port["ifname"]: {name: count for name, count in port.items()
                             if name not in ("ifname", "port")} for port in ports}


def _gids(device: Device) -> list[str]:
    gids = []
    table = f"{device.port}/gids"
    for index in sorted(os.listdir(table), key=int):
        # An unused entry cannot be read, or ends in zeros.
        with suppress(OSError), open(f"{table}/{index}", "rb", buffering=0) as file:
            text = file.read().decode().strip()
            if not text.endswith("0000:0000:0000:0000"):
                gid = IPv6Address(text)
                gids.append(str(gid.ipv4_mapped or gid))
    return gids


def _subnet(device: Device) -> Report:
    link = dict(line.split(": ") for line in read(device.controls / "link").splitlines())
    return {
        "lid": int(read(device.port / "lid"), 16),
        "sm_lid": int(read(device.port / "sm_lid"), 16),
        "fabric": read(device.controls / "fabric"),
        "topology": read(device.controls / "topology"),
        "peers": read(device.controls / "peers").split(),
        "role": link["role"],
        "switch_guid": link.get("switch_guid"),
        "switch_port": int(link["switch_port"]) if "switch_port" in link else None,
        "host_guid": link.get("host_guid"),
    }


def _roce_problem(port: Report) -> Problem | None:
    netdev = port["netdev"]
    if port["state"] == "Active":
        if all(gid.startswith("fe80:") for gid in port["gids"]):
            return Problem(f"{netdev or _ELSEWHERE} has no IP address but a link-local one",
                           _give_address(netdev))
        return None
    if not netdev:
        fault = ("is down" if port["physical_state"] == "Disabled"
                 else f"has no carrier or an MTU below {_LEAST_ROCE_MTU}")
        return Problem(f"{_ELSEWHERE} {fault}", _LOOK_THERE)
    mtu = int(read(_NETDEVS / netdev / "mtu"))
    if mtu < _LEAST_ROCE_MTU and port["physical_state"] != "Disabled":
        return Problem(f"the MTU of {netdev} is {mtu}, and RoCE needs {_LEAST_ROCE_MTU}",
                       f"run `sudo ip link set {shlex.quote(netdev)} mtu 1500`")
    return _netdev_problem(netdev)


def _netdev_problem(netdev: str) -> Problem:
    if int(read(_NETDEVS / netdev / "flags"), 16) & _IFF_UP:
        return Problem(f"{netdev} has no carrier", "see to its cable, or bring its other end up")
    return Problem(f"{netdev} is down", f"run `sudo ip link set {shlex.quote(netdev)} up`")


def _give_address(netdev: str | None) -> str:
    return f"run `sudo ip address add ADDRESS dev {shlex.quote(netdev or 'NETDEV')}`"


def _infiniband_problem(port: Report) -> Problem | None:
    netdev = port["netdev"]
    if port["state"] == "Active":
        return None
    if port["physical_state"] == "Disabled":
        return Problem("the port has been disabled",
                       f"run `sudo ibportstate -C {shlex.quote(port['name'])} -D 0 1 enable`")
    if port["role"] == "off":
        return (_netdev_problem(netdev) if netdev
                else Problem(f"{_ELSEWHERE} is down or has no carrier", _LOOK_THERE))
    problem = _subnet_problem(port)
    if netdev and not _has_address(netdev):
        return Problem(f"{netdev} has no IP address and so reaches no other port; {problem.cause}",
                       f"{_give_address(netdev)}; {problem.remedy}")
    return problem


def _subnet_problem(port: Report) -> Problem:
    fabric = port["fabric"]
    settings = f"compare the files in /sys/class/infiniband/{port['name']}/softhca with the others'"
    if port["state"] == "Armed":
        return Problem("the subnet manager has begun to bring the port up, and has not finished",
                       "read its log, and restart it if it has stopped")
    if port["state"] == "Init":
        return Problem(
            f"no subnet manager has brought the port up: start opensm in fabric '{fabric}'",
            f"run `sudo opensm -B -g 0x{port['node_guid'].replace(':', '')}`; "
            f"if one runs on another host, {settings}")
    if port["topology"] == "direct":
        return Problem(
            f"no other port of fabric '{fabric}' with topology 'direct' has linked up with it",
            settings)
    if port["role"] == "searching":
        return Problem(
            f"no switch of fabric '{fabric}' has taken the port; one that is full takes none",
            "remove another port, or give this one a `fabric` of its own")
    return Problem(f"port {port['switch_port']} of its switch is disabled, or still linking up",
                   f"from another port, run `sudo ibportstate -D 0,1 {port['switch_port']} enable`")


def _has_address(netdev: str) -> bool:
    import fcntl
    import socket

    with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as probe:
        fcntl.ioctl(probe, _SIOCGIFADDR, os.fsencode(netdev).ljust(40, b"\0"))
        return True
    with suppress(FileNotFoundError):
        return any(line.split()[-1] == netdev
                   for line in read(Path("/proc/net/if_inet6")).splitlines())
    return False
