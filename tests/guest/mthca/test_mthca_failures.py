# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Classic failures 1 and 3 on cards, less the steps that ib_mthca lacks or does not survive."""

import pytest

from guest.test_failure_1_crash import (  # noqa: F401
    test_only_the_process_dies_and_its_peer_gets_an_error,
    test_slab_objects_of_a_dead_process_are_freed)
from guest.test_failure_3_rmpp import (  # noqa: F401
    test_kernel_agents_repeat_the_hardware_trace, test_umad_agents_repeat_the_hardware_trace)

pytestmark = [pytest.mark.slow, pytest.mark.reuse_devices]
