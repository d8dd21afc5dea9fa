# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Listing and running the cases of tests/verbs (user verbs) and tests/kmod (kernel verbs).

A Pair's client is the requester and its server the responder. `family` names the attribute of a
Device that holds the address to use: ip4 or ip6.
"""

import re
import subprocess

from harness import CHECKOUT
from harness.batch import Result
from harness.stacks import Stack
from softhca.lab.device import Pair

PROGRAMS = Stack().programs

TOPOLOGIES = {
    "one_device": lambda lab: Pair(*[lab.single()] * 2),
    "two_namespaces": lambda lab: lab.pair(),
}

_CMOCKA_CASE = re.compile(r"^\[ RUN +\] (\S+)\n(.*?)^\[ +(OK|FAILED|SKIPPED|ERROR) +\] \1$",
                          re.MULTILINE | re.DOTALL)
_CMOCKA_VERDICTS = {"OK": "pass", "SKIPPED": "skip"}

_RUN_KERNEL_CASES = """
[ -d /sys/module/softhca_test ] || modprobe softhca_test
ends=$1
shift
for case; do
    echo "$case $ends" >/sys/kernel/debug/softhca_test
    read -r verdict </sys/kernel/debug/softhca_test
    echo "$case $verdict"
done
"""


def user_cases(*patterns):
    """The names that match any of the shell patterns. Each pattern must match something."""
    return [name for pattern in patterns or ["*"]
            for name in subprocess.check_output([PROGRAMS / "verbs_test", "--list", pattern],
                                                text=True).split()]


def kernel_cases():
    return [name for source in sorted((CHECKOUT / "tests/kmod").glob("*.c"))
            for name in re.findall(r"RIG_CASE\((\w+)\)", source.read_text())]


def end_argument(device, family):
    """A device as the programs of tests/verbs name it."""
    parts = (device.name, device.gid_index(getattr(device, family)), device.shell.netns)
    return ":".join(str(part) for part in parts if part is not None)


def run_user(lab, pair, cases, family="ip4", timeout=600, stack=Stack()):
    ends = (end_argument(device, family) for device in (pair.client, pair.server))
    job = lab.root.sh('exec "$@" 2>&1', *stack.prefix, stack.programs / "verbs_test", *ends, *cases,
                      timeout=timeout, check=False)
    results = dict.fromkeys(cases, Result("fail", f"no result came:\n{job.stdout[-1000:]}"))
    for name, detail, verdict in _CMOCKA_CASE.findall(job.stdout):
        results[name] = Result(_CMOCKA_VERDICTS.get(verdict, "fail"), detail.strip())
    return results


def run_kernel(lab, pair, cases, family="ip4"):
    ends = " ".join(f"{device.name} {device.gid_index(getattr(device, family))}"
                    for device in (pair.client, pair.server))
    job = lab.root.sh(_RUN_KERNEL_CASES, ends, *cases, timeout=300)
    return {name: Result(verdict, detail) for name, verdict, detail
            in re.findall(r"^(\w+) (\w+):? ?(.*)$", job.stdout, re.MULTILINE)}


def failures(results):
    return {name: result.detail for name, result in results.items() if result.verdict == "fail"}
