# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The cases of tests/verbs and rdma-core's own suite, on stock libmthca."""

import errno

import pytest

from guest.test_rdma_core_suite import describe, huge_pages, named, run_suite, suite  # noqa: F401
from harness import batch, cards, verbs

pytestmark = pytest.mark.slow

RESIZE = "tests.test_cq.CQTest.test_resize_cq"
# Of rdma-core 44, outside test_qp, whose tests draw random attributes and skip for some of them
STEADY_PASSES = 45


@pytest.mark.driver_logs("CQ overrun")
@pytest.mark.parametrize("case", cards.verbs_cases())
def test_user_verbs(request, kernel_name, card, case):
    if (card, case) == ("mt23108", "srq.limit_above_the_size_is_refused"):
        request.applymarker(pytest.mark.xfail(
            strict=True, reason="mthca_modify_srq() lets a Tavor's limit be one too high"))
    batch.check(request, lambda lab, cases: verbs.run_user(lab, lab.pair(), cases))


def test_rdma_core_suite_objects_only_to_an_errno_of_the_driver(ipoib, suite):  # noqa: F811
    outcomes = run_suite(suite, ipoib.server)
    passed, failed = named(outcomes, "passed"), named(outcomes, "failed")
    print(f"of {len(outcomes)} tests, {len(passed)} pass")
    # The card refuses to shrink a CQ below its contents, which ib_mthca reports as ENOMEM.
    assert failed == {RESIZE}, describe(outcomes, failed)
    assert f"{errno.ENOMEM} != {errno.EINVAL}" in outcomes[RESIZE][1], outcomes[RESIZE][1]
    steady = [name for name in passed if ".test_qp." not in name]
    assert len(steady) >= STEADY_PASSES, describe(outcomes, named(outcomes, "skipped"))
