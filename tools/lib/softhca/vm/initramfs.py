# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The initial file system of a guest: busybox, init.sh and the modules that it needs."""

import lzma
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from softhca import Error, host
from softhca.vm import modules
from softhca.vm.kernel import Kernel, version_of
from softhca.vm.qemu import Machine

_BOOT_MODULES = ("virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay")


def _caching(machine: Machine) -> str:
    """How the guest mounts its directory.

    Writable mappings need a cache. With one, kernels from 6.4 place an append by their own idea of
    the file's size, which a stat() can set back, unless they never ask the host for it again.
    """
    if machine.host_writes:
        return "cache=none"
    return "cache=mmap" if version_of(machine.kernel.release) < (6, 4) else "cache=loose,directio"


def write(archive: Path, machine: Machine) -> None:
    kernel, extra = machine.kernel, machine.modules
    busybox = _static_busybox()
    settings = {
        "directory": machine.directory,
        "caching": _caching(machine),
        "module_index": modules.index(kernel, extra),
        "userland": machine.userland.root if machine.userland else "",
        "replaced": " ".join(machine.userland.folders if machine.userland else ()),
        "python": "/usr/bin/python3" if machine.userland else Path(sys.executable).resolve(),
        "library": Path(__file__).resolve().parents[2],
    }
    with tempfile.TemporaryDirectory(dir=archive.parent) as staging:
        root = Path(staging)
        for name in ("bin", "boot-modules", "extra"):
            (root / name).mkdir()
        shutil.copy(busybox, root / "bin/busybox")
        shutil.copy(Path(__file__).with_name("init.sh"), root / "init")
        (root / "init").chmod(0o755)
        (root / "settings").write_bytes(os.fsencode("".join(
            f"{name}={shlex.quote(str(value))}\n" for name, value in settings.items())))
        for order, path in enumerate(_boot_modules(kernel)):
            image = path.read_bytes()
            (root / f"boot-modules/{order:02}.ko").write_bytes(
                lzma.decompress(image) if path.suffix == ".xz" else image)
        for module in extra:
            (root / f"extra/{module.name}.ko").write_bytes(module.image)
        names = sorted(str(path.relative_to(root)) for path in root.rglob("*"))
        host.run(busybox, "cpio", "-o", "-H", "newc", "-R", "0:0", "-F", archive,
                 cwd=root, stdin="\n".join(names))


def _static_busybox() -> str:
    busybox = host.require("busybox", "busybox-static")
    if "INTERP" in host.run(host.require("readelf", "binutils"), "--program-headers", busybox):
        raise Error(f"{busybox} is dynamically linked: install the package busybox-static")
    return busybox


def _boot_modules(kernel: Kernel) -> list[Path]:
    """The files of those boot modules that are not built in, in loading order."""
    plan = host.run(host.require("modprobe", "kmod"), "--config", os.devnull, "--dirname",
                    kernel.root, "--set-version", kernel.release, "--show-depends", "--all",
                    *_BOOT_MODULES)
    steps = dict.fromkeys(line.strip() for line in plan.splitlines())
    return [Path(step.removeprefix("insmod ")) for step in steps if step.startswith("insmod ")]
