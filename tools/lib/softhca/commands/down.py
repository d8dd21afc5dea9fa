# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Remove what `softhca up` made."""

import argparse
from pathlib import Path

from softhca import Error, privilege
from softhca.lab.machine import LocalMachine
from softhca.lab.shell import Shell
from softhca.setup import record


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME",
                        help="a set-up's name (default: all of them)")


def run(options: argparse.Namespace) -> int:
    privilege.require_root("removing devices")
    with LocalMachine(Path("/")) as machine:
        root = Shell(machine)
        present = record.names(root)
        for name in options.names:
            if name not in present:
                raise Error(f"there is no set-up {name!r}; "
                            f"this machine has {', '.join(present) or 'none'}")
        for name in dict.fromkeys(options.names or present):
            record.remove(root, name)
    return 0
