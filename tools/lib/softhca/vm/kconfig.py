# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A kernel's configuration, and what we need of it."""

import re
from pathlib import Path

NEEDS = {
    "a guest needs": (
        "X86_64", "PCI", "VIRTIO_PCI", "VIRTIO_CONSOLE", "PRINTK", "SERIAL_8250_CONSOLE",
        "BLK_DEV_INITRD", "BINFMT_ELF", "BINFMT_SCRIPT", "MODULES", "FUTEX", "UNIX98_PTYS",
        "NET_9P", "NET_9P_VIRTIO", "9P_FS", "OVERLAY_FS", "TMPFS", "DEVTMPFS", "PROC_SYSCTL",
        "SYSFS", "DEBUG_FS", "TRACING", "CGROUPS"),
    "softhca needs": (
        "INFINIBAND", "INFINIBAND_USER_ACCESS", "INFINIBAND_VIRT_DMA", "INET", "IPV6", "NETFILTER",
        "CRC32", "CRYPTO_HASH"),
}


def enabled(tree: Path) -> set[str]:
    """The options that are built in or modules, without CONFIG_."""
    text = (tree / ".config").read_text(errors="replace")
    return set(re.findall(r"^CONFIG_(\w+)=[ym]$", text, re.MULTILINE))


def problems(tree: Path) -> list[str]:
    options = enabled(tree)
    found = [f"CONFIG_{option} is not set, and {reason} it"
             for reason, needed in NEEDS.items() for option in needed if option not in options]
    if "MODULE_SIG_FORCE" in options:
        found.append("CONFIG_MODULE_SIG_FORCE is set, and softhca.ko is not signed")
    return found
