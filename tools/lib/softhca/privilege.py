# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Saying what needs root."""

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
