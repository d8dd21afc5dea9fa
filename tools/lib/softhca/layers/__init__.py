# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""scapy layers for InfiniBand and RoCE, which extend scapy.contrib.roce. See docs/scapy.md.

There is a class for each Layout of softhca.wire, under that layout's name.
"""

from typing import Any

from softhca.layers import base, tunnel  # noqa: F401
from softhca.layers.streams import messages, read_capture, transfers, write_capture
from softhca.wire import layout

_CLASSES = {name: base.CLASSES.get(each) or base.plain(each) for name, each in layout.ALL.items()}

__all__ = ["messages", "read_capture", "transfers", "write_capture"]
__all__.extend(_CLASSES)


def __getattr__(name: str) -> Any:
    if name not in _CLASSES:
        raise AttributeError(f"there is no layer called {name}")
    return _CLASSES[name]
