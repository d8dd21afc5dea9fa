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
        ends = (f"{end.name}:{end.gid_index()}" for end in (turn.pair.client, turn.pair.server))
        job = turn.pair.client.run(*turn.prefix, _PROGRAMS / "verbs", scenario,
                                   _milliseconds(turn), *ends, timeout=2 * turn.timeout)
        return Run(_figures(job.stdout))
    return measure


def _milliseconds(turn: Turn) -> int:
    return max(round(turn.seconds * 1000), 1)
