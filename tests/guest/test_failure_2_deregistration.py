# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""ibv_dereg_mr() fails, and the process aborts with a spin lock held while its threads post."""

import pytest

from harness import teardown
from softhca.lab.faults import Count

pytestmark = pytest.mark.reuse_devices


@pytest.mark.any_device
def test_region_under_a_window_stays_usable_and_the_abort_is_clean(lab, either_link):
    either_link.client.require("memory_windows")
    assert teardown.crash(lab, either_link, "window_bound") in teardown.PEER_ERRORS


def test_region_survives_an_injected_failure_and_the_abort_is_clean(lab, either_link, faults):
    rule = "fail verb=dereg_mr nth=1"
    faults.add(either_link.client, rule)
    assert teardown.crash(lab, either_link, "deregistration_fails") in teardown.PEER_ERRORS
    # The survivor deregisters three regions of its own. Cleaning up the victim made no call.
    assert faults.counts(either_link.client)[rule] == Count(matches=4, hits=1)
