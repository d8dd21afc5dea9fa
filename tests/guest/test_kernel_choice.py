# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""`softhca vm --kernel`, with a user's own build and with names that no guest can boot."""

import os
import re
import subprocess

import pytest

from harness import CHECKOUT
from softhca.vm import kernel


def vm(choice, *command, **settings):
    return subprocess.run([CHECKOUT / "tools/softhca", "vm", "--kernel", choice, "--", *command],
                          stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=1800,
                          **settings)


@pytest.mark.parametrize("choice, complaint", [
    ("5.4", "is none of 6.1, "), ("", "is none of 6.1, "), ("6.12-cloud", "have no 9p"),
    ("7.3-arm64", "guests are x86-64"), ("/usr", ".config is missing")])
def test_unusable_choice_is_explained(choice, complaint):
    result = vm(choice, "true")
    assert result.returncode and complaint in result.stderr, result.stderr


def test_all_that_a_build_lacks_is_named_at_once(tmp_path):
    stock = (kernel.get(kernel.DEFAULT).headers / ".config").read_text()
    (tmp_path / ".config").write_text(
        re.sub(r"(?m)^(CONFIG_(9P_FS|INFINIBAND))=m$", r"# \1 is not set", stock)
        + "CONFIG_MODULE_SIG_FORCE=y\n")
    (tmp_path / "modules.order").write_text("drivers/net/veth.o\n")

    result = vm(".", "true", cwd=tmp_path)

    assert result.returncode == 125
    assert re.findall(r"^- (\S+) is", result.stderr, re.MULTILINE) == [
        "CONFIG_9P_FS", "CONFIG_INFINIBAND", "CONFIG_MODULE_SIG_FORCE", "arch/x86/boot/bzImage",
        "include/config/kernel.release", "modules.builtin", "modules.builtin.modinfo",
        "Module.symvers", "drivers/net/veth.ko"], result.stderr


@pytest.mark.slow
def test_own_build_boots_with_its_modules_and_ours_and_is_left_alone(tmp_path):
    def files():
        return {path: path.lstat().st_mtime_ns for path in built.headers.rglob("*")}

    built = kernel.get("debug")
    before = files()
    result = vm(os.path.relpath(built.headers, tmp_path), "sh", "-ec", """
        uname -r
        ip link add eth0 up type dummy
        rdma link add shca0 type softhca netdev eth0
        ibv_devices""", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith(f"{built.release}\n") and "shca0" in result.stdout
    assert files() == before
