# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Show or set the faults of an InfiniHost model, from inside its guest."""

import argparse
import os
from pathlib import Path

from softhca import Error, card_faults, sysfs
from softhca.vm import vfio


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "faults:\n" + "".join(f"  {name:23}{text}\n"
                                          for name, text in card_faults.DESCRIPTIONS.items())
    parser.add_argument("card", metavar="CARD", help="a name such as mthca0, or a PCI address")
    change = parser.add_mutually_exclusive_group()
    change.add_argument("--fault", action="append", choices=card_faults.DESCRIPTIONS, default=[],
                        metavar="NAME", help="turn a fault on; may repeat")
    change.add_argument("--clear", action="store_true", help="turn the faults off")


def run(options: argparse.Namespace) -> int:
    if os.geteuid():
        raise Error("only root can reach a card's faults")
    with _config_file(options.card).open("r+b", buffering=0) as config:
        def read(offset: int, size: int) -> bytes:
            return os.pread(config.fileno(), size, offset)

        # The same byte could mean anything to a real device.
        if read(card_faults.SIGNATURE_OFFSET, len(card_faults.SIGNATURE)) != card_faults.SIGNATURE:
            raise Error(f"{options.card} is not a model card, such as `softhca vm --hca` adds")
        if options.clear or options.fault:
            kept = 0 if options.clear else read(card_faults.OFFSET, 1)[0]
            os.pwrite(config.fileno(), bytes([kept | card_faults.encode(options.fault)]),
                      card_faults.OFFSET)
        else:
            print(*card_faults.decode(read(card_faults.OFFSET, 1)[0]) or ["no faults"], sep="\n")
    return 0


def _config_file(card: str) -> Path:
    address = vfio.address(card)
    device = Path("/sys/bus/pci/devices", address) if address else sysfs.DEVICES / card / "device"
    if "/" in card or not (device / "config").exists():
        raise Error(f"there is no PCI card {card!r}")
    return device / "config"
