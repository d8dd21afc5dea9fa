# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What a test may ask about the kernel that it runs on."""

from softhca.vm import kernel


def version(shell):
    """Such as (6, 12), whatever the flavour."""
    return kernel.version_of(shell.read("/proc/sys/kernel/osrelease"))
