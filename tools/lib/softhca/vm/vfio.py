# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Whether a PCI device of this machine can be given to a guest. Nothing here changes anything."""

import os
import re
import resource
from pathlib import Path

from softhca import Error

# The drivers that leave a device's DMA to VFIO
_HARMLESS = (None, "vfio-pci", "pci-stub", "pcieport")


def address(text: str) -> str | None:
    """A PCI address as sysfs spells it, or None if the text is none."""
    found = re.fullmatch(r"([0-9a-f]{4}:)?([0-9a-f]{2}:[01][0-9a-f]\.[0-7])", text.lower())
    return (found[1] or "0000:") + found[2] if found else None


def check(name: str, memory_mib: int, root: Path = Path("/")) -> None:
    """Raise an Error that lists all that is missing."""
    device = root / "sys/bus/pci/devices" / name
    if not device.exists():
        raise Error(f"this machine has no PCI device {name}; `lspci -D` lists those it has")
    problems = [*_group_problems(device, root), *_limit_problems(memory_mib)]
    if problems:
        raise Error("\n- ".join([f"{name} cannot be given to a guest:", *problems]))


def _driver(device: Path) -> str | None:
    link = device / "driver"
    return link.resolve().name if link.exists() else None


def _group_problems(device: Path, root: Path) -> list[str]:
    group = (device / "iommu_group").resolve()
    if not group.exists():
        return ["it is in no IOMMU group: enable the IOMMU in the firmware, and boot with "
                "intel_iommu=on on an Intel CPU"]
    problems = [f"{other.name} is in its IOMMU group, and is bound to {_driver(other)}"
                for other in sorted((group / "devices").iterdir())
                if other.name != device.name and _driver(other) not in _HARMLESS]
    if _driver(device) != "vfio-pci":
        return [f"it is bound to {_driver(device) or 'no driver'}: bind it to vfio-pci, as "
                f"`driverctl --nosave set-override {device.name} vfio-pci` does", *problems]
    return problems + [f"you cannot read and write /{node}"
                       for node in ("dev/vfio/vfio", f"dev/vfio/{group.name}")
                       if not os.access(root / node, os.R_OK | os.W_OK)]


def _limit_problems(memory_mib: int) -> list[str]:
    limit, _ = resource.getrlimit(resource.RLIMIT_MEMLOCK)
    if os.geteuid() == 0 or limit == resource.RLIM_INFINITY or limit > memory_mib << 20:
        return []
    return [f"all {memory_mib} MiB of the guest must be locked in memory, but `ulimit -l` allows "
            f"{limit >> 20} MiB"]
