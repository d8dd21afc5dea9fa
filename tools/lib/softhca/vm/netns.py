# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Entering a network namespace from the agent.

Under emulation, starting `ip netns exec` costs twice as much as a short command itself.
"""

import ctypes
import os

_CLONE_NEWNS = 0x00020000
_CLONE_NEWNET = 0x40000000
_MS_SLAVE = 0x80000

_libc = ctypes.CDLL(None, use_errno=True)


def enter(name: bytes) -> None:
    """Move the calling thread, and give it a /sys of that namespace."""
    fd = os.open(b"/run/netns/" + name, os.O_RDONLY)
    try:
        if (_libc.setns(fd, _CLONE_NEWNET) or _libc.unshare(_CLONE_NEWNS)
                or _libc.mount(None, b"/sys", None, ctypes.c_ulong(_MS_SLAVE), None)
                or _libc.mount(name, b"/sys", b"sysfs", ctypes.c_ulong(0), None)):
            raise OSError(ctypes.get_errno(), f"cannot enter the namespace {name!r}")
    finally:
        os.close(fd)
