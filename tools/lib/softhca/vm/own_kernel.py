# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A kernel that the user has built. Its tree is only read."""

import shutil
from pathlib import Path

from softhca import Error, cache, host
from softhca.vm import kconfig

_IMAGE = "arch/x86/boot/bzImage"
_RELEASE = "include/config/kernel.release"
_LISTS = ("modules.order", "modules.builtin", "modules.builtin.modinfo")
# With the make target that writes each
_PRODUCTS = {_IMAGE: "bzImage", _RELEASE: "bzImage", "modules.builtin": "bzImage",
             "modules.builtin.modinfo": "bzImage", "modules.order": "modules",
             "Module.symvers": "modules"}


def lay_out(tree: Path, directory: Path) -> Path:
    """Return a root, below `directory`, with links to the tree's present kernel and modules."""
    if problems := _problems(tree):
        raise Error("\n- ".join([f"the kernel build in {tree} cannot be used:", *problems]))
    stamps = [(tree / name).stat().st_mtime_ns for name in [Path(_IMAGE), *_modules(tree)]]

    def fill(root: Path) -> None:
        # The files that an earlier root links to have been overwritten.
        for stale in directory.iterdir():
            if stale.is_dir() and stale != root:
                shutil.rmtree(stale, ignore_errors=True)
        _link(tree, root)

    return cache.entry(directory / cache.digest(repr(stamps)), fill)


def _modules(tree: Path) -> list[Path]:
    """modules.order names either the modules or their objects."""
    return [Path(name).with_suffix(".ko") for name in (tree / "modules.order").read_text().split()]


def _problems(tree: Path) -> list[str]:
    if not (tree / ".config").is_file():
        return [".config is missing: name the directory where the kernel was built, "
                "which is O= if that was given"]
    products = dict(_PRODUCTS)
    if (tree / "modules.order").is_file():
        products.update((str(module), "modules") for module in _modules(tree))
    return kconfig.problems(tree) + [f"{name} is missing: run `make {target}` there"
                                     for name, target in products.items()
                                     if not (tree / name).is_file()]


def _link(tree: Path, root: Path) -> None:
    release = (tree / _RELEASE).read_text().strip()
    modules = root / "lib/modules" / release
    links = {root / f"boot/vmlinuz-{release}": tree / _IMAGE, modules / "build": tree,
             **{modules / name: tree / name for name in _LISTS},
             **{modules / "kernel" / name: tree / name for name in _modules(tree)}}
    for link, target in links.items():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(target)
    host.run(host.require("depmod", "kmod"), "--basedir", root, release)
