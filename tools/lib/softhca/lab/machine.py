# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""This machine as a target."""

import os
import socket
import subprocess
import sys
import warnings
from contextlib import ExitStack, suppress
from pathlib import Path

import softhca
from softhca import Error, host
from softhca.lab.shell import Shell
from softhca.vm.target import Target

_AGENT = ("import sys; sys.path.append(sys.argv[1]); "
          "import softhca.vm.agent as a; a.Agent(0).serve()")
_START_TIMEOUT = 60
_LOG_RECORD_BYTES = 8192

_BLOCKED_TASKS = r"""
for stat in $(grep -slE '^[0-9]+ .*\) D ' /proc/[0-9]*/stat); do
    cat "$stat" "${stat%stat}stack" || :
done
"""


class LocalMachine(Target):
    """Runs commands on this machine, as the caller and with the caller's environment."""

    def __init__(self, directory: Path) -> None:
        self._log: int | None = None
        self._lines: list[str] = []
        super().__init__("host", directory, {**host.environment(), "LC_ALL": "C.UTF-8"},
                         _START_TIMEOUT)

    def kernel_log(self) -> list[str]:
        if self._log is None:
            warnings.warn(f"the kernel's log is not checked: {self._log_error}")
        with suppress(BlockingIOError):
            while self._log is not None:
                try:
                    record = os.read(self._log, _LOG_RECORD_BYTES).decode(errors="replace")
                    self._lines.append(record.partition(";")[2].partition("\n")[0])
                except BrokenPipeError:
                    self._lines.append("(some lines were overwritten before they were read)")
        return self._lines.copy()

    def blocked_tasks(self) -> str:
        try:
            return Shell(self).sh(_BLOCKED_TASKS, timeout=10).stdout
        except Error as error:
            return str(error)

    def _launch(self, resources: ExitStack, agent: socket.socket) -> None:
        try:
            self._log = os.open("/dev/kmsg", os.O_RDONLY | os.O_NONBLOCK)
        except OSError as error:
            self._log_error = error
        else:
            resources.callback(os.close, self._log)
            os.lseek(self._log, 0, os.SEEK_END)
        # In a session of its own, it outlives an interrupt for long enough to kill its commands.
        process = subprocess.Popen(
            [sys.executable, "-ISB", "-c", _AGENT, str(Path(softhca.__file__).parents[1])],
            stdin=agent.fileno(), cwd=self.directory, start_new_session=True)
        resources.callback(process.wait)
        resources.callback(self._agent.shutdown, socket.SHUT_RDWR)

    def _explain(self, predicate: str) -> str:
        return f"the agent on this machine {predicate}"
