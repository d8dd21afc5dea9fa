# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""`pytest --device`. A guest plays the real machine, and pytest itself runs in it."""

import re
import sys

import pytest

from harness import CHECKOUT
from softhca.lab.device import Pair

pytestmark = [pytest.mark.slow, pytest.mark.softhca_only]

SCENARIOS = sorted(CHECKOUT.glob("tests/guest/test_failure_*.py"))

CONFIGURATION = """
cut -d' ' -f1 /proc/modules | sort
ip netns
ip -brief link
ip -4 -brief address
rdma link
grep -s "" /sys/class/infiniband/*/softhca/faults || :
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


def run_scenarios(guest, pair, *options):
    """The numbers of the failures that have a passing test, and the output."""
    names = dict.fromkeys((pair.server.name, pair.client.name))
    output = run_pytest(guest, *(f"--device={name}" for name in names), *options, *SCENARIOS,
                        "-k", "not only_the_process or segfault")
    assert re.search(r"^\d+ passed, 0 failed", output, re.MULTILINE), output
    return set(re.findall(r"^PASSED \S*test_failure_(\d)", output, re.MULTILINE)), output


def test_scenarios_and_benchmark_run_on_a_card(boot):
    lab = boot(cards=["mt23108"])
    pair = Pair(*lab.subnet(1).ports * 2)
    lab.root.run("modprobe", "ib_ipoib")
    lab.root.ip("link set ib0 up", "address add 10.0.250.1/24 dev ib0")
    lab.root.until("ib0 has joined its broadcast group",
                   lambda: lab.root.read("/sys/class/net/ib0/carrier") == "1")
    module = lab.root.run("modinfo", "-n", "softhca_test").stdout.strip()

    passed, output = run_scenarios(lab.root, pair, "--test-module", module)
    assert passed == set("1345") and "lacks the capability 'memory_windows'" in output, output

    table = lab.root.run(
        "env", f"PYTHONPATH={CHECKOUT}/tools/lib:{CHECKOUT}/tools/dev", sys.executable, "-m",
        "bench", f"--devices=card={pair.server.name}", "--only=WRITE 64 KiB, one device",
        "--runs=1", "--save=results.json", timeout=300).stdout
    lab.root.run("rmmod", "ib_ipoib")
    assert re.search(r"\| card +\|.*one device +\| MiB/s \| [\d.]+ \(", table, re.DOTALL), table


def test_kernel_scenarios_are_skipped_without_the_option(guest, device):
    passed, output = run_scenarios(guest, Pair(device, device))
    assert passed == set("12"), output
    assert "see --test-module" in output and "is not an InfiniBand adapter" in output


def test_whatever_would_change_the_machine_is_skipped(guest, device):
    tests = guest.directory / "test_greedy.py"
    tests.write_text(GREEDY_TESTS.format(name=device.name))
    options = "-p", "softhca.pytest_plugin", tests

    output = run_pytest(guest, *options, "--device", device.name)
    assert " 1 passed, 9 skipped " in output, output
    assert guest.run("pgrep", "-x", "sleep", check=False).status == 1
    assert f"no RDMA device 'mlx5_9'; this machine has {device.name}" in run_pytest(
        guest, *options, "--device", "mlx5_9")
