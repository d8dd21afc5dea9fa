# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The command line, and the cases and contenders that it chooses."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from bench.cases import GROUPS
from bench.model import CONTENDERS, Case
from softhca.vm import kernel
from softhca.vm.modules import CHECKOUT

Number = TypeVar("Number", int, float)

_DRIVERS = ("softhca", "rxe", "siw", "card")


def _between(kind: Callable[[str], Number], least: Number, most: Number) -> Callable[[str], Number]:
    def number(text: str) -> Number:
        if not least <= (value := kind(text)) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not from {least} to {most}")
        return value
    return number


def _names(known: Sequence[str]) -> Callable[[str], list[str]]:
    def names(text: str) -> list[str]:
        chosen = list(known) if text == "all" else text.split(",")
        if unknown := [name for name in chosen if name not in known]:
            raise argparse.ArgumentTypeError(f"{unknown[0]!r} is none of {', '.join(known)}")
        return chosen
    return names


def _devices(text: str) -> tuple[str, tuple[str, str]]:
    driver, _, listed = text.partition("=")
    names = listed.split(",")
    if driver not in _DRIVERS or len(names) > 2 or not all(names):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not DRIVER=SERVER,CLIENT or DRIVER=NAME, for {', '.join(_DRIVERS)}")
    return driver, (names[0], names[-1])


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="make bench BENCH_ARGS=",
        description="Compare softhca with rxe, siw and TCP. See docs/benchmark.md.")
    what = parser.add_argument_group("what to measure")
    what.add_argument("--groups", type=_names(list(GROUPS)), metavar="NAME,...",
                      help=f"of {', '.join(GROUPS)}, or all (default: core,infiniband; "
                           "with --only, --list or --load, all)")
    what.add_argument("--only", action="append", metavar="TEXT",
                      help="the cases whose name has TEXT; may repeat")
    what.add_argument("--contenders", type=_names(CONTENDERS), default=CONTENDERS,
                      metavar="NAME,...", help=f"of {', '.join(CONTENDERS)} (default: all)")
    what.add_argument("--runs", "--rounds", type=_between(int, 1, 1000), default=5,
                      help="of each contender in each case (default: %(default)s)")
    what.add_argument("--seconds", type=_between(float, 0.01, 60), default=0.3,
                      help="the length of a run (default: %(default)s)")
    what.add_argument("--list", action="store_true", help="only list the cases")
    where = parser.add_argument_group("where")
    where.add_argument("--kernel", choices=kernel.NAMES, default=kernel.DEFAULT,
                       help="the guest's (default: %(default)s)")
    where.add_argument("--cpus", type=_between(int, 2, 64), default=2,
                       help="the guest's (default: %(default)s)")
    where.add_argument("--devices", type=_devices, action="append", default=[],
                       metavar="DRIVER=SERVER,CLIENT",
                       help=f"existing devices of {', '.join(_DRIVERS)}, and no guest; may repeat")
    where.add_argument("--server", metavar="HOST",
                       help="the ssh destination that has the server's devices")
    files = parser.add_argument_group("files")
    source = files.add_mutually_exclusive_group()
    source.add_argument("--save", type=Path, default=CHECKOUT / "build/bench.json", metavar="FILE",
                        help="where the results go (default: build/bench.json)")
    source.add_argument("--load", type=Path, metavar="FILE",
                        help="show saved results, and measure nothing")
    files.add_argument("--chart", type=Path, default=CHECKOUT / "build/bench.svg", metavar="FILE",
                       help="where the chart of the sizes group goes (default: build/bench.svg)")
    options = parser.parse_args()
    if options.server is not None and not (options.server and options.devices):
        parser.error("--server needs a host, and --devices")
    if len(dict(options.devices)) < len(options.devices):
        parser.error("--devices names a driver twice")
    if not selection(options):
        parser.error("that leaves no case")
    return options


def selection(options: argparse.Namespace) -> dict[str, list[Case]]:
    """The chosen cases of each group that has any."""
    anywhere = options.only or options.list or options.load
    names = options.groups or (GROUPS if anywhere else ("core", "infiniband"))
    chosen = {name: [case for case in cases if set(case.contenders) & set(options.contenders)
                     and any(text.lower() in case.name.lower() for text in options.only or [""])]
              for name, cases in GROUPS.items() if name in names}
    return {name: cases for name, cases in chosen.items() if cases}
