# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The commands of the README and of docs/ci.md, as written, where no install step can hide."""

import re
from string import Template

import pytest
import yaml

from harness import CHECKOUT
from harness.system import CLONE

pytestmark = pytest.mark.slow

# Where the GitLab job puts its clone. Using it throughout saves building the module again.
SOFTHCA = "/tmp/softhca"
RUN_TESTS = """#!/bin/sh
echo "$* $(ls /sys/class/infiniband | wc -l) $SOFTHCA_DEVICE1" >result
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (CHECKOUT / page).read_text(), re.M | re.S)


def run(system, directory, script, **variables):
    return system.run("env", f"--chdir={directory}", *map("=".join, variables.items()),
                      "sh", "-ec", script)


def run_gitlab_job(system, job):
    given = {"CI_PROJECT_DIR": "/root", "SOFTHCA_URL": f"file://{CLONE}"}
    own = {name: Template(value).substitute(given) for name, value in job["variables"].items()}
    run(system, "/root", "\n".join(job["script"]), **given, **own)


def run_action(system, inputs):
    action = yaml.safe_load((CHECKOUT / "action.yml").read_text())
    assert inputs.keys() <= action["inputs"].keys()
    values = {f"${{{{ inputs.{name} }}}}": str(inputs.get(name, entry.get("default", "")))
              for name, entry in action["inputs"].items()}
    for step in action["runs"]["steps"]:
        assert step["shell"] == "sh" and "${{" not in step["run"]
        run(system, "/root", step["run"], GITHUB_ACTION_PATH=SOFTHCA,
            **{name: values[value] for name, value in step.get("env", {}).items()})


def test_ci_snippets_demo_and_tests_need_nothing_but_make(minimal):
    minimal.clone()
    (minimal.root / "root/run-tests").write_text(RUN_TESTS)
    (minimal.root / "root/run-tests").chmod(0o755)
    result = minimal.root / "root/result"
    github, gitlab = map(yaml.safe_load, blocks("docs/ci.md", "yaml"))

    run_gitlab_job(minimal, gitlab["rdma"])
    assert result.read_text() == " 2 shca1\n"
    inputs = github["jobs"]["rdma"]["steps"][-1]["with"]
    run_action(minimal, inputs | {"run": inputs["run"] + ''' "it's" 'a "b", $c' '''})
    assert result.read_text() == '''it's a "b", $c 3 shca1\n'''

    minimal.apt_get("purge", "--autoremove", "git", "ca-certificates")
    try:
        run(minimal, SOFTHCA, "exec >/root/log 2>&1\n" + blocks("README.md", "sh")[0])
    finally:
        print(log := (minimal.root / "root/log").read_text())
    assert "the kernel's log is clean" in log
    assert re.search(r"^\d{4} passed, 0 failed, \d+ skipped$", log, re.MULTILINE)
    assert "hca_id:\tshca1" in log


def test_readme_installs_and_makes_devices(minimal):
    _, install, use = blocks("README.md", "sh")
    minimal.clone()
    minimal.apt_get("update")
    minimal.apt_get("install", "linux-image-amd64", "sudo", "mount")
    run(minimal, CLONE, install)

    with minimal.boot("6.1") as shell:
        shell.sh("ip link add eth0 up type dummy; ip address add 10.0.0.1/24 dev eth0")
        output = shell.sh(use, timeout=300).stdout
        assert re.findall(r"^shca\d", output, re.MULTILINE) == ["shca0", "shca1", "shca2"]
        assert "ok           ports" in output
        assert [link["ifname"] for link in shell.json("rdma", "link")] == ["roce0"]
