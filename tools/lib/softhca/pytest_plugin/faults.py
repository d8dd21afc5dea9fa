# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The fixture for fault rules."""

from collections.abc import Iterator

import pytest

from softhca.lab import faults as rules
from softhca.lab.base import BaseLab
from softhca.lab.device import Device


class Faults:
    """Sets the rules of docs/faults.md, and remembers on which devices."""

    def __init__(self) -> None:
        self._devices: list[Device] = []

    def add(self, device: Device, *texts: str) -> None:
        if device not in self._devices:
            self._devices.append(device)
        for text in texts:
            rules.add(device, text)

    def counts(self, device: Device) -> dict[str, rules.Count]:
        """Each rule's matches and hits, by its text."""
        return rules.counts(device)

    def clear(self) -> None:
        """Remove all rules from the devices that were given some."""
        while self._devices:
            rules.clear(self._devices.pop())


@pytest.fixture
def faults(lab: BaseLab, pytestconfig: pytest.Config) -> Iterator[Faults]:
    """faults.add(device, "drop mad=any nth=1") sets a rule until the end of the test."""
    if pytestconfig.getoption("device"):
        pytest.skip("fault rules would change this machine's device")
    if lab.driver != "softhca":
        pytest.skip(f"{lab.driver} has no fault rules")
    faults = Faults()
    yield faults
    faults.clear()
