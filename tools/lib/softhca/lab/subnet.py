# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""InfiniBand ports, OpenSM, and subnets made of them. Lab builds them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from softhca.lab import Unsupported
from softhca.lab.device import Device, Pair
from softhca.lab.shell import Job, Shell, Word
from softhca.vm.target import Timeout

# A standby gives up on its master after 3 s instead of 40.
_QUICK_OPENSM: dict[str, Word] = {
    "sminfo_polling_timeout": 1000,
    "polling_retry_number": 3,
    "log_file": "stdout",
    "force_log_flush": "TRUE",
}

_START_OPENSM = """
mkdir -p "$1"
printf %s "$2" >"$1/opensm.conf"
printf %s "$3" >"$1/partitions.conf"
OSM_CACHE_DIR=$1 OSM_TMP_DIR=$1 exec opensm --config "$1/opensm.conf"
"""

DEFAULT_PARTITIONS = "Default=0x7fff, ipoib : ALL=full;\n"


@dataclass(frozen=True)
class Port(Device):
    """A device with one InfiniBand port. Its netdev's addresses serve programs' own sockets."""

    @property
    def settings(self) -> str:
        """The directory of `fabric`, `peers`, `topology` and `link` in sysfs."""
        return f"/sys/class/infiniband/{self.name}/softhca"

    @property
    def _root(self) -> Shell:
        """Every namespace shows the device, and entering another takes time."""
        return Shell(self.shell.guest, jobs=self.shell.jobs)

    def gid_index(self, address: str | None = None) -> int:
        return 0

    def gid_option(self, flag: str, address: str | None = None) -> list[Word]:
        return []

    def lid(self) -> int:
        return int(self._root.read(f"{self.port}/lid"), 16)

    def guid(self) -> int:
        return int(self._root.read(f"{self.port}/gids/0").replace(":", "")[16:], 16)

    def link(self) -> dict[str, str]:
        """The port's role, and where it is plugged in."""
        text = self._root.read_text(f"{self.settings}/link")
        return dict(re.findall(r"^(\w+): (.*)$", text, re.MULTILINE))

    def configure(self, **settings: Word) -> None:
        for name, value in settings.items():
            self._root.write(f"{self.settings}/{name}", value)

    def tool(self, program: Word, *arguments: Word, timeout: float = 60,
             check: bool = True) -> Job:
        """Run a program that takes its adapter after -C, as those of infiniband-diags do."""
        return self._root.run(program, "-C", self.name, *arguments, timeout=timeout, check=check)


def wait_for_state(ports: Sequence[Port], *wanted: str, timeout: float = 40) -> None:
    """Wait until each port, of any guest, is in one of the `wanted` states."""
    for guest in dict.fromkeys(port.shell.guest for port in ports):
        shell = Shell(guest)
        paths = [f"{port.port}/state" for port in ports if port.shell.guest is guest]

        def others() -> list[str]:
            states = shell.read_files(*paths)
            return [f"{path}: {state}" for path in paths
                    if (state := states.get(path, "gone").split()[-1]) not in wanted]

        try:
            shell.until("the ports change state", lambda: not others(), timeout)
        except Timeout:
            raise Timeout(f"these ports are not {' or '.join(wanted)}: {others()}") from None


def opensm_command(port: Port, directory: str, partitions: str,
                   options: Mapping[str, Word]) -> list[Word]:
    """OpenSM on `port`, with its log on standard output and all its files in `directory`."""
    settings: dict[str, Word] = {
        "guid": f"{port.guid():#x}", "dump_files_dir": directory,
        "partition_config_file": f"{directory}/partitions.conf", **_QUICK_OPENSM, **options}
    text = "".join(f"{name} {value}\n" for name, value in settings.items())
    return ["sh", "-ec", _START_OPENSM, "sh", directory, text, partitions]


@dataclass(frozen=True)
class Subnet:
    """Active ports, and the OpenSM that runs on the first of them if the lab started it."""

    ports: Sequence[Port]
    own_manager: Job | None = None

    @property
    def opensm(self) -> Job:
        if self.own_manager is None:
            raise Unsupported("the subnet's manager is not the lab's")
        return self.own_manager

    @property
    def pair(self) -> Pair:
        """The last two ports: in a subnet of three, neither runs OpenSM."""
        return Pair(self.ports[-2], self.ports[-1])

    def wait_until_up(self, timeout: float = 60) -> "Subnet":
        try:
            wait_for_state(self.ports, "ACTIVE", timeout=timeout)
        except Timeout as error:
            raise Timeout(f"{error}\n{self.opensm!r}") from None
        self.opensm.wait_for_output("SUBNET UP")
        return self
