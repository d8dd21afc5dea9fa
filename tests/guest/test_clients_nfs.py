# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The kernel's NFS client and server over RDMA."""

import pytest

from harness.clients import delivers, with_gids
from softhca.lab import clients

FILE_BYTES = 4 << 20

# The arguments are the mount command. The second mount starts with an empty cache.
WRITE_AND_READ_BACK = f"""
cd {clients.NFS_DIRECTORY}
head -c {FILE_BYTES} /dev/urandom >data
"$@"
cp data mount/large
for size in 1 1000 4097 70001; do head -c $size data >mount/$size; done
umount -i mount
cmp data export/large
"$@"
cmp data mount/large
for size in 1 1000 4097 70001; do head -c $size data | cmp - mount/$size; done
ls mount
"""


@pytest.fixture(scope="session")
def nfs_utils():
    return clients.nfs_utils()


@pytest.fixture
def export(nfs_utils, lab):
    pair = with_gids(lab.local_pair())
    with clients.nfs_export(pair):
        yield pair


@pytest.mark.slow
def test_nfs_stores_and_returns_files(export):
    mount = clients.nfs_mount_command(export.server)
    with delivers(export.server, FILE_BYTES), delivers(export.client, FILE_BYTES):
        listing = export.client.shell.sh(WRITE_AND_READ_BACK, *mount)
    assert listing.stdout.split() == ["1", "1000", "4097", "70001", "large"]
