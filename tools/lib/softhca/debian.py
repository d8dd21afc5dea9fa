# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Unpacking Debian packages without installing them, and without root."""

import re
import tempfile
from pathlib import Path

from softhca import Error, cache, host

_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


class Archive:
    """Debian's archive, seen through freshly fetched lists of our own.

    Without `suites` these are the machine's configured apt sources. With them they are those
    suites on the machine's Debian mirror: their packages, or with `source` their source packages.
    The packages of a `foreign` architecture are there too, as NAME:ARCHITECTURE.
    """

    def __init__(self, *suites: str, source: bool = False, foreign: str = "") -> None:
        if not Path("/etc/debian_version").exists():
            raise Error("guest kernels come from Debian's archive, so this needs a Debian host")
        kind = "deb-src" if source else "deb"
        words = ["apt", *([kind, *suites] if suites else []), foreign]
        self._state = cache.root() / "-".join(filter(None, words))
        self._options = [f"Dir::State::Lists={self._state}/lists", f"Dir::Cache={self._state}"]
        if foreign:
            self._options.append(f"APT::Architectures={foreign}")
        with cache.locked(self._state):
            (self._state / "lists/partial").mkdir(parents=True, exist_ok=True)
            if suites:
                self._use_only(kind, suites)
            host.progress(f"reading the package lists of {' '.join(['Debian', *suites])}")
            self._apt("apt-get", "update")

    def _use_only(self, kind: str, suites: tuple[str, ...]) -> None:
        mirror = Archive()._mirror()
        sources = self._state / "sources.list"
        sources.write_text("".join(f"{kind} [signed-by={_KEYRING}] {mirror} {suite} main\n"
                                   for suite in suites))
        # What the machine has installed or pinned belongs to another release.
        self._options += [f"Dir::Etc::SourceList={sources}", "Dir::Etc::SourceParts=/dev/null",
                          "Dir::Etc::Preferences=/dev/null", "Dir::Etc::PreferencesParts=/dev/null",
                          "Dir::State::Status=/dev/null", f"Dir::State={self._state}"]

    def _mirror(self) -> str:
        mirrors = self._apt("apt-get", "indextargets", "--format", "$(REPO_URI)",
                            "Origin: Debian", "Label: Debian").split()
        if not mirrors:
            raise Error("apt's sources name no mirror of Debian's main archive")
        return mirrors[0]

    def sources(self) -> list[str]:
        """Lines for a sources.list that names Debian's own suites among these."""
        lines = self._apt("apt-get", "indextargets", "--format", "deb $(REPO_URI) $(RELEASE) main",
                          "Origin: Debian")
        return sorted(set(lines.splitlines()))

    def dependencies(self, package: str, prefix: str | tuple[str, ...]) -> list[str]:
        """Name the direct dependencies of a package that start with a prefix."""
        listing = self._apt("apt-cache", "depends", package)
        names = re.findall(r"Depends: <?([^\s>]+)", listing)
        found = [name for name in names if name.startswith(prefix)]
        if not found:
            raise Error(f"apt's sources offer no usable {package}; Debian 12 has it in its "
                        "main and security suites")
        return found

    def newest(self, prefix: str, rest: str) -> str:
        """Of the packages named `prefix` and a match of `rest`, that with the highest numbers."""
        names = [name for name in self._apt("apt-cache", "pkgnames", prefix).split()
                 if re.fullmatch(rest, name.removeprefix(prefix))]
        if not names:
            raise Error(f"Debian's archive no longer has a suitable {prefix}*")
        return max(names, key=lambda name: [int(number) for number in re.findall(r"\d+", name)])

    def unpack(self, packages: list[str], directory: Path) -> None:
        with tempfile.TemporaryDirectory(dir=directory) as downloads:
            for package in packages:
                host.progress(f"fetching {package}")
                self._apt("apt-get", "download", package, cwd=Path(downloads))
            _extract(Path(downloads), directory)

    def unpack_with_dependencies(self, packages: list[str], directory: Path) -> None:
        """For an archive of given suites, where no package counts as installed."""
        with tempfile.TemporaryDirectory(dir=directory) as downloads:
            (Path(downloads) / "partial").mkdir()
            host.progress(f"fetching {' '.join(packages)} and all that they need")
            self._apt("apt-get", f"-oDir::Cache::Archives={downloads}", "-oDebug::NoLocking=true",
                      "install", "--download-only", "--no-install-recommends", "--yes", *packages)
            _extract(Path(downloads), directory)

    def unpack_source(self, package: str, directory: Path) -> None:
        """Unpack a package's upstream source, without Debian's patches."""
        with tempfile.TemporaryDirectory(dir=directory) as downloads:
            host.progress(f"fetching the source of {package}")
            self._apt("apt-get", "source", "--download-only", package, cwd=Path(downloads))
            tarball = next(path for path in Path(downloads).glob("*.orig.tar.*")
                           if path.suffix != ".asc")
            host.run("tar", "--extract", "--no-same-owner", "--strip-components=1",
                     "--file", tarball, "--directory", directory)

    def _apt(self, program: str, *arguments: str, cwd: Path | None = None) -> str:
        return host.run(program, "-q", *(f"-o{option}" for option in self._options), *arguments,
                        cwd=cwd)


def _extract(downloads: Path, directory: Path) -> None:
    host.progress(f"unpacking into {directory}")
    for deb in sorted(downloads.glob("*.deb")):
        host.run("dpkg-deb", "--extract", deb, directory)
