# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The kernel's IPoIB and SRP on InfiniBand ports."""

import json

import pytest

from harness import diags, mad
from harness.clients import delivers
from softhca.lab import clients, programs

MIB = 1 << 20
BROADCAST_MLID = 0xc000
IPERF_PORT = 5201

TARGET = "/sys/kernel/config/target"
DISK = f"{TARGET}/core/fileio_0/disk"

# $1 is the target's GID, and $2 the initiator's port identifier.
CREATE_TARGET = f"""
modprobe -a ib_srpt target_core_file ib_srp sd_mod
mountpoint -q /sys/kernel/config || mount -t configfs configfs /sys/kernel/config
mkdir -p {DISK} {TARGET}/srpt/$1/tpgt_1/lun/lun_0
printf fd_dev_name=/run/srp-disk,fd_dev_size={4 * MIB} >{DISK}/control
echo 1 >{DISK}/enable
cd {TARGET}/srpt/$1/tpgt_1
ln -s {DISK} lun/lun_0/disk
mkdir -p acls/$2/lun_0
ln -s "$PWD/lun/lun_0" acls/$2/lun_0/disk
echo 1 >enable
"""

REMOVE_TARGET = f"""
rmmod ib_srp
cd {TARGET}/srpt/$1/tpgt_1
echo 0 >enable
rm acls/$2/lun_0/disk
rmdir acls/$2/lun_0 acls/$2
rm lun/lun_0/disk
cd /
rmdir {TARGET}/srpt/$1/tpgt_1/lun/lun_0 {TARGET}/srpt/$1/tpgt_1 {TARGET}/srpt/$1 {TARGET}/srpt
rmdir {DISK} {TARGET}/core/fileio_0
rm -f /run/srp-*
rmmod ib_srpt
"""

WRITE_AND_READ_BACK = f"""
head -c {4 * MIB} /dev/urandom >/run/srp-data
dd if=/run/srp-data of="$1" bs=256K oflag=direct conv=fsync status=none
cmp /run/srp-data /run/srp-disk
dd if="$1" bs=64K iflag=direct status=none | cmp - /run/srp-data
"""


def pings(pair, address, *options):
    job = pair.client.run("ping", "-c", 3, "-i", 0.1, "-W", 2, *options, address, check=False)
    return job.stdout.count("bytes from")


def iperf_bytes(pair):
    _, client = programs.exchange(
        pair, ["iperf3", "-s", "-1"], ["iperf3", "-J", "-t", 1, "-c", pair.server.ip4],
        lambda port: programs.tcp_listener(port, IPERF_PORT))
    return json.loads(client.stdout)["end"]["sum_received"]["bytes"]


def test_ipoib_carries_ping_iperf3_and_rping(ipoib):
    assert pings(ipoib, ipoib.server.ip4, "-s", 2016, "-M", "do") == 3
    assert pings(ipoib, ipoib.server.ip6) == 3
    with delivers(ipoib.server, MIB // 4):
        assert iperf_bytes(ipoib) > MIB // 4
    assert programs.rping(ipoib, count=10, size=5000)[1].stdout.count("ping data") == 10


@pytest.mark.slow
def test_ipoib_in_connected_mode_carries_frames_of_64_kib(ipoib):
    clients.use_connected_mode(ipoib)
    assert pings(ipoib, ipoib.server.ip4) == 3
    assert pings(ipoib, ipoib.server.ip4, "-s", 65000, "-M", "do") == 3


@pytest.mark.slow
def test_multicast_forwarding_table_decides_who_hears_a_broadcast(subnet, ipoib):
    manager = subnet.ports[0]
    switch, out = diags.switch_lid(manager), diags.switch_port(ipoib.server)
    assert f"{BROADCAST_MLID:#x}" in manager.tool("ibroute", "-M", switch).stdout
    ipoib.server.shell.write("/proc/sys/net/ipv4/icmp_echo_ignore_broadcasts", 0)

    def heard():
        return pings(ipoib, "10.0.250.255", "-b") > 0

    def set_mask(mask):
        return mad.patch(manager, switch, mad.MULTICAST_TABLE, out // 16 << 28, 0, mask)

    assert heard()
    subnet.opensm.stop()
    members = set_mask(bytes(2))
    assert int.from_bytes(members) & 1 << out % 16
    manager.shell.until("broadcasts stop", lambda: not heard(), timeout=3)
    set_mask(members)
    manager.shell.until("broadcasts resume", heard, timeout=3)


@pytest.mark.slow
def test_srp_disk_reads_back_what_was_written(lab, subnet):
    target, initiator = subnet.pair.server, subnet.pair.client
    gid = f"fe80000000000000{target.guid():016x}"
    names = f"0x{gid}", f"0x{initiator.guid():032x}"
    lab.root.sh(CREATE_TARGET, *names)
    try:
        service = lab.root.read("/sys/module/ib_srpt/parameters/srpt_service_guid")
        lab.root.write(f"/sys/class/infiniband_srp/srp-{initiator.name}-1/add_target",
                       f"id_ext={service},ioc_guid={service},service_id={service},"
                       f"dgid={gid},pkey=ffff")
        disk = lab.root.until("the disk appears",
                              lambda: lab.root.sh("ls /dev/sd?", check=False).stdout.strip())
        with delivers(target, 4 * MIB), delivers(initiator, 4 * MIB):
            lab.root.sh(WRITE_AND_READ_BACK, disk)
    finally:
        lab.root.sh(REMOVE_TARGET, *names)
        # The core keeps the target's shared CQs for as long as the device lives.
        lab.clear()
