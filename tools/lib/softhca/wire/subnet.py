# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""The attributes of subnet management, and those that every class has."""

from softhca.wire.layout import Layout

MTUS = {code: str(128 << code) for code in range(1, 6)}

CLASS_PORT_INFO = Layout("ClassPortInfo", """
    base_version:8 class_version:8 !capability_mask:16x capability_mask2:27x resp_time_value:5
    redirect_gid:gid redirect_tc:8 redirect_sl:4 redirect_fl:20 redirect_lid:16 redirect_pkey:16x
    -:8 redirect_qp:24 redirect_qkey:32x
    trap_gid:gid trap_tc:8 trap_sl:4 trap_fl:20 trap_lid:16 trap_pkey:16x
    trap_hl:8 trap_qp:24 trap_qkey:32x""")
NOTICE = Layout("Notice", """
    is_generic:1 type:7 producer_type:24 !trap_number:16 !issuer_lid:16
    notice_toggle:1 notice_count:15 data_details:bytes54""")
# An SMP has no room for the issuer's GID.
GENERAL_NOTICE = NOTICE.within("GeneralNotice", after="issuer_gid:gid")
INFORM_INFO = Layout("InformInfo", """
    gid:gid lid_range_begin:16 lid_range_end:16 -:16 is_generic:8 !subscribe:8 type:16
    !trap_number:16 qpn:24 -:3 resp_time_value:5 -:8 producer_type:24""")

GENERAL_ATTRIBUTES = {0x01: CLASS_PORT_INFO, 0x02: GENERAL_NOTICE, 0x03: INFORM_INFO}

NODE_DESCRIPTION = Layout("NodeDescription", "!node_string:text64")
NODE_INFO = Layout("NodeInfo", """
    base_version:8 class_version:8 !node_type:8 num_ports:8 system_image_guid:64x !node_guid:64x
    port_guid:64x partition_cap:16 device_id:16x revision:32x !local_port_num:8 vendor_id:24x""",
                   node_type={1: "CA", 2: "switch", 3: "router"})
SWITCH_INFO = Layout("SwitchInfo", """
    linear_fdb_cap:16 random_fdb_cap:16 multicast_fdb_cap:16 !linear_fdb_top:16 default_port:8
    default_multicast_primary_port:8 default_multicast_not_primary_port:8
    life_time_value:5 !port_state_change:1 optimized_sl_to_vl_mapping_programming:2
    lids_per_port:16 partition_enforcement_cap:16 inbound_enforcement_cap:1
    outbound_enforcement_cap:1 filter_raw_inbound_cap:1 filter_raw_outbound_cap:1
    enhanced_port_zero:1 -:11 multicast_fdb_top:16x""")
GUID_INFO = Layout("GUIDInfo", "guids:64x*8")
PORT_INFO = Layout("PortInfo", """
    m_key:64x gid_prefix:64x !lid:16 master_sm_lid:16 capability_mask:32x diag_code:16x
    m_key_lease_period:16 local_port_num:8 link_width_enabled:8 link_width_supported:8
    link_width_active:8 link_speed_supported:4 !port_state:4
    port_physical_state:4 link_down_default_state:4 m_key_protect_bits:2 -:3 lmc:3
    link_speed_active:4 link_speed_enabled:4 neighbor_mtu:4 master_sm_sl:4 vl_cap:4 init_type:4
    vl_high_limit:8 vl_arbitration_high_cap:8 vl_arbitration_low_cap:8 init_type_reply:4 mtu_cap:4
    vl_stall_count:3 hoq_life:5 operational_vls:4 partition_enforcement_inbound:1
    partition_enforcement_outbound:1 filter_raw_inbound:1 filter_raw_outbound:1
    m_key_violations:16 p_key_violations:16 q_key_violations:16 guid_cap:8
    client_reregister:1 multicast_pkey_trap_suppression:2 subnet_timeout:5 -:3 resp_time_value:5
    local_phy_errors:4 overrun_errors:4 max_credit_hint:16 -:8 link_round_trip_latency:24
    capability_mask2:16x link_speed_ext_active:4 link_speed_ext_supported:4
    -:3 link_speed_ext_enabled:5""",
                   port_state={1: "Down", 2: "Init", 3: "Armed", 4: "Active"},
                   neighbor_mtu=MTUS, mtu_cap=MTUS)
PKEY_TABLE = Layout("PKeyTable", "pkeys:16x*32")
SL_TO_VL_TABLE = Layout("SLtoVLMappingTable", " ".join(f"sl{sl}:4" for sl in range(16)))
VL_ARBITRATION_TABLE = Layout("VLArbitrationTable", "vls_and_weights:16x*32")
LINEAR_TABLE = Layout("LinearForwardingTable", "ports:8*64")
RANDOM_TABLE = Layout("RandomForwardingTable", "entries:32x*16")
MULTICAST_TABLE = Layout("MulticastForwardingTable", "port_masks:16x*32")
SM_INFO = Layout("SMInfo", "!guid:64x sm_key:64x act_count:32 !priority:4 !sm_state:4",
                 sm_state={0: "inactive", 1: "discovering", 2: "standby", 3: "master"})

ATTRIBUTES = {
    0x02: NOTICE, 0x10: NODE_DESCRIPTION, 0x11: NODE_INFO, 0x12: SWITCH_INFO, 0x14: GUID_INFO,
    0x15: PORT_INFO, 0x16: PKEY_TABLE, 0x17: SL_TO_VL_TABLE, 0x18: VL_ARBITRATION_TABLE,
    0x19: LINEAR_TABLE, 0x1a: RANDOM_TABLE, 0x1b: MULTICAST_TABLE, 0x20: SM_INFO,
    0x30: Layout("VendorDiag", "next_index:16 diag_data:bytes62"),
    0x31: Layout("LedInfo", "!led_mask:1 -:7"),
    0x33: Layout("PortInfoExtended", """
        capability_mask:32x fec_mode_active:16 fdr_fec_mode_supported:16x fdr_fec_mode_enabled:16x
        edr_fec_mode_supported:16x edr_fec_mode_enabled:16x hdr_fec_mode_supported:16x
        hdr_fec_mode_enabled:16x"""),
    0xff90: Layout("MlnxExtendedPortInfo", """
        -:24 state_change_enable:8 -:24 link_speed_supported:8 -:24 link_speed_enabled:8
        -:24 link_speed_active:8"""),
}
