# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""InfiniBand's link, network and transport headers, and which of them each opcode has.

The BTH, GRH and AETH have the field names of scapy.contrib.roce.
"""

from typing import NamedTuple

from softhca.wire.layout import Layout

ROCE_UDP_PORT = 4791
ROCE_V1_ETHERTYPE = 0x8915
PSN_MODULUS = 1 << 24
ICRC_SIZE, VCRC_SIZE = 4, 2
LNH_LOCAL, LNH_GLOBAL = 2, 3

# AETH syndromes. The low five bits hold an ACK's credits, or an RNR NAK's timer.
ACK, RNR_NAK = 0x1f, 0x20
NAK_SEQUENCE, NAK_INVALID_REQUEST, NAK_ACCESS, NAK_OPERATION = range(0x60, 0x64)

_SYNDROMES = {
    **{code: f"ACK({code})" for code in range(ACK)}, ACK: "ACK",
    **{RNR_NAK | timer: f"RNR_NAK({timer})" for timer in range(32)},
    NAK_SEQUENCE: "NAK_SEQUENCE", NAK_INVALID_REQUEST: "NAK_INVALID_REQUEST",
    NAK_ACCESS: "NAK_ACCESS", NAK_OPERATION: "NAK_OPERATION", 0x64: "NAK_INVALID_RD_REQUEST"}

LRH = Layout("LRH", "vl:4 lver:4 sl:4 -:2 lnh:2=auto !dlid:16 -:5 pktlen:11=auto !slid:16")
GRH = Layout("GRH", "ipver:4=6 tclass:8 flowlabel:20 paylen:16=auto nexthdr:8=0x1b hoplmt:8 "
                    "!sgid:gid !dgid:gid")
RDETH = Layout("RDETH", "-:8 !eecn:24")
DETH = Layout("DETH", "!qkey:32x -:8 !sqpn:24")
XRCETH = Layout("XRCETH", "-:8 !srqn:24")
FETH = Layout("FETH", "-:26 !selectivity:2 !placement:4", selectivity={0: "range", 1: "region"},
              placement={1: "global", 2: "persistent"})
RETH = Layout("RETH", "!va:64x !rkey:32x !dmalen:32")
ATOMIC_ETH = Layout("AtomicETH", "!va:64x !rkey:32x !swap_add:64x !compare:64x")
AETH = Layout("AETH", "!syndrome:8x !msn:24", syndrome=_SYNDROMES)
ATOMIC_ACK_ETH = Layout("AtomicAckETH", "!value:64x")
IMM_DT = Layout("ImmDt", "!immediate:32x")
IETH = Layout("IETH", "!rkey:32x")
CNP_PADDING = Layout("CNPPadding", "-:64 -:64")

_OPERATIONS: dict[int, tuple[str, list[Layout]]] = {
    0x00: ("SEND_FIRST", []),
    0x01: ("SEND_MIDDLE", []),
    0x02: ("SEND_LAST", []),
    0x03: ("SEND_LAST_WITH_IMMEDIATE", [IMM_DT]),
    0x04: ("SEND_ONLY", []),
    0x05: ("SEND_ONLY_WITH_IMMEDIATE", [IMM_DT]),
    0x06: ("RDMA_WRITE_FIRST", [RETH]),
    0x07: ("RDMA_WRITE_MIDDLE", []),
    0x08: ("RDMA_WRITE_LAST", []),
    0x09: ("RDMA_WRITE_LAST_WITH_IMMEDIATE", [IMM_DT]),
    0x0a: ("RDMA_WRITE_ONLY", [RETH]),
    0x0b: ("RDMA_WRITE_ONLY_WITH_IMMEDIATE", [RETH, IMM_DT]),
    0x0c: ("RDMA_READ_REQUEST", [RETH]),
    0x0d: ("RDMA_READ_RESPONSE_FIRST", [AETH]),
    0x0e: ("RDMA_READ_RESPONSE_MIDDLE", []),
    0x0f: ("RDMA_READ_RESPONSE_LAST", [AETH]),
    0x10: ("RDMA_READ_RESPONSE_ONLY", [AETH]),
    0x11: ("ACKNOWLEDGE", [AETH]),
    0x12: ("ATOMIC_ACKNOWLEDGE", [AETH, ATOMIC_ACK_ETH]),
    0x13: ("COMPARE_SWAP", [ATOMIC_ETH]),
    0x14: ("FETCH_ADD", [ATOMIC_ETH]),
    0x15: ("RESYNC", []),
    0x16: ("SEND_LAST_WITH_INVALIDATE", [IETH]),
    0x17: ("SEND_ONLY_WITH_INVALIDATE", [IETH]),
    0x1c: ("FLUSH", [FETH, RETH]),
    0x1d: ("ATOMIC_WRITE", [RETH]),
}
_RESPONSES = range(0x0d, 0x13)
_RELIABLE = [code for code in _OPERATIONS if code != 0x15]

# The service's bits, its operations, and the headers that lead its requests and its responses
_SERVICES: dict[str, tuple[int, list[int], list[Layout], list[Layout]]] = {
    "RC": (0x00, _RELIABLE, [], []),
    "UC": (0x20, [*range(0x0c)], [], []),
    "RD": (0x40, [*range(0x16)], [RDETH, DETH], [RDETH]),
    "UD": (0x60, [0x04, 0x05], [DETH], []),
    "XRC": (0xa0, _RELIABLE, [XRCETH], []),
}


class Opcode(NamedTuple):
    name: str
    headers: list[Layout]
    service: str = ""
    is_response: bool = False
    message: str = ""       # SEND, RDMA_WRITE or RDMA_READ_RESPONSE, if it is part of one
    is_first: bool = True
    is_last: bool = True


def _opcodes() -> dict[int, Opcode]:
    opcodes = {0x81: Opcode("CNP", [CNP_PADDING])}
    for service, (bits, codes, of_requests, of_responses) in _SERVICES.items():
        for code in codes:
            name, headers = _OPERATIONS[code]
            message, _, place = name.partition("_WITH_")[0].rpartition("_")
            opcodes[bits | code] = Opcode(
                f"{service}_{name}",
                (of_responses if code in _RESPONSES else of_requests) + headers,
                service, code in _RESPONSES,
                message if place in ("FIRST", "MIDDLE", "LAST", "ONLY") else "",
                place not in ("MIDDLE", "LAST"), place not in ("FIRST", "MIDDLE"))
    return opcodes


OPCODES = _opcodes()

BTH = Layout("BTH", "!opcode:8x solicited:1 migreq:1 padcount:2=auto version:4 pkey:16x=0xffff "
                    "fecn:1 becn:1 resv6:6 !dqpn:24 ackreq:1 resv7:7 !psn:24",
             Layout("", "icrc:32x=auto"),
             opcode={code: opcode.name for code, opcode in OPCODES.items()})


def opcode(code: int) -> Opcode:
    return OPCODES.get(code) or Opcode(f"opcode={code:#04x}", [])


def is_global(packet: bytes) -> bool:
    """Whether a GRH follows the LRH that `packet` starts with."""
    return LRH.read(packet)["lnh"] == LNH_GLOBAL
