# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The examples of docs/scapy.md, capture.md and recipes.md, as they stand there."""

import re

import pytest

from harness import BUILD, CHECKOUT
from softhca.lab import programs
from softhca.lab.device import Netdev


def examples(page, language="python"):
    blocks = re.findall(r"```(\w*)\n(.*?)```", (CHECKOUT / "docs" / page).read_text(), re.DOTALL)
    return [text for kind, text in blocks if kind == language]


def test_layers_example():
    exec(examples("scapy.md")[0], {})


@pytest.mark.slow
def test_capture_example(pair, capture):
    names = {}
    exec(examples("capture.md")[0], names)
    names["test_client_asks_for_mtu_1024"](pair, capture)


@pytest.mark.slow
def test_peer_example_runs_on_a_machine_without_a_device(lab):
    near, far = lab.namespace(), lab.namespace()
    near.ip(f"link add eth0 type veth peer name eth1 netns {far.netns}")
    Netdev(near, "eth0", subnet=0, host=2).configure()
    device = lab.device(Netdev(far, "eth1", subnet=0, host=1).configure())
    programs.serve(device, ["ibv_rc_pingpong", "-e", "-g", device.gid_index(), "-s", 4, "-n", 1],
                   programs.tcp_listener)
    near.run("env", f"PYTHONPATH={CHECKOUT / 'tools/lib'}", "/usr/bin/python3", "-c",
             examples("scapy.md")[1], timeout=240)


@pytest.mark.slow
@pytest.mark.softhca_only
@pytest.mark.parametrize("number", range(3), ids=["bug", "reconnect", "rmpp"])
def test_recipe_prints_what_its_page_shows(guest, number):
    start, *recipes = examples("recipes.md", "sh")
    job = guest.sh(f'exec 2>&1; PATH=$1:$2:$PATH; cd "$(mktemp -d)"\n{start}{recipes[number]}',
                   CHECKOUT / "tools", BUILD / "tools", timeout=180)
    print(job.stdout)
    shown = examples("recipes.md", "")[number].splitlines()
    # "..." stands for what differs from run to run. Other lines may come between.
    assert re.search("\n(?:.*\n)*".join(".*".join(map(re.escape, line.split("...")))
                                        for line in shown), job.stdout), job.stdout
