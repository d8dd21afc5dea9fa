# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The programs of tests/benchmark as tools, for what no stock program measures."""

import re

from bench.model import Run, Tool, Turn
from softhca import host
from softhca.vm.modules import CHECKOUT

_PROGRAMS = CHECKOUT / "build/tests/benchmark"


def _figures(output: str) -> dict[str, float]:
    return {key: float(value) for key, value in re.findall(r"^(\w+): (\S+)$", output, re.MULTILINE)}


def engine(turn: Turn) -> Run:
    """It needs no kernel, and runs on this machine itself."""
    return Run(_figures(host.run(_PROGRAMS / "engine", str(_milliseconds(turn)))))


def verbs(scenario: str) -> Tool:
    def measure(turn: Turn) -> Run:
        client, server = turn.pair.client, turn.pair.server
        command = turn.command(client, _PROGRAMS / "verbs", scenario, _milliseconds(turn),
                               *(f"{end.name}:{end.gid_index()}" for end in (client, server)))
        return Run(_figures(client.run(*command, timeout=2 * turn.timeout).stdout))
    return measure


def _milliseconds(turn: Turn) -> int:
    return max(round(turn.seconds * 1000), 1)
