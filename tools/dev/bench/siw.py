# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""siw, which Debian's kernels leave out, built once from Debian's source package."""

import shutil
from pathlib import Path

from softhca import cache, host
from softhca.debian import Archive
from softhca.vm import modules, stock_kernel
from softhca.vm.kernel import Kernel

_RECIPE = modules.Recipe("siw", "drivers/infiniband/sw/siw", ())


def module(kernel: Kernel) -> modules.Module:
    package = "linux-source-" + ".".join(kernel.release.split(".")[:2])

    def build(tree: Path) -> None:
        stock = stock_kernel.ALL.get(kernel.name)
        Archive(*stock.suites if stock else ()).unpack([package], tree)
        host.run("tar", "-xf", tree / f"usr/src/{package}.tar.xz", "-C", tree,
                 "--strip-components=1", f"{package}/{_RECIPE.directory}")
        shutil.rmtree(tree / "usr")
        host.progress(f"building siw.ko for {kernel.release}")
        modules.kbuild(_RECIPE, kernel, tree, "CONFIG_RDMA_SIW=m")
        kernel.strip(tree / _RECIPE.directory / "siw.ko", tree / "siw.ko")

    built = cache.entry(kernel.root / "siw", build) / "siw.ko"
    depends = host.run(host.require("modinfo", "kmod"), "-F", "depends", built)
    return modules.Module(_RECIPE.name, built.read_bytes(), depends)
