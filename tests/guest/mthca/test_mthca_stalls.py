# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Classic failure 5 on cards: agents, processes and devices go away during an RMPP transfer."""

import re
import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from guest.test_failure_5_stalled_rmpp import SECONDS_TO_LEAVE, kill_processes, start_transfer
from harness import leaks, teardown
from softhca.lab import cards
from softhca.lab.device import Pair
from softhca.lab.subnet import wait_for_state

pytestmark = pytest.mark.slow


def quiet_pair(lab):
    """Active cards that nothing else sends to. The client gets no ACK, so its transfers stall."""
    subnet = lab.subnet(3)
    teardown.wait_for_sa_clients(lab.root)
    subnet.opensm.stop()
    subnet.pair.client.set_faults("packets")
    return subnet.pair, subnet.pair.server.counters()["tx_packets"]


def wait_for_ack(pair, sent):
    """The server then has a reassembly under way."""
    pair.server.shell.until("the server answers",
                            lambda: pair.server.counters()["tx_packets"] > sent)


def spoil(pair, fault):
    for card in pair.server, pair.client:
        card.set_faults("packets", fault)


@pytest.mark.parametrize(("fault", "case"), [("packets", "agents_leave_a_stalled_transfer"),
                                             ("link", "agents_leave_once_the_link_is_down")])
def test_kernel_agents_unregister_promptly(lab, fault, case):
    pair, sent = quiet_pair(lab)
    with ThreadPoolExecutor() as background:
        running = background.submit(teardown.expect_kernel_case_to_pass, lab, pair, case)
        wait_for_ack(pair, sent)
        spoil(pair, fault)
        running.result()
    leaks.expect_no_stuck_task(lab.root)


def start_unbinding(lab, card):
    """The job prints its process id."""
    return lab.root.start("sh", "-c", f"echo $$; echo {card.pci_address} >{cards.DRIVER}/unbind")


def unbind_cards(lab, pair, jobs):
    for card, job in zip((pair.server, pair.client), jobs):
        assert job.status is None, job
        start_unbinding(lab, card).wait(SECONDS_TO_LEAVE)
        assert job.wait(SECONDS_TO_LEAVE, check=False).status == 1


@pytest.mark.parametrize("leave", [kill_processes, unbind_cards])
@pytest.mark.parametrize("fault", ["link", "packets"])
def test_umad_agents_leave_a_stalled_transfer_promptly(lab, fault, leave):
    pair, sent = quiet_pair(lab)
    jobs = start_transfer(pair, pair.server.lid())
    wait_for_ack(pair, sent)
    spoil(pair, fault)
    leave(lab, pair, jobs)
    leaks.expect_no_stuck_task(lab.root)


@pytest.mark.parametrize("leave", [kill_processes, unbind_cards])
def test_umad_agents_leave_promptly_with_no_subnet_manager(lab, leave):
    pair = Pair(*lab.switched_ports(2))
    jobs = start_transfer(pair, lid=1)
    lab.root.until("the client's sends are discarded",
                   lambda: lab.root.read(f"{pair.client.port}/counters/port_xmit_discards") != "0")
    leave(lab, pair, jobs)
    leaks.expect_no_stuck_task(lab.root)


def test_unbinding_waits_for_another_port_s_unanswered_sa_query(lab):
    """This is the kernel's doing, and why the other tests call wait_for_sa_clients()."""
    subnet = lab.subnet(3)
    teardown.wait_for_sa_clients(lab.root)
    subnet.opensm.stop()
    asker, bystander = subnet.pair.client, subnet.pair.server
    # A new LID makes the SA client ask again.
    asker.tool("ibportstate", "-D", 0, 1, "lid", 99)
    lab.root.until("it waits for its answer", lambda: teardown.waits_in(lab.root, "update_ib_cpi"))

    job = start_unbinding(lab, bystander)
    job.wait_for_output("\n")
    stacks = Counter()

    def has_ended():
        stacks.update(lab.root.read_files(f"/proc/{job.stdout.strip()}/stack").values())
        return job.status is not None

    lab.root.until("the card is unbound", has_ended, timeout=60)
    print(*(f"{count} times:\n{stack}" for stack, count in stacks.most_common()))
    assert re.search("flush_workqueue.*(ib_sa_remove_one|ib_cache_cleanup_one)",
                     stacks.most_common(1)[0][0], re.DOTALL)


def test_ibstat_tells_a_missing_subnet_manager_from_a_dead_link(lab):
    (card,) = lab.switched_ports(1)
    unmanaged = card.run("ibstat", card.name).stdout
    card.set_faults("link")
    wait_for_state([card], "DOWN")
    dead = card.run("ibstat", card.name).stdout
    assert "State: Initializing" in unmanaged and "SM lid: 0\n" in unmanaged
    assert "State: Down" in dead and "LinkUp" not in dead


def test_lost_interrupts_keep_the_port_down_and_hang_its_tools_until_they_return(lab):
    """This is the failure as it was reported, and the stock stack still does not survive it."""
    manager, card, _ = lab.switched_ports(3)
    card.set_faults("completion-interrupts")
    lab.manage([manager])
    assert card.state() == "INIT"

    tool = card.start("smpquery", "-C", card.name, "-D", "nodeinfo", "0,1")
    lab.root.until("smpquery waits for its send to complete",
                   lambda: teardown.waits_in(lab.root, "ib_unregister_mad_agent"))
    tool.process.signal(signal.SIGKILL)
    assert not lab.root.guest.wait_until(lambda: tool.status is not None, SECONDS_TO_LEAVE)

    card.set_faults()
    tool.wait(SECONDS_TO_LEAVE, check=False)
    wait_for_state([card], "ACTIVE")
