# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""MAD agents, their processes and their devices go away in the middle of an RMPP transfer."""

import struct
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import BUILD, leaks, teardown
from softhca.lab import faults, rmpp
from softhca.lab.device import Pair
from softhca.lab.subnet import wait_for_state

SECONDS_TO_LEAVE = 5
# The receiver gets two segments, and so has a reassembly under way.
STALL = "drop mad=0x4a direction=rx after=2"
# The common, RMPP and vendor headers of a Send's first segment, which announces four more
FIRST_SEGMENT = struct.pack("!4B4xQ8x4BIIx3s", 1, 0x4a, 1, 0x03, 1, 1, 1, 0x3, 0, 1, 0x3fc,
                            bytes.fromhex("001405")).ljust(256, b"\0")
RMPP_TYPE, RMPP_ACK = 25, 2


def wait_for_stall(pair):
    pair.server.shell.until("the transfer stalls", lambda: faults.counts(pair.server)[STALL].hits)


def take_links_down(pair):
    for device in (pair.server, pair.client):
        device.shell.ip(f"link set {device.netdev.name} down")


def drop_all_mads(pair):
    for device in (pair.server, pair.client):
        faults.add(device, "drop mad=any")


@pytest.mark.reuse_devices
@pytest.mark.parametrize("rule", [STALL, "drop mad=any"], ids=["stalled", "all_mads_dropped"])
@pytest.mark.softhca_only
def test_kernel_agents_unregister_promptly(lab, either_link, rule):
    with faults.injected(either_link.server, rule):
        teardown.expect_kernel_case_to_pass(lab, either_link, "agents_leave_a_stalled_transfer")
        assert faults.counts(either_link.server)[rule].hits
    leaks.expect_no_stuck_task(lab.root)


@pytest.mark.softhca_only
def test_kernel_agents_unregister_promptly_with_the_link_down(lab, either_link):
    faults.add(either_link.server, STALL)
    with ThreadPoolExecutor() as background:
        case = background.submit(teardown.expect_kernel_case_to_pass, lab, either_link,
                                 "agents_leave_once_the_link_is_down")
        wait_for_stall(either_link)
        take_links_down(either_link)
        case.result()
    leaks.expect_no_stuck_task(lab.root)


@pytest.mark.any_device
@pytest.mark.slow
def test_umad_agent_leaves_promptly_when_its_sender_falls_silent(lab, subnet):
    """This stall needs no fault rule, so it suits any adapter."""
    pair = subnet.pair
    server = rmpp.serve(pair.server)
    answer = pair.client.shell.run(BUILD / "tests/mad/ask", pair.client.name, pair.server.lid(),
                                   0, 0, stdin=FIRST_SEGMENT)
    assert answer.stdout and bytes.fromhex(answer.stdout)[RMPP_TYPE] == RMPP_ACK, answer
    kill_processes(lab, pair, [server])
    leaks.expect_no_stuck_task(lab.root)


def start_transfer(pair, lid):
    server = rmpp.serve(pair.server)
    return server, pair.client.start(rmpp.PROGRAM, "-C", pair.client.name, "client", lid, 65536)


def kill_processes(lab, pair, jobs):
    for job in jobs:
        assert job.status is None, job
        job.stop(timeout=SECONDS_TO_LEAVE)


def delete_devices(lab, pair, jobs):
    for device, job in zip((pair.server, pair.client), jobs):
        assert job.status is None, job
        lab.root.run("rdma", "link", "delete", device.name, timeout=SECONDS_TO_LEAVE)
        assert job.wait(SECONDS_TO_LEAVE, check=False).status == 1


@pytest.mark.parametrize("leave", [kill_processes, delete_devices])
@pytest.mark.parametrize("trouble", [take_links_down, drop_all_mads])
@pytest.mark.slow
@pytest.mark.softhca_only
def test_umad_agents_leave_a_stalled_transfer_promptly(ib_lab, trouble, leave):
    pair = ib_lab.subnet(2).pair
    teardown.wait_for_sa_clients(ib_lab.root)
    faults.add(pair.server, STALL)
    jobs = start_transfer(pair, pair.server.lid())
    wait_for_stall(pair)
    trouble(pair)
    leave(ib_lab, pair, jobs)
    leaks.expect_no_stuck_task(ib_lab.root)


@pytest.mark.parametrize("leave", [kill_processes, delete_devices])
@pytest.mark.softhca_only
def test_umad_agents_leave_promptly_with_no_subnet_manager(ib_lab, leave):
    pair = Pair(*ib_lab.switched_ports(2))
    rule = "drop mad=0x4a direction=tx nth=0xffffffff"
    faults.add(pair.client, rule)
    jobs = start_transfer(pair, lid=1)
    ib_lab.root.until("the client has sent", lambda: faults.counts(pair.client)[rule].matches)
    leave(ib_lab, pair, jobs)
    leaks.expect_no_stuck_task(ib_lab.root)


@pytest.mark.slow
@pytest.mark.softhca_only
def test_ibstat_tells_a_missing_subnet_manager_from_a_dead_link(ib_lab):
    pair = Pair(*ib_lab.switched_ports(2))
    unmanaged = pair.client.run("ibstat", pair.client.name).stdout
    take_links_down(pair)
    wait_for_state([pair.client], "DOWN")
    dead = pair.client.run("ibstat", pair.client.name).stdout

    assert all(line in unmanaged
               for line in ("State: Initializing", "Physical state: LinkUp", "SM lid: 0\n"))
    assert "State: Down" in dead and "LinkUp" not in dead
