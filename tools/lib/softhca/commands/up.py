# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Make a device, a pair or an InfiniBand subnet, and wait until it is Active."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from softhca import privilege
from softhca.lab.machine import LocalMachine
from softhca.lab.shell import Shell
from softhca.setup import build, plan, report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", nargs="?", choices=plan.KINDS, default="device",
                        help="a RoCE device in this namespace (the default); two, in a namespace "
                             "each; or InfiniBand ports in a namespace each, with OpenSM and IPoIB")
    plan.add_arguments(parser)
    parser.add_argument("--name", type=plan.name, default=plan.DEFAULT_NAME,
                        help="the set-up's name; its devices and namespaces are NAME0, NAME1... "
                             "(default: %(default)s)")
    parser.add_argument("--format", choices=("table", "env", "json"), default="table",
                        help="how to print the devices; `env` is for a shell's eval "
                             "(default: %(default)s)")


def run(options: argparse.Namespace) -> int:
    chosen = plan.chosen(options.kind, options.name, options)
    privilege.require_root("making devices")
    build.check_programs(chosen)
    with LocalMachine(Path("/")) as machine:
        ends = build.build(Shell(machine), chosen)
    if options.format == "json":
        print(json.dumps([asdict(end) for end in ends], indent=2))
    elif options.format == "env":
        for name, value in report.variables(ends).items():
            print(f"export {name}={value}")
    else:
        print(report.table(ends))
    return 0
