# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The kernel's NVMe over Fabrics host and target. Both live only in the initial namespace."""

import pytest

from harness import kernels
from harness.clients import delivers, with_gids
from softhca.lab.clients import (NQN, NVME_BACKING, NVME_PORT, NVME_SUBSYSTEM, nvme_connect,
                                 nvme_target)

MIB = 1 << 20
DISK_BYTES = 4 * MIB
RESTARTS = 50

# Direct I/O, so that no cache can answer in the target's place.
WRITE_AND_READ_BACK = f"""
head -c "$3" /dev/urandom >/run/nvme-data
dd if=/run/nvme-data of="$1" bs="$2" oflag=direct conv=fsync status=none
cmp -n "$3" /run/nvme-data {NVME_BACKING}
dd if="$1" bs="$2" count="$3" iflag=direct,count_bytes status=none | cmp - /run/nvme-data
"""


def resources_but_cqs(lab):
    """NVMe takes its CQs from the core's pool, which keeps them until the device goes."""
    return {name: {**counts, "cq": None} for name, counts in lab.resources().items()}


@pytest.fixture
def fabric(lab):
    if "PREEMPT_RT" in lab.root.read("/proc/version") and kernels.version(lab.root) > (6, 12):
        pytest.skip("this kernel's irq_poll can run twice at once on a CPU: see docs/kernels.md")
    pair = with_gids(lab.local_pair())
    idle = resources_but_cqs(lab)
    with nvme_target(pair.server, DISK_BYTES):
        yield pair
    lab.root.until("the devices are idle", lambda: resources_but_cqs(lab) == idle)
    lab.clear()


def test_nvme_disk_stores_and_returns_small_and_large_blocks(fabric):
    disk = nvme_connect(fabric)
    # The small writes travel inside their commands; the target fetches the large ones by READ.
    for block, total in (4096, MIB // 8), (MIB, DISK_BYTES):
        with delivers(fabric.server, total), delivers(fabric.client, total):
            fabric.client.shell.sh(WRITE_AND_READ_BACK, disk, block, total)


@pytest.mark.slow
def test_nvme_io_survives_target_restarts(fabric, kernel_log):
    shell = fabric.client.shell
    # The default of 10 s would only make the test longer.
    disk = nvme_connect(fabric, "reconnect_delay=1")
    io = shell.start("sh", "-ec", f"until [ -e /run/nvme-stop ]; do {WRITE_AND_READ_BACK}"
                     "echo verified; done", "sh", disk, MIB // 16, MIB)

    def reconnections():
        return sum("Successfully reconnected" in line for line in kernel_log())

    for restart in range(1, RESTARTS + 1):
        io.wait_for_output("verified\n" * (io.stdout.count("verified") + 1), timeout=60)
        shell.sh(f"rm {NVME_PORT}/subsystems/{NQN}; ln -s {NVME_SUBSYSTEM} {NVME_PORT}/subsystems")
        shell.until("the host reconnects", lambda: reconnections() >= restart, timeout=60)
    shell.run("touch", "/run/nvme-stop")
    assert io.wait().stdout.count("verified") > RESTARTS
