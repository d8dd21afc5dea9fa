# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Letting the contenders take turns, in runs of about equal length."""

import time
from collections.abc import Sequence

from bench.model import Case, Run, Site, Turn
from bench.results import Outcome
from softhca import Error

# The first run of a contender only sets its pace if it is shorter than this share of the aim.
_SHORTEST_SHARE = 0.25
# A run that short says little about the pace.
_GREATEST_GROWTH = 30


class Entrant:
    """One contender in one case, and the count of operations that fills a run."""

    def __init__(self, site: Site, case: Case, contender: str, seconds: float) -> None:
        self.outcome = Outcome()
        self._site, self._case, self._contender = site, case, contender
        self._seconds = seconds * case.length
        self._count = max(round(case.pace * self._seconds), 1)

    def take_turn(self) -> None:
        if self.outcome.failure:
            return
        try:
            run = self._run()
            if not self.outcome.runs and (run.seconds or self._seconds) < (
                    _SHORTEST_SHARE * self._seconds):
                run = self._run()
            self.outcome.runs.append(dict(run.figures))
        except Error as error:
            self.outcome.failure = str(error)
            self._site.recover()

    def _run(self) -> Run:
        case = self._case
        tool = case.tcp if self._contender == "tcp" and case.tcp else case.tool
        started = time.monotonic()
        run = self._site.run(
            tool, Turn(self._site, case.link, self._contender, self._count, self._seconds))
        if run.seconds:
            if run.seconds > (elapsed := time.monotonic() - started):
                raise Error(f"the tool's clock is wrong: it counted {run.seconds:.2f} s "
                            f"in a run of {elapsed:.2f} s")
            growth = min(self._seconds / run.seconds, _GREATEST_GROWTH)
            self._count = max(round(self._count * growth), 1)
        return run


def measure(site: Site, case: Case, contenders: Sequence[str], runs: int,
            seconds: float) -> dict[str, Outcome]:
    entrants = {name: Entrant(site, case, name, seconds) for name in contenders}
    for _ in range(runs):
        for entrant in entrants.values():
            entrant.take_turn()
    return {name: entrant.outcome for name, entrant in entrants.items()}
