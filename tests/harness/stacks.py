# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The user-space stacks that the verbs tests run on: a release of rdma-core, and a provider."""

import functools
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD
from softhca import cache, userland
from softhca.lab import providers
from softhca.vm import provider

_DEBIAN_13_PACKAGES = ("gcc", "make", "libc6-dev", "libcmocka-dev", "libibverbs-dev",
                       "ibverbs-providers", "python3-pyverbs", "iproute2")
# All else that the guest tests run, but for the slow ones
_GUEST_PACKAGES = ("kmod", "mount", "util-linux", "procps", "hostname", "time", "pkgconf",
                   "ibverbs-utils", "rdmacm-utils", "perftest", "opensm", "infiniband-diags",
                   "ibutils", "ucx-utils", "libfabric-bin", "qperf", "libtirpc3t64", "libwrap0",
                   "tcpdump", "ethtool", "nftables", "iputils-ping", "iperf3")


@dataclass(frozen=True)
class Stack:
    """`prefix` goes before a guest's command. The default is what the session has chosen."""

    prefix: tuple = ()
    root: Path = Path("/")
    programs: Path = BUILD / "tests/verbs"


def installed(provider_name):
    """This machine's rdma-core."""
    return Stack(tuple(providers.prefix(provider_name)))


def whole_debian_13():
    """Enough of that release for a guest to run on it alone."""
    return userland.get(_DEBIAN_13_PACKAGES + _GUEST_PACKAGES)


def debian_13(provider_name):
    """rdma-core 56, with the provider and tests/verbs compiled against it."""
    trixie = userland.get(_DEBIAN_13_PACKAGES)
    prefix = [*trixie.command(), *providers.prefix("stock")]
    if provider_name == "softhca":
        library = provider.build(trixie.root, trixie.make)
        prefix += map("=".join, provider.environment(library).items())
    return Stack(tuple(prefix), trixie.root, _build_programs(trixie))


@functools.cache
def _build_programs(release):
    """The rules write to build/, so they run in a second tree that shares the sources."""
    tree = BUILD / release.root.name
    with cache.locked(tree):
        tree.mkdir(exist_ok=True)
        if not (tree / "tests").is_symlink():
            (tree / "tests").symlink_to("../../tests")
        release.make(tree, "-f", "tests/verbs/rules.mk", "build/tests/verbs/verbs_test",
                     "build/tests/verbs/tools/providers")
    return tree / "build/tests/verbs"
