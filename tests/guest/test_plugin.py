# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The pytest plugin, as another project uses it: from its own directory, with no conftest.py."""

import os
import re
import subprocess
import sys

import pytest

from harness import CHECKOUT

pytestmark = pytest.mark.softhca_only

LIBRARY = CHECKOUT / "tools/lib"
PYTEST = ["-m", "pytest", "-p", "softhca.pytest_plugin", "--strict-markers", "-rA"]

FIRST_TESTS = """
import pytest

def loads_our_provider(shell):
    return "libsofthca" in shell.run("env", "LD_DEBUG=files", "ibv_devices").stderr

@pytest.mark.provider("stock")
def test_providers(lab, device):
    assert not loads_our_provider(lab.root)
    with lab.provider("softhca"):
        assert loads_our_provider(lab.root)

def test_bad_rule(device, faults):
    faults.add(device, "drop mad=any colour=$(reboot)")

def test_warning(guest):
    guest.write("/dev/kmsg", "<4>WARNING: CPU: 0 PID: 1 at example.c:1")
"""


def outcomes(output):
    return {(verdict, name) for verdict, name
            in re.findall(r"^(PASSED|FAILED|ERROR) \S+::(\w+)", output, re.MULTILINE)}


@pytest.fixture
def outsider(kernel_name, tmp_path):
    def run(tests):
        (tmp_path / "test_theirs.py").write_text(tests)
        return subprocess.run([sys.executable, *PYTEST, "--kernel", kernel_name], cwd=tmp_path,
                              env={**os.environ, "PYTHONPATH": str(LIBRARY)}, timeout=1800,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True).stdout

    return run


def test_documented_example_passes_and_mistakes_are_reported(outsider):
    page = (CHECKOUT / "docs/pytest.md").read_text()
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)
    output = outsider(example[1] + FIRST_TESTS)
    assert outcomes(output) == {
        ("PASSED", "test_connection_survives_a_lost_request"), ("FAILED", "test_bad_rule"),
        ("PASSED", "test_providers"), ("PASSED", "test_warning"), ("ERROR", "test_warning")}, output
    assert "refuses the fault rule 'drop mad=any colour=$(reboot)': " in output
    assert "the kernel reported a problem" in output
