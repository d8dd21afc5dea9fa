# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Running commands on a target and collecting what they print."""

import json
import shlex
import signal
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from softhca import Error
from softhca.vm import protocol
from softhca.vm.target import Target, Timeout

Word = str | int | Path
T = TypeVar("T")


class CommandFailed(Error):
    """A command ended with a status other than 0."""


class Job:
    """A command that runs or has run. Its output grows as it comes."""

    def __init__(self, shell: "Shell", argv: Sequence[Word], kind: int = protocol.SPAWN) -> None:
        self._shell = shell
        self._stdout, self._stderr = bytearray(), bytearray()
        self.process = shell.guest.spawn([str(word) for word in argv], shell.guest.environment,
                                         self._stdout.extend, self._stderr.extend,
                                         shell.netns, kind)

    def __repr__(self) -> str:
        state = "running" if self.status is None else f"status {self.status}"
        command = f"{self._shell.netns or ''}$ {shlex.join(self.process.argv)}"
        return f"{command}  [{state}]\n{self.output[-6000:]}".rstrip()

    @property
    def status(self) -> int | None:
        return self.process.status

    @property
    def stdout(self) -> str:
        return self._stdout.decode(errors="replace")

    @property
    def stderr(self) -> str:
        return self._stderr.decode(errors="replace")

    @property
    def output(self) -> str:
        return self.stdout + self.stderr

    def wait(self, timeout: float = 60, check: bool = True) -> "Job":
        """Wait for the end. With `check`, a status other than 0 raises CommandFailed."""
        limit = timeout * self._shell.slowdown
        if not self._shell.guest.wait_until(lambda: self.status is not None, limit):
            raise Timeout(f"no end after {limit:g} s:\n{self!r}")
        if check and self.status:
            raise CommandFailed(repr(self))
        return self

    def wait_for_output(self, text: str, timeout: float = 30) -> None:
        """Wait until the command has printed `text`. Pipes are buffered: see stdbuf(1)."""
        self._shell.guest.wait_until(lambda: text in self.output or self.status is not None,
                                     timeout * self._shell.slowdown)
        if text not in self.output:
            raise Timeout(f"{text!r} was not printed:\n{self!r}")

    def stop(self, how: int = signal.SIGKILL, timeout: float = 20) -> "Job":
        """Signal the command's process group and wait for its end, whatever the status."""
        self.process.signal(how)
        return self.wait(timeout, check=False)


class Shell:
    """Runs commands in one network namespace of a target: by default the initial one.

    Time-outs are in seconds on a stock kernel, and stretch on one with KASAN.
    """

    def __init__(self, guest: Target, netns: str | None = None,
                 jobs: list[Job] | None = None) -> None:
        self.guest = guest
        self.netns = netns
        self.jobs = [] if jobs is None else jobs
        self.kernel = guest.kernel_name
        self.directory = guest.directory
        self.slowdown = guest.slowdown

    def inside(self, netns: str) -> "Shell":
        return Shell(self.guest, netns, self.jobs)

    def start(self, *argv: Word, stdin: bytes | None = b"") -> Job:
        """Start a command. With stdin=None its input stays open for job.process.write()."""
        job = Job(self, argv)
        self.jobs.append(job)
        if stdin is not None:
            job.process.write(stdin)
            job.process.close_input()
        return job

    def run(self, *argv: Word, timeout: float = 60, check: bool = True, stdin: bytes = b"") -> Job:
        return self.start(*argv, stdin=stdin).wait(timeout, check)

    def sh(self, script: str, *arguments: Word, timeout: float = 60, check: bool = True) -> Job:
        """Run a shell script that stops at its first failure; `arguments` are $1, $2..."""
        return self.run("sh", "-ec", script, "sh", *arguments, timeout=timeout, check=check)

    def ip(self, *commands: str) -> None:
        """Run several ip(8) commands for the price of one process."""
        self.run("ip", "-batch", "-", stdin="".join(f"{line}\n" for line in commands).encode())

    def json(self, program: str, *arguments: Word) -> Any:
        """Run an iproute2 program and parse its answer."""
        return json.loads(self.run(program, "-j", *arguments).stdout or "[]")

    def read_files(self, *paths: str) -> dict[str, str]:
        """The text of those files that can be read. This starts no process, and so is cheap."""
        fields = Job(self, paths, protocol.READ).wait().stdout.split("\0")
        return dict(zip(fields[::2], fields[1::2]))

    def read_text(self, path: str) -> str:
        if (text := self.read_files(path).get(path)) is None:
            raise CommandFailed(f"cannot read {path}")
        return text

    def read(self, path: str) -> str:
        """A file's first line."""
        return self.read_text(path).partition("\n")[0]

    def write(self, path: str, value: Word) -> None:
        self.sh('printf "%s\\n" "$2" >"$1"', path, value)

    def until(self, what: str, probe: Callable[[], T | None], timeout: float = 20) -> T:
        """Call `probe` until it returns something true, and return that."""
        deadline = time.monotonic() + timeout * self.slowdown
        while not (found := probe()):
            if time.monotonic() > deadline:
                raise Timeout(f"gave up waiting until {what}")
            time.sleep(0.05)
        return found
