# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The QEMU command line of a guest."""

import os
import platform
import re
import socket
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from softhca import host
from softhca.userland import Userland
from softhca.vm import hca
from softhca.vm.kernel import Kernel
from softhca.vm.modules import Module

# A panic or an oops ends QEMU at once. The timer checks misfire when the host is busy.
# Under KASAN, interpreting the ACPI interrupt routing table takes 30 s for each PCI device.
_KERNEL_ARGUMENTS = ("console=ttyS0 loglevel=5 printk.devkmsg=on oops=panic panic=-1 "
                     "no_timer_check tsc=reliable mitigations=off cryptomgr.notests acpi=noirq")
# Translated code is found by its virtual address, so with random addresses every new process would
# have libc translated anew.
# If one CPU patches code while another runs it, QEMU can keep a half-made translation, and the
# guest dies with "Oops: int3". Booting patches much, so init.sh starts the other CPUs afterwards.
_EMULATION = "norandmaps maxcpus=1 noreplace-smp"


@dataclass(frozen=True)
class Cable:
    """One end of an Ethernet cable: a connected Unix socket, and the address of its NIC."""

    end: socket.socket
    mac: str


@dataclass(frozen=True)
class Machine:
    """What to boot. `directory` is where commands start, and all that the guest can write."""

    kernel: Kernel
    modules: Sequence[Module] = ()
    directory: Path = field(default_factory=Path.cwd)
    host_writes: bool = False  # in the directory, while the guest runs
    cpus: int = 2
    memory_mib: int = 2048
    append: str = ""
    cables: Sequence[Cable] = ()
    # The names of InfiniHost models, and the PCI addresses of this machine's own cards
    cards: Sequence[str] = ()
    passthrough: Sequence[str] = ()
    userland: Userland | None = None  # in place of this machine's programs; it must have python3


def has_kvm() -> bool:
    """Some nested hosts offer a /dev/kvm that cannot run a guest; their CPUs lack the flag."""
    return (platform.machine() == "x86_64" and os.access("/dev/kvm", os.R_OK | os.W_OK)
            and re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text()) is not None)


def command(machine: Machine, initramfs: Path, console: Path, agent: socket.socket,
            models: Sequence[hca.Model]) -> list[str]:
    installed = host.require("qemu-system-x86_64", "qemu-system-x86")
    # Five-level paging only lengthens each emulated page walk.
    accelerator, cpu, tuning = (("kvm", "host", "") if has_kvm()
                                else ("tcg", "max,la57=off", f"{_EMULATION} {_known_clock()}"))
    if machine.cards or machine.passthrough:
        # ib_mthca oopses without this, which is the default only in Debian's own kernels.
        tuning += " init_on_alloc=1"
    argv = [
        host.require("setpriv", "util-linux"), "--pdeathsig", "KILL",
        *(hca.emulator(installed) if models else [installed]),
        "-nodefaults", "-no-user-config", "-no-reboot", "-display", "none",
        "-accel", accelerator, "-cpu", cpu,
        "-smp", str(machine.cpus), "-m", str(machine.memory_mib),
        "-kernel", str(machine.kernel.image), "-initrd", str(initramfs),
        "-append", f"{_KERNEL_ARGUMENTS} {tuning} {machine.append}",
        "-chardev", f"file,id=console,path={_escape(console)}", "-serial", "chardev:console",
        "-chardev", f"socket,id=agent,fd={agent.fileno()}",
        "-device", "virtio-serial-pci,max_ports=2", "-device", "virtserialport,chardev=agent",
        *_share("root", Path("/"), writable=False),
    ]
    if machine.directory != Path("/"):
        argv += _share("directory", machine.directory, writable=True)
    for number, cable in enumerate(machine.cables):
        argv += ["-netdev", f"socket,id=cable{number},fd={cable.end.fileno()}",
                 "-device", f"virtio-net-pci,netdev=cable{number},mac={cable.mac},romfile="]
    if models:
        # A model reaches the guest's memory by mapping it.
        argv += ["-object", f"memory-backend-memfd,id=memory,size={machine.memory_mib}M,share=on",
                 "-machine", "memory-backend=memory"]
    for model in models:
        argv += model.qemu_arguments()
    for address in machine.passthrough:
        argv += ["-device", f"vfio-pci,host={address}"]
    return argv


def _known_clock() -> str:
    """An emulated TSC is the host's, and a guest that measures it on a busy host can be far out.

    On x86 the host's BogoMIPS are twice its TSC's rate in MHz, whatever the cores' present speed.
    """
    found = re.search(r"^bogomips\s*: ([\d.]+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    if found is None or platform.machine() != "x86_64":
        return ""
    return f"tsc_early_khz={round(float(found[1]) * 500)}"


def _share(tag: str, path: Path, writable: bool) -> list[str]:
    return ["-fsdev", f"local,id={tag},path={_escape(path)},security_model=none,multidevs=remap,"
                      f"readonly={'off' if writable else 'on'}",
            "-device", f"virtio-9p-pci,fsdev={tag},mount_tag={tag}"]


def _escape(path: Path) -> str:
    return str(path).replace(",", ",,")
