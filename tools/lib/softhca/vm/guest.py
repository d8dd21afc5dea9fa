# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A running guest."""

import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path

from softhca import Error
from softhca.vm import console, hca, initramfs, protocol, qemu
from softhca.vm.target import Target, TargetDied

BOOT_TIMEOUT = 300.0

_KASAN_SLOWDOWN = 5
_ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root", "LC_ALL": "C.UTF-8"}


class Guest(Target):
    """Boots on creation, runs commands as root, and is destroyed on closing."""

    def __init__(self, machine: qemu.Machine, boot_timeout: float = BOOT_TIMEOUT) -> None:
        self.machine = machine
        self.slowdown = _KASAN_SLOWDOWN if machine.kernel.has("KASAN") else 1
        self.models: list[hca.Model] = []
        super().__init__(machine.kernel.name, machine.directory, _ENVIRONMENT, boot_timeout)

    def kernel_log(self, timeout: float = 30) -> list[str]:
        """Return all that the kernel has logged up to now.

        The console lags behind printk, so this logs a mark and waits to see it come out.
        """
        mark = f"{console.MARK}{next(self._numbers)}"
        self.send(protocol.MARK, 0, mark.encode())
        deadline = time.monotonic() + timeout
        while not self._console.has_mark(mark):
            self.wait_until(lambda: False, 0.005)
            if time.monotonic() > deadline:
                raise TargetDied(self._explain("no longer answers"))
        return self._console.lines()

    def blocked_tasks(self) -> str:
        """Describe the tasks in uninterruptible sleep, or else why the guest cannot."""
        try:
            known = len(self.kernel_log(timeout=5))
            argv = ["/bin/sh", "-c", "echo w >/proc/sysrq-trigger"]
            self.spawn(argv, {}, len, len).wait(10)
            return "\n".join(self.kernel_log(timeout=10)[known:])
        except Error as error:
            return str(error)

    def _launch(self, resources: ExitStack, agent: socket.socket) -> None:
        files = Path(resources.enter_context(tempfile.TemporaryDirectory(prefix="softhca-vm-")))
        machine = self.machine
        initramfs.write(files / "initramfs", machine)
        self._console = console.Console(files / "console")
        self._qemu_log = files / "qemu"
        with self._qemu_log.open("w") as log, ExitStack() as ends:
            if machine.cards:
                near, far = (ends.enter_context(end) for end in socket.socketpair())
                self.models = hca.start(machine.cards, files, far, resources)
                machine = replace(machine, cables=[*machine.cables, qemu.Cable(near, hca.NIC_MAC)])
            emulator = subprocess.Popen(
                qemu.command(machine, files / "initramfs", files / "console", agent, self.models),
                pass_fds=[agent.fileno(), *(cable.end.fileno() for cable in machine.cables)],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)
        resources.callback(emulator.wait)
        resources.callback(emulator.kill)
        for model in self.models:
            model.watch(emulator.kill)

    def _explain(self, predicate: str) -> str:
        parts = [f"the guest {predicate}"]
        with suppress(FileNotFoundError):
            lines = self._console.lines()
            parts += [model.obituary() for model in self.models]
            parts += [self._qemu_log.read_text().strip(),
                      console.report(lines) or "\n".join(lines[-30:])]
        return "\n".join(filter(None, parts))
