# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Tools around the softhca kernel module."""

__version__ = "0.1.0"


class Error(Exception):
    """A failure whose message is meant for the user."""
