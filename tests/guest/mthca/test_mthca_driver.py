# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""ib_mthca's own life: loading, its kinds of interrupt, and cards that fail."""

import re
import signal
from collections import Counter

import pytest

from harness import cards, teardown
from softhca.lab import programs
from softhca.lab.subnet import wait_for_state
from softhca.vm import console, hca

pytestmark = pytest.mark.slow

RELOADS = 20
# The driver's own fault, which shows if the RDMA core's workqueue is busy just then.
RESET_WARNING = re.compile(r"WQ_MEM_RECLAIM mthca_catas:catas_reset .*?end trace", re.DOTALL)


@pytest.mark.softhca_only
def test_driver_loads_and_unloads_twenty_times(boot):
    guest = boot(cards=hca.CARDS, cpus=2).root
    for _ in range(RELOADS):
        job = guest.sh("modprobe ib_mthca; ibv_devinfo -v; rmmod ib_mthca")
        for devinfo, card in zip(sorted(job.stdout.split("hca_id:")[1:]), hca.CARDS, strict=True):
            cards.expect_identity(devinfo, card)
    assert not cards.complaints(guest.guest.kernel_log())


@pytest.mark.parametrize(("msi_x", "handlers"), [(0, {"": 3}),
                                                 (1, {"-comp": 3, "-async": 3, "-cmd": 3})])
def test_events_come_by_either_kind_of_interrupt(lab, msi_x, handlers):
    pair = lab.manage(lab.cards(f"msi_x={msi_x}")).pair
    assert "200 iters in" in programs.pingpong(pair, "rc", "-e", "-n", 200)[1].stdout
    table = lab.root.read_text("/proc/interrupts")
    assert Counter(re.findall(r"ib_mthca([-a-z]*)@", table)) == handlers


@pytest.mark.driver_logs("NOP command failed|MSI-X disabled|routing problem|probe .*failed")
def test_probe_fails_when_no_interrupt_arrives(lab, kernel_log):
    card, *_ = lab.cards()
    lab.root.run("rmmod", "ib_mthca")
    card.set_faults("interrupts")
    lab.root.run("modprobe", "ib_mthca")
    assert len(lab.resources()) == len(lab.models) - 1
    assert any(card.pci_address in line and "NOP command failed to generate interrupt" in line
               and "aborting" in line for line in kernel_log())


def test_command_waits_for_as_long_as_its_interrupt_is_lost(lab):
    (card,) = lab.switched_ports(1)
    card.set_faults("interrupts")
    reader = lab.root.start("cat", f"{card.port}/state")
    lab.root.until("the query waits", lambda: teardown.waits_in(lab.root, "mthca_MAD_IFC"))
    reader.process.signal(signal.SIGKILL)
    assert not lab.root.guest.wait_until(lambda: reader.status is not None, 2)
    card.set_faults()
    reader.wait(check=False)
    assert card.state() == "INIT"


def test_one_command_times_out_and_the_next_works(lab):
    (card,) = lab.switched_ports(1)
    card.set_faults("command")
    # The driver gives every command 60 s.
    failed = card.run("cat", f"{card.port}/state", timeout=90, check=False)
    assert "Device or resource busy" in failed.stderr
    assert card.state() == "INIT"


def test_driver_resets_a_card_after_a_catastrophic_error(rig, lab, kernel_log):
    pair = lab.subnet(3).pair
    pair.client.set_faults("catastrophe")

    def probes():
        return sum(f"Initializing {pair.client.pci_address}" in line for line in kernel_log())

    lab.root.until("the driver probes the card again", lambda: probes() == 2)
    log = RESET_WARNING.sub("", "\n".join(rig.take_log())).splitlines()
    console.check(log)
    error, *dump = cards.complaints(log)
    assert "Catastrophic error detected: internal error" in error
    assert all("buf[" in line for line in dump)
    wait_for_state([pair.client], "ACTIVE")
    assert "50 iters in" in programs.pingpong(pair, "rc", "-e", "-n", 50)[1].stdout
