# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The programs, libraries and headers of another Debian release, on the host or in a guest.

    trixie = userland.get(["gcc", "libc6-dev", "make"])
    trixie.make(directory, "all")                  # on the host, without root
    shell.run(*trixie.command("gcc", "--version"))   # in a guest

They are unpacked into the cache. A command sees them in place of the machine's own, through
mounts in a namespace of its own, and sees all other files as usual.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from softhca import cache, host
from softhca.debian import Archive

DEBIAN_13 = ("trixie",)

# Packages do not name the essential ones among their dependencies.
_ESSENTIAL = ("bash", "coreutils", "dash", "diffutils", "findutils", "grep", "gzip", "mawk", "sed")
# Not all of /usr, since a checkout may be in /usr/src or /usr/local.
_REPLACED = ("usr/bin", "usr/sbin", "usr/lib", "usr/lib64", "usr/libexec", "usr/include",
             "usr/share", "etc/libibverbs.d")
_ALTERNATIVES = {"awk": "mawk", "cc": "gcc"}
_ENTER = 'mount --all --fstab "$1"; shift; PATH=/usr/sbin:/usr/bin exec "$@"'


@dataclass(frozen=True)
class Userland:
    root: Path

    @property
    def folders(self) -> list[str]:
        """Those that take the place of the machine's own, relative to both roots."""
        return [folder for folder in _REPLACED
                if (self.root / folder).is_dir() and Path("/", folder).is_dir()]

    def command(self, *argv: str | Path) -> list[str]:
        """The command line with which root, as in a guest, runs a program of this release."""
        return ["unshare", "--mount", "sh", "-ec", _ENTER, "sh", str(self.root / "fstab"),
                *map(str, argv)]

    def run(self, *argv: str | Path, cwd: Path | None = None) -> str:
        """Like host.run(). The host must allow user namespaces."""
        return host.run("unshare", "--map-root-user", *self.command(*argv), cwd=cwd)

    def make(self, directory: Path, *arguments: str) -> str:
        """Like host.make()."""
        jobs = len(os.sched_getaffinity(0))
        return self.run("make", "-s", f"-j{jobs}", "-C", directory, *arguments)


def get(packages: Sequence[str], suites: Sequence[str] = DEBIAN_13) -> Userland:
    """Return `packages` and all that they need, fetched on first use.

    A package comes from a later suite, such as the backports, if it is named PACKAGE/SUITE.
    """
    wanted = sorted({*_ESSENTIAL, *packages})

    def fill(root: Path) -> None:
        Archive(*suites).unpack_with_dependencies(wanted, root)
        _configure(root)

    name = f"{suites[0]}-{cache.digest(repr((tuple(suites), wanted)))}"
    return Userland(cache.entry(cache.root() / "userlands" / name, fill))


def _configure(root: Path) -> None:
    """Do the little that is missed of the packages' installation scripts, which never run."""
    def escaped(path: Path) -> str:
        return "".join(f"\\{ord(char):03o}" if char in " \t\n\\" else char for char in str(path))

    (root / "fstab").write_text("".join(f"{escaped(root / folder)} /{folder} none bind,ro\n"
                                        for folder in Userland(root).folders))
    for name, program in _ALTERNATIVES.items():
        if (root / "usr/bin" / program).exists():
            (root / "usr/bin" / name).symlink_to(program)
    # An emulated guest would take many seconds to compile these at each start of Python.
    libraries = sorted(root.glob("usr/lib/python3.*"))
    if libraries:
        Userland(root).run("python3", "-m", "compileall", "-q", *libraries)
