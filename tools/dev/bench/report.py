# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Tables of medians, ratios and targets, in Markdown that also reads well as text."""

import math
import operator
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from bench.model import CONTENDERS, OURS, Case, Figure, Target
from bench.results import Outcome, Results

_LEGEND = """\
Figures are the median (lowest-highest) of {runs} runs. `stock` is softhca with stock librxe.
A ratio above 1 favours softhca. Two values in a cell are for softhca / stock."""


def _number(value: float) -> str:
    """At least three digits, and no exponent."""
    return f"{value:.{0 if abs(value) >= 100 else 1 if abs(value) >= 10 else 2}f}"


@dataclass(frozen=True)
class Row:
    """One figure of one case."""

    name: str
    figure: Figure
    outcomes: Mapping[str, Outcome]
    kernel: str

    @property
    def subjects(self) -> list[str]:
        return [name for name in OURS if name in self.outcomes]

    @property
    def targets(self) -> list[Target]:
        return [target for target in self.figure.targets if target.on_kernel(self.kernel)]

    def cell(self, contender: str) -> str:
        if contender not in self.outcomes:
            return ""
        found = self.outcomes[contender].summary(self.figure.key)
        if not found:
            return "failed"
        dash = " to " if found.lowest < 0 else "-"
        return f"{_number(found.median)} ({_number(found.lowest)}{dash}{_number(found.highest)})"

    def median(self, contender: str) -> float | None:
        found = self.outcomes.get(contender, Outcome()).summary(self.figure.key)
        return found.median if found else None

    def advantage(self, subject: str, peer: str) -> float | None:
        ours, theirs = self.median(subject), self.median(peer)
        if ours is None or theirs is None:
            return None
        over, under = (ours, theirs) if self.figure.more_is_better else (theirs, ours)
        return over / under if under else None

    def ratios(self, peer: str) -> str:
        """Rounded down, so that a ratio never shows a target that it misses."""
        found = [self.advantage(subject, peer) for subject in self.subjects]
        return " / ".join("?" if ratio is None else f"{math.floor(ratio * 100 + 1e-9) / 100:.2f}"
                          for ratio in found) if peer in self.outcomes else ""

    def verdict(self, subject: str) -> str:
        """yes, no, or ? when the answer hangs on a peer that failed or did not run."""
        ours = self.median(subject)
        if ours is None:
            return "no"
        checks: list[bool | None] = []
        for target in (each for each in self.targets if subject in each.subjects):
            reaches = operator.gt if target.strict else operator.ge
            if not target.peers:
                checks.append(reaches(ours, target.value) if self.figure.more_is_better
                              else reaches(target.value, ours))
            for ratio in (self.advantage(subject, peer) for peer in target.peers):
                checks.append(None if ratio is None else reaches(ratio, target.value))
        return "no" if False in checks else "?" if None in checks else "yes"

    def describe(self, target: Target) -> str:
        if not target.peers:
            bound = "at least" if self.figure.more_is_better else "at most"
            return f"{bound} {target.value:g} {self.figure.unit}"
        text = f"{'over ' if target.strict else ''}{target.value:g}x {' and '.join(target.peers)}"
        return text if target.subjects == OURS else f"{', '.join(target.subjects)}: {text}"


def rows(case: Case, results: Results) -> list[Row]:
    return [Row(", ".join(filter(None, (case.name, figure.label))), figure,
                results.cases[case.name], results.kernel) for figure in case.figures]


def _table(lines: Sequence[Sequence[str]]) -> str:
    """The first line is the heading. Columns with nothing under it are left out."""
    columns = [column for column in zip(*lines) if any(column[1:])]
    padded = [[cell.ljust(width) for cell in (column[0], "-" * width, *column[1:])]
              for column in columns for width in [max(map(len, column))]]
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*padded))


def _tables(group: str, found: Sequence[Row]) -> Iterator[str]:
    yield _table([[group, "unit", *CONTENDERS],
                  *([row.name, row.figure.unit, *map(row.cell, CONTENDERS)] for row in found)])
    peers = [name for name in CONTENDERS if name not in OURS]
    comparisons = [[row.name, *map(row.ratios, peers), "; ".join(map(row.describe, row.targets)),
                    " / ".join(map(row.verdict, row.subjects)) if row.targets else ""]
                   for row in found if row.subjects]
    if comparisons := [line for line in comparisons if any(line[1:])]:
        yield _table([[group, *(f"vs {peer}" for peer in peers), "target", "met"], *comparisons])


def render(groups: Mapping[str, Sequence[Case]], results: Results) -> str:
    parts = [f"Linux {results.kernel}, {results.machine}.\n{_LEGEND.format(runs=results.runs)}"]
    failures = []
    for group, cases in groups.items():
        measured = [case for case in cases if case.name in results.cases]
        if measured:
            parts += _tables(group, [row for case in measured for row in rows(case, results)])
        failures += [f"- {contender} failed {case.name}: {outcome.failure.splitlines()[0]}"
                     for case in measured
                     for contender, outcome in results.cases[case.name].items() if outcome.failure]
    return "\n\n".join(filter(None, (*parts, "\n".join(failures))))
