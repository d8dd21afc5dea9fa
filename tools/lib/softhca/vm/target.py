# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A machine that runs commands for us through the agent, and the processes on it."""

import itertools
import os
import shlex
import socket
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from softhca import Error
from softhca.vm import protocol

Sink = Callable[[bytes], object]


class TargetDied(Error):
    """The target stopped, or no longer answers."""


class Timeout(Error):
    """Something on the target took longer than it was given."""


class Process:
    """A command on a target. `status` is None while it runs, then what a shell would report."""

    def __init__(self, target: "Target", number: int, argv: Sequence[str],
                 stdout: Sink, stderr: Sink) -> None:
        self.argv = argv
        self.status: int | None = None
        self._target = target
        self._number = number
        self._sinks = {protocol.STDOUT: stdout, protocol.STDERR: stderr}
        self._input_pending = False

    def write(self, data: bytes) -> None:
        """Feed standard input, and return when the process has taken the data or has ended."""
        if data:
            self._input_pending = True
            self._target.send(protocol.INPUT, self._number, data)
            self._target.wait_until(lambda: not self._input_pending or self.status is not None)

    def close_input(self) -> None:
        self._target.send(protocol.INPUT, self._number)

    def signal(self, signal: int) -> None:
        """Signal the process's whole group, if the process still runs."""
        self._target.send(protocol.SIGNAL, self._number, bytes([signal]))

    def wait(self, timeout: float | None = None) -> int:
        self._target.wait_until(lambda: self.status is not None, timeout)
        if self.status is None:
            raise Timeout(f"{shlex.join(self.argv)} timed out after {timeout:g} s")
        return self.status

    def deliver(self, kind: int, payload: bytes) -> None:
        if kind == protocol.EXIT:
            self.status = payload[0]
        elif kind == protocol.CONSUMED:
            self._input_pending = False
        else:
            self._sinks[kind](payload)


class Target(ABC):
    """A guest, or a real machine. close(), or the end of a `with` block, ends its commands.

    Commands start in `directory`. `environment` is what a Shell gives them.
    """

    slowdown = 1  # by which a Shell stretches its time-outs

    def __init__(self, kernel_name: str, directory: Path, environment: Mapping[str, str],
                 timeout: float) -> None:
        self.kernel_name = kernel_name
        self.directory = directory
        self.environment = dict(environment)
        self._numbers = itertools.count(1)
        self._processes: dict[int, Process] = {}
        self._changed = threading.Condition()
        self._sending = threading.Lock()
        self._ready = False
        self._stopped = False
        with ExitStack() as resources:
            self._agent, far_end = socket.socketpair()
            resources.enter_context(self._agent)
            with far_end:
                self._launch(resources, far_end)
            threading.Thread(target=self._receive, daemon=True).start()
            if not self.wait_until(lambda: self._ready, timeout):
                raise Timeout(self._explain(f"did not start in {timeout:g} s"))
            self._resources = resources.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._resources.close()

    def spawn(self, argv: Sequence[str], environment: Mapping[str, str], stdout: Sink,
              stderr: Sink, netns: str | None = None, kind: int = protocol.SPAWN) -> Process:
        """Start a command. The sinks are called from another thread as output comes."""
        number = next(self._numbers)
        process = self._processes[number] = Process(self, number, argv, stdout, stderr)
        self.send(kind, number, protocol.pack_command(
            [os.fsencode(word) for word in argv],
            {os.fsencode(name): os.fsencode(value) for name, value in environment.items()},
            os.fsencode(netns or "")))
        return process

    def send(self, kind: int, number: int, payload: bytes = b"") -> None:
        # A lost connection is reported by the next wait, with the console's last words.
        with self._sending, suppress(OSError):
            self._agent.sendall(protocol.pack(kind, number, payload))

    def wait_until(self, condition: Callable[[], object], timeout: float | None = None) -> bool:
        """Check `condition` after each message from the agent; return False on time-out."""
        with self._changed:
            self._changed.wait_for(lambda: condition() or self._stopped, timeout)
            if condition():
                return True
            if self._stopped:
                raise TargetDied(self._explain("stopped"))
            return False

    @abstractmethod
    def kernel_log(self) -> list[str]:
        """Return all that the kernel has logged since the target was made."""

    @abstractmethod
    def blocked_tasks(self) -> str:
        """Describe the tasks in uninterruptible sleep."""

    @abstractmethod
    def _launch(self, resources: ExitStack, agent: socket.socket) -> None:
        """Start the agent on that socket, and give `resources` the means to end it."""

    @abstractmethod
    def _explain(self, predicate: str) -> str:
        """Make a sentence of what the target did, and add what is known of the cause."""

    def _receive(self) -> None:
        received = bytearray()
        with suppress(OSError):
            while data := self._agent.recv(65536):
                received += data
                # A sink may block, so the lock that time-outs need is not held around it.
                for kind, number, payload in protocol.unpack(received):
                    if kind == protocol.READY:
                        self._ready = True
                    else:
                        self._processes[number].deliver(kind, payload)
                with self._changed:
                    self._changed.notify_all()
        with self._changed:
            self._stopped = True
            self._changed.notify_all()
