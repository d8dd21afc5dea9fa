# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Measure the chosen cases, or load their results, and show them."""

import argparse
import sys
import time
from collections.abc import Sequence
from contextlib import closing

from bench import clients as client_tools
from bench import options as command_line
from bench import report, results, runner
from bench.guest import GuestSite
from bench.model import OURS, Case, Kind, Site
from bench.named import NamedSite
from softhca import Error, host
from softhca.lab import clients


def _open_site(options: argparse.Namespace, cases: Sequence[Case]) -> Site:
    if options.devices or all(case.link.kind is Kind.NONE for case in cases):
        return NamedSite(dict(options.devices), options.server)
    if any(case.tool is client_tools.nfs for case in cases):
        clients.nfs_utils()
    with_siw = "siw" in options.contenders and any("siw" in case.contenders for case in cases)
    return GuestSite(options.kernel, options.cpus, with_siw)


def _tell(case: Case, measured: results.Results, seconds: float) -> None:
    outcomes = measured.cases[case.name]
    for row in report.rows(case, measured):
        cells = ", ".join(f"{name} {row.cell(name)}" for name in outcomes)
        host.progress(f"{row.name}: {cells} {row.figure.unit} [{seconds:.0f} s]")
    for name, outcome in outcomes.items():
        if outcome.failure:
            host.progress(f"{name} failed: {outcome.failure}")


def _measure(options: argparse.Namespace, cases: Sequence[Case]) -> results.Results:
    """The file is saved after each case, so an interruption loses little."""
    with closing(_open_site(options, cases)) as site:
        measured = results.Results(site.machine, site.kernel, options.runs)
        for case in cases:
            contenders = [name for name in case.contenders
                          if name in options.contenders and site.offers(case, name)]
            if not contenders:
                host.progress(f"{case.name}: cannot run on these devices")
                continue
            started = time.monotonic()
            measured.cases[case.name] = runner.measure(site, case, contenders, options.runs,
                                                       options.seconds)
            site.check_clock()
            measured.save(options.save)
            _tell(case, measured, time.monotonic() - started)
    return measured


def main() -> int:
    options = command_line.parse()
    groups = command_line.selection(options)
    if options.list:
        for group, cases in groups.items():
            for case in cases:
                print(f"{group:12}{case.name:36}{' '.join(case.contenders)}")
        return 0
    cases = [case for group in groups.values() for case in group]
    found = results.load(options.load) if options.load else _measure(options, cases)
    shown = [case for case in cases if case.name in found.cases]
    if not shown:
        raise Error("there are no results for these cases")
    print(report.render(groups, found))
    if sized := [case for case in shown if case.size]:
        # matplotlib takes a second to load.
        from bench import chart
        chart.draw(sized, found, options.chart)
        host.progress(f"the chart is in {options.chart}")
    return any(outcome.failure for case in shown
               for name, outcome in found.cases[case.name].items() if name in OURS)


try:
    sys.exit(main())
except (Error, OSError) as error:
    sys.exit(f"bench: {error}")
except KeyboardInterrupt:
    sys.exit(130)
