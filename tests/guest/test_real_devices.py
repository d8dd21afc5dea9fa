# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""`pytest --device`. A guest plays the real machine, and pytest itself runs in it."""

import sys

import pytest

from harness import CHECKOUT

pytestmark = [pytest.mark.slow, pytest.mark.softhca_only]

CONFIGURATION = """
cut -d' ' -f1 /proc/modules | sort
ip netns
ip -brief link
ip -4 -brief address
rdma link
cat /sys/class/infiniband/*/softhca/faults
"""

GREEDY_TESTS = """
import pytest

def test_unmarked(request):
    request.getfixturevalue("guest").run("rdma", "link", "delete", "{name}")

@pytest.mark.any_device
@pytest.mark.parametrize("wish", [
    "lab.namespace()", "lab.pair(mtu=9000)", "lab.clear()", "lab.subnet()",
    "lab.single().netdev.configure()", "lab.single().require('infiniband')",
    "request.getfixturevalue('faults')", "request.getfixturevalue('boot')"])
def test_wish(request, lab, wish):
    eval(wish)

@pytest.mark.any_device
def test_command_is_left_running(device):
    device.require("roce", "atomics", "memory_windows", "multicast", "srq")
    device.start("sleep", 12345)
"""


def run_pytest(guest, *arguments):
    """Return the output, once it is certain that the run has left the machine as it was."""
    before = guest.sh(CONFIGURATION).stdout
    job = guest.run("env", f"PYTHONPATH={CHECKOUT}/tools/lib", sys.executable, "-m", "pytest",
                    "-p", "no:cacheprovider", "-rA", *arguments, timeout=600, check=False)
    assert guest.sh(CONFIGURATION).stdout == before
    return job.output


def test_whatever_would_change_the_machine_is_skipped(guest, device):
    tests = guest.directory / "test_greedy.py"
    tests.write_text(GREEDY_TESTS.format(name=device.name))
    options = "-p", "softhca.pytest_plugin", tests

    output = run_pytest(guest, *options, "--device", device.name)
    assert " 1 passed, 9 skipped " in output, output
    assert guest.run("pgrep", "-x", "sleep", check=False).status == 1
    assert f"no RDMA device 'mlx5_9'; this machine has {device.name}" in run_pytest(
        guest, *options, "--device", "mlx5_9")
