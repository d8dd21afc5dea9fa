# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Setting up NVMe over Fabrics, NFS, Open MPI and IPoIB. docs/clients.md explains the settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from softhca import cache
from softhca.debian import Archive
from softhca.lab.device import Device, Pair
from softhca.lab.shell import Shell, Word

NQN = "nqn.2014-08.org.nvmexpress:softhca"
NVME_PORT = "/sys/kernel/config/nvmet/ports/1"
NVME_SUBSYSTEM = f"/sys/kernel/config/nvmet/subsystems/{NQN}"
NVME_BACKING = "/run/nvme-disk"
NFS_DIRECTORY = "/run/nfs"
_NFS_RDMA_PORT = 20049

_CREATE_TARGET = f"""
modprobe -a nvmet_rdma nvme_rdma loop
mountpoint -q /sys/kernel/config || mount -t configfs configfs /sys/kernel/config
truncate -s "$2" {NVME_BACKING}
mkdir {NVME_SUBSYSTEM} {NVME_SUBSYSTEM}/namespaces/1 {NVME_PORT}
echo 1 >{NVME_SUBSYSTEM}/attr_allow_any_host
losetup --find --show {NVME_BACKING} >{NVME_SUBSYSTEM}/namespaces/1/device_path
echo 1 >{NVME_SUBSYSTEM}/namespaces/1/enable
cd {NVME_PORT}
echo rdma >addr_trtype
echo ipv4 >addr_adrfam
echo "$1" >addr_traddr
echo 4420 >addr_trsvcid
ln -s {NVME_SUBSYSTEM} subsystems
"""

_REMOVE_TARGET = f"""
for control in /sys/class/nvme/*/delete_controller; do
    [ ! -e "$control" ] || echo 1 >"$control"
done
read -r loop <{NVME_SUBSYSTEM}/namespaces/1/device_path
rm -f {NVME_PORT}/subsystems/{NQN}
rmdir {NVME_PORT} {NVME_SUBSYSTEM}/namespaces/1 {NVME_SUBSYSTEM}
losetup --detach "$loop"
rm -f {NVME_BACKING} /run/nvme-*
rmmod nvme_rdma nvmet_rdma
"""

# Version 4 alone needs no rpcbind. No earlier client exists, so none needs a grace period.
_EXPORT = f"""
modprobe -a nfsd nfsv4 rpcrdma
mkdir -p {NFS_DIRECTORY}/export {NFS_DIRECTORY}/mount /var/lib/nfs/v4recovery
touch /var/lib/nfs/etab /var/lib/nfs/rmtab
mount -t tmpfs export {NFS_DIRECTORY}/export
mount -t nfsd nfsd /proc/fs/nfsd
"$1/usr/sbin/exportfs" -i -o rw,fsid=0,no_root_squash,insecure "$2:{NFS_DIRECTORY}/export"
cd /proc/fs/nfsd
echo -3 +4 >versions
echo rdma {_NFS_RDMA_PORT} >portlist
echo 4 >threads
echo Y >v4_end_grace
"""

_REMOVE_EXPORT = f"""
! mountpoint -q {NFS_DIRECTORY}/mount || umount -i {NFS_DIRECTORY}/mount
echo 0 >/proc/fs/nfsd/threads
"$1/usr/sbin/exportfs" -ua
umount {NFS_DIRECTORY}/export /proc/fs/nfsd
rm -r {NFS_DIRECTORY}
"""


@contextmanager
def nvme_target(server: Device, disk_bytes: int) -> Iterator[None]:
    """A target whose disk is NVME_BACKING. It and its host live only in the initial namespace."""
    server.shell.sh(_CREATE_TARGET, server.ip4, disk_bytes)
    yield
    server.shell.sh(_REMOVE_TARGET)


