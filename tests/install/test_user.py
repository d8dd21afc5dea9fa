# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""An ordinary user of a system that has the packages, and no checkout."""

import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

USER = 1000
HOME = "/home/user"
CACHE = f"{HOME}/my \"cache\", that's it"
WORK = f"{HOME}/a dir, with 'single' and \"double\" quotes"
PROGRAM = f"{WORK}/it's my \"test\", built here"
ARGUMENTS = ["two words", "it's", '"quoted"', "a,b", "", "--", "$HOME `id`"]

TEST = """
from softhca.lab import programs

def test_rping_is_captured(pair, capture):
    with capture(pair.server) as traffic:
        programs.rping(pair, count=1)
    assert b"rdma-ping-0" in traffic.path.read_bytes()
"""


def test_user_runs_a_program_and_the_plugin_on_a_pair_whatever_the_paths(system, packages):
    def as_user(*argv):
        return system.run("setpriv", f"--reuid={USER}", f"--regid={USER}", "--clear-groups",
                          "env", f"--chdir={WORK}", f"HOME={HOME}", f"XDG_CACHE_HOME={CACHE}",
                          "PATH=/usr/bin", *argv)

    def vm():
        """What the program has printed, and what softhca has."""
        messages = as_user("sh", "-c", '"$@" >printed', "sh",
                           "softhca", "vm", "--up", "pair", "--", PROGRAM, *ARGUMENTS)
        return (work / "printed").read_text().split("\0")[:-1], messages

    system.apt_get("update")
    # Without QEMU's own recommendations, which are large
    system.install_packages(packages, "softhca[_-][!d]*", "qemu-system-x86", "busybox-static")
    system.run("useradd", "--create-home", f"--uid={USER}", "user")
    system.run("install", "--directory", "--owner=user", WORK)
    work = Path(f"{system.root}{WORK}")
    shutil.copy(Path(__file__).with_name("user_program.c"), work)
    as_user("gcc", "-D_GNU_SOURCE", "-o", PROGRAM, "user_program.c", "-libverbs")

    installed = "/usr/lib/x86_64-linux-gnu/libibverbs/libsofthca-rdmav34.so"
    expected = [WORK, PROGRAM, *ARGUMENTS, installed, installed]
    printed, messages = vm()
    assert printed == expected
    assert "building softhca.ko" in messages and "building the provider" not in messages
    assert Path(f"{system.root}{CACHE}/softhca/kernels/6.12").stat().st_uid == USER

    printed, messages = vm()
    assert printed == expected
    assert "softhca: " not in messages

    (work / "test_mine.py").write_text(TEST)
    assert "1 passed" in as_user("python3", "-m", "pytest", "-p", "softhca.pytest_plugin")
