# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Taking a device away from an application that holds it open, in the middle of its traffic."""

import pytest

from harness import teardown
from softhca.lab.device import Device, Pair

pytestmark = pytest.mark.softhca_only

LIMIT_MS = 2000

REMOVALS = {
    "link_deleted": "ip netns exec {netns} rdma link delete {name}",
    "netdev_deleted": "ip -n {netns} link delete {netdev}",
    "netdev_moved": "ip -n {netns} link set {netdev} netns 1",
    "namespace_deleted": "ip netns delete {netns}",
}


def remove_under_traffic(lab, pair, removal, record_property):
    """The application checks its own side: the fatal event, flushed requests and failing verbs."""
    device = pair.server
    words = REMOVALS[removal].format(netns=device.shell.netns, name=device.name,
                                     netdev=device.netdev.name).split()
    application = lab.root.start(*teardown.command("removal", pair, *words), stdin=None)
    application.wait_for_output(" ms\n")
    milliseconds = int(application.stdout.split()[0])
    record_property("milliseconds", milliseconds)
    assert milliseconds < LIMIT_MS * lab.root.slowdown

    lab.root.until("the device is gone", lambda: device.name not in lab.resources(), timeout=2)
    lab.root.run("rmmod", "softhca", timeout=10)
    assert application.status is None
    application.process.close_input()
    application.wait()


@pytest.mark.parametrize("removal", REMOVALS)
def test_application_is_told_and_the_module_unloads(lab, either_link, removal, record_property):
    remove_under_traffic(lab, either_link, removal, record_property)


def test_removal_does_not_wait_for_a_dead_subnet_manager(lab, subnet, ipoib):
    """IPoIB is loaded last, so it hears first, and would try for 12 s to leave its groups."""
    subnet.opensm.stop()
    ipoib.server.run("rdma", "link", "delete", ipoib.server.name, timeout=6)
    assert ipoib.server.name not in lab.resources()


@pytest.mark.parametrize("removal", REMOVALS)
@pytest.mark.slow
def test_removal_works_in_exclusive_namespace_mode(exclusive_lab, removal, record_property):
    lab = exclusive_lab

    def add_device(netdev):
        device = Device(f"shca_{netdev.name}", "softhca", netdev)
        device.run("rdma", "link", "add", device.name, "type", "softhca", "netdev", netdev.name)
        lab.root.run("rdma", "dev", "set", device.name, "netns", netdev.shell.netns)
        lab.root.until(f"{device.name} is active", lambda: device.state() == "ACTIVE")
        return device

    pair = Pair(*map(add_device, lab.veth(lab.namespace(), lab.namespace())))
    assert not lab.resources()
    remove_under_traffic(lab, pair, removal, record_property)
