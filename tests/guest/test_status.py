# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""`softhca status`. It starts slowly in a guest, so each run looks at many devices."""

import json
import re

import pytest

from harness import CHECKOUT
from softhca.lab import programs

pytestmark = pytest.mark.softhca_only

SOFTHCA = CHECKOUT / "tools/softhca"

# Each RoCE device and InfiniBand port is on a dummy netdev named after its trouble.
TROUBLED_DEVICES = """
modprobe dummy numdummies=0
ip -batch - <<END
link add good up type dummy
address add 10.9.0.1/24 dev good
link add off type dummy
link add cut up type dummy
link set cut carrier off
link add tiny up mtu 300 type dummy
link add bare type dummy
link set bare addrgenmode none
link set bare up
link add spare up type dummy
address add 10.9.1.1/24 dev spare
END
rdma -b - <<END
$(for name in good off cut tiny bare; do echo link add roce_$name type softhca netdev $name; done)
$(for name in good off cut bare spare; do echo link add ib_$name type softhca-ib netdev $name; done)
END
echo direct >/sys/class/infiniband/ib_spare/softhca/topology
echo 10.9.1.7,fd00::7 >/sys/class/infiniband/ib_spare/softhca/peers
"""
NO_MANAGER = "no subnet manager has brought the port up: start opensm in fabric 'default'"


def reports(shell, *names):
    return {report["name"]: report
            for report in json.loads(shell.run(SOFTHCA, "status", "--json", *names).stdout)}


def test_each_trouble_is_told_from_the_others(guest):
    guest.sh(TROUBLED_DEVICES)
    guest.until("the lone ports have switches", lambda: all(
        "INIT" in guest.read(f"/sys/class/infiniband/{name}/ports/1/state")
        for name in ("ib_good", "ib_bare")))
    found = reports(guest)

    assert {name: (report["state"], report["problem"]) for name, report in found.items()} == {
        "roce_good": ("Active", None),
        "roce_off": ("Down", "off is down"),
        "roce_cut": ("Down", "cut has no carrier"),
        "roce_tiny": ("Down", "the MTU of tiny is 300, and RoCE needs 340"),
        "roce_bare": ("Active", "bare has no IP address but a link-local one"),
        "ib_good": ("Init", NO_MANAGER),
        "ib_off": ("Down", "off is down"),
        "ib_cut": ("Down", "cut has no carrier"),
        "ib_bare": ("Init", f"bare has no IP address and so reaches no other port; {NO_MANAGER}"),
        "ib_spare": ("Down", "no other port of fabric 'default' with topology 'direct' "
                             "has linked up with it"),
    }
    assert "10.9.0.1" in found["roce_good"]["gids"]
    assert found["ib_spare"]["peers"] == ["10.9.1.7", "fd00::7"]


@pytest.mark.slow
def test_text_shows_the_counters_that_have_moved(pair):
    programs.rping(pair, count=3)
    text = pair.server.run(SOFTHCA, "status", pair.server.name).stdout
    assert text.startswith(f"{pair.server.name}: RoCE, Active\n")
    assert pair.client.name not in text and pair.server.ip4 in text
    assert int(re.search(r"^    rx_packets +(\d+)$", text, re.MULTILINE)[1]) > 3
    assert "rx_bad_icrc" not in text


@pytest.mark.slow
def test_wrong_names_are_explained(lab):
    assert lab.root.run(SOFTHCA, "status").stdout == "There is no softhca device.\n"
    ours, theirs = lab.single(), lab.single(driver="rxe")
    for name, complaint in (("..", "there is no device '..'"),
                            (theirs.name, f"{theirs.name} is another driver's device")):
        job = lab.root.run(SOFTHCA, "status", name, check=False)
        assert (job.status, job.stderr) == (
            125, f"softhca: {complaint}; softhca's devices are {ours.name}\n")
