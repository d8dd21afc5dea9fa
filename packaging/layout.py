# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The files of an installation: collected first, and then written with the means to remove them."""

import os
from dataclasses import dataclass
from pathlib import Path

from softhca import Error, host


@dataclass(frozen=True)
class File:
    content: bytes
    executable: bool = False

    @staticmethod
    def copy(source: Path) -> "File":
        return File(source.read_bytes(), bool(source.stat().st_mode & 0o100))


class Layout:
    """Paths are those of the running system. `root`, the DESTDIR, is put before them on writing.

    `home` and the `trees` are ours alone, and are removed whole.
    """

    def __init__(self, root: Path, home: Path) -> None:
        self.root = root
        self.home = home
        self.files: dict[Path, File] = {}
        self.links: dict[Path, Path] = {}
        self.trees: list[Path] = []
        # Files that may be there already, and folders that others will make for us.
        self.replaceable: list[Path] = []
        self.folders: list[Path] = []
        # Lines for uninstall.sh, which obeys them before it removes any file.
        self.registrations: list[str] = []

    def staged(self, path: Path) -> Path:
        return self.root / path.relative_to("/")

    def write(self) -> None:
        """Replace an earlier installation. What stands in the way is found before any change."""
        manifest, uninstall = self.home / "manifest", self.home / "uninstall"
        earlier = self.staged(manifest).exists()
        self._check(os.fsdecode(self.staged(manifest).read_bytes()) if earlier else "")
        if earlier:
            host.progress("removing the earlier installation")
            host.run(self.staged(uninstall))

        # These two come first, so that an installation that is cut short can be undone.
        files = {manifest: File(os.fsencode(self._manifest())),
                 uninstall: File.copy(Path(__file__).with_name("uninstall.sh")), **self.files}
        for path, file in files.items():
            self._make_way(path).write_bytes(file.content)
            self.staged(path).chmod(0o755 if file.executable else 0o644)
        for path, target in self.links.items():
            link = self._make_way(path)
            link.symlink_to(os.path.relpath(self.staged(target).resolve(), link.parent.resolve()))

    def _make_way(self, path: Path) -> Path:
        staged = self.staged(path)
        staged.parent.mkdir(parents=True, exist_ok=True)
        # A library that programs have mapped must not be written in place.
        staged.unlink(missing_ok=True)
        return staged

    def _removals(self) -> list[tuple[str, Path]]:
        trees = [*self.trees, self.home]
        return [*(("file", path) for path in (*self.files, *self.links)
                  if not any(map(path.is_relative_to, trees))),
                *(("tree", path) for path in self.trees), ("home", self.home)]

    def _check(self, earlier_manifest: str) -> None:
        for kind, path in self._removals():
            if "\n" in str(path):
                raise Error(f"cannot install into a path with a line break: {str(path)!r}")
            folder = next(each for each in self.staged(path).parents if each.exists())
            if not os.access(folder, os.W_OK):
                raise Error(f"installing needs root, to write in {folder}")
            if (os.path.lexists(self.staged(path)) and path not in self.replaceable
                    and f"{kind} {path}" not in earlier_manifest.split("\n")):
                raise Error(f"{self.staged(path)} is in the way. Remove it first, or the package "
                            "or the installation with another PREFIX that it belongs to.")

    def _manifest(self) -> str:
        removals = self._removals()
        folders = {*self.folders, *(parent for path in (*self.folders, *(p for _, p in removals))
                                    for parent in path.parents)} - {Path("/")}
        new = [folder for folder in sorted(folders, reverse=True)
               if not self.staged(folder).exists()]
        lines = [*self.registrations, *(f"{kind} {path}" for kind, path in removals),
                 *(f"folder {folder}" for folder in new)]
        return "".join(f"{line}\n" for line in lines)
