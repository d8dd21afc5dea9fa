# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A guest's InfiniHost models: building, starting and watching them. See docs/mthca.md."""

import json
import re
import signal
import socket
import subprocess
import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path

from softhca import Error, cache, debian, host
from softhca.vm import modules

CARDS = ("mt23108", "mt25208", "mt25204")
# The first card has a cable to each of the others, and one to the guest.
MOST_CARDS = 16
NIC_MAC = "02:02:c9:00:01:00"

_SOURCES = modules.Recipe("softhca-mthca", "rdma_sim/mthca",
                          ("rdma_sim/hca", "rdma_sim/mthca", "rdma_sim/user_types.h"))
_FIRST_QEMU_WITH_VFIO_USER = (10, 1)


def build() -> Path:
    """Bring the model up to date in a copy of its sources, and return the program."""
    host.require("gcc", "gcc")
    if not Path("/usr/include/libdeflate.h").exists():
        raise Error("libdeflate.h is missing: install the package libdeflate-dev")
    tree = cache.root() / "models" / cache.digest(str(modules.CHECKOUT))
    program = tree / _SOURCES.name
    with cache.locked(tree):
        if modules.mirror(_SOURCES, tree, invalidate=program) or not program.exists():
            host.progress("building the InfiniHost model")
            host.make(tree / _SOURCES.directory, "O=../../objects")
            (tree / "objects" / program.name).rename(program)
    return program


def emulator(installed: str) -> list[str]:
    """The words that start a QEMU with vfio-user: the `installed` one, or Debian's backport."""
    version = re.search(r"version (\d+)\.(\d+)", host.run(installed, "--version"))
    if version and tuple(map(int, version.groups())) >= _FIRST_QEMU_WITH_VFIO_USER:
        return [installed]

    def fetch(directory: Path) -> None:
        archive = debian.Archive("trixie", "trixie-backports")
        # apt takes from backports only what is named, and QEMU needs these in matching versions.
        names = ["qemu-system-x86", "qemu-system-common", "qemu-system-data", "seabios"]
        archive.unpack_with_dependencies([f"{name}/trixie-backports" for name in names], directory)

    root = cache.entry(cache.root() / "qemu", fetch)
    libraries = root / "usr/lib/x86_64-linux-gnu"
    return ["env", f"QEMU_MODULE_DIR={libraries}/qemu",
            f"{libraries}/ld-linux-x86-64.so.2", "--library-path", str(libraries),
            f"{root}/usr/bin/qemu-system-x86_64",
            "-L", f"{root}/usr/share/qemu", "-L", f"{root}/usr/share/seabios"]


class Model:
    """One running card, which waits for QEMU to connect to `socket`."""

    def __init__(self, program: Path, card: str, number: int, files: Path,
                 cables: Sequence[socket.socket]) -> None:
        self.name = f"model {number} ({card})"
        self.socket = files / f"card{number}"
        self._log = files / f"card{number}.log"
        with socket.socket(socket.AF_UNIX) as listener, self._log.open("w") as log:
            listener.bind(str(self.socket))
            listener.listen()
            self.process = subprocess.Popen(
                [host.require("setpriv", "util-linux"), "--pdeathsig", "KILL", program,
                 "--card", card, "--mac", f"02:02:c9:00:00:{number + 1:02x}",
                 f"--listener={listener.fileno()}", *(f"--cable={end.fileno()}" for end in cables)],
                pass_fds=[end.fileno() for end in (listener, *cables)],
                stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True)

    def qemu_arguments(self) -> list[str]:
        # A busy host may keep a model waiting for longer than QEMU's default allows.
        return ["-device", json.dumps({"driver": "vfio-user-pci", "x-msg-timeout": 60000,
                                       "socket": {"type": "unix", "path": str(self.socket)}})]

    def watch(self, on_death: Callable[[], None]) -> None:
        """A guest whose card is gone would hang. A model that QEMU has left ends with status 0."""
        def wait() -> None:
            if self.process.wait():
                on_death()

        threading.Thread(target=wait, daemon=True).start()

    def obituary(self) -> str:
        """Why the model died, or "" if it has not."""
        if not (status := self.process.returncode):
            return ""
        cause = (f"was killed by {signal.Signals(-status).name}" if status < 0
                 else f"ended with status {status}")
        return f"{self.name} {cause}\n{self._log.read_text(errors='replace')}".strip()


def start(cards: Sequence[str], files: Path, nic: socket.socket,
          resources: ExitStack) -> list[Model]:
    """Start models on one Ethernet segment with the cable `nic`. They end with `resources`."""
    program = build()
    models = []
    with ExitStack() as ends:
        pairs = [[ends.enter_context(end) for end in socket.socketpair()] for _ in cards[1:]]
        cables = [[nic, *(near for near, _ in pairs)], *([far] for _, far in pairs)]
        for number, card in enumerate(cards):
            model = Model(program, card, number, files, cables[number])
            resources.callback(model.process.wait)
            resources.callback(model.process.kill)
            models.append(model)
    return models
