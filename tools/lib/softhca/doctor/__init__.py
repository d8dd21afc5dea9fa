# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What keeps softhca from working on this machine, for this user. No check changes anything."""


class CannotCheck(Exception):
    """The message says why."""
