# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Whether this user's programs can open the devices and register memory."""

import os
import re
import resource
from collections.abc import Iterator
from pathlib import Path

from softhca import sysfs
from softhca.problem import Problem

_NODES = Path("/dev/infiniband")
_DRIVERS = Path("/etc/libibverbs.d")
_CAP_IPC_LOCK = 14
_INITIAL_USER_NAMESPACE = ["0", "0", "4294967295"]
# MPI, UCX and perftest each register tens of MiB with their default settings.
_LEAST_LOCKED_KIB = 65536


def library() -> Iterator[Problem]:
    drivers = " ".join(sysfs.read(path) for path in _DRIVERS.glob("*.driver"))
    if not re.search(r"\b(rxe|softhca)\b", drivers) and not os.environ.get("RDMAV_DRIVERS"):
        yield Problem("libibverbs has no provider for softhca's devices",
                      "install ibverbs-providers (libibverbs on Fedora)")


def locked_memory() -> Iterator[Problem]:
    limit, _ = resource.getrlimit(resource.RLIMIT_MEMLOCK)
    if limit != resource.RLIM_INFINITY and limit < _LEAST_LOCKED_KIB << 10 and not _may_lock_all():
        yield Problem(f"`ulimit -l` is {limit >> 10} KiB, and queues and regions count against it",
                      "add `USER - memlock unlimited` to /etc/security/limits.conf and log in "
                      "again; in a service, LimitMEMLOCK=infinity; in Docker, --ulimit memlock=-1")


def nodes() -> Iterator[Problem]:
    devices = sysfs.devices()
    wanted: list[str] = []
    for device in devices:
        found = [path.name for path in device.path.glob("device/infiniband_verbs/*")]
        if not found:
            yield Problem(f"programs cannot open {device.name}: ib_uverbs is not loaded",
                          "run `sudo modprobe ib_uverbs`")
        wanted += found
    if any(device.is_infiniband for device in devices) and not Path("/sys/module/ib_umad").exists():
        yield Problem("OpenSM and the diagnostics see no port: ib_umad is not loaded",
                      "run `sudo modprobe ib_umad`")
    if devices and Path("/sys/module/rdma_ucm").exists():
        wanted.append("rdma_cm")
    if missing := [name for name in wanted if not (_NODES / name).exists()]:
        yield Problem(f"{_NODES} lacks {', '.join(missing)}",
                      "give the container those devices: in Docker, --device /dev/infiniband")
    if closed := [name for name in wanted
                  if name not in missing and not os.access(_NODES / name, os.R_OK | os.W_OK)]:
        yield Problem(f"you may not open {', '.join(closed)} in {_NODES}",
                      "install rdma-core, whose udev rules open them to all, and add the link "
                      f"again; or run `sudo chmod a+rw {_NODES}/uverbs* {_NODES}/rdma_cm`")


def _may_lock_all() -> bool:
    """The capability counts only in the initial user namespace."""
    (capabilities,) = re.findall(r"CapEff:\s+(\w+)", sysfs.read(Path("/proc/self/status")))
    users = Path("/proc/self/uid_map")
    return bool(int(capabilities, 16) >> _CAP_IPC_LOCK & 1) and (
        not users.exists() or sysfs.read(users).split() == _INITIAL_USER_NAMESPACE)
