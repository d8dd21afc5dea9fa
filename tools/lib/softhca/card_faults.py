# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The faults of an InfiniHost model, which are bits of one byte in its PCI configuration space."""

from collections.abc import Iterable

SIGNATURE = b"shca"
SIGNATURE_OFFSET = 0xec
OFFSET = 0xf0

# In the order of their bits
DESCRIPTIONS = {
    "completion-interrupts": "completions raise no interrupt",
    "interrupts": "nothing raises an interrupt",
    "command": "the next firmware command never ends",
    "catastrophe": "the card reports an internal error, and is down until it is reset",
    "link": "the cable is pulled",
    "packets": "the link is up, but no packet arrives",
}


def encode(names: Iterable[str]) -> int:
    return sum(1 << list(DESCRIPTIONS).index(name) for name in set(names))


def decode(byte: int) -> list[str]:
    return [name for bit, name in enumerate(DESCRIPTIONS) if byte >> bit & 1]
