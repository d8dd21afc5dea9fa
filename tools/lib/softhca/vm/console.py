# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A guest's kernel log, as its serial console recorded it."""

import re
from pathlib import Path

from softhca import Error

MARK = "softhca-vm: mark "

_PROBLEM = re.compile("|".join((
    r"WARNING:", r"\bBUG\b", r"\bOops\b", r"Call Trace:", r"Kernel panic", r"UBSAN:", r"ODEBUG:",
    r"general protection fault", r"INFO: task .* blocked", r"detected (expedited )?stall",
    r"unregister_netdevice: waiting", r"ref_tracker:", r"suspected memory leak",
    r"turning off the locking correctness validator", r"NOHZ tick-stop error",
)))


class Console:
    def __init__(self, path: Path) -> None:
        self._path = path
        path.touch()

    def has_mark(self, mark: str) -> bool:
        return f"{mark}\r\n".encode() in self._path.read_bytes()

    def lines(self) -> list[str]:
        """Every line so far, without the marks."""
        text = self._path.read_text(errors="replace")
        return [line for line in text.splitlines() if line and MARK not in line]


def report(lines: list[str]) -> str:
    """Return the log from just before its first warning or oops, or "" if it has none."""
    for position, line in enumerate(lines):
        if _PROBLEM.search(line):
            return "\n".join(lines[max(position - 10, 0):position + 300])
    return ""


def check(lines: list[str]) -> None:
    if problem := report(lines):
        raise Error(f"the kernel reported a problem:\n{problem}")
