# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A device's state and what keeps its port from working."""

import json
import os
from contextlib import suppress
from ipaddress import IPv6Address
from pathlib import Path
from typing import Any

from softhca import host
from softhca.sysfs import Device, read

# The keys are in docs/status.md.
Report = dict[str, Any]

_NETDEVS = Path("/sys/class/net")
_IFF_UP = 0x1
_SIOCGIFADDR = 0x8915
# The headers over IPv6, and the least payload
_LEAST_ROCE_MTU = 340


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
    found["problem"] = _infiniband_problem(found) if infiniband else _roce_problem(found)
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


def _roce_problem(port: Report) -> str | None:
    netdev = port["netdev"] or "its netdev, in another namespace,"
    if port["state"] == "Active":
        if all(gid.startswith("fe80:") for gid in port["gids"]):
            return f"{netdev} has no IP address but a link-local one"
        return None
    if port["physical_state"] == "Disabled":
        return f"{netdev} is down"
    if not port["netdev"]:
        return f"{netdev} has no carrier or an MTU below {_LEAST_ROCE_MTU}"
    if (mtu := int(read(_NETDEVS / netdev / "mtu"))) < _LEAST_ROCE_MTU:
        return f"the MTU of {netdev} is {mtu}, and RoCE needs {_LEAST_ROCE_MTU}"
    return f"{netdev} has no carrier"


def _infiniband_problem(port: Report) -> str | None:
    netdev = port["netdev"]
    if port["state"] == "Active":
        return None
    if port["physical_state"] == "Disabled":
        return "the port has been disabled; `ibportstate -D 0 1 enable` undoes that"
    if port["role"] == "off":
        if netdev is None:
            return "its netdev, in another namespace, is down or has no carrier"
        is_up = int(read(_NETDEVS / netdev / "flags"), 16) & _IFF_UP
        return f"{netdev} has no carrier" if is_up else f"{netdev} is down"
    problem = _subnet_problem(port)
    if netdev and not _has_address(netdev):
        return f"{netdev} has no IP address and so reaches no other port; {problem}"
    return problem


def _subnet_problem(port: Report) -> str:
    fabric = port["fabric"]
    if port["state"] == "Armed":
        return "the subnet manager has begun to bring the port up, and has not finished"
    if port["state"] == "Init":
        return f"no subnet manager has brought the port up: start opensm in fabric '{fabric}'"
    if port["topology"] == "direct":
        return f"no other port of fabric '{fabric}' with topology 'direct' has linked up with it"
    if port["role"] == "searching":
        return f"no switch of fabric '{fabric}' has taken the port; one that is full takes none"
    return f"port {port['switch_port']} of its switch is disabled, or still linking up"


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
