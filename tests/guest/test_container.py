# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""A container that holds only a distribution's rdma-core, as in docs/containers.md."""

import pytest

from softhca import userland
from softhca.lab import programs

pytestmark = [pytest.mark.slow, pytest.mark.softhca_only]

# What a runtime does: a root of the image's files, the device files that it was told of, and no
# capability but chroot. $1 is the image, and $2 the RDMA device.
ENTER = """
image=$1 device=$2
shift 2
mount -t tmpfs -o mode=755 root /mnt
cd /mnt
mkdir -p usr etc proc sys dev/infiniband
mount --bind -o ro "$image/usr" usr
mount --bind -o ro "$image/etc" etc
ln -s usr/bin usr/lib usr/lib64 .
mount -t proc proc proc
mount -t sysfs -o ro sysfs sys
for node in rdma_cm $(ls "sys/class/infiniband/$device/device/infiniband_verbs"); do
    cp -a "/dev/infiniband/$node" dev/infiniband
done
exec setpriv --bounding-set -all,+sys_chroot chroot . env -i PATH=/usr/bin "$@"
"""


def contained(device, *argv):
    image = userland.get(["ibverbs-providers", "ibverbs-utils", "rdmacm-utils"]).root
    return ["unshare", "--mount", "--pid", "--fork", "--uts", "--ipc", "sh", "-ec", ENTER, "sh",
            image, device.name, *argv]


def test_container_runs_rping_on_the_device_that_it_was_given(pair):
    inside = pair.client
    providers = inside.run(*contained(inside, "sh", "-c", "ls /etc/libibverbs.d")).stdout.split()
    assert "rxe.driver" in providers and "softhca.driver" not in providers
    listing = inside.run(*contained(inside, "ibv_devices")).stdout
    assert inside.name in listing and pair.server.name not in listing

    _, job = programs.rping(pair, count=5, client_prefix=contained(inside))
    assert job.stdout.count("ping data") == 5
