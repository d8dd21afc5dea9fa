# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Processes die with every kind of object live and traffic in flight."""

import pytest

from harness import leaks, teardown

pytestmark = [pytest.mark.reuse_devices, pytest.mark.any_device]


@pytest.mark.parametrize("death", ["segfault", "killed", "child_holds_the_file", "memory_unmapped"])
def test_only_the_process_dies_and_its_peer_gets_an_error(lab, either_link, death):
    assert teardown.crash(lab, either_link, death) in teardown.PEER_ERRORS


def test_slab_objects_of_a_dead_process_are_freed(lab, either_link):
    # The first run fills what lasts as long as the devices do, such as their routes.
    teardown.crash(lab, either_link, "killed")
    with leaks.slab_objects_return(lab.root):
        assert teardown.crash(lab, either_link, "killed") in teardown.PEER_ERRORS
