# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The cases of tests/verbs, on stock libmthca."""

import pytest

from harness import batch, cards, verbs

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("case", cards.verbs_cases())
def test_user_verbs(request, kernel_name, card, case):
    batch.check(request, lambda lab, cases: verbs.run_user(lab, lab.pair(), cases))
