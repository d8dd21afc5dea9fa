# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The chart of bandwidth and latency by message size."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib  # type: ignore[import]
from matplotlib.figure import Figure as Canvas  # type: ignore[import]

from bench.cases import BANDWIDTH, LATENCY, size_name
from bench.model import CONTENDERS, Case
from bench.results import Results

_PANELS = (("WRITE bandwidth", BANDWIDTH), ("SEND latency", LATENCY))
_MARKERS = "osD^vx+"


def draw(cases: Sequence[Case], results: Results, path: Path) -> None:
    """A line through each contender's medians, in a band from its lowest run to its highest."""
    canvas = Canvas(figsize=(10, 4), layout="constrained")
    canvas.suptitle(f"Linux {results.kernel}, {results.machine}", fontsize="medium")
    for axes, (title, figure) in zip(canvas.subplots(1, len(_PANELS)), _PANELS):
        shown = [case for case in cases if figure in case.figures and case.name in results.cases]
        axes.set(title=title, xscale="log", yscale="log", xlabel="message size", ylabel=figure.unit)
        for index, contender in enumerate(CONTENDERS):
            points = [(case.size, found.median, found.lowest, found.highest) for case in shown
                      if (outcome := results.cases[case.name].get(contender))
                      and (found := outcome.summary(figure.key))]
            if points:
                sizes, medians, lowest, highest = zip(*points)
                colour = f"C{index}"
                axes.plot(sizes, medians, marker=_MARKERS[index], color=colour, label=contender)
                axes.fill_between(sizes, lowest, highest, color=colour, alpha=0.2, linewidth=0)
                axes.legend()
        axes.set_xticks([case.size for case in shown], [size_name(case.size) for case in shown])
        axes.set_xticks([], minor=True)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.3)
    path.parent.mkdir(parents=True, exist_ok=True)
    # The same results give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "softhca"}):
        canvas.savefig(path, format="svg", metadata={"Date": None})
