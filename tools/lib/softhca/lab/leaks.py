# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Kernel memory that is held for RDMA objects."""

import re
from collections import Counter
from collections.abc import Callable

from softhca import Error
from softhca.lab.shell import Shell
from softhca.vm.target import Timeout

# CPUs keep their own share of the counts in vmstat until the first of these is read.
_SOURCES = ("/proc/sys/vm/stat_refresh", "/proc/vmstat", "/proc/vmallocinfo")


def pages(shell: Shell) -> Counter[str]:
    """The pinned pages, and those of the module's rings."""
    text = "".join(shell.read_files(*_SOURCES).values())
    pins = {name: int(count) for name, count in re.findall(r"nr_foll_pin_(\w+) (\d+)", text)}
    return Counter({"pinned pages": pins["acquired"] - pins["released"],
                    "ring pages": sum(map(int, re.findall(r"\[softhca\].* pages=(\d+)", text)))})


def expect_no_growth(shell: Shell, measure: Callable[[Shell], Counter[str]],
                     before: Counter[str]) -> None:
    """Wait for deferred frees, such as those behind an RCU grace period."""
    try:
        shell.until("memory is given back", lambda: not measure(shell) - before, timeout=10)
    except Timeout:
        raise Error(f"memory was not given back: {dict(measure(shell) - before)}") from None
