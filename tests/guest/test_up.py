# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""`softhca up` and `down`. The command starts slowly in a guest, so most tests call its code."""

import json
import subprocess

import pytest

from harness import CHECKOUT
from harness.set_ups import rping
from softhca import Error
from softhca.setup import build, record
from softhca.setup.plan import Plan

pytestmark = pytest.mark.softhca_only

SOFTHCA = CHECKOUT / "tools/softhca"
PAIR = Plan("pair", "shca", 2, 9000)
INVENTORY = """
ip -brief address; ip netns; ip route show table all; rdma link
[ ! -e /run/softhca ] || find /run/softhca
pgrep --runstates R,S,D -x opensm || :"""


def inventory(guest):
    return guest.sh(INVENTORY).stdout


@pytest.fixture
def guest(lab):
    """The lab does not know of set-ups' records and OpenSM."""
    guest = lab.root
    yield guest
    for name in record.names(guest):
        record.remove(guest, name)
    guest.sh("[ ! -d /sys/module/ib_ipoib ] || rmmod ib_ipoib")


def test_set_ups_work_side_by_side_and_only_they_are_removed(lab, guest):
    bystander = lab.single()
    before = inventory(guest)

    (lone,) = map(vars, build.build(guest, Plan("device", "one", 1, 1500)))
    subnet = [vars(end) for end in build.build(guest, Plan("subnet", "ib", 3, 1500))]
    pair = json.loads(guest.run(SOFTHCA, "up", "pair", "--format", "json").stdout)

    assert pair == [{"device": f"shca{n}", "netns": f"shca{n}", "netdev": f"eth-shca{n}",
                     "address": f"198.18.2.{n + 1}", "gid_index": 1, "lid": None} for n in (0, 1)]
    assert len({end["lid"] for end in subnet} - {0}) == 3
    rping(guest, lone, lone)
    rping(guest, *pair)
    rping(guest, subnet[0], subnet[2])

    record.remove(guest, "ib")
    assert record.names(guest) == ["one", "shca"]
    guest.run(SOFTHCA, "down")
    assert inventory(guest) == before and bystander.name in before


@pytest.mark.parametrize("obstacle, complaint", [
    ("ip netns add shca1", "/run/netns/shca1 exists already"),
    ("rdma link add shca0 type softhca netdev lo", "/sys/class/infiniband/shca0 exists already"),
], ids=["namespace", "device"])
def test_name_in_use_is_refused_and_its_owner_left_alone(guest, obstacle, complaint):
    guest.sh(obstacle)
    before = inventory(guest)
    with pytest.raises(Error, match=complaint):
        build.build(guest, PAIR)
    assert inventory(guest) == before


def test_down_spares_what_has_replaced_a_part(guest):
    build.build(guest, PAIR)
    with pytest.raises(Error, match="the set-up 'shca' exists already"):
        build.build(guest, PAIR)
    guest.sh("ip netns delete shca0; ip netns add shca0")
    record.remove(guest, "shca")
    assert guest.run("ip", "netns").stdout.split() == ["shca0"]


@pytest.mark.slow
def test_failure_halfway_leaves_nothing(guest):
    before = inventory(guest)
    guest.run("mount", "--bind", "/bin/false", "/usr/sbin/opensm")
    try:
        with pytest.raises(Error, match="opensm"):
            build.build(guest, Plan("subnet", "shca", 2, 9000))
    finally:
        guest.run("umount", "/usr/sbin/opensm")
    assert inventory(guest) == before


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["pair", "subnet"])
def test_set_up_works_in_exclusive_namespace_mode(exclusive_lab, guest, kind):
    before = inventory(guest)
    rping(guest, *map(vars, build.build(guest, Plan(kind, "shca", 2, 9000))))
    record.remove(guest, "shca")
    assert inventory(guest) == before


@pytest.mark.slow
def test_largest_subnet_comes_up(guest):
    ends = [vars(end) for end in build.build(guest, Plan("subnet", "longname", 32, 9000))]
    assert len({end["lid"] for end in ends}) == 32
    rping(guest, ends[1], ends[31])


@pytest.mark.slow
def test_variables_serve_a_shell_and_mistakes_are_explained(guest):
    script = 'eval "$("$1" up --format env)"; ibv_devinfo -d "$SOFTHCA_DEVICE0"'
    assert "PORT_ACTIVE" in guest.sh(script, SOFTHCA).stdout
    for command, complaint in (
            ([SOFTHCA, "down", "../x"], "there is no set-up '../x'; this machine has shca"),
            (["unshare", "--user", SOFTHCA, "down"], "removing devices needs root")):
        job = guest.run(*command, check=False)
        assert (job.status, job.stderr) == (125, f"softhca: {complaint}\n")
    guest.run(SOFTHCA, "down", "shca")


# Each of these is refused before anything runs, and `vm` never touches this machine's devices.
@pytest.mark.parametrize("arguments, complaint", [
    (["--up", "subnet", "--ports", "33"], "not a number from 1 to 32"),
    (["--up", "pair", "--mtu", "68"], "not a number from 1280 to 65535"),
    (["--up", "pair", "--ports", "3"], "--ports is for a subnet"),
    (["--ports", "3"], "go with --up"),
    (["--up", "pair", "--no-module"], "--up needs the module"),
])
def test_bad_choice_of_set_up_is_explained(arguments, complaint):
    result = subprocess.run([SOFTHCA, "vm", *arguments, "--", "true"], capture_output=True,
                            text=True)
    assert result.returncode and complaint in result.stderr


def test_guest_command_is_told_of_its_set_up(kernel_name, tmp_path):
    script = """
        cd /sys/class/infiniband/$SOFTHCA_DEVICE1/ports/1
        cat state gids/$SOFTHCA_GID_INDEX1
        ip netns exec $SOFTHCA_NETNS0 ping -c 1 -I $SOFTHCA_NETDEV0 $SOFTHCA_ADDRESS1 >&2"""
    result = subprocess.run(
        [SOFTHCA, "vm", "--kernel", kernel_name, "--up", "pair", "--", "sh", "-ec", script],
        cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=1800)
    assert (result.returncode, result.stdout) == (
        0, "4: ACTIVE\n0000:0000:0000:0000:0000:ffff:c612:0002\n"), result.stderr
    assert "shca1   shca1  eth-shca1  198.18.0.2  1" in result.stderr
