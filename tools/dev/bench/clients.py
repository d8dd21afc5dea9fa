# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Connection set-up, storage and MPI as tools, each through a stock program."""

import re

from bench.model import MIB, Run, Turn
from softhca import Error
from softhca.lab import clients, programs
from softhca.lab.shell import Shell

_DISK_MIB = 256
_SMALL_BLOCKS_PER_MIB = 16
# Direct I/O, so that no cache can answer in the server's place.
_TRANSFERS = """
dd if=/dev/zero of="$1" bs=1M count="$2" oflag=direct
dd if="$1" of=/dev/null bs=1M count="$2" iflag=direct
dd if="$1" of=/dev/null bs=4K count="$3" iflag=direct
"""


def connections(turn: Turn) -> Run:
    """cmtime takes all its connections through each step of their life at once."""
    server, client = turn.pair.server, turn.pair.client
    serving = programs.serve(server, turn.command(server, "cmtime", "-b", server.ip4),
                             programs.cm_listener)
    job = client.run(*turn.command(client, "cmtime", "-s", server.ip4, "-b", client.ip4,
                                   "-c", turn.count), timeout=turn.timeout)
    serving.stop()
    steps = re.findall(r"^[a-z ]+: +([\d.]+) ", job.stdout, re.MULTILINE)
    # It reports a connection that fails, and then succeeds all the same.
    if not steps or re.search("fail|error|event:", job.output):
        raise Error(f"not all were connected:\n{job!r}")
    seconds = sum(map(float, steps)) / 1000
    return Run({"connections": turn.count / seconds}, seconds)


def _transfers(shell: Shell, path: str, turn: Turn) -> Run:
    mib = min(turn.count, _DISK_MIB)
    blocks = mib * _SMALL_BLOCKS_PER_MIB
    job = shell.sh(_TRANSFERS, path, mib, blocks, timeout=turn.timeout)
    write, read, small = map(float, re.findall(r" copied, (\S+) s", job.stderr))
    return Run({"write": mib / write, "read": mib / read, "small": blocks / small},
               write + read + small, 2 * mib * MIB)


def nvme(turn: Turn) -> Run:
    with clients.nvme_target(turn.pair.server, _DISK_MIB * MIB):
        return _transfers(turn.pair.client.shell, clients.nvme_connect(turn.pair), turn)


def nfs(turn: Turn) -> Run:
    with clients.nfs_export(turn.pair):
        turn.pair.client.run(*clients.nfs_mount_command(turn.pair.server))
        return _transfers(turn.pair.client.shell, f"{clients.NFS_DIRECTORY}/mount/file", turn)


def mpi(turn: Turn) -> Run:
    """NetPIPE's ping-pong, at each size the best of three trials of `count` round trips."""
    small, large = 64, 65536
    mpirun = clients.mpirun_command(turn.pair, "rc", "NPopenmpi", "-l", small, "-u", large,
                                    "-p", 0, "-n", turn.count, "-o", "/dev/null")
    # UCX would drop rxe's datagrams, whose completions do not name the type of their GRH.
    if turn.contender == "rxe":
        mpirun = ["env", "UCX_UD_VERBS_ETH_DGID_CHECK=n", *mpirun]
    job = turn.pair.client.run(*turn.command(turn.pair.client, *mpirun), timeout=2 * turn.timeout)
    times = {int(size): float(us) for size, us
             in re.findall(r"(\d+) bytes +\d+ times -->.* in +([\d.]+) usec", job.output)}
    if not times.get(small) or not times.get(large):
        raise Error(f"no results:\n{job!r}")
    return Run({"time": times[small], "bandwidth": large / MIB / times[large] * 1e6},
               payload_bytes=turn.count * large)
