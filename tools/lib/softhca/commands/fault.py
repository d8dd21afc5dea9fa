# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Add, list or clear a device's fault rules."""

import argparse
import errno
import os

from softhca import Error, sysfs
from softhca.privilege import as_root

_RULES = """\
A rule is an action and KEY=VALUE words:
  for packets   drop, delay, duplicate, reorder, corrupt, ecn, rnr_nak, access_nak
  mishaps       qp_error, cq_overflow, port_flap, fatal
  for verbs     fail verb=NAME
  what matches  qp=N direction=rx|tx psn=N mad=CLASS|any
                opcode=N|send|write|read|atomic|response|ack
  what is hit   nth=N, after=N, percent=P seed=S (default: every match)
  for how long  ms=N, with delay, reorder and port_flap

examples:
  softhca fault shca0 drop opcode=ack percent=5 seed=1
  softhca fault shca0 qp_error qp=17
  softhca fault shca0 fail verb=reg_mr nth=3
  softhca fault shca0 clear
"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = _RULES
    parser.add_argument("device", metavar="DEVICE", help="a softhca device")
    parser.add_argument("rule", nargs="*", metavar="WORD",
                        help="a rule to add, `clear`, or `list` (the default)")


def run(options: argparse.Namespace) -> int:
    device = sysfs.find(options.device)
    rule = " ".join(options.rule)
    with as_root("using fault rules"):
        if not options.rule or rule == "list":
            print(sysfs.read(device.controls / "faults") or "No rules.")
        else:
            _write(device, rule)
    return 0


def _write(device: sysfs.Device, rule: str) -> None:
    try:
        (device.controls / "faults").write_bytes(os.fsencode(rule) + b"\n")
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
        raise Error(f"{device.name} refuses the rule: "
                    f"{sysfs.read(device.controls / 'refusal')}") from None
