# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Run a command in a throw-away guest."""

import argparse
import os
import signal
import sys
import threading
from contextlib import suppress

from softhca import Error, host
from softhca.lab import providers
from softhca.lab.shell import Shell
from softhca.setup import build, plan, report
from softhca.vm import console, hca, kernel, modules, qemu, vfio
from softhca.vm.guest import Guest
from softhca.vm.target import Process

TIMED_OUT = 124


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTION]... -- COMMAND..."
    parser.description = (
        "Run COMMAND as root in a throw-away guest where `modprobe softhca` works. The guest sees "
        "your files and can write the current directory.")
    parser.epilog = ("The exit status is COMMAND's, 124 after a time-out, or 125 if the guest "
                     "could not run or its kernel reported a problem.")
    parser.add_argument("--up", choices=plan.KINDS,
                        help="make this set-up first, as `softhca up` does, and describe it to "
                             "COMMAND in variables such as SOFTHCA_DEVICE0")
    plan.add_arguments(parser)
    parser.add_argument("--kernel", type=kernel.bootable, default=kernel.DEFAULT,
                        help=f"the kernel to boot: {', '.join(kernel.NAMES)}, or the directory of "
                             "your own build (default: %(default)s)")
    parser.add_argument("--cpus", type=_positive, default=qemu.Machine.cpus, metavar="N",
                        help="virtual CPUs (default: %(default)s)")
    parser.add_argument("--memory", type=_positive, default=qemu.Machine.memory_mib,
                        metavar="MIB", help="memory in MiB (default: %(default)s)")
    parser.add_argument("--append", default="", metavar="ARGS",
                        help="more arguments for the kernel's command line")
    parser.add_argument("--timeout", type=_positive, default=3600, metavar="S",
                        help="seconds that COMMAND may take (default: %(default)s)")
    parser.add_argument("--no-module", action="store_true",
                        help="do not build softhca.ko; offer only the kernel's own modules")
    parser.add_argument("--hca", action="append", type=_card, default=[], metavar="CARD",
                        help="add a card for `modprobe ib_mthca`: a model "
                             f"({', '.join(hca.CARDS)}), or the PCI address of a real one that "
                             "is bound to vfio-pci; may repeat")
    parser.add_argument("--provider", choices=providers.NAMES,
                        help="the libibverbs provider for softhca's devices (default: "
                             f"{providers.DEFAULT}, or stock with --no-module)")
    parser.add_argument("command", nargs=argparse.REMAINDER, action=_Command, metavar="COMMAND",
                        help="the program and its arguments; no shell interprets them")


def run(options: argparse.Namespace) -> int:
    setup = _setup(options)
    cards = [card for card in options.hca if card in hca.CARDS]
    passthrough = [card for card in options.hca if card not in hca.CARDS]
    if len(cards) > hca.MOST_CARDS:
        raise Error(f"a guest can have at most {hca.MOST_CARDS} models")
    for address in passthrough:
        vfio.check(address, options.memory)
    chosen = kernel.get(options.kernel)
    extra = [] if options.no_module else [modules.build(modules.SOFTHCA, chosen)]
    provider = options.provider or ("stock" if options.no_module else providers.DEFAULT)
    environment = providers.environment(provider, host.environment())
    machine = qemu.Machine(chosen, extra, cpus=options.cpus, memory_mib=options.memory,
                           append=options.append, cards=cards, passthrough=passthrough)
    with Guest(machine) as guest:
        if setup:
            ends = build.build(Shell(guest), setup)
            print(report.table(ends), file=sys.stderr)
            environment |= report.variables(ends)
        stdout, stderr = _Stream(sys.stdout.fileno()), _Stream(sys.stderr.fileno())
        process = guest.spawn(options.command, environment, stdout.write, stderr.write)
        threading.Thread(target=_forward_input, args=(process,), daemon=True).start()
        guest.wait_until(lambda: process.status is not None or stdout.broken, options.timeout)
        if stdout.broken:
            return 128 + signal.SIGPIPE
        if process.status is None:
            return _time_out(guest, options.timeout)
        console.check(guest.kernel_log())
        return process.status


def _setup(options: argparse.Namespace) -> plan.Plan | None:
    if not options.up:
        if options.ports or options.mtu:
            raise Error("--ports and --mtu go with --up")
        return None
    if options.no_module:
        raise Error("--up needs the module, which --no-module leaves out")
    setup = plan.chosen(options.up, plan.DEFAULT_NAME, options)
    build.check_programs(setup)
    return setup


def _time_out(guest: Guest, timeout: int) -> int:
    host.progress(f"the command timed out after {timeout} s")
    with suppress(Error):
        if problem := console.report(guest.kernel_log(timeout=5)):
            host.progress(f"the guest's kernel reported a problem:\n{problem}")
    print(guest.blocked_tasks(), file=sys.stderr)
    return TIMED_OUT


def _forward_input(process: Process) -> None:
    # Reading a terminal would stop us whenever we run as a background job.
    with suppress(OSError, Error):
        while process.status is None and not os.isatty(0) and (data := os.read(0, 32768)):
            process.write(data)
    process.close_input()


class _Stream:
    """One of our outputs, unbuffered. It is broken once its reader has gone."""

    def __init__(self, fd: int) -> None:
        self.broken = False
        self._fd = fd

    def write(self, data: bytes) -> None:
        try:
            while data:
                data = data[os.write(self._fd, data):]
        except BrokenPipeError:
            self.broken = True


class _Command(argparse.Action):
    """Everything after the options. Only a leading `--` is ours."""

    def __call__(self, parser: argparse.ArgumentParser, namespace: argparse.Namespace,
                 values: object, option_string: str | None = None) -> None:
        assert isinstance(values, list)
        namespace.command = values[1:] if values[:1] == ["--"] else values
        if not namespace.command:
            parser.error("a command is required")


def _card(text: str) -> str:
    if card := text.lower() if text.lower() in hca.CARDS else vfio.address(text):
        return card
    raise argparse.ArgumentTypeError(
        f"{text!r} is not {', '.join(hca.CARDS)} or a PCI address such as 0000:03:00.0")


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)
