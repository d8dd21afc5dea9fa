# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A device's fault rules, which docs/faults.md describes."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from softhca import Error
from softhca.lab.device import Device
from softhca.lab.shell import CommandFailed


@dataclass(frozen=True)
class Count:
    matches: int
    hits: int


def control_file(device: Device) -> str:
    return f"/sys/class/infiniband/{device.name}/softhca/faults"


def add(device: Device, rule: str) -> None:
    """The kernel parses the rule, and the error for a bad one carries its reason."""
    try:
        device.shell.write(control_file(device), rule)
    except CommandFailed as error:
        refusal = f"{device.name} refuses the fault rule"
        reasons = [line for line in device.shell.guest.kernel_log() if refusal in line]
        if not reasons:
            raise
        raise Error(refusal + reasons[-1].partition(refusal)[2]) from error


def clear(device: Device) -> None:
    """A device that has been removed has no rules left."""
    device.shell.sh('[ ! -e "$1" ] || echo clear >"$1"', control_file(device))


def counts(device: Device) -> dict[str, Count]:
    """Each rule's counts, by its text."""
    listing = device.shell.read_text(control_file(device))
    return {rule: Count(int(matches), int(hits)) for rule, matches, hits
            in re.findall(r"^(.*): matches=(\d+) hits=(\d+)$", listing, re.MULTILINE)}


@contextmanager
def injected(device: Device, *rules: str) -> Iterator[None]:
    """Set rules for the length of a block, and then clear all of the device's."""
    try:
        for rule in rules:
            add(device, rule)
        yield
    finally:
        clear(device)
