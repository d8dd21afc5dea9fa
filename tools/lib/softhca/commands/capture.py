# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Show or save the packets of a device, or those in a capture file."""

import argparse
import os
import signal
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import islice
from typing import BinaryIO

from softhca import Error, sysfs
from softhca.capture.live import Live
from softhca.capture.reader import Reader
from softhca.capture.summary import Summary
from softhca.capture.writer import Writer
from softhca.wire.packet import Packet
from softhca.wire.unpack import Unpacker

_WRITE_BUFFER = 1 << 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("device", nargs="?", metavar="DEVICE", help="a softhca device")
    source.add_argument("-r", "--read", metavar="FILE",
                        help="read a pcap or pcapng file; - is standard input")
    parser.add_argument("-w", "--write", metavar="FILE",
                        help="write pcapng in place of summaries; - is standard output")
    parser.add_argument("--mads", action="store_true", help="keep only management datagrams")
    parser.add_argument("-c", "--count", type=_number(sys.maxsize), metavar="N",
                        help="stop after N packets")
    parser.add_argument("-B", "--buffer", type=_number(2047), default=32, metavar="MIB",
                        help="the kernel's buffer for a live capture (default: %(default)s)")


def _number(most: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not 1 <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"{text} is not from 1 to {most}")
        return int(text)

    return number


def run(options: argparse.Namespace) -> int:
    # A reader such as head(1) may leave early.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    unpacker = Unpacker()
    with ExitStack() as files:
        if options.read is None:
            live = Live(_device(options.device), options.buffer, unpacker)
            output = _Output(options, files)
            if output.writer:
                output.writer.interface(live.link_type)
            for number in signal.SIGINT, signal.SIGTERM:
                signal.signal(number, lambda *_: live.stop())
            _say(f"capturing {options.device} on {live.netdev}")
            output.take(live.packets(idle=output.file.flush), live, unpacker)
        else:
            file = _input(options, files)
            reader = Reader(file, "standard input" if options.read == "-" else options.read)
            output = _Output(options, files)
            # A pipe may bring a live capture, whose lines should not wait.
            idle = None if file.seekable() else output.file.flush
            output.take(_saved_packets(reader, unpacker, idle), reader, unpacker)
    if unpacker.foreign_link_types:
        raise Error("cannot read " + ", ".join(
            f"{_count(count, 'frame')} of link type {link_type}"
            for link_type, count in unpacker.foreign_link_types.most_common(8)))
    return 0


def _device(name: str) -> sysfs.Device:
    if os.path.isfile(name) and all(device.name != name for device in sysfs.devices()):
        raise Error(f"{name} is a file, not a device; -r reads a file")
    return sysfs.find(name)


def _input(options: argparse.Namespace, files: ExitStack) -> BinaryIO:
    is_piped = options.read == "-"
    file = sys.stdin.buffer if is_piped else files.enter_context(open(options.read, "rb"))
    if (options.write not in (None, "-") and os.path.exists(options.write)
            and os.path.samestat(os.fstat(file.fileno()), os.stat(options.write))):
        raise Error(f"writing {options.write} would destroy the file that is read")
    return file


def _saved_packets(reader: Reader, unpacker: Unpacker,
                   idle: Callable[[], None] | None) -> Iterator[Packet]:
    for frame in reader:
        yield from unpacker.packets(frame)
        if idle:
            idle()


class _Output:
    def __init__(self, options: argparse.Namespace, files: ExitStack) -> None:
        self._options = options
        self.file: BinaryIO = sys.stdout.buffer
        if options.write not in (None, "-"):
            self.file = files.enter_context(open(options.write, "wb", _WRITE_BUFFER))
        if options.write is not None and self.file.isatty():
            raise Error("-w writes binary data; name a file, or use a pipe")
        self.writer = None if options.write is None else Writer(self.file)

    def take(self, packets: Iterable[Packet], source: Live | Reader, unpacker: Unpacker) -> None:
        """What came before an error is kept and counted."""
        summary, count = Summary(self._options.mads), 0
        if self._options.mads:
            packets = (each for each in packets if (part := each.transport()) and part.mad)
        try:
            for count, packet in enumerate(islice(packets, self._options.count), start=1):
                if self.writer:
                    self.writer.write(packet.frame)
                else:
                    self.file.write(summary.of(packet).encode())
        finally:
            if self.writer:
                self.writer.finish(source.dropped)
            self.file.flush()
            troubles = {"with a bad ICRC": summary.bad_icrcs,
                        "dropped by the capture": source.dropped,
                        "missing a piece in the tunnel": unpacker.incomplete,
                        "unreadable": unpacker.unreadable}
            _say(", ".join([_count(count, "packet"), *(
                f"{number} {trouble}" for trouble, number in troubles.items() if number)]))


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _say(text: str) -> None:
    print(f"softhca: {text}", file=sys.stderr, flush=True)
