# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Memory for what is being put together, with a limit."""

from collections import OrderedDict
from collections.abc import Hashable
from typing import Generic, TypeVar

T = TypeVar("T")

# About what Python needs for a key and a small value
ENTRY_BYTES = 512


class Store(Generic[T]):
    """A mapping that forgets its oldest entries to stay within `limit` bytes."""

    def __init__(self, limit: int) -> None:
        self._entries: OrderedDict[Hashable, tuple[T, int]] = OrderedDict()
        self._room = limit
        self.forgotten = 0

    def __len__(self) -> int:
        return len(self._entries)

    def take(self, key: Hashable) -> T | None:
        if key not in self._entries:
            return None
        value, cost = self._entries.pop(key)
        self._room += cost
        return value

    def put(self, key: Hashable, value: T, size: int = 0) -> None:
        self.take(key)
        self._entries[key] = value, ENTRY_BYTES + size
        self._room -= ENTRY_BYTES + size
        while self._room < 0:
            self._room += self._entries.popitem(last=False)[1][1]
            self.forgotten += 1
