# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Every run's figures, and the file that keeps them."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from statistics import median

from softhca import Error


@dataclass(frozen=True)
class Summary:
    median: float
    lowest: float
    highest: float


@dataclass
class Outcome:
    """One contender in one case. A failure ends its runs, and voids those before it."""

    runs: list[dict[str, float]] = field(default_factory=list)
    failure: str = ""

    def summary(self, key: str) -> Summary | None:
        values = [run[key] for run in self.runs if key in run]
        if self.failure or not values:
            return None
        return Summary(median(values), min(values), max(values))


@dataclass
class Results:
    """`cases` holds an outcome for each case's name and then each contender's."""

    machine: str
    kernel: str
    runs: int
    cases: dict[str, dict[str, Outcome]] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(asdict(self), indent=1) + "\n")


def load(path: Path) -> Results:
    try:
        saved = json.loads(path.read_text())
        return Results(str(saved["machine"]), str(saved["kernel"]), int(saved["runs"]), {
            case: {contender: _outcome(**outcome) for contender, outcome in outcomes.items()}
            for case, outcomes in saved["cases"].items()})
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise Error(f"{path} holds no benchmark results: {error!r}") from None


def _outcome(runs: list[dict[str, float]], failure: str) -> Outcome:
    if not all(math.isfinite(value) for run in runs for value in run.values()):
        raise ValueError("a figure is not finite")
    return Outcome(runs, str(failure))
