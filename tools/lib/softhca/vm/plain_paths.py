# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Building modules in a cache whose path has spaces, quotes or the like.

Kbuild does not quote paths, and it resolves links, so such a build needs a copy elsewhere.
"""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from softhca.vm.kernel import Kernel


def _is_plain(path: Path | str) -> bool:
    return re.fullmatch(r"[\w/.+@-]+", str(path)) is not None


@contextmanager
def for_kbuild(kernel: Kernel, tree: Path) -> Iterator[tuple[Kernel, Path]]:
    """The kernel and the tree, or copies of them. The modules that are built end up in `tree`."""
    if _is_plain(tree):
        yield kernel, tree
        return
    temporary = Path(tempfile.gettempdir()).resolve()
    with tempfile.TemporaryDirectory(prefix="softhca-kbuild-",
                                     dir=temporary if _is_plain(temporary) else "/tmp") as scratch:
        copy = shutil.copytree(tree, Path(scratch, "tree"))
        yield _copy_headers(kernel, Path(scratch, "kernel")), copy
        for module in copy.rglob("*.ko"):
            shutil.copy(module, tree / module.relative_to(copy))


def _copy_headers(kernel: Kernel, root: Path) -> Kernel:
    if not kernel.headers.is_relative_to(kernel.root / "usr/src"):
        return kernel
    for part in (kernel.root / "usr/src", *kernel.root.glob("usr/lib/linux-kbuild-*")):
        shutil.copytree(part, root / part.relative_to(kernel.root), symlinks=True)
    copy = replace(kernel, root=root)
    copy.modules.mkdir(parents=True)
    (copy.modules / "build").symlink_to(root / kernel.headers.relative_to(kernel.root))
    makefile = copy.headers / "Makefile"
    makefile.write_text(makefile.read_text().replace(str(kernel.root), str(root)))
    return copy
