# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""This machine's softhca devices, as sysfs shows them."""

from pathlib import Path

from softhca import Error

DEVICES = Path("/sys/class/infiniband")


class Device:
    def __init__(self, path: Path) -> None:
        self.name = path.name
        self.path = path
        self.port = path / "ports/1"
        # The module's own files, such as `faults`
        self.controls = path / "softhca"

    @property
    def is_infiniband(self) -> bool:
        return read(self.port / "link_layer") == "InfiniBand"


def read(path: Path) -> str:
    return path.read_text(errors="replace").strip()


def devices() -> list[Device]:
    """Every softhca device, in the order of their names."""
    return [Device(controls.parent) for controls in sorted(DEVICES.glob("*/softhca"))]


def find(name: str) -> Device:
    """The softhca device of that name. The error for any other name says which there are."""
    ours = {device.name: device for device in devices()}
    if name in ours:
        return ours[name]
    is_foreign = any(path.name == name for path in DEVICES.glob("*"))
    problem = f"{name} is another driver's device" if is_foreign else f"there is no device {name!r}"
    others = (f"softhca's devices are {', '.join(ours)}" if ours
              else "`rdma link add NAME type softhca netdev IF` adds a softhca device")
    raise Error(f"{problem}; {others}")
