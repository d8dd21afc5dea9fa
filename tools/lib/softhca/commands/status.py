# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Show devices, ports, peers and counters, and why a port is not Active."""

import argparse
import json
from collections.abc import Iterator

from softhca import status, sysfs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true",
                        help="print a JSON array, with the counters that are zero too")
    parser.add_argument("devices", nargs="*", metavar="DEVICE",
                        help="a softhca device (default: all of them)")


def run(options: argparse.Namespace) -> int:
    devices = [sysfs.find(name) for name in options.devices] or sysfs.devices()
    reports = status.reports(devices)
    if options.json:
        print(json.dumps(reports, indent=2))
    else:
        print("\n\n".join("\n".join(_lines(report)) for report in reports)
              or "There is no softhca device.")
    return 0


def _lines(report: status.Report) -> Iterator[str]:
    fields = report.copy()
    name, link, state = fields.pop("name"), fields.pop("link"), fields.pop("state")
    problem = fields.pop("problem")
    yield f"{name}: {link}, {state}" + (f": {problem}" if problem else "")
    counters = fields.pop("counters")
    for key, value in fields.items():
        if value not in (None, []):
            yield f"  {key:16}{' '.join(value) if isinstance(value, list) else value}"
    yield "  counters" + ("" if any(counters.values()) else "        all zero")
    for key, value in counters.items():
        if value:
            yield f"    {key:26}{value}"
