# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Both modules, compiled for each of Debian's kernels. Nothing is booted."""

import re

import pytest

from softhca.vm import kernel, modules, stock_kernel

NEWEST = "7.3"


@pytest.mark.slow
@pytest.mark.parametrize("name", stock_kernel.ALL)
def test_modules_build_without_a_warning(name, tmp_path):
    target = kernel.get(name)
    for recipe in modules.SOFTHCA, modules.SOFTHCA_TEST:
        tree = tmp_path / recipe.name
        modules.mirror(recipe, tree)
        assert modules.kbuild(recipe, target, tree, "W=1") == ""
        target.strip(tree / recipe.directory / f"{recipe.name}.ko", tmp_path / "stripped.ko")
    assert target.has("PREEMPT_RT") == name.endswith("-rt")
    assert target.has("ARM64") == name.endswith("-arm64")

    # A probe with a mistake in it would fail everywhere, and could silently leave a feature out.
    if name.startswith(NEWEST):
        asked = re.findall(r"#ifdef PROBE_(\w+)", (modules.CHECKOUT / "kmod/probes.c").read_text())
        assert re.findall(r"SHCA_HAVE_(\w+)", (tmp_path / "softhca/probes.h").read_text()) == asked
