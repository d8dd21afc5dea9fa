# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Classic failure 5 on cards: agents, processes and devices go away during an RMPP transfer."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from guest.test_failure_5_stalled_rmpp import SECONDS_TO_LEAVE, kill_processes, start_transfer
from harness import leaks, teardown
from softhca.lab import cards

pytestmark = pytest.mark.slow


def quiet_pair(lab):
    """Active cards that nothing else sends to. The client gets no ACK, so its transfers stall."""
    subnet = lab.subnet(3)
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


def unbind_cards(lab, pair, jobs):
    for card, job in zip((pair.server, pair.client), jobs):
        assert job.status is None, job
        lab.root.sh('echo "$2" >"$1/unbind"', cards.DRIVER, card.pci_address,
                    timeout=SECONDS_TO_LEAVE)
        assert job.wait(SECONDS_TO_LEAVE, check=False).status == 1


@pytest.mark.parametrize(("fault", "leave"), [
    ("link", kill_processes), ("packets", kill_processes), ("packets", unbind_cards)])
def test_umad_agents_leave_a_stalled_transfer_promptly(lab, fault, leave):
    pair, sent = quiet_pair(lab)
    jobs = start_transfer(pair, pair.server.lid())
    wait_for_ack(pair, sent)
    spoil(pair, fault)
    leave(lab, pair, jobs)
    leaks.expect_no_stuck_task(lab.root)
