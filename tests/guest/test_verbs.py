# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""User verbs, against the specification. The cases are in tests/verbs/cases."""

import pytest

from harness import batch, stacks, verbs

HUGE = verbs.user_cases("huge.*")
ORDINARY = [case for case in verbs.user_cases() if case not in HUGE]
OURS_ONLY = verbs.user_cases("doorbell.*", "posting.*", "provider.*", "xrc.*", "paging.prefetch*",
                             "foreign_memory.*", "domain.*", "clock.*")
COMMON = [case for case in ORDINARY if case not in OURS_ONLY]
PACKET_SHAPES = verbs.user_cases("transfer.every_*", "datagram.*", "multicast.*", "stream.*",
                                 "xrc.every_*")


@pytest.mark.parametrize("case", ORDINARY)
@pytest.mark.parametrize("topology", verbs.TOPOLOGIES)
def test_ipv4(request, kernel_name, topology, case):
    batch.check(request,
                lambda lab, cases: verbs.run_user(lab, verbs.TOPOLOGIES[topology](lab), cases))


@pytest.mark.provider("stock")
@pytest.mark.parametrize("case", COMMON)
@pytest.mark.parametrize("topology",
                         ["one_device", pytest.param("two_namespaces", marks=pytest.mark.slow)])
def test_stock_provider(request, kernel_name, topology, case):
    batch.check(request,
                lambda lab, cases: verbs.run_user(lab, verbs.TOPOLOGIES[topology](lab), cases))


@pytest.mark.slow
@pytest.mark.parametrize("provider_name, case", [*(("softhca", case) for case in ORDINARY),
                                                 *(("stock", case) for case in COMMON)])
def test_rdma_core_56(request, kernel_name, provider_name, case):
    batch.check(request, lambda lab, cases: verbs.run_user(
        lab, lab.pair(), cases, stack=stacks.debian_13(provider_name)))


@pytest.mark.parametrize("case", PACKET_SHAPES)
def test_ipv6_with_jumbo_frames(request, kernel_name, case):
    batch.check(request, lambda lab, cases: verbs.run_user(lab, lab.pair(mtu=9000), cases, "ip6"))


@pytest.mark.slow
@pytest.mark.parametrize("case", HUGE)
@pytest.mark.parametrize("topology", verbs.TOPOLOGIES)
def test_greatest_length(request, kernel_name, topology, case):
    batch.check(request, lambda lab, cases: verbs.run_user(lab, verbs.TOPOLOGIES[topology](lab),
                                                           cases, timeout=1200))
