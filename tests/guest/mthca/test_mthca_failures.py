# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Classic failures 1 to 4 on cards, less the steps that ib_mthca lacks or does not survive."""

import pytest

from guest.test_clients_dapl import (  # noqa: F401
    server, test_dapltest_quit_ends_the_server, test_dapltest_transactions_deliver_validated_data)
from guest.test_clients_mpi import MIB, mpirun
from guest.test_failure_1_crash import (  # noqa: F401
    test_only_the_process_dies_and_its_peer_gets_an_error,
    test_slab_objects_of_a_dead_process_are_freed)
from guest.test_failure_3_rmpp import (  # noqa: F401
    test_kernel_agents_repeat_the_hardware_trace, test_umad_agents_repeat_the_hardware_trace)
from guest.test_failure_4_connection import (
    test_client_may_quit_at_any_stage_and_sends_a_dreq as expect_clean_exits)
from guest.test_failure_5_stalled_rmpp import (  # noqa: F401
    test_umad_agent_leaves_promptly_when_its_sender_falls_silent)
from harness import teardown
from harness.clients import delivers
from softhca.lab.device import Pair
from softhca.vm.target import TargetDied

pytestmark = [pytest.mark.slow, pytest.mark.reuse_devices]


@pytest.fixture
def pair(ipoib):
    """rdma_cm finds a card by the address of its IPoIB interface."""
    return ipoib


def test_client_may_quit_at_any_stage_and_sends_a_dreq(request, lab, card):
    expect_clean_exits(request, lab, kernel_client=None, network="pair")


def test_mpi_ranks_that_crash_leak_nothing(lab, subnet):
    """Nothing can slow a card's link, so the burst may be over before the ranks' files close."""
    pair = subnet.pair
    meeting_place = lab.root.run("mktemp", "-d").stdout.strip()
    with delivers(pair.server, 4 * MIB):
        job = mpirun(pair, "rc", meeting_place)
        assert job.output.count("Caught signal 11") == 2, job


def test_abort_with_a_spin_lock_held_is_clean(lab, subnet):
    assert teardown.crash(lab, subnet.pair, "lock_held") in teardown.PEER_ERRORS


def test_null_address_handle_oopses_the_stock_driver(guests, card, pytestconfig):
    if not pytestconfig.getoption("oops"):
        pytest.skip("crashes a guest on purpose: see --oops")
    rig = guests.boot(cards=[card])
    with rig.target, pytest.raises(TargetDied, match="build_mlx_header") as death:
        teardown.expect_kernel_case_to_pass(rig.lab, Pair(*[rig.lab.single()] * 2),
                                            "rmpp_send_without_an_address_handle_fails")
    print(death.value)
