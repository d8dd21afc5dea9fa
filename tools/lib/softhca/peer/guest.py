# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""IP packets through a guest's netdev."""

from softhca.lab.device import Netdev
from softhca.lab.shell import CommandFailed, Shell
from softhca.peer import interface


class GuestInterface:
    """It lasts until it is closed or the netdev goes, so many tests can share one."""

    def __init__(self, netdev: Netdev) -> None:
        self._guest = netdev.shell.guest
        self._relay = Shell(self._guest, netdev.shell.netns).start(
            "/usr/bin/python3", "-IS", interface.__file__, netdev.name, stdin=None)
        self._relay.wait_for_output("ready\n", timeout=60)
        self._taken = len("ready\n")

    def __enter__(self) -> "GuestInterface":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._relay.process.close_input()

    def send(self, *packets: bytes) -> None:
        self._relay.process.write("".join(f"{packet.hex()}\n" for packet in packets).encode())

    def receive(self, timeout: float) -> bytes | None:
        def line_end() -> int:
            return self._relay.stdout.find("\n", self._taken) + 1

        self._guest.wait_until(lambda: line_end() or self._relay.status is not None, timeout)
        if end := line_end():
            start, self._taken = self._taken, end
            return bytes.fromhex(self._relay.stdout[start:end])
        if self._relay.status is not None:
            raise CommandFailed(f"the relay has ended:\n{self._relay.stderr}")
        return None
