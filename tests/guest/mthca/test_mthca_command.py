# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""`softhca vm --hca` and `softhca card`, as a user runs them."""

import os
import re
import shlex
import signal
import subprocess

import pytest

from harness import CHECKOUT

pytestmark = [pytest.mark.slow, pytest.mark.softhca_only]

EXAMPLES = re.findall(r"```sh\n(.*?)```", (CHECKOUT / "docs/mthca.md").read_text(), re.DOTALL)


def example(text):
    """The first example of docs/mthca.md that has this text."""
    return next(block for block in EXAMPLES if text in block)


@pytest.fixture
def vm(kernel_name):
    return [CHECKOUT / "tools/softhca", "vm", "--kernel", kernel_name, "--timeout", "600"]


def run(*argv):
    job = subprocess.run(argv, cwd=CHECKOUT, stdin=subprocess.DEVNULL, capture_output=True,
                         text=True)
    assert job.returncode == 0, job.stdout + job.stderr
    return job.stdout


def test_first_example_discovers_both_cards(vm):
    output = run(*vm, *shlex.split(example("ibnetdiscover"))[2:])
    assert sorted(re.findall(r'^Ca\s.*# "(MT\d+) ', output, re.MULTILINE)) == ["MT23108", "MT25204"]


def test_examples_share_a_subnet_and_set_and_clear_a_fault(vm):
    script = f"""
        modprobe -a ib_mthca ib_umad
        {example("softhca-ib")}
        until ibnetdiscover -C soft0 | grep -q MT25208; do sleep 1; done
        {example("--fault")}
        tools/softhca card "$(basename "$(readlink /sys/class/infiniband/mthca0/device)")"
        tools/softhca card 00:00.0 --fault link 2>&1 || echo $?
        tools/softhca card soft0 2>&1 || echo $?"""
    assert run(*vm, "--hca", "mt25208", "--", "sh", "-ec", script).splitlines() == [
        "link", "no faults",
        "softhca: 00:00.0 is not a model card, such as `softhca vm --hca` adds", "125",
        "softhca: there is no PCI card 'soft0'", "125"]


def test_run_fails_at_once_when_a_model_dies(vm):
    script = """
        modprobe ib_mthca
        echo loaded
        while cat /sys/class/infiniband/*/ports/1/lid >/dev/null; do :; done"""
    with subprocess.Popen([*vm, "--no-module", "--hca=mt23108", "--hca=mt25208", "--",
                           "sh", "-ec", script], stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as job:
        try:
            assert job.stdout.readline() == "loaded\n"
            model = run("pgrep", "--parent", str(job.pid), "--full", "card mt25208")
            os.kill(int(model), signal.SIGKILL)
            _, errors = job.communicate(timeout=10)
        finally:
            job.kill()
    assert job.returncode == 125 and "model 1 (mt25208) was killed by SIGKILL" in errors, errors
