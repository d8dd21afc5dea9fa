# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Running the programs of tests/teardown, and the kernel cases of tests/kmod/failures."""

import re

from harness import BUILD, verbs

PROGRAMS = BUILD / "tests/teardown"

# The kernel may destroy a dead process's region before its QP, or the QP first.
PEER_ERRORS = ("transport retry counter exceeded", "remote access error")


def end(device):
    return verbs.end_argument(device, "ip4")


def command(program, pair, *arguments):
    """For the initial namespace. The client is the first end, and the server the second."""
    return [PROGRAMS / program, end(pair.client), end(pair.server), *arguments]


def crash(lab, pair, death):
    """Let a process on the client die, and return the completion status that its peer got."""
    return lab.root.run(*command("crash", pair, death)).stdout.strip()


def expect_kernel_case_to_pass(lab, pair, case):
    # On RoCE the core matches an RMPP ACK by the GID in its GRH, which an IPv4 packet lacks.
    result = verbs.run_kernel(lab, pair, [case], "ip6")[case]
    assert result.verdict == "pass", result.detail


def waits_in(shell, pattern):
    """Whether the kernel stack of some task matches. Unlike sysrq, this logs nothing."""
    return re.search(pattern, shell.sh("cat /proc/[0-9]*/stack", check=False).stdout)


def wait_for_sa_clients(shell):
    """A second after a port becomes active, the kernel asks the SA for its ClassPortInfo.

    If no answer can come by then, each of four tries holds up any device's removal for 3.3 s.
    """
    shell.run("sleep", 2)
    shell.until("the SA has answered", lambda: not waits_in(shell, "update_ib_cpi"))
