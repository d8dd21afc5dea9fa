# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Throw-away systems, and the packages to install in them."""

import os
import shutil

import pytest

from harness import system as systems


def _fresh(tmp_path_factory, make=systems.fresh):
    if os.geteuid():
        pytest.skip("a system with several users in a chroot needs root")
    return make(tmp_path_factory.mktemp("system") / "root")


@pytest.fixture
def system(tmp_path_factory):
    with _fresh(tmp_path_factory) as made:
        yield made


@pytest.fixture
def minimal(tmp_path_factory):
    with _fresh(tmp_path_factory, systems.minimal) as made:
        yield made


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    """A folder with what `make deb` has built, in a system of its own."""
    with _fresh(tmp_path_factory) as builder:
        builder.clone()
        builder.run("make", "-C", systems.CLONE, "deb")
        return shutil.copytree(f"{builder.root}{systems.CLONE}/build/deb",
                               tmp_path_factory.mktemp("packages"), dirs_exist_ok=True)
