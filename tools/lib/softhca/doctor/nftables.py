# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What a rule set, as `nft -j list ruleset` prints it, does with a new UDP packet for this host.

The sender is unknown. So a rule with a condition that cannot be judged, such as an address, counts
only if it names the packet's port.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from softhca.doctor import CannotCheck

Json = Any

_HOOKS = ("ingress", "prerouting", "input")
_FAMILIES = {"ipv4": ("ip", "inet"), "ipv6": ("ip6", "inet")}
_VERDICTS = ("accept", "drop", "reject", "return", "jump", "goto")
# Statements that neither decide nor select
_PASSIVE = ("counter", "log", "mangle", "notrack")
_UNKNOWN = object()


@dataclass(frozen=True)
class Packet:
    protocol: str  # ipv4 or ipv6
    netdev: str
    port: int


def blocking_chains(ruleset: Json, packet: Packet) -> list[str]:
    """Name the base chains that drop the packet, as `nft insert rule` wants them."""
    tables: dict[tuple[str, str], _Table] = defaultdict(lambda: _Table(packet))
    for entry in ruleset["nftables"]:
        for kind, item in entry.items():
            if kind in ("chain", "rule", "set", "map"):
                tables[item["family"], item["table"]].add(kind, item)
    return [f"{family} {name} {chain}" for (family, name), table in tables.items()
            if family in _FAMILIES[packet.protocol] for chain in table.blocking_chains()]


class _Table:
    def __init__(self, packet: Packet) -> None:
        self._packet = packet
        self._policies: dict[str, str] = {}
        self._rules: dict[str, list[Json]] = defaultdict(list)
        self._sets: dict[str, list[Json]] = {}

    def add(self, kind: str, item: Json) -> None:
        if kind == "rule":
            self._rules[item["chain"]].append(item["expr"])
        elif kind != "chain":
            self._sets[f"@{item['name']}"] = item.get("elem", [])
        elif item.get("hook") in _HOOKS:
            self._policies[item["name"]] = item.get("policy", "accept")

    def blocking_chains(self) -> Iterator[str]:
        for chain, policy in self._policies.items():
            if (self._walk(chain) or policy) != "accept":
                yield chain

    def _walk(self, chain: str) -> str | None:
        """The verdict, or None if the chain returns. The kernel allows no loop of chains."""
        for rule in self._rules[chain]:
            verdict, argument = self._apply(rule)
            if verdict in ("jump", "goto"):
                if (outcome := self._walk(argument["target"])) or verdict == "goto":
                    return outcome
            elif verdict:
                return None if verdict == "return" else verdict
        return None

    def _apply(self, rule: list[Json]) -> tuple[str | None, Json]:
        certain, names_port = True, False
        for statement in rule:
            ((kind, body),) = statement.items()
            if kind == "vmap":
                value = self._value(body["key"])
                names_port |= _is_port(body["key"])
                chosen = [verdict for key, verdict in self._elements(body["data"])
                          if self._covers(key, value)]
                ((kind, body),) = (chosen[0] if chosen else {"continue": None}).items()
            elif kind == "xt":
                kind = _extension((body or {}).get("name"))
            if kind in _VERDICTS:
                return (kind, body) if certain or names_port else (None, None)
            if kind == "match" and (matches := self._matches(body)) is not None:
                if not matches:
                    break
                names_port |= _is_port(body["left"])
            elif kind not in _PASSIVE:
                certain = False
        return None, None

    def _matches(self, match: Json) -> bool | None:
        value, operator, right = self._value(match["left"]), str(match["op"]), match["right"]
        if value is _UNKNOWN:
            return None
        if value is None:
            return False
        if operator in ("==", "in", "!="):
            return self._covers(right, value) == (operator != "!=")
        if isinstance(value, int) and isinstance(right, int):
            return {"<": value < right, "<=": value <= right,
                    ">": value > right, ">=": value >= right}.get(operator)
        return None

    def _value(self, expression: Json) -> object:
        """What the packet has there: None if it lacks that header, or else perhaps _UNKNOWN."""
        if _is_port(expression):
            return self._packet.port
        if not isinstance(expression, dict):
            return _UNKNOWN
        if header := expression.get("payload", {}).get("protocol"):
            network = "ip" if self._packet.protocol == "ipv4" else "ip6"
            if header not in (network, "udp", "th", "ether"):
                return None
            return "udp" if expression["payload"]["field"] in ("protocol", "nexthdr") else _UNKNOWN
        if "ct" in expression:
            return "new" if expression["ct"]["key"] == "state" else _UNKNOWN
        known = {"l4proto": "udp", "nfproto": self._packet.protocol, "pkttype": "host",
                 "iif": self._packet.netdev, "iifname": self._packet.netdev}
        return known.get(expression.get("meta", {}).get("key"), _UNKNOWN)

    def _covers(self, pattern: Json, value: object) -> bool:
        if isinstance(pattern, dict) and "range" in pattern:
            low, high = pattern["range"]
            return isinstance(value, int) and low <= value <= high
        if isinstance(pattern, dict) and "elem" in pattern:
            return self._covers(pattern["elem"]["val"], value)
        if isinstance(pattern, (dict, list)) or pattern in self._sets:
            return any(self._covers(element, value) for element in self._elements(pattern))
        return fnmatchcase(str(value), str(pattern))

    def _elements(self, collection: Json) -> Json:
        if isinstance(collection, str):
            return self._sets[collection]
        return collection.get("set", []) if isinstance(collection, dict) else collection


def _extension(name: str | None) -> str:
    """nft shows only the name of an iptables extension, and not its arguments."""
    if name in ("multiport", "udp"):
        raise CannotCheck(f"nft does not show the ports of iptables' `-m {name}` rules")
    return "reject" if name == "REJECT" else "xt"


def _is_port(expression: Json) -> bool:
    return expression in ({"payload": {"protocol": protocol, "field": "dport"}}
                          for protocol in ("udp", "th"))
