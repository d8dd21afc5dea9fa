# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""What each kind of fault does to programs that know nothing of it."""

import re
from collections import Counter

import pytest

from harness import BUILD, teardown
from softhca.lab import programs, providers
from softhca.lab.device import Pair
from softhca.lab.faults import Count
from softhca.lab.shell import CommandFailed

pytestmark = [pytest.mark.softhca_only, pytest.mark.reuse_devices]

ROUNDS = 5
# Four packets a message
PINGPONG = "rc", "-e", "-n", ROUNDS, "-s", 4096, "-m", 1024

# A rule for the client's sending or the server's receiving, and the counter that shows its effect
RECOVERABLE = {
    "drop": ("client", "retransmitted_packets"),
    "duplicate": ("server", "duplicate_request"),
    "reorder": ("server", "out_of_sequence"),
    "corrupt": ("server", "rx_bad_icrc"),
    "ecn": ("server", "np_ecn_marked_roce_packets"),
}

CREATIONS = ("alloc_pd", "reg_mr", "alloc_mw", "create_ah", "create_cq", "resize_cq", "create_srq",
             "modify_srq", "create_qp", "modify_qp", "attach_mcast")
DESTRUCTIONS = ("destroy_qp", "destroy_srq", "destroy_cq", "dereg_mr", "dealloc_pd")


def growth(pair, run):
    """By how much each end's counters grow while `run` runs."""
    ends = {"client": pair.client, "server": pair.server}
    before = {end: Counter(device.counters()) for end, device in ends.items()}
    run()
    return {end: Counter(device.counters()) - before[end] for end, device in ends.items()}


def failure(pair):
    with pytest.raises(CommandFailed) as failed:
        programs.pingpong(pair, *PINGPONG)
    return str(failed.value)


def watch_events(device):
    watcher = device.start("stdbuf", "-oL", "ibv_asyncwatch", "-d", device.name)
    watcher.wait_for_output("async event FD")
    return watcher


@pytest.mark.parametrize("direction", ["tx", "rx"])
def test_connection_recovers_from_each_spoiled_packet(either_link, faults, direction):
    pair = either_link
    device = pair.client if direction == "tx" else pair.server
    # Each hits a message of its own, and none its last packet.
    rules = [f"{action} direction={direction} opcode=0 nth={3 * number + 1}"
             for number, action in enumerate(RECOVERABLE)]
    faults.add(device, *rules)
    grown = growth(pair, lambda: programs.pingpong(pair, *PINGPONG, "-n", 3 * len(rules)))
    assert [count.hits for count in faults.counts(device).values()] == [1] * len(rules)
    assert grown["server"]["rx_bad_icrc"] == 1
    assert grown["server"]["np_ecn_marked_roce_packets"] == 1
    assert grown["server"]["out_of_sequence"] >= 7


@pytest.mark.parametrize("action", ["drop", "duplicate", "reorder"])
def test_spoiled_packet_within_one_device_shows_in_its_counter(device, faults, action):
    pair = Pair(device, device)
    faults.add(device, f"{action} direction=tx opcode=send nth=2")
    end, counter = RECOVERABLE[action]
    assert growth(pair, lambda: programs.pingpong(pair, *PINGPONG))[end][counter]


@pytest.mark.parametrize("direction", ["tx", "rx"])
def test_delay_lengthens_each_round_trip(pair, faults, direction):
    faults.add(pair.client, f"delay direction={direction} opcode=send ms=40")
    _, client = programs.pingpong(pair, "ud", "-e", "-n", ROUNDS, "-s", 64)
    assert float(re.search(r"([\d.]+) usec/iter", client.stdout)[1]) >= 40000


def test_lasting_loss_exhausts_the_retries(pair, faults):
    faults.add(pair.client, "drop direction=tx")
    assert "transport retry counter exceeded" in failure(pair)


