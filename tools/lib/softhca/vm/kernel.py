# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The kernels that modules are built for and guests boot. They are never installed."""

import argparse
import re
from dataclasses import dataclass
from pathlib import Path

from softhca import cache, host, userland
from softhca.vm import debug_kernel, kconfig, own_kernel, stock_kernel

NAMES = (*(name for name, stock in stock_kernel.ALL.items() if not stock.cannot_boot), "debug")
BUILD_ONLY = tuple(name for name in stock_kernel.ALL if name not in NAMES)
DEFAULT = "6.12"


@dataclass(frozen=True)
class Kernel:
    """A kernel laid out under `root` as it would be installed under /.

    `toolchain` names the packages of Debian 13 that build its modules, if this machine's cannot.
    """

    name: str
    root: Path
    release: str
    toolchain: tuple[str, ...] = ()

    @property
    def image(self) -> Path:
        return self.root / "boot" / f"vmlinuz-{self.release}"

    @property
    def modules(self) -> Path:
        return self.root / "lib/modules" / self.release

    @property
    def headers(self) -> Path:
        return (self.modules / "build").resolve()

    def has(self, option: str) -> bool:
        """Whether CONFIG_`option` is built in, or a module."""
        return option in kconfig.enabled(self.headers)

    def make(self, *arguments: str) -> str:
        if not self.toolchain:
            host.require("gcc", "gcc")
            return host.make(self.headers, *arguments)
        tools = userland.get(self.toolchain)
        # The cross assembler's folder is not mounted, since this machine may have none by its name.
        return tools.make(self.headers, f"COMPILER_PATH={tools.root}/usr/aarch64-linux-gnu/bin",
                          *arguments)

    def strip(self, module: Path, stripped: Path) -> None:
        argv = ["aarch64-linux-gnu-strip" if self.has("ARM64") else "strip",
                "--strip-debug", "-o", str(stripped), str(module)]
        if self.toolchain:
            userland.get(self.toolchain).run(*argv)
        else:
            host.run(*argv)


def version_of(release: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", release)[:2]))


def get(name: str) -> Kernel:
    """Return the kernel that buildable() has named, fetching or building it on first use."""
    kernels = cache.root() / "kernels"
    toolchain: tuple[str, ...] = ()
    if stock := stock_kernel.ALL.get(name):
        root, toolchain = cache.entry(kernels / name, stock.unpack), stock.toolchain
    elif name == "debug":
        root = cache.entry(kernels / f"debug-{debug_kernel.fingerprint()}", debug_kernel.build)
    else:
        root = own_kernel.lay_out(Path(name), kernels / f"own-{cache.digest(name)}")
    return Kernel(name, root, next((root / "lib/modules").iterdir()).name, toolchain)


def buildable(text: str) -> str:
    """For argparse: a kernel's name, or the path of a tree where one has been built."""
    if text in NAMES or text in BUILD_ONLY:
        return text
    if not text or not Path(text).is_dir():
        raise argparse.ArgumentTypeError(
            f"{text!r} is none of {', '.join(NAMES)}, and no directory of a kernel build")
    return str(Path(text).resolve())


def bootable(text: str) -> str:
    """The same, for a guest."""
    if text in BUILD_ONLY:
        raise argparse.ArgumentTypeError(
            f"{text} is only for `make module`: {stock_kernel.ALL[text].cannot_boot}")
    return buildable(text)
