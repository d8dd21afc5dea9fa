# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Explain the recent errors of a device."""

import argparse
import time
from typing import NamedTuple

from softhca import sysfs
from softhca.privilege import as_root


class Entry(NamedTuple):
    time: float
    device: str
    times: int
    cause: str
    sentence: str


def add_arguments(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--json", action="store_true", help="print a JSON array")
    what.add_argument("--clear", action="store_true", help="forget the errors so far")
    parser.add_argument("devices", nargs="*", metavar="DEVICE",
                        help="a softhca device (default: all of them)")


def run(options: argparse.Namespace) -> int:
    devices = [sysfs.find(name) for name in options.devices] or sysfs.devices()
    if options.clear:
        for device in devices:
            with as_root("clearing errors"):
                (device.controls / "errors").write_text("clear")
        return 0

    entries = sorted(entry for device in devices for entry in _entries(device))
    if options.json:
        import json

        print(json.dumps([entry._asdict() for entry in entries], indent=2))
    else:
        print("\n".join(map(_line, entries))
              or ("No errors." if devices else "There is no softhca device."))
    return 0


def _entries(device: sysfs.Device) -> list[Entry]:
    with as_root("reading errors, which show other processes' keys,"):
        lines = sysfs.read(device.controls / "errors").splitlines()
    return [Entry(float(when), device.name, int(times), cause, sentence)
            for when, times, cause, sentence in (line.split(" ", 3) for line in lines)]


def _line(entry: Entry) -> str:
    clock = time.strftime("%H:%M:%S", time.localtime(entry.time))
    repeats = f", {entry.times} times" if entry.times > 1 else ""
    return f"{clock} {entry.device}: {entry.sentence} ({entry.cause}{repeats})"
