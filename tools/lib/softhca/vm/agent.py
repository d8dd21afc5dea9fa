# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Runs commands for a Target: as process 1 of a guest, or as a child on a real machine.

Under emulation each import adds to the boot time, so this file keeps to low-level modules.
"""

import _thread
import fcntl
import os
import select
import signal
import time

from softhca.vm import protocol

_CHUNK = 32768


class Agent:
    def __init__(self, port: int) -> None:
        self._port = port
        self._sending = _thread.allocate_lock()
        self._received = bytearray()
        self._pids: dict[int, int] = {}                 # process number -> pid
        self._inputs: dict[int, int] = {}               # process number -> pipe
        self._unwritten: dict[int, bytes] = {}          # process number -> pending input
        self._outputs: dict[int, tuple[int, int]] = {}  # pipe -> message kind, process number

    def serve(self) -> None:
        """Obey until the other end has gone, and then kill the commands that still run."""
        try:
            self._serve()
        except ConnectionError:
            pass
        finally:
            for pid in self._pids.values():
                os.killpg(pid, signal.SIGKILL)

    def _serve(self) -> None:
        child_ended, wakeup = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(wakeup, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self._send(protocol.READY, 0)
        while True:
            waiting = {self._inputs[number]: number for number in self._unwritten}
            readable, writable, _ = select.select(
                [self._port, child_ended, *self._outputs], waiting, [])
            for pipe in writable:
                self._write_input(waiting[pipe])
            for pipe in self._outputs.keys() & readable:
                self._forward(pipe, _CHUNK)
            if child_ended in readable:
                os.read(child_ended, _CHUNK)
                self._reap()
            if self._port in readable:
                if not (data := os.read(self._port, _CHUNK)):
                    return
                self._received += data
                for message in protocol.unpack(self._received):
                    self._obey(*message)

    def _obey(self, kind: int, number: int, payload: bytes) -> None:
        if kind == protocol.SPAWN:
            self._spawn(number, *protocol.unpack_command(payload))
        elif kind == protocol.READ:
            # A file in sysfs can block, and the agent must go on answering.
            paths, _, netns = protocol.unpack_command(payload)
            _thread.start_new_thread(self._read, (number, paths, netns))
        elif kind == protocol.INPUT and number in self._inputs:
            if payload:
                self._unwritten[number] = payload
            else:
                self._close_input(number)
        elif kind == protocol.SIGNAL and number in self._pids:
            os.killpg(self._pids[number], payload[0])
        elif kind == protocol.MARK:
            with open("/dev/kmsg", "wb", buffering=0) as log:
                log.write(b"<2>" + payload + b"\n")

    def _spawn(self, number: int, argv: list[bytes], environment: dict[bytes, bytes],
               netns: bytes) -> None:
        stdin, stdout, stderr = os.pipe(), os.pipe(), os.pipe()
        theirs = (stdin[0], stdout[1], stderr[1])
        for ours in (stdin[1], stdout[0], stderr[0]):
            os.set_blocking(ours, False)
        self._inputs[number] = stdin[1]
        self._outputs[stdout[0]] = (protocol.STDOUT, number)
        self._outputs[stderr[0]] = (protocol.STDERR, number)
        # posix_spawnp() searches the PATH of its caller.
        os.putenv(b"PATH", environment.get(b"PATH", b""))
        failures: list[Exception] = []
        started = _thread.allocate_lock()

        def start() -> None:
            try:
                _enter(netns)
                self._pids[number] = os.posix_spawnp(
                    argv[0], argv, environment, setsid=True,
                    setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),
                    file_actions=[(os.POSIX_SPAWN_DUP2, fd, to) for to, fd in enumerate(theirs)])
            except Exception as error:  # or the host would wait for ever
                failures.append(error)
            finally:
                started.release()

        started.acquire()
        if netns:
            _thread.start_new_thread(start, ())
        else:
            start()
        started.acquire()
        for error in failures:
            self._send(protocol.STDERR, number, os.fsencode(f"softhca: {error}\n"))
            self._finish(number, 127 if isinstance(error, FileNotFoundError) else 126)
        for pipe in theirs:
            os.close(pipe)

    def _read(self, number: int, paths: list[bytes], netns: bytes) -> None:
        status = 0
        try:
            _enter(netns)
            self._send(protocol.STDOUT, number, b"".join(map(_entry, paths)))
        except Exception as error:
            self._send(protocol.STDERR, number, os.fsencode(f"softhca: {error}\n"))
            status = 1
        self._send(protocol.EXIT, number, bytes([status]))

    def _write_input(self, number: int) -> None:
        data = self._unwritten.pop(number)
        try:
            rest = data[os.write(self._inputs[number], data):]
        except BrokenPipeError:
            self._close_input(number)
            return
        if rest:
            self._unwritten[number] = rest
        else:
            self._send(protocol.CONSUMED, number)

    def _close_input(self, number: int) -> None:
        self._unwritten.pop(number, None)
        if number in self._inputs:
            os.close(self._inputs.pop(number))

    def _forward(self, pipe: int, limit: int) -> None:
        try:
            data = os.read(pipe, limit)
        except BlockingIOError:
            return
        if data:
            self._send(*self._outputs[pipe], data)
        else:
            del self._outputs[pipe]
            os.close(pipe)

    def _reap(self) -> None:
        """Collect every ended child, and the orphans that fall to process 1."""
        numbers = {pid: number for number, pid in self._pids.items()}
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return
            if not pid:
                return
            if pid in numbers:
                code = os.waitstatus_to_exitcode(status)
                self._finish(numbers[pid], code if code >= 0 else 128 - code)

    def _finish(self, number: int, status: int) -> None:
        # A daemon may hold the pipes open for ever, so take what they hold now and do not wait.
        for pipe, (_, owner) in list(self._outputs.items()):
            if owner == number:
                self._forward(pipe, fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ))
        self._pids.pop(number, None)
        self._close_input(number)
        self._send(protocol.EXIT, number, bytes([status]))

    def _send(self, kind: int, number: int, payload: bytes = b"") -> None:
        data = protocol.pack(kind, number, payload)
        with self._sending:
            while data:
                data = data[os.write(self._port, data):]


def _enter(netns: bytes) -> None:
    if netns:
        from softhca.vm.netns import enter
        enter(netns)


def _entry(path: bytes) -> bytes:
    # /proc/net shows the namespace of the process's first thread.
    actual = b"/proc/thread-self" + path[5:] if path.startswith(b"/proc/net/") else path
    try:
        with open(actual, "rb", buffering=0) as file:
            return b"%s\0%s\0" % (path, file.read().replace(b"\0", b""))
    except OSError:
        return b""


def main(directory: str) -> None:
    os.chdir(directory)
    while not (ports := [name for name in os.listdir("/dev") if name.startswith("vport")]):
        time.sleep(0.01)
    Agent(os.open(f"/dev/{ports[0]}", os.O_RDWR)).serve()
