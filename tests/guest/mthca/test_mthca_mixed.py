# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A card and a softhca-ib port in one subnet, joined by the guest's Ethernet NIC."""

from dataclasses import replace

import pytest

from guest.test_failure_3_rmpp import expect_hardware_trace
from harness import cards, management, verbs
from softhca.lab import programs, rmpp
from softhca.lab.device import Pair

CASES = cards.verbs_cases("transfer.every_length_*", "atomic.*")


@pytest.mark.slow
def test_card_and_software_port_exchange_rc_ud_and_rmpp(lab):
    card, other, *_ = lab.cards()
    port = lab.software_port()
    lab.manage([card, port])
    # It borrows a netdev for the programs' own sockets.
    pair = Pair(replace(port, netdev=other.netdev), card)

    for direction in pair, pair.swapped():
        for kind, size in ("rc", 10000), ("ud", 2048):
            programs.pingpong(direction, kind, "-e", "-n", 50, "-s", size)
        assert not verbs.failures(verbs.run_user(lab, direction, CASES))
        rmpp.serve(direction.server)

    with management.captured(port) as mads:
        assert rmpp.send(card, port, 1000)[0].received == 1000
        expect_hardware_trace(lab, mads)
    assert rmpp.send(port, card, 100000)[0].received == 100000
