# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The attributes of performance, device and communication management."""

from softhca.wire import subnet
from softhca.wire.layout import Layout

_SELECT = "-:8 !port_select:8 counter_select:16x"

PERFORMANCE = {
    **subnet.GENERAL_ATTRIBUTES,
    0x10: Layout("PortSamplesControl", """
        op_code:8x !port_select:8 tick:8 -:5 counter_width:3 counter_masks:48x sample_mechanisms:8
        -:6 sample_status:2 option_mask:64x vendor_mask:64x sample_start:32 sample_interval:32
        tag:16 counter_selects:16x*15"""),
    0x11: Layout("PortSamplesResult", "tag:16 -:14 sample_status:2 counters:32*15"),
    0x12: Layout("PortCounters", f"""{_SELECT}
        symbol_error_counter:16 link_error_recovery_counter:8 link_downed_counter:8
        port_rcv_errors:16 port_rcv_remote_physical_errors:16 port_rcv_switch_relay_errors:16
        port_xmit_discards:16 port_xmit_constraint_errors:8 port_rcv_constraint_errors:8
        counter_select2:8x local_link_integrity_errors:4 excessive_buffer_overrun_errors:4
        qp1_dropped:16 vl15_dropped:16 port_xmit_data:32 port_rcv_data:32 port_xmit_pkts:32
        port_rcv_pkts:32 port_xmit_wait:32"""),
    0x15: Layout("PortRcvErrorDetails", f"""{_SELECT}
        port_local_physical_errors:16 port_malformed_packet_errors:16 port_buffer_overrun_errors:16
        port_dlid_mapping_errors:16 port_vl_mapping_errors:16 port_looping_errors:16"""),
    0x16: Layout("PortXmitDiscardDetails", f"""{_SELECT}
        port_inactive_discards:16 port_neighbor_mtu_discards:16
        port_sw_lifetime_limit_discards:16 port_sw_hoq_lifetime_limit_discards:16"""),
    0x1d: Layout("PortCountersExtended", f"""{_SELECT} counter_select2:32x
        port_xmit_data:64 port_rcv_data:64 port_xmit_pkts:64 port_rcv_pkts:64
        port_unicast_xmit_pkts:64 port_unicast_rcv_pkts:64
        port_multicast_xmit_pkts:64 port_multicast_rcv_pkts:64"""),
    0x36: Layout("PortXmitDataSL", f"{_SELECT} port_xmit_data_sl:32*16"),
    0x37: Layout("PortRcvDataSL", f"{_SELECT} port_rcv_data_sl:32*16"),
}

DEVICE = {
    **subnet.GENERAL_ATTRIBUTES,
    0x10: Layout("IOUnitInfo", """
        change_id:16 !max_controllers:8 -:6 diag_device_id:1 option_rom:1
        controller_list:bytes128"""),
    0x11: Layout("IOControllerProfile", """
        !guid:64x vendor_id:24x -:8 device_id:32x device_version:16 -:16
        subsystem_vendor_id:24x -:8 subsystem_id:32x io_class:16x io_subclass:16x protocol:16x
        protocol_version:16 -:32 send_message_depth:16 -:8 rdma_read_depth:8 send_message_size:32
        rdma_transfer_size:32 operations_mask:8x -:8 service_entries:8 -:72 !id_string:text64"""),
    0x12: Layout("ServiceEntries",
                 " ".join(f"service_name{n}:text40 service_id{n}:64x" for n in range(4))),
}

_IDS = "!local_comm_id:32x !remote_comm_id:32x"


def _path(which: str) -> str:
    return """*local_lid:16 *remote_lid:16 *local_gid:gid *remote_gid:gid *flow_label:20 -:6
        *packet_rate:6 *traffic_class:8 *hop_limit:8 *sl:4 *subnet_local:1 -:3
        *local_ack_timeout:5 -:3""".replace("*", f"{which}_")


COMMUNICATION = {
    0x01: subnet.CLASS_PORT_INFO,
    0x10: Layout("ConnectRequest", f"""
        !local_comm_id:32x -:32 !service_id:64x local_ca_guid:64x -:32 local_qkey:32x
        !local_qpn:24 responder_resources:8 local_eecn:24 initiator_depth:8 remote_eecn:24
        remote_cm_response_timeout:5 transport_service_type:2 end_to_end_flow_control:1
        !starting_psn:24 local_cm_response_timeout:5 retry_count:3 pkey:16x !path_mtu:4
        rdc_exists:1 rnr_retry_count:3 max_cm_retries:4 srq:1 extended_transport_type:3
        {_path("primary")} {_path("alternate")} private_data:bytes92""", path_mtu=subnet.MTUS),
    0x11: Layout("MessageReceiptAck", f"""
        {_IDS} message_mraed:2 -:6 !service_timeout:5 -:3 private_data:bytes222"""),
    0x12: Layout("ConnectReject", f"""
        {_IDS} message_rejected:2 -:6 reject_info_length:7 -:1 !reason:16 ari:bytes72
        private_data:bytes148"""),
    0x13: Layout("ConnectReply", f"""
        {_IDS} local_qkey:32x !local_qpn:24 -:8 local_eecn:24 -:8 !starting_psn:24 -:8
        responder_resources:8 initiator_depth:8 target_ack_delay:5 failover_accepted:2
        end_to_end_flow_control:1 rnr_retry_count:3 srq:1 -:4 local_ca_guid:64x
        private_data:bytes196"""),
    0x14: Layout("ReadyToUse", f"{_IDS} private_data:bytes224"),
    0x15: Layout("DisconnectRequest", f"{_IDS} !remote_qpn:24 -:8 private_data:bytes220"),
    0x16: Layout("DisconnectReply", f"{_IDS} private_data:bytes224"),
    0x17: Layout("ServiceIDResolutionRequest", """
        !request_id:32x pkey:16x -:16 !service_id:64x private_data:bytes216"""),
    0x18: Layout("ServiceIDResolutionReply", """
        !request_id:32x !sidr_status:8 info_length:8 -:16 !qpn:24 -:8 service_id:64x qkey:32x
        info:bytes72 private_data:bytes136"""),
    0x19: Layout("LoadAlternatePath", f"""
        {_IDS} -:32 remote_qpn:24 remote_cm_response_timeout:5 -:35 local_lid:16 remote_lid:16
        local_gid:gid remote_gid:gid flow_label:20 -:4 traffic_class:8 hop_limit:8 -:2 packet_rate:6
        sl:4 subnet_local:1 -:3 local_ack_timeout:5 -:3 private_data:bytes168"""),
    0x1a: Layout("AlternatePathResponse", f"""
        {_IDS} info_length:8 !ap_status:8 -:16 info:bytes72 private_data:bytes148"""),
}
