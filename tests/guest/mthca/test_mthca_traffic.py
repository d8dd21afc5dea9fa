# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The stock driver, library and programs on a subnet of cards."""

import time
from pathlib import Path

import pytest

from harness import cards, diags, teardown, verbs
from harness.clients import delivers
from softhca.lab import programs, rmpp

pytestmark = pytest.mark.reuse_devices


def test_devinfo_shows_the_identity_and_limits(guest, subnet, card):
    name = subnet.ports[0].name
    cards.expect_identity(guest.run("ibv_devinfo", "-v", "-d", name).stdout, card)
    assert guest.read(f"/sys/class/infiniband/{name}/hca_type") == card.upper()


def test_subnet_manager_knows_every_card(subnet):
    asker = subnet.ports[1]
    assert diags.registered(asker) == diags.guids(subnet.ports) | {diags.switch_guid(asker)}


@pytest.mark.parametrize("waiting", [["-e"], pytest.param([], marks=pytest.mark.slow)],
                         ids=["events", "polling"])
@pytest.mark.parametrize("kind", ["rc", "uc", "ud", "srq"])
def test_pingpong_carries_checked_data(subnet, kind, waiting):
    size = 2048 if kind == "ud" else 10000
    with delivers(subnet.pair.server, 50 * size):
        _, client = programs.pingpong(subnet.pair, kind, "-n", 50, "-s", size, *waiting)
    assert "50 iters in" in client.stdout


def test_rmpp_message_and_response_arrive(subnet):
    pair = subnet.pair
    rmpp.serve(pair.server)
    transfers = rmpp.send(pair.client, pair.server, 1000, 50000)
    assert [(each.sent, each.received) for each in transfers] == [(1000, 1000), (50000, 50000)]


def test_every_operation_moves_the_right_bytes(lab, subnet):
    cases = cards.verbs_cases("transfer.every_length_arrives_intact.rc_*", "atomic.*")
    assert not verbs.failures(verbs.run_user(lab, subnet.pair, cases))


def test_peer_of_a_killed_process_gets_an_error(lab, subnet):
    assert teardown.crash(lab, subnet.pair, "killed") in teardown.PEER_ERRORS


def test_idle_models_use_no_cpu(lab, subnet):
    def seconds():
        return sum(int(Path(f"/proc/{model.process.pid}/schedstat").read_text().split()[0])
                   for model in lab.root.guest.models) / 1e9

    before, start = seconds(), time.monotonic()
    time.sleep(2)
    # Ports greet each other once a second, and OpenSM may sweep.
    assert seconds() - before < 0.01 * (time.monotonic() - start)
