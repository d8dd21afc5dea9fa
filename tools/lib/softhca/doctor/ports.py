# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Whether the devices' ports are up, and packets can reach them."""

import json
import os
import shlex
from collections.abc import Iterator
from pathlib import Path

from softhca import host, status, sysfs
from softhca.doctor import CannotCheck, nftables
from softhca.problem import Problem
from softhca.wire.transport import ROCE_UDP_PORT
from softhca.wire.tunnel import UDP_PORT as TUNNEL_UDP_PORT

_LEGACY_TABLES = (Path("/proc/net/ip_tables_names"), Path("/proc/net/ip6_tables_names"))


def states() -> Iterator[Problem]:
    for report in status.reports(sysfs.devices()):
        if report["problem"]:
            yield Problem(f"{report['name']} is {report['state']}: {report['problem']}",
                          report["remedy"])


def firewall() -> Iterator[Problem]:
    devices = [(device, netdev) for device in sysfs.devices()
               if (netdev := sysfs.read(device.controls / "netdev"))]
    if not devices:
        raise CannotCheck("no device has its netdev in this namespace")
    legacy = [path for path in _LEGACY_TABLES if path.exists()]
    modern = Path("/sys/module/nf_tables").exists()
    if (legacy or modern) and os.geteuid():
        raise CannotCheck("only root can read its rules")
    if modern:
        ruleset = json.loads(host.run(host.require("nft", "nftables"), "-j", "list", "ruleset",
                                      warnings=False))
        for device, netdev in devices:
            yield from _blocks(ruleset, device, netdev)
    if any("filter" in sysfs.read(path).split() for path in legacy):
        raise CannotCheck(f"iptables-legacy is in use; see that it accepts UDP ports "
                          f"{ROCE_UDP_PORT} (RoCE) and {TUNNEL_UDP_PORT} (InfiniBand)")


def _blocks(ruleset: nftables.Json, device: sysfs.Device, netdev: str) -> Iterator[Problem]:
    port = TUNNEL_UDP_PORT if device.is_infiniband else ROCE_UDP_PORT
    chains = [chain for protocol in ("ipv4", "ipv6") for chain in
              nftables.blocking_chains(ruleset, nftables.Packet(protocol, netdev, port))]
    for chain in dict.fromkeys(chains):
        rule = f'insert rule {chain} iifname "{netdev}" udp dport {port} accept'
        yield Problem(f"the chain `{chain}` drops UDP port {port} on {netdev}, "
                      f"so {device.name} hears no other host",
                      f"open {port}/udp in ufw or firewalld, or run `sudo nft {shlex.quote(rule)}`")