def test_same_seed_hits_the_same_packets(guest, device, faults):
    def victims(seed):
        faults.add(device, f"drop direction=tx percent=30 seed={seed}")
        job = guest.run(BUILD / "tests/faults/survivors", teardown.end(device))
        faults.clear()
        return job.stdout

    first = victims(seed=1)
    assert 8 < first.count("x") < 32
    assert victims(seed=1) == first != victims(seed=2)


def test_forced_rnr_nak_is_waited_out(pair, faults):
    faults.add(pair.server, "rnr_nak nth=1")
    grown = growth(pair, lambda: programs.pingpong(pair, *PINGPONG))
    assert grown["client"]["rnr_nak_received"] == grown["server"]["fault_rnr_nak"] == 1


def test_forced_access_nak_fails_the_sender(pair, faults):
    faults.add(pair.server, "access_nak nth=1")
    assert "remote access error" in failure(pair)


@pytest.mark.parametrize(("action", "cause"),
                         [("qp_error", "fault_qp_error"), ("cq_overflow", "cq_overflow")])
def test_packet_sets_off_the_failure_of_its_qp(pair, faults, action, cause):
    faults.add(pair.client, f"{action} direction=rx nth=3")
    before = pair.client.counters()[cause]
    assert "Work Request Flushed Error" in failure(pair)
    assert pair.client.counters()[cause] == before + 1


def test_fatal_event_reaches_programs_and_the_device_works_afterwards(pair, faults):
    watcher = watch_events(pair.client)
    faults.add(pair.client, "fatal opcode=send nth=6")
    assert "Work Request Flushed Error" in failure(pair)
    watcher.wait_for_output("IBV_EVENT_DEVICE_FATAL")
    programs.rping(pair, count=1)


def test_connection_outlasts_a_port_flap(pair, faults):
    watcher = watch_events(pair.server)
    faults.add(pair.server, "port_flap ms=100 opcode=send nth=2")
    grown = growth(pair, lambda: programs.pingpong(pair, *PINGPONG, "-n", 500))
    watcher.wait_for_output("IBV_EVENT_PORT_ACTIVE")
    assert re.findall(r"IBV_EVENT_(\w+)", watcher.stdout) == ["PORT_ERR", "PORT_ACTIVE"]
    assert grown["server"]["link_downed"] == 1


def test_clearing_ends_a_flap_and_the_subnet_manager_brings_the_port_back(subnet, faults):
    port = subnet.ports[2]
    faults.add(port, "port_flap ms=60000")
    port.shell.until("the port is down", lambda: port.state() == "DOWN")
    faults.clear()
    port.shell.until("the port is active", lambda: port.state() == "ACTIVE")
    programs.pingpong(subnet.pair, *PINGPONG)


def test_failed_verb_stops_a_program(pair, faults):
    faults.add(pair.client, "fail verb=create_qp")
    assert "Couldn't create QP" in failure(pair)
    faults.add(pair.client, "fail verb=open_device")
    assert "Failed to open device" in pair.client.run("ibv_devinfo", "-d", pair.client.name,
                                                      check=False).stderr


@pytest.mark.parametrize("provider", providers.NAMES)
def test_each_verb_can_fail_and_then_succeed(device, faults, provider):
    faults.add(device, *(f"fail verb={verb} nth=1" for verb in CREATIONS + DESTRUCTIONS))
    job = device.run(*providers.prefix(provider), BUILD / "tests/faults/every_verb",
                     teardown.end(device))
    assert job.stdout.splitlines() == [*(f"{verb} ENOMEM" for verb in CREATIONS),
                                       *(f"{verb} EIO" for verb in DESTRUCTIONS)]


def test_clean_up_after_a_process_never_fails(device, faults):
    faults.add(device, *(f"fail verb={verb}" for verb in DESTRUCTIONS))
    device.run(BUILD / "tests/faults/every_verb", teardown.end(device), "leave")
    assert set(faults.counts(device).values()) == {Count(0, 0)}
