# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The tests of stock tools on software ports, repeated on cards."""

import pytest

from guest.test_ib_clients import (  # noqa: F401
    test_ipoib_carries_ping_iperf3_and_rping, test_ipoib_in_connected_mode_carries_frames_of_64_kib)
from guest.test_ib_diags import (  # noqa: F401
    test_agents_refuse_what_they_do_not_know_with_the_right_status,
    test_ibdiagnet_finds_every_node_and_no_fault,
    test_iblinkinfo_shows_three_links_up_and_the_rest_down,
    test_ibnetdiscover_finds_each_adapter_on_its_switch_port,
    test_ibping_is_answered_by_the_right_port, test_ibqueryerrors_finds_no_bad_port,
    test_ibroute_maps_each_lid_to_its_switch_port, test_ibstat_shows_an_active_qdr_port,
    test_ibtracert_passes_through_the_switch, test_osmtest_validates_its_own_inventory,
    test_saquery_returns_tables_of_many_segments,
    test_sminfo_names_the_master, test_smpdump_shows_the_description_that_sysfs_was_given,
    test_smpquery_reads_the_switch)
from guest.test_ib_rmpp import (  # noqa: F401
    test_messages_arrive_without_a_response, test_messages_of_1_byte_to_1_mib_go_both_ways,
    test_port_sends_to_itself)
from guest.test_ib_verbs import (  # noqa: F401
    test_perftest_runs_by_lid, test_pingpong_works_with_a_global_route_header_and_a_service_level,
    test_wrong_qkey_is_dropped_and_counted_in_port_info)

pytestmark = [pytest.mark.slow, pytest.mark.reuse_devices]
