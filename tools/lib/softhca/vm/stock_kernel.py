# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Debian's kernels, and the unpacking of their packages."""

from dataclasses import dataclass
from pathlib import Path

from softhca import host, userland
from softhca.debian import Archive

_BACKPORTS = (*userland.DEBIAN_13, "trixie-backports")
# The libraries are for the programs of linux-kbuild, and Perl is for 6.12's kernel-doc at W=1.
_KBUILD_PACKAGES = ("make", "libelf1t64", "libssl3t64", "perl")


@dataclass(frozen=True)
class Stock:
    """`flavour` ends the packages' names. Without `suites` they are in the machine's sources."""

    series: str
    flavour: str
    suites: tuple[str, ...] = ()

    @property
    def cannot_boot(self) -> str:
        if self.flavour == "arm64":
            return "guests are x86-64"
        if self.flavour == "cloud-amd64":
            return "Debian's cloud kernels have no 9p, through which a guest sees your files"
        return ""

    @property
    def toolchain(self) -> tuple[str, ...]:
        compiler = "gcc-aarch64-linux-gnu" if self.flavour == "arm64" else "gcc"
        return (compiler, *_KBUILD_PACKAGES) if self.suites else ()

    def unpack(self, root: Path) -> None:
        depmod = host.require("depmod", "kmod")
        foreign = "arm64" if self.flavour == "arm64" else ""
        archive = Archive(*self.suites, foreign=foreign)
        release = self._release(archive)
        headers = f"linux-headers-{release}" + (foreign and f":{foreign}")
        # Kbuild's programs run on this machine, whatever the kernel is for.
        support = [name.partition(":")[0]
                   for name in archive.dependencies(headers, ("linux-headers-", "linux-kbuild-"))]
        archive.unpack([headers, *support, *self._image_packages(release)], root)
        if not (root / "lib").exists():
            (root / "lib").symlink_to("usr/lib")
        _relocate_headers(root, release)
        if not self.cannot_boot:
            if self.suites:
                (root / "boot").mkdir(exist_ok=True)
                (root / f"boot/vmlinuz-{release}").symlink_to(
                    f"../lib/modules/{release}/vmlinuz.unsigned")
            host.run(depmod, "--basedir", root, release)

    def _release(self, archive: Archive) -> str:
        """It changes with each Debian update."""
        if self.suites:
            # The meta-packages of the backports go on to each new series.
            return archive.newest(f"linux-headers-{self.series}.", rf"\d+\+deb\d+-{self.flavour}"
                                  ).removeprefix("linux-headers-")
        meta = "linux-image" if self.series == "6.1" else f"linux-image-{self.series}"
        return archive.dependencies(f"{meta}-{self.flavour}", "linux-image-"
                                    )[0].removeprefix("linux-image-")

    def _image_packages(self, release: str) -> list[str]:
        parts = ("base", "binary-unsigned", "modules") if self.suites else ("image",)
        return [] if self.cannot_boot else [f"linux-{part}-{release}" for part in parts]


ALL = {
    **{series + suffix: Stock(series, flavour, suites)
       for series, suites in (("6.1", ()), ("6.12", ()), ("7.3", _BACKPORTS))
       for suffix, flavour in (("", "amd64"), ("-rt", "rt-amd64"), ("-cloud", "cloud-amd64"))},
    "6.12-arm64": Stock("6.12", "arm64", userland.DEBIAN_13),
    "7.3-arm64": Stock("7.3", "arm64", _BACKPORTS),
}


def _relocate_headers(root: Path, release: str) -> None:
    """Point the absolute paths in Debian's header packages into `root`."""
    for link in (root / "lib/modules" / release).iterdir():
        if link.is_symlink() and link.readlink().is_absolute():
            target = root / link.readlink().relative_to("/")
            link.unlink()
            link.symlink_to(target)
    makefile = root / f"usr/src/linux-headers-{release}/Makefile"
    makefile.write_text(makefile.read_text().replace("/usr/src/", f"{root}/usr/src/"))
