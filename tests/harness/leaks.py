# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Slab objects that are held for RDMA objects, and tasks that are stuck."""

import re
from collections import Counter
from contextlib import contextmanager

from softhca import Error
from softhca.lab import Unsupported
from softhca.lab.leaks import expect_no_growth
from softhca.vm.target import Timeout

# With slub_debug=U each cache lists its live objects by call site.
_SLAB_OBJECTS = r"""
cd /sys/kernel/debug/slab 2>/dev/null || exit 0
grep -hE '^ *[0-9]+ .*\[(softhca|ib_|rdma_)' kmalloc-[1-9c]*/alloc_traces || :
"""


def slab_objects(shell):
    """By allocating function. Empty on the debug kernel, where kmemleak does this job."""
    objects = Counter()
    for count, function in re.findall(r"^ *(\d+) ([\w.]+)", shell.sh(_SLAB_OBJECTS).stdout,
                                      re.MULTILINE):
        objects[function] += int(count)
    # Each MAD that arrives, as in a sweep, swaps a posted buffer for one that its handler made.
    objects += {"ib_mad_post_receive_mads": objects.pop("ib_mad_recv_done", 0)}
    return objects


@contextmanager
def slab_objects_return(shell):
    before = slab_objects(shell)
    if not before and shell.kernel != "debug":
        raise Unsupported("slab objects are traced only with slub_debug=U, and only for root")
    yield
    expect_no_growth(shell, slab_objects, before)


def expect_no_stuck_task(shell):
    """Healthy tasks pass through state D too, so a stuck one is one that is seen there for 5 s."""
    def blocked():
        lines = shell.sh("grep -shE '^[0-9]+ .*\\) D ' /proc/[0-9]*/stat || :").stdout.splitlines()
        return {line.rpartition(" D ")[0] for line in lines}

    stuck = blocked()

    def all_have_moved():
        stuck.intersection_update(stuck and blocked())
        return not stuck

    try:
        shell.until("no task is stuck", all_have_moved, timeout=5)
    except Timeout:
        raise Error(f"stuck in state D: {stuck}\n{shell.guest.blocked_tasks()}") from None