def nvme_connect(pair: Pair, *options: str) -> str:
    """Do as `nvme connect` does, and return the disk."""
    shell = pair.client.shell
    shell.write("/dev/nvme-fabrics", ",".join([
        "transport=rdma", f"traddr={pair.server.ip4}", f"host_traddr={pair.client.ip4}",
        f"nqn={NQN}", *options]))
    return shell.until("the disk appears",
                       lambda: shell.sh("ls /dev/nvme?n1", check=False).stdout.strip())


def nfs_utils() -> Path:
    """Unpacked, because installing the package would make the host an NFS server.

    Call it before a guest boots: a guest may remember that the directory was missing.
    """
    return cache.entry(cache.root() / "nfs-kernel-server",
                       lambda directory: Archive().unpack(["nfs-kernel-server"], directory))


@contextmanager
def default_source(pair: Pair) -> Iterator[None]:
    """In a Lab.local_pair(), give the client's address, and so its device, to unbound clients."""
    route = f"{pair.server.ip4} dev {pair.client.netdev.name} src {pair.client.ip4} table 999"
    rule = f"pref 99 iif lo to {pair.server.ip4} table 999"
    pair.client.shell.ip(f"route add {route}", f"rule add {rule}")
    yield
    pair.client.shell.ip(f"rule delete {rule}", f"route delete {route}")


@contextmanager
def nfs_export(pair: Pair) -> Iterator[None]:
    """Export NFS_DIRECTORY/export to the client of a Lab.local_pair()."""
    shell, utils = pair.server.shell, nfs_utils()
    shell.sh(_EXPORT, utils, pair.client.ip4)
    mountd = shell.start(utils / "usr/sbin/rpc.mountd", "--foreground", "-N", 3)
    with default_source(pair):
        yield
    shell.sh(_REMOVE_EXPORT, utils)
    mountd.stop()


def nfs_mount_command(server: Device) -> list[Word]:
    """Mounts the export on NFS_DIRECTORY/mount."""
    return ["mount", "-i", "-t", "nfs4",
            "-o", f"vers=4.2,proto=rdma,port={_NFS_RDMA_PORT},addr={server.ip4}",
            f"{server.ip4}:/", f"{NFS_DIRECTORY}/mount"]


def mpirun_command(pair: Pair, transports: str, *program: Word) -> list[Word]:
    """A rank on each device. Both must share a namespace, to reach mpirun over loopback.

    Debian turns Open MPI's UCX off, and two ranks on one host would share memory.
    """
    def rank(device: Device) -> list[Word]:
        return ["-n", 1, "env", f"UCX_NET_DEVICES={device.name}:1", f"UCX_TLS={transports}",
                *program]

    return ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ucx",
            "--mca", "pml_ucx_tls", "any", "--mca", "pml_ucx_devices", "any",
            *rank(pair.server), ":", *rank(pair.client)]


def ipoib(root: Shell, ports: Pair) -> Pair:
    """Two InfiniBand ports, each in a namespace, with IPoIB interfaces for netdevs."""
    def interface(port: Device, host: int) -> Device:
        (name,) = root.run("ls", f"/sys/class/infiniband/{port.name}/device/net").stdout.split()
        netdev = replace(port.netdev, name=name, subnet=250, host=host)
        root.ip(f"link set {name} netns {port.shell.netns}")
        port.shell.ip(f"link set {name} up", f"address add {netdev.ip4}/24 dev {name}",
                      f"address add {netdev.ip6}/64 dev {name} nodad")
        port.shell.until(f"{name} has joined its broadcast group",
                         lambda: port.shell.read(f"/sys/class/net/{name}/carrier") == "1")
        return replace(port, netdev=netdev)

    root.run("modprobe", "ib_ipoib")
    return Pair(interface(ports.server, 1), interface(ports.client, 2))


def use_connected_mode(ipoib: Pair) -> None:
    for port in ipoib.server, ipoib.client:
        port.shell.write(f"/sys/class/net/{port.netdev.name}/mode", "connected")
        port.shell.ip(f"link set {port.netdev.name} mtu 65520")
