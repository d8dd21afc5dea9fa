# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Saying what needs root."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from softhca import Error


@contextmanager
def as_root(doing: str) -> Iterator[None]:
    """Turn a refusal of permission within the block into an Error that names the remedy."""
    try:
        yield
    except PermissionError:
        raise Error(f"{doing} needs root") from None


def require_root(doing: str) -> None:
    """For work that other programs do, whose refusals would come halfway through."""
    if os.geteuid():
        raise Error(f"{doing} needs root")
